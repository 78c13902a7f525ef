// One document: its outline, beside the text of the place that is chosen in it.

import { may } from "./access.js";
import { $, fill, say } from "./dom.js";
import { clearExcerpt, isReadToEnd, readPlace, refreshExcerpt, showExcerpt } from "./excerpt.js";
import { figmaId, isFigmaLink, pathTo } from "./layers.js";
import { amend, go, view } from "./navigation.js";
import { showNotes } from "./notes.js";
import { Outline } from "./outline.js";
import { plainly, problemOf } from "./problems.js";
import { Tree } from "./tree.js";
import { NO_SHEET } from "./view.js";

/** @import { CtxstreamError, PlaceOptions, Receipt } from "../client.js" */
/** @import { Excerpt } from "./excerpt.js" */
/** @import { Address } from "./server.js" */
/** @import { View } from "./view.js" */

/** @typedef {{title: string, place: PlaceOptions}} Entry */

const GO_TO = {
  layers: { label: "Go to layer", placeholder: "Figma link or node id" },
  keys: { label: "Go to key", placeholder: "JSON pointer, such as /a/0" },
};
const CHANGED = { message: "The document has changed, so its outline starts again." };
const dialog = $("#explorer");
const tree = new Tree($("#tree"), { onChoose: choose, onError: onTreeError });
/** The document that is open. @type {Address} */
let address;
/** What is being read. @type {Entry | null} */
let chosen = null;
let choosing = new AbortController();
/** The view's document and node, as last shown. */
let opened = "";
/** The name of the node that is about to be opened, if it is known. */
let expectedTitle = "";
let knownBytes = NaN;
/** Whether the outline has failed with an error that may pass. */
let awaitsServer = false;

dialog.onclose = () => {
  if (!dialog.open && opened) go(NO_SHEET);
};

$("#search-within").onclick = () => {
  const scope = { document: address.document, under: chosen?.place.node, within: chosen?.title };
  go({ ...NO_SHEET, ...scope, q: isFigmaLink(view.q) ? "" : view.q });
  $("#q").focus();
  $("#q").select();
};

$("#go-to").onsubmit = async (event) => {
  event.preventDefault();
  const node = $("#go-to-node").value.trim();
  if (node) await goTo({ title: figmaId(node), place: { node } }, "#go-to-problem");
};

/** Opens a document of the session, at a node if one is given. @param {string} document */
export function openExplorer(document, node = "", title = "") {
  expectedTitle = title;
  go({ ...NO_SHEET, outline: document, node });
}

/** Opens or closes the explorer, as the view says. */
export function showExplorer() {
  const key = view.outline && may("read", view.session) ? keyOf(view) : "";
  if (key === opened) return;
  const { session, outline: document, node } = view;
  const title = expectedTitle || node;
  [opened, expectedTitle] = [key, ""];
  if (key) return open({ session, document }, node ? { title, place: { node } } : null);
  choosing.abort();
  dialog.close();
}

/** Call when the server answers. */
export function retryExplorer() {
  if (!dialog.open || !awaitsServer) return;
  opened = "";
  showExplorer();
}

/** @param {View} view */
const keyOf = ({ session, outline, node }) => JSON.stringify([session, outline, node]);

/** @param {Address} document @param {Entry | null} layer */
async function open(document, layer) {
  [address, knownBytes, awaitsServer] = [document, NaN, false];
  choosing.abort();
  tree.clear();
  showChosen(null);
  showNotes($("#outline-notes"), []);
  fill(dialog, {
    "#explorer-title": address.document,
    "#go-to-problem": "",
    "#outline-problem": "",
  });
  $("#go-to").reset();
  $("#go-to").hidden = true;
  $("#outline").hidden = false;
  if (!dialog.open) dialog.showModal();

  const loading = loadOutline();
  if (layer) return goTo(layer, "#excerpt-problem", loading);
  const kind = await loading;
  if (document !== address) return;
  ($("#tree li") ?? $("#excerpt-text")).focus();
  if (kind === "headings") choose({ title: "From the start", place: {} });
  else if (kind) say("#excerpt-title", "Choose an entry to read it");
}

