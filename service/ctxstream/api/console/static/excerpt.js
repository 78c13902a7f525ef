// A place in a document as text, read a part at a time.

import { $, element, say } from "./dom.js";
import { showNotes } from "./notes.js";
import { plainly, problemOf } from "./problems.js";
import { client } from "./server.js";

/** @import { Excerpt as Part, PlaceOptions } from "../client.js" */
/** @import { Address } from "./server.js" */

/**
 * @typedef {{address: Address, place: PlaceOptions, parts: Part[], note?: {message: string}}} Excerpt
 */

const PART_CHARS = 50_000;
const CHANGED = { message: "The document has changed, so this starts again." };
const scroller = $("#excerpt-text");
const more = $("#read-more");
/** The place that is shown, with its parts so far. @type {Excerpt | null} */
let shown = null;
let refreshes = 0;

more.onclick = readMore;
$("#copy").onclick = copy;

export const isReadToEnd = () => shown !== null && !shown.parts.at(-1)?.next_cursor;

export function clearExcerpt() {
  show(null);
}

/** Resolves to what `showExcerpt` takes. @param {Address} address @param {PlaceOptions} place */
export async function readPlace(address, place, partCount = 1) {
  /** @type {Excerpt} */
  let excerpt = { address, place, parts: [] };
  do excerpt = await extended(excerpt);
  while (excerpt.parts.length < partCount && excerpt.parts.at(-1)?.next_cursor);
  return excerpt;
}

/** @param {Excerpt} excerpt */
export function showExcerpt(excerpt) {
  show(excerpt);
  scroller.scrollTop = 0;
}

/** Reads again as much as is shown, and leaves the text alone if it is the same. */
export async function refreshExcerpt() {
  if (!shown) return;
  const [before, refresh] = [shown, ++refreshes];
  const after = await readPlace(before.address, before.place, before.parts.length).catch(problemOf);
  if (refresh !== refreshes || before.place !== shown?.place) return;
  if (!(after instanceof Error)) return show(after);
  if (after.status === 404) show(null);
  say("#excerpt-problem", plainly(after));
}

async function readMore() {
  const before = shown;
  if (!before) return;
  try {
    const after = await extended(before).catch((error) => {
      if (error.code !== "stale_cursor") throw error;
      return readPlace(before.address, before.place);
    });
    if (before !== shown) return;
    if (after.parts.length > 1) show(after);
    else showExcerpt({ ...after, note: CHANGED });
    scroller.focus();
  } catch (error) {
    if (before === shown) say("#excerpt-problem", plainly(problemOf(error)));
  }
}

/** @param {Excerpt} excerpt */
async function extended(excerpt) {
  const { address, place, parts } = excerpt;
  const options = {
    session: address.session,
    ...place,
    max_chars: PART_CHARS,
    cursor: parts.at(-1)?.next_cursor,
  };
  return {
    address,
    place,
    parts: [...parts, await client.readDocument(address.document, options)],
  };
}

/** @param {Excerpt | null} excerpt */
function show(excerpt) {
  const [text, last] = [textOf(excerpt), excerpt?.parts.at(-1)];
  if (text !== textOf(shown)) $("#lines").replaceChildren(lines(text));
  shown = excerpt;
  $("#lines").classList.toggle("prose", !excerpt?.place.node);
  showNotes($("#excerpt-notes"), [excerpt?.note ?? [], last?.notes ?? []].flat());
  more.hidden = !last?.next_cursor;
  $("#copy").hidden = !text;
  say("#copied", "");
  say("#excerpt-problem", "");
}

/**
 * The parts of a tree of layers are whole lines. Those of other text have their line breaks.
 * @param {Excerpt | null} excerpt
 */
function textOf(excerpt) {
  if (!excerpt) return "";
  const isTree = excerpt.place.node && !excerpt.place.node.startsWith("/");
  return excerpt.parts.map((part) => part.text).join(isTree ? "\n" : "");
}

/** @param {string} text */
function lines(text) {
  const rows = document.createDocumentFragment();
  for (const line of text ? text.replace(/\n$/, "").split("\n") : []) {
    const row = rows.appendChild(element("div", line));
    row.dir = "auto";
    const indent = line.search(/[^ ]|$/);
    if (indent) row.style.setProperty("--indent", `${indent}`);
  }
  return rows;
}

async function copy() {
  const done = more.hidden ? "Copied" : "Copied what is shown";
  try {
    await navigator.clipboard.writeText(textOf(shown));
    say("#copied", done);
  } catch {
    // Over plain HTTP, only a page on localhost has `navigator.clipboard`.
    getSelection()?.selectAllChildren($("#lines"));
    say("#copied", document.execCommand("copy") ? done : "Selected, for you to copy");
  }
}
