// The list of hits: a first page that the watch keeps current, and more on request.
// Once there are more, the list holds still, and a change is only offered.

import { $, bringIntoView, say } from "./dom.js";
import { entryKey, showLines } from "./line_rows.js";
import { showPassages } from "./passage_rows.js";
import { showPatterns } from "./pattern_rows.js";
import { plainly, problemOf } from "./problems.js";
import { search } from "./server.js";

/** @import { Hit, Ranking } from "../client.js" */
/** @import { Asked } from "./following.js" */

const UNITS = {
  passage: { list: "#hits", step: 100 },
  line: { list: "#entries", step: 200 },
  pattern: { list: "#patterns", step: 200 },
};
const MAX_K = 1000;
const more = $("#more");
const offer = $("#show-latest");
/** @type {Asked} */
let asked;
/** The watch's last ranking. @type {Ranking} */
let latest;
/** The rankings that are shown, a page each. @type {Ranking[]} */
let pages = [];
/** How often more was asked for. */
let steps = 0;
let isLoading = false;

more.onclick = loadMore;
offer.onclick = () => {
  show([latest]);
  // A row that is sliding to its place would draw the page to where it was.
  $("#results .open")?.focus({ preventScroll: true });
  if ($("#results").getBoundingClientRect().top < 0) $("#results").scrollIntoView();
};

/** Call before a search. Its pages stay if it is the same one again. @param {Asked} next */
export function expectPages(next) {
  if (next.key !== asked?.key) {
    [pages, steps] = [[], 0];
    more.hidden = offer.hidden = true;
  }
  asked = next;
  showLoading(false);
}

export function clearPages() {
  show([]);
}

/** @param {Ranking} ranking */
export function showFirstPage(ranking) {
  latest = ranking;
  const isHeld = (steps > 0 || isLoading) && ranking.by === pages[0]?.by;
  if (isHeld) offer.hidden = contentOf(ranking) === contentOf(pages[0]);
  else show([ranking]);
}

/** @param {Ranking} ranking */
const contentOf = ({ matches, hits }) => JSON.stringify([matches, hits.map((hit) => hit.snippet)]);

/** @returns {keyof typeof UNITS} */
const unitShown = () => pages[0]?.by ?? "passage";

/**
 * The watch may have brought more passages than were asked for. Those come first.
 * @param {number} stepCount
 */
const passagesWanted = (stepCount) => asked.passageCount + stepCount * UNITS.passage.step;

async function loadMore() {
  if (isLoading) return;
  const [{ signal }, before, by] = [asked, pages, unitShown()];
  const list = $(UNITS[by].list);
  const rowCount = list.children.length;
  showLoading(true);
  try {
    const added = await nextPages(by);
    if (signal.aborted || before !== pages) return;
    const hadFocus = document.activeElement === more;
    show([...before, ...added], steps + 1);
    showFirstPage(latest);
    if (hadFocus) $(".open", list.children[rowCount] ?? list).focus({ preventScroll: true });
  } catch (error) {
    if (signal.aborted) return;
    say("#search-problem", plainly(problemOf(error)));
    bringIntoView($("#search-problem"));
  } finally {
    if (!signal.aborted) showLoading(false);
  }
}

/**
 * New data may rank above the cursor, so changed passages are read again from the top. Those that
 * are not in the list yet then come next.
 * @param {keyof typeof UNITS} by
 */
function nextPages(by) {
  const cursor = pages[pages.length - 1].next_cursor;
  if (by !== "passage") return cursor ? readPages(by, UNITS[by].step, cursor) : [];
  const wanted = passagesWanted(steps + 1);
  if (contentOf(latest) !== contentOf(pages[0])) return readPages(by, wanted);
  return cursor ? readPages(by, wanted - distinct(idOf).length, cursor) : [];
}

/** @param {keyof typeof UNITS} by @param {number} hitCount @param {string} [cursor] */
async function readPages(by, hitCount, cursor) {
  const { session, options, signal } = asked;
  const read = [];
  for (let left = hitCount; left > 0; left -= MAX_K) {
    const paging = { by, k: Math.min(left, MAX_K), cursor, histogram: false };
    const page = await search(session, { ...options, ...paging }, signal);
    read.push(page);
    if (!page.next_cursor) break;
    cursor = page.next_cursor;
  }
  return read;
}

/** @param {Ranking[]} shown */
function show(shown, stepCount = 0) {
  [pages, steps] = [shown, stepCount];
  const by = unitShown();
  const passages = by === "passage" ? distinct(idOf).map(({ hit }) => hit) : [];
  const wanted = passages.length && passagesWanted(steps);
  showPassages(passages.slice(0, wanted));
  showLines($("#entries"), by === "line" ? distinct(entryKey) : []);
  showPatterns(by === "pattern" ? distinct((hit) => hit.pattern_id ?? "") : []);
  more.hidden = !pages.at(-1)?.next_cursor && passages.length <= wanted;
  offer.hidden = true;
  showLoading(isLoading);
}

/** @param {Hit} hit */
const idOf = (hit) => hit.passage_id;

/**
 * Pages overlap if lines came between them. Equal lines with no numbers cannot be told apart, and
 * stay.
 * @param {(hit: Hit) => string} keyOf
 */
function distinct(keyOf) {
  /** @type {Map<string, Hit>} */
  const rows = new Map();
  for (const hit of pages.flatMap((page) => page.hits)) {
    const key = keyOf(hit);
    if (!rows.has(key)) rows.set(key, hit);
    else if (unitShown() === "line" && !hit.location.line) rows.set(`${rows.size} ${key}`, hit);
  }
  return [...rows].map(([key, hit]) => ({ key, hit }));
}

/** @param {boolean} loading */
function showLoading(loading) {
  isLoading = loading;
  more.ariaDisabled = `${loading}`;
  say("#more", loading ? "Searching…" : `More ${unitShown()}s`);
}
