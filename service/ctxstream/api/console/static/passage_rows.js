// Hits that are passages.

import { $, fill, fromTemplate, isCopying, marked, showRows, sliding } from "./dom.js";
import { openExplorer } from "./explorer.js";
import { heading } from "./headings.js";
import { isLayer } from "./layers.js";
import { openReader } from "./reader.js";
import { place, source } from "./words.js";

const list = $("#hits");
const hitOf = new WeakMap();

export function showPassages(hits) {
  list.style.setProperty("--digits", `${hits.length}`.length);
  sliding(list, () => showRows(list, hits, { key: (hit) => hit.passage_id, create, update }));
}

function create() {
  const row = fromTemplate("hit");
  row.onclick = ({ target }) => {
    if (isCopying(target)) return;
    if (target.closest(".read")) return readLayer(hitOf.get(row));
    $("button", row).focus();
    openReader(hitOf.get(row), "passage");
  };
  return row;
}

function readLayer({ document, title, location }) {
  openExplorer(document, location.node_id, title);
}

function update(row, hit, index) {
  const shown = hitOf.get(row);
  hitOf.set(row, hit);
  fill(row, {
    ".rank": `${index + 1}`,
    ".source": source(hit),
    ".place": place(hit),
    ".score": hit.score ? hit.score.toFixed(2) : "",
    ".badge": hit.hidden ? "hidden" : "",
  });
  $(".layer", row).hidden = !isLayer(hit);
  $(".read", row).ariaLabel = `Read layer ${hit.title}`;
  const title = heading(hit);
  if (!shown || JSON.stringify(heading(shown)) !== JSON.stringify(title)) {
    $(".title", row).replaceChildren(...marked(title.text, title.highlights).filter(Boolean));
  }
  if (shown?.snippet === hit.snippet && `${shown.highlights}` === `${hit.highlights}`) return;
  $(".snippet", row).replaceChildren(...marked(hit.snippet, hit.highlights).map(withoutBlankLines));
}

function withoutBlankLines(piece, index) {
  if (typeof piece !== "string") return piece;
  return (index ? piece : piece.trimStart()).replace(/\n\s*\n/g, "\n");
}
