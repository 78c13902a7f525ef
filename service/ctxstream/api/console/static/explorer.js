// One document: its outline, beside the text of the place that is chosen in it.

import { documentPath } from "./api.js";
import { $, fill, say } from "./dom.js";
import { clearExcerpt, readPlace, refreshExcerpt, showExcerpt } from "./excerpt.js";
import { figmaId, pathTo } from "./layers.js";
import { showNotes } from "./notes.js";
import { Outline } from "./outline.js";
import { Tree } from "./tree.js";

const GO_TO = {
  layers: { label: "Go to layer", placeholder: "Figma link or node id" },
  keys: { label: "Go to key", placeholder: "JSON pointer, such as /a/0" },
};
const CHANGED = { message: "The document has changed, so its outline starts again." };
const dialog = $("#explorer");
const tree = new Tree($("#tree"), { onChoose: choose, onError: onTreeError });
/** The document that is open: `{session, document}`. */
let address = null;
/** What is being read: `{title, place}`. */
let chosen = null;
let choosing = new AbortController();

export function acceptSearchWithin(onSearch) {
  $("#search-within").onclick = () => {
    dialog.close();
    onSearch({ document: address.document, under: chosen.place.node, within: chosen.title });
  };
}

$("#go-to").onsubmit = async (event) => {
  event.preventDefault();
  const node = $("#go-to-node").value.trim();
  if (node) await goTo({ title: figmaId(node), place: { node } }, "#go-to-problem");
};

/** Opens a document, at a layer if one is given as `{title, place}`. */
export async function openExplorer({ session, document }, layer) {
  const opened = (address = { session, document });
  choosing.abort();
  tree.clear();
  showChosen(null);
  showNotes($("#outline-notes"), []);
  fill(dialog, { "#explorer-title": document, "#go-to-problem": "", "#outline-problem": "" });
  $("#go-to").reset();
  $("#go-to").hidden = true;
  $("#outline").hidden = false;
  dialog.showModal();

  const loading = loadOutline();
  if (layer) return goTo(layer, "#excerpt-problem", loading);
  const kind = await loading;
  if (opened !== address) return;
  ($("#tree li") ?? $("#excerpt-text")).focus();
  if (kind === "headings") choose({ title: "From the start", place: {} });
  else if (kind) say("#excerpt-title", "Choose an entry to read it");
}

/** Call when a document may have changed. */
export function refreshExplorer({ session, document }) {
  if (dialog.open && session === address.session && document === address.document) refreshExcerpt();
}

const path = () => documentPath(address.session, address.document);

/** Resolves to the outline's kind, or to nothing if it failed. */
async function loadOutline(...ownNotes) {
  const [opened, outline] = [address, new Outline(path())];
  $("#outline").ariaBusy = "true";
  const { branches, notes, error } = await tree.show(outline).catch((error) => ({ error }));
  if (opened !== address) return;
  $("#outline").ariaBusy = null;
  if (error) return say("#outline-problem", error.message);
  $("#outline").hidden = !branches.length;
  showNotes($("#outline-notes"), [...ownNotes, ...notes]);
  const field = GO_TO[outline.kind];
  $("#go-to").hidden = !field;
  if (field) {
    say("#go-to label", field.label);
    $("#go-to-node").placeholder = field.placeholder;
  }
  return outline.kind;
}

function onTreeError(error) {
  const hasChanged = error?.code === "stale_cursor" || error?.code === "no_such_node";
  say("#outline-problem", hasChanged ? "" : (error?.message ?? ""));
  if (hasChanged) loadOutline(CHANGED);
}

function choose(entry) {
  showChosen(null);
  say("#excerpt-title", entry.title);
  read(entry, "#excerpt-problem");
}

/** Reads a node, and then shows where it is in the tree. */
async function goTo(entry, problem, outlineLoading) {
  const signal = await read(entry, problem);
  if (!signal) return;
  $("#excerpt-text").focus();
  const { node } = entry.place;
  // The text is there already, so a failure here costs only the row's highlight.
  const [ids] = await Promise.all([pathTo(address, node).catch(() => []), outlineLoading]);
  const branch = await tree.reveal(ids, signal);
  if (!branch || ![node, figmaId(node)].includes(branch.place.node)) return;
  chosen = branch;
  say("#excerpt-title", branch.title);
}

/** Resolves to a signal that the next choice aborts, or to nothing if no text was shown. */
async function read(entry, problem) {
  choosing.abort();
  const { signal } = (choosing = new AbortController());
  const excerpt = await readPlace(path(), entry.place).catch((error) => ({ error }));
  if (signal.aborted) return;
  say("#go-to-problem", "");
  if (excerpt.error) return say(problem, excerpt.error.message);
  showChosen(entry, excerpt);
  return signal;
}

function showChosen(entry, excerpt) {
  chosen = entry;
  say("#excerpt-title", entry?.title ?? "");
  $("#search-within").hidden = !entry?.place.node;
  if (excerpt) showExcerpt(excerpt);
  else clearExcerpt();
}
