// Hits that are entries: a log's line with its stack trace, a record or a row.

import { $, element, fill, fromTemplate, isCopying, linesOf, marked, showRows } from "./dom.js";
import { folded } from "./folding.js";
import { openReader } from "./reader.js";
import { moment } from "./times.js";
import { count, lineNumber, lineSource } from "./words.js";

/** @import { Hit } from "../client.js" */
/** @import { Line } from "./dom.js" */

/** @type {WeakMap<HTMLElement, Hit>} */
const hitOf = new WeakMap();

/**
 * The same for an entry that has grown, or whose passage has been written again.
 * @param {Hit} hit
 */
export function entryKey({ document, file_path, chunk_id, passage_id, location, snippet }) {
  const { member, sheet, page, cell, line } = location;
  const place = line ? [file_path, chunk_id, member, sheet, page, cell, line] : passage_id;
  return JSON.stringify([document, place, snippet.split("\n", 1)[0].slice(0, 200)]);
}

/** @param {HTMLElement} list @param {{key: string, hit: Hit}[]} items */
export function showLines(list, items) {
  showRows(list, items, { key: (item) => item.key, create: () => fromTemplate("line"), update });
}

/** @param {HTMLElement} row @param {{hit: Hit}} item */
function update(row, { hit }) {
  const shown = hitOf.get(row);
  if (shown === hit) return;
  hitOf.set(row, hit);
  row.onclick = (click) => {
    if (isCopying(click)) return;
    const unfold = $(".unfold", row);
    if (click.target === unfold) {
      unfold.ariaExpanded = `${unfold.ariaExpanded === "false"}`;
      return showText(row, hit);
    }
    $(".open", row).focus({ preventScroll: true });
    openReader(hit, "line");
  };
  fill(row, {
    ".source": lineSource(hit),
    ".number": lineNumber(hit),
    time: moment(hit.time ?? ""),
  });
  $(".source", row).title = lineSource(hit);
  if (hit.time) Object.assign($("time", row), { dateTime: hit.time, title: hit.time });
  if (shown?.snippet !== hit.snippet || `${shown.highlights}` !== `${hit.highlights}`)
    showText(row, hit);
}

/** @param {HTMLElement} row @param {Hit} hit */
function showText(row, { snippet, highlights }) {
  const unfold = $(".unfold", row);
  const whole = linesOf(snippet, highlights);
  const short = folded(whole);
  const isOpen = unfold.ariaExpanded === "true";
  $(".text", row).replaceChildren(...(isOpen || !short ? whole : short).map(lineOf));
  unfold.hidden = !short;
  const all = whole.length > 1 ? `Show all ${count(whole.length, "line")}` : "Show the whole line";
  unfold.textContent = short ? (isOpen ? "Show less" : all) : "";
}

/** @param {Line & {leftOut?: number}} line */
function lineOf({ text, highlights, leftOut }) {
  const line = element(
    "div",
    ...(leftOut ? [`⋯ ${count(leftOut, "line")}`] : marked(text, highlights)),
  );
  line.dir = "auto";
  line.classList.toggle("muted", Boolean(leftOut));
  return line;
}
