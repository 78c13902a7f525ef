// A hit in its surroundings.

import { get, sessionPath } from "./api.js";
import { $, element, fill, fromTemplate, linesOf, marked, say, shifted, showRows } from "./dom.js";
import { findNode } from "./layers.js";
import { heading, place } from "./words.js";

const STEP = 3;
const MAX_PASSAGES = 60;
const list = $("#passages");
const scroller = $("#reader-text");
let hit = null;
/** The lines of the hit, if it is an entry and not a whole passage. */
let entry = null;
let passages = [];
let latestRequest = 0;

$("#earlier").onclick = () => extend("before", passages[0]);
$("#later").onclick = () => extend("after", passages.at(-1));

export async function openReader(chosen, { isEntry = false } = {}) {
  hit = chosen;
  entry = isEntry ? linesOf(hit.snippet, hit.highlights) : null;
  latestRequest++;
  say("#reader-title", hit.document);
  show([]);
  $("#earlier").hidden = $("#later").hidden = true;
  $("#reader").showModal();
  await showSurroundings();
}

/** After a change, a node's passage may have another id, or the same id and other text. */
export async function refreshReader({ document }, hits) {
  const node = hit?.location.node_id;
  if (!$("#reader").open || !node || entry || document !== hit.document) return;
  const request = ++latestRequest;
  const ofNode = hits.filter((each) => each.document === document && each.location.node_id === node);
  const ranked = ofNode.find((each) => each.passage_id === hit.passage_id) ?? ofNode[0];
  const after = ranked ?? (await findNode(hit, node).catch(() => null));
  if (request !== latestRequest) return;
  hit = after ?? hit;
  await showSurroundings();
}

async function showSurroundings() {
  const asked = hit;
  const found = await read(hit, { before: STEP, after: STEP });
  if (asked !== hit) return;
  show([]);
  $("#earlier").hidden = $("#later").hidden = true;
  if (!found) return;
  const at = found.findIndex((passage) => passage.passage_id === hit.passage_id);
  $("#earlier").hidden = at < STEP;
  $("#later").hidden = found.length - at <= STEP;
  show(found);
  const target = $(".chosen", list) ?? $("mark", list) ?? $("[aria-current]", list);
  target.scrollIntoView({ block: "center" });
}

async function extend(side, edge) {
  const found = await read(edge, { [side]: STEP });
  const isBefore = side === "before";
  if (!found || edge !== passages.at(isBefore ? 0 : -1)) return;
  const anchor = isBefore ? list.firstElementChild : list.lastElementChild;
  const top = anchor.getBoundingClientRect().top;
  if (isBefore) passages = [...found.slice(0, -1), ...passages];
  else passages = [...passages, ...found.slice(1)];
  if (passages.length > MAX_PASSAGES) $(isBefore ? "#later" : "#earlier").hidden = false;
  show(isBefore ? passages.slice(0, MAX_PASSAGES) : passages.slice(-MAX_PASSAGES));
  $(isBefore ? "#earlier" : "#later").hidden = found.length <= STEP;
  scroller.scrollTop += anchor.getBoundingClientRect().top - top;
  scroller.focus();
}

/** Nothing if it failed, or if another hit has been opened meanwhile. */
async function read({ session, passage_id }, around) {
  const asked = hit;
  const path = `${sessionPath(session)}/passages/${encodeURIComponent(passage_id)}`;
  const reply = await get(path, around).catch((error) => ({ error }));
  if (asked !== hit) return;
  say("#reader-problem", reply.error?.message ?? "");
  return reply.passages;
}

function show(shown) {
  passages = shown;
  showRows(list, passages, { key: (passage) => passage.passage_id, create, update() {} });
}

function create(passage) {
  const row = fromTemplate("passage");
  const isHit = passage.passage_id === hit.passage_id;
  if (isHit) row.setAttribute("aria-current", "true");
  fill(row, {
    ".title": heading(passage) || (passage.file_path ?? ""),
    ".place": place(passage),
    ".meta": Object.keys(passage.meta).length ? JSON.stringify(passage.meta) : "",
  });
  $(".content", row).append(...lines(passage, isHit));
  return row;
}

/** Lines are numbered where they are the source's own, which those taken from HTML are not. */
function lines({ content, location: { line, end_line } }, isHit) {
  const own = linesOf(content, isHit && !entry ? highlightsIn(content) : []);
  const isNumbered = end_line - line === own.length - 1;
  const entryAt = entry && entryStart(own, isNumbered && line, isHit);
  return own.map(({ text, highlights }, index) => {
    const ofEntry = entry?.[index - entryAt];
    const isChosen = ofEntry !== undefined && text.startsWith(ofEntry.text);
    const row = element("div", ...marked(text, isChosen ? ofEntry.highlights : highlights));
    row.dir = "auto";
    row.classList.toggle("chosen", isChosen);
    if (isNumbered) row.dataset.line = line + index;
    return row;
  });
}

/** The index in a passage's lines at which the entry starts. It may have started in an earlier one. */
function entryStart(own, firstNumber, isHit) {
  if (firstNumber && hit.location.line) return hit.location.line - firstNumber;
  const at = isHit ? own.findIndex(({ text }) => text === entry[0].text) : -1;
  return at < 0 ? Infinity : at;
}

/** The hit's highlights, moved from its snippet to the passage that the snippet was cut from. */
function highlightsIn(content) {
  if (content === hit.snippet) return hit.highlights;
  const [, opening, cut] = /^(… |)(.*?)(?: …)?$/s.exec(hit.snippet);
  const at = content.indexOf(cut);
  if (at < 0) return [];
  return shifted(hit.highlights, Array.from(content.slice(0, at)).length - opening.length);
}