/** Call when a document may have changed. @param {Receipt} receipt */
export function refreshExplorer({ session, document }) {
  if (dialog.open && session === address.session && document === address.document) refreshExcerpt();
}

/**
 * A text that was read to its end goes on if its document is listed with another size.
 * @param {Receipt} receipt
 */
export function noteSize({ session, document, bytes }) {
  if (!dialog.open || session !== address.session || document !== address.document) return;
  if (bytes === knownBytes || !isReadToEnd()) return;
  knownBytes = bytes;
  refreshExcerpt();
}

/**
 * Resolves to the outline's kind, or to nothing if it failed.
 * @param {{message: string}[]} ownNotes
 */
async function loadOutline(...ownNotes) {
  const [asked, outline] = [address, new Outline(address)];
  $("#outline").ariaBusy = "true";
  const page = await tree.show(outline).catch(problemOf);
  if (asked !== address) return;
  $("#outline").ariaBusy = null;
  awaitsServer = page instanceof Error && page.temporary;
  if (page instanceof Error) return say("#outline-problem", plainly(page));
  const { branches, notes } = page;
  $("#outline").hidden = !branches.length;
  showNotes($("#outline-notes"), [...ownNotes, ...notes]);
  const field = outline.kind === "layers" || outline.kind === "keys" ? GO_TO[outline.kind] : null;
  $("#go-to").hidden = !field;
  if (field) {
    say("#go-to label", field.label);
    $("#go-to-node").placeholder = field.placeholder;
  }
  return outline.kind;
}

/** @param {CtxstreamError | null} error */
function onTreeError(error) {
  const hasChanged = error?.code === "stale_cursor" || error?.code === "no_such_node";
  say("#outline-problem", hasChanged ? "" : error ? plainly(error) : "");
  if (hasChanged) loadOutline(CHANGED);
}

/** @param {Entry} entry */
function choose(entry) {
  showChosen(null);
  say("#excerpt-title", entry.title);
  read(entry, "#excerpt-problem");
}

/**
 * Reads a node, and then shows where it is in the tree.
 * @param {Entry} entry @param {string} problem @param {Promise<unknown>} [outlineLoading]
 */
async function goTo(entry, problem, outlineLoading) {
  const signal = await read(entry, problem);
  if (!signal) return;
  $("#excerpt-text").focus();
  const { node = "" } = entry.place;
  // The text is there already, so a failure here costs only the row's highlight.
  const [ids] = await Promise.all([pathTo(address, node).catch(() => []), outlineLoading]);
  const branch = await tree.reveal(ids, signal);
  if (!branch || ![node, figmaId(node)].includes(branch.place.node ?? "")) return;
  chosen = branch;
  say("#excerpt-title", branch.title);
}

/**
 * Resolves to a signal that the next choice aborts, or to nothing if no text was shown.
 * @param {Entry} entry @param {string} problem
 */
async function read(entry, problem) {
  choosing.abort();
  choosing = new AbortController();
  const { signal } = choosing;
  const excerpt = await readPlace(address, entry.place).catch(problemOf);
  if (signal.aborted) return;
  say("#go-to-problem", "");
  if (excerpt instanceof Error) return say(problem, plainly(excerpt));
  showChosen(entry, excerpt);
  const node = entry.place.node ?? "";
  if (dialog.open && node !== view.node) {
    opened = keyOf({ ...view, node });
    amend({ node });
  }
  return signal;
}

/** @param {Entry | null} entry @param {Excerpt} [excerpt] */
function showChosen(entry, excerpt) {
  chosen = entry;
  say("#excerpt-title", entry?.title ?? "");
  $("#search-within").hidden = !entry?.place.node;
  if (excerpt) showExcerpt(excerpt);
  else clearExcerpt();
}
