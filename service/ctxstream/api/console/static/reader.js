// A hit in its surroundings, over the results. The view says which is open.

import { may } from "./access.js";
import { $, rowsOf, say } from "./dom.js";
import { amend, go, view } from "./navigation.js";
import { plainly, problemOf } from "./problems.js";
import { scrollToHit, showSurroundings } from "./reader_rows.js";
import { Surroundings } from "./surroundings.js";
import { NO_SHEET, wordsOf } from "./view.js";

const LOOK_FOR_MORE_MS = 1500;
const AT_END_PX = 2;
const dialog = $("#reader");
const scroller = $("#reader-text");
/** The view's passage, as last opened. */
let opened = "";
/** A hit that was chosen, and so need not be looked up. @type {Surroundings | null} */
let chosen = null;
/** @type {Surroundings | null} */
let shown = null;
let latestLoad = 0;
let timer = 0;
/** Tries again an opening that failed for now. @type {(() => void) | null} */
let retry = null;

$("#earlier").onclick = () => extend((now) => now.earlier());
$("#later").onclick = () => extend((now) => now.later());
dialog.onclose = () => {
  if (!dialog.open && opened) go(NO_SHEET);
};

/** @param {import("../client.js").Hit} hit @param {"passage" | "line"} by What the hit is. */
export function openReader(hit, by) {
  chosen = new Surroundings(hit, wordsOf(view), by);
  opened = "";
  go({
    ...NO_SHEET,
    passage: hit.passage_id,
    line: `${(by === "line" && hit.location.line) || ""}`,
  });
}

/** Opens or closes the reader, as the view says. */
export async function showReader() {
  const key = view.passage && may("read", view.session) ? keyOf(view) : "";
  if (key === opened) return;
  const known = chosen;
  [opened, chosen, retry] = [key, null, null];
  latestLoad++;
  show(null);
  if (!key) return dialog.close();
  say("#reader-title", known?.hit.document ?? "");
  if (!dialog.open) dialog.showModal();
  const find = () => Surroundings.at(view.session, view.passage, Number(view.line), wordsOf(view));
  await open(async () => (known ?? (await find())).centred());
}

/** @param {() => Promise<Surroundings>} read */
async function open(read) {
  retry = null;
  const onSetback = () => {
    retry = () => open(read);
  };
  if (await load(read, onSetback)) scrollToHit();
}

/** Call when the server answers. */
export function retryReader() {
  retry?.();
}

/**
 * After a change, a node's passage may have the same id and other text.
 * @param {{document: string}} receipt
 */
export async function refreshReader({ document }) {
  const now = shown;
  if (!now?.hit.location.node_id || document !== now.hit.document) return;
  if (await load(() => now.centred())) scrollToHit();
}

/** @param {{session: string, passage: string, line: string}} place */
const keyOf = ({ session, passage, line }) => JSON.stringify([session, passage, line]);

/** @param {(now: Surroundings) => Promise<Surroundings>} read */
async function extend(read) {
  const now = shown;
  if (now && (await load(() => read(now)))) scroller.focus();
}

/** The end of a document is only its end so far. */
async function lookForMore() {
  const now = shown;
  if (!now || document.hidden) return awaitMore();
  let isAtEnd = false;
  const isShown = await load(async () => {
    const next = await now.later();
    isAtEnd = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < AT_END_PX;
    // More would push out what is being read, so it is only offered.
    const isOnlyOffered = now.isFull && next.passages.at(-1) !== now.passages.at(-1);
    return isOnlyOffered ? Object.assign(now, { hasLater: true }) : next;
  });
  // New text comes into view, but a burst leaves the old end in view too.
  if (isShown && isAtEnd) scroller.scrollTop += scroller.clientHeight / 2;
}

function awaitMore() {
  clearTimeout(timer);
  if (shown && !shown.hasLater) timer = setTimeout(lookForMore, LOOK_FOR_MORE_MS);
}

/**
 * Resolves to whether it was shown.
 * @param {() => Promise<Surroundings>} read
 * @param {() => void} [onSetback] Called after an error that may pass.
 */
async function load(read, onSetback) {
  const own = ++latestLoad;
  clearTimeout(timer);
  try {
    const next = await read();
    if (own === latestLoad) show(next);
    return own === latestLoad;
  } catch (thrown) {
    const error = problemOf(thrown);
    if (own !== latestLoad) return false;
    if (error.status === 404) $("#earlier").hidden = $("#later").hidden = true;
    else awaitMore();
    if (error.temporary) onSetback?.();
    say("#reader-problem", plainly(error));
    return false;
  }
}

/** What was in view stays where it is. @param {Surroundings | null} next */
function show(next) {
  const kept = new Set(next?.passages.map((passage) => passage.passage_id));
  const anchor = rowsOf($("#passages")).find((row) => kept.has(row.dataset.key ?? ""));
  const top = anchor?.getBoundingClientRect().top ?? 0;
  shown = next;
  showSurroundings(next);
  $("#earlier").hidden = !next?.hasEarlier;
  $("#later").hidden = !next?.hasLater;
  say("#reader-problem", "");
  const moved = anchor ? anchor.getBoundingClientRect().top - top : 0;
  if (moved) scroller.scrollTop += moved;
  awaitMore();
  if (!next) return;
  say("#reader-title", next.hit.document);
  if (next.hit.passage_id === view.passage) return;
  opened = keyOf({ ...view, passage: next.hit.passage_id });
  amend({ passage: next.hit.passage_id });
}
