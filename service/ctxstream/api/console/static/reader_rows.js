// The reader's passages, with their marks and line numbers.

import { $, element, fill, fromTemplate, linesOf, marked, showRows } from "./dom.js";
import { heading } from "./headings.js";
import { place } from "./words.js";

/** @import { MarkedPassage } from "./marks.js" */
/** @import { Surroundings } from "./surroundings.js" */

const list = $("#passages");
/** @type {WeakMap<Element, MarkedPassage>} */
const passageOf = new WeakMap();

/** @param {Surroundings | null} shown */
export function showSurroundings(shown) {
  if (!shown) return list.replaceChildren();
  showRows(list, shown.passages, {
    key: (passage) => passage.passage_id,
    create: () => fromTemplate("passage"),
    update: (row, passage) => update(row, passage, shown),
  });
}

export function scrollToHit() {
  const current = $("[aria-current]", list);
  const target = $(".chosen", list) ?? $(".content mark", current) ?? current;
  target.scrollIntoView({ block: "center" });
}

/** @param {HTMLElement} row @param {MarkedPassage} passage @param {Surroundings} shown */
function update(row, passage, shown) {
  if (passageOf.get(row) === passage) return;
  passageOf.set(row, passage);
  if (passage.passage_id === shown.hit.passage_id) row.setAttribute("aria-current", "true");
  const { text, highlights } = heading(passage, { withPath: true });
  $(".title", row).replaceChildren(...marked(text, highlights));
  fill(row, {
    ".place": place(passage),
    ".meta": Object.keys(passage.meta).length ? JSON.stringify(passage.meta) : "",
  });
  $(".content", row).replaceChildren(...lineRows(passage, shown));
}

/**
 * Lines are numbered where they are the source's own, which those taken from HTML are not.
 * @param {MarkedPassage} passage @param {Surroundings} shown
 */
function lineRows({ passage_id, lines, location: { line = NaN, end_line = NaN } }, { hit, by }) {
  const isNumbered = end_line - line === lines.length - 1;
  const entry = by === "line" ? linesOf(hit.snippet, hit.highlights) : [];
  // An entry may have started in an earlier passage.
  let entryAt = Infinity;
  if (isNumbered && hit.location.line) entryAt = hit.location.line - line;
  else if (passage_id === hit.passage_id)
    entryAt = lines.findIndex(({ text }) => text === entry[0]?.text);
  return lines.map(({ text, highlights }, index) => {
    const ofEntry = entry[index - entryAt];
    const isChosen = ofEntry !== undefined && text.startsWith(ofEntry.text);
    const row = element("div", ...marked(text, isChosen ? ofEntry.highlights : highlights));
    row.dir = "auto";
    row.classList.toggle("chosen", isChosen);
    if (isNumbered) row.dataset.line = `${line + index}`;
    return row;
  });
}
