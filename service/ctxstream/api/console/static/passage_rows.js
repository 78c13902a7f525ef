// Hits that are passages.

import { $, fill, fromTemplate, isCopying, marked, showRows, sliding, targetOf } from "./dom.js";
import { openExplorer } from "./explorer.js";
import { heading } from "./headings.js";
import { isLayer } from "./layers.js";
import { openReader } from "./reader.js";
import { place, source } from "./words.js";

/** @import { Hit } from "../client.js" */

const SOURCE_FILE = /\.(pyi?|[cm]?[jt]sx?|go|rs|java|[ch](pp|xx)?|cc|hh)$/i;
const list = $("#hits");
/** @type {WeakMap<HTMLElement, Hit>} */
const hitOf = new WeakMap();

/** @param {Hit[]} hits */
export function showPassages(hits) {
  list.style.setProperty("--digits", `${String(hits.length).length}`);
  const create = () => fromTemplate("hit");
  sliding(list, () => showRows(list, hits, { key: (hit) => hit.passage_id, create, update }));
}

/** @param {HTMLElement} row @param {Hit} hit @param {number} index */
function update(row, hit, index) {
  const shown = hitOf.get(row);
  hitOf.set(row, hit);
  row.onclick = (click) => {
    if (isCopying(click)) return;
    if (targetOf(click).closest(".read"))
      return openExplorer(hit.document, hit.location.node_id, hit.title);
    $("button", row).focus();
    openReader(hit, "passage");
  };
  fill(row, {
    ".rank": `${index + 1}`,
    ".source": source(hit),
    ".place": place(hit),
    ".score": hit.score ? hit.score.toFixed(2) : "",
    ".badge": hit.hidden ? "hidden" : "",
  });
  $(".layer", row).hidden = !isLayer(hit);
  const file = hit.location.member ?? hit.file_path ?? hit.document;
  $(".snippet", row).classList.toggle("code", SOURCE_FILE.test(file));
  $(".read", row).ariaLabel = `Read layer ${hit.title}`;
  const title = heading(hit);
  if (!shown || JSON.stringify(heading(shown)) !== JSON.stringify(title)) {
    $(".title", row).replaceChildren(...marked(title.text, title.highlights).filter(Boolean));
  }
  if (shown?.snippet === hit.snippet && `${shown.highlights}` === `${hit.highlights}`) return;
  $(".snippet", row).replaceChildren(...marked(hit.snippet, hit.highlights).map(withoutBlankLines));
}

/** @param {string | Node} piece @param {number} index */
function withoutBlankLines(piece, index) {
  if (typeof piece !== "string") return piece;
  return (index ? piece : piece.replace(/^\s*\n/, "")).replace(/\n\s*\n/g, "\n");
}
