// Hits that are patterns: kinds of line, each with how often and when it was seen.

import { $, element, fill, fromTemplate, isCopying, showRows } from "./dom.js";
import { go } from "./navigation.js";
import { moment } from "./times.js";
import { count, joined, lineNumber, lineSource } from "./words.js";

const VARIES = "<*>";
const LABEL_CHARS = 200; // in the URL
const hitOf = new WeakMap();

/** Each item is `{key, hit}`. */
export function showPatterns(items) {
  const most = Math.max(...items.map(({ hit }) => hit.count));
  showRows($("#patterns"), items, {
    key: (item) => item.key,
    create,
    update: (row, { hit }) => update(row, hit, most),
  });
}

function create() {
  const row = fromTemplate("pattern");
  row.onclick = ({ target }) => isCopying(target) || listLines(hitOf.get(row));
  return row;
}

function listLines({ pattern_id, pattern }) {
  go({ by: "line", pattern_id, pattern: Array.from(pattern).slice(0, LABEL_CHARS).join("") });
  $("#clear-pattern").focus();
}

function update(row, hit, most) {
  const shown = hitOf.get(row);
  hitOf.set(row, hit);
  const isSingle = hit.count === 1;
  fill(row, {
    ".open": hit.count.toLocaleString("en"),
    ".first": `${isSingle ? "Once" : "First"} ${occurrence(hit.first)}`,
    ".last": isSingle ? "" : `Last ${occurrence(hit.last)}`,
  });
  $(".open", row).ariaLabel = `${count(hit.count, "line")}: ${hit.pattern}`;
  $(".text", row).title = hit.snippet.split("\n", 1)[0];
  row.style.setProperty("--share", hit.count / most);
  if (shown?.pattern !== hit.pattern) $(".text", row).replaceChildren(...withVariables(hit.pattern));
}

const occurrence = (seen) => joined(moment(seen.time ?? ""), lineSource(seen) + lineNumber(seen));

function withVariables(pattern) {
  return pattern.split(VARIES).flatMap((text, index) => (index ? [element("var", VARIES), text] : text));
}
