// Hits that are patterns: kinds of line, each with how often and when it was seen.

import { $, element, fill, fromTemplate, isCopying, showRows } from "./dom.js";
import { go } from "./navigation.js";
import { moment } from "./times.js";
import { count, joined, lineNumber, lineSource } from "./words.js";

/** @import { Hit, Occurrence } from "../client.js" */

/** @typedef {Required<Hit>} Pattern */

const VARIES = "<*>";
const LABEL_CHARS = 200; // in the URL
/** @type {WeakMap<HTMLElement, Hit>} */
const hitOf = new WeakMap();

/** @param {{key: string, hit: Hit}[]} items */
export function showPatterns(items) {
  const most = Math.max(...items.map(({ hit }) => hit.count ?? 0));
  showRows($("#patterns"), items, {
    key: (item) => item.key,
    create: () => fromTemplate("pattern"),
    update: (row, { hit }) => update(row, /** @type {Pattern} */ (hit), most),
  });
}

/** @param {Pattern} hit */
function listLines({ pattern_id, pattern }) {
  go({ by: "line", pattern_id, pattern: Array.from(pattern).slice(0, LABEL_CHARS).join("") });
  $("#clear-pattern").focus();
}

/** @param {HTMLElement} row @param {Pattern} hit @param {number} most */
function update(row, hit, most) {
  const shown = hitOf.get(row);
  hitOf.set(row, hit);
  row.onclick = (click) => {
    if (!isCopying(click)) listLines(hit);
  };
  const isSingle = hit.count === 1;
  fill(row, {
    ".open": hit.count.toLocaleString("en"),
    ".first": `${isSingle ? "Once" : "First"} ${occurrence(hit.first)}`,
    ".last": isSingle ? "" : `Last ${occurrence(hit.last)}`,
  });
  $(".open", row).ariaLabel = `${count(hit.count, "line")}: ${hit.pattern}`;
  $(".text", row).title = hit.snippet.split("\n", 1)[0];
  row.style.setProperty("--share", `${hit.count / most}`);
  if (shown?.pattern !== hit.pattern)
    $(".text", row).replaceChildren(...withVariables(hit.pattern));
}

/** @param {Occurrence} seen */
const occurrence = (seen) => joined(moment(seen.time ?? ""), lineSource(seen) + lineNumber(seen));

/** @param {string} pattern */
function withVariables(pattern) {
  return pattern
    .split(VARIES)
    .flatMap((text, index) => (index ? [element("var", VARIES), text] : text));
}
