// The follow view: lines in the order of their arrival, with the newest at the bottom.
// While the user has scrolled up the rows hold still, and new lines wait.

import { $, say } from "./dom.js";
import { entryKey, showLines } from "./line_rows.js";
import { search } from "./server.js";

/** @import { Hit, Ranking } from "../client.js" */
/** @import { Asked } from "./following.js" */

const MAX_TAIL_ROWS = 1000;
const SLACK_PX = 4;
const scroller = $("#tail-scroller");
const back = $("#to-newest");
/** @type {Asked} */
let asked;
/**
 * Oldest first. `entry` is the hit's key, which equal lines may share.
 * @type {{key: string, entry: string, hit: Hit}[]}
 */
let rows = [];
let rowsMade = 0;
/** While the rows hold still: `rowsMade` when that began. @type {number | null} */
let heldAt = null;
let startsAnew = false;
let isSkipping = false;
let frame = 0;

scroller.onscroll = () => {
  const isAtEnd = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight <= SLACK_PX;
  if (isAtEnd === (heldAt === null)) return;
  heldAt = isAtEnd ? null : rowsMade;
  draw();
};
back.onclick = () => {
  heldAt = null;
  scroller.focus({ preventScroll: true });
  draw();
};
new ResizeObserver(drawSoon).observe(scroller);

/** Call before a search. The lines stay if it is the same one again. @param {Asked} next */
export function expectTail(next) {
  startsAnew ||= next.key !== asked?.key;
  asked = next;
  if (!next.isTail) hideTail();
}

export function hideTail() {
  [rows, heldAt] = [[], null];
  $("#tail").hidden = true;
  draw();
}

/** The next first ranking's lines will replace these, so that no gap goes unseen. */
export function skipTail() {
  isSkipping = true;
}

/**
 * Takes a watch's first ranking, and fetches what came between the last watch and that.
 * @param {Ranking} ranking
 */
export async function rejoinTail(ranking) {
  if (startsAnew) [rows, heldAt, startsAnew] = [[], null, false];
  if (isSkipping) [rows, isSkipping] = [[], false];
  const { session, options, signal } = asked;
  const known = new Set(rows.map((row) => row.entry));
  const isKnown = (/** @type {Hit} */ hit) => known.has(entryKey(hit));
  let { hits } = ranking;
  if (rows.length && ranking.matches > hits.length && !hits.some(isKnown)) {
    // If this fails the rows start again at the newest, which leaves no gap either.
    const page = await search(session, { ...options, k: MAX_TAIL_ROWS }, signal).catch(
      () => ranking,
    );
    if (signal.aborted) return;
    // The watch will itself bring those that are newer than its ranking.
    const newest = entryKey(hits[0]);
    const at = page.hits.findIndex((hit) => entryKey(hit) === newest);
    if (at >= 0) hits = page.hits.slice(at);
    if (!hits.some(isKnown)) rows = [];
  }
  const met = hits.findLastIndex(isKnown);
  add(
    hits
      .slice(0, met < 0 ? hits.length : met + 1)
      .filter((hit) => hit.location.line || !isKnown(hit)),
  );
}

/** @param {Ranking} ranking */
export function extendTail({ hits, new_hits }) {
  add(hits.slice(0, new_hits ?? 0));
}

/** An entry that has grown keeps its row. @param {Hit[]} newestFirst */
function add(newestFirst) {
  const known = new Map(rows.map((row) => [row.entry, row]));
  for (const hit of newestFirst.toReversed()) {
    const entry = entryKey(hit);
    const row = hit.location.line && known.get(entry);
    if (row) row.hit = hit;
    else rows.push({ key: `${rowsMade++}`, entry, hit });
  }
  rows = rows.slice(-MAX_TAIL_ROWS);
  $("#tail").hidden = false;
  drawSoon();
}

function drawSoon() {
  cancelAnimationFrame(frame);
  frame = requestAnimationFrame(draw);
}

function draw() {
  back.hidden = heldAt === null;
  if (heldAt === null) {
    showLines($("#tail-lines"), rows);
    scroller.scrollTop = scroller.scrollHeight;
  } else {
    say(
      "#to-newest",
      rowsMade > heldAt ? "Back to the newest: more have come" : "Back to the newest",
    );
  }
}
