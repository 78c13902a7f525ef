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
  $("#results .open")?.focus();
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
  const [{ session, options, signal }, before, by] = [asked, pages, unitShown()];
  const { next_cursor } = before[before.length - 1];
  const list = $(UNITS[by].list);
  const rowCount = list.children.length;
  const k = by === "passage" ? passagesWanted(steps + 1) - distinct(idOf).length : UNITS[by].step;
  showLoading(true);
  try {
    const paging = { by, k: Math.min(k, MAX_K), cursor: next_cursor, histogram: false };
    const added =
      next_cursor && k > 0 ? [await search(session, { ...options, ...paging }, signal)] : [];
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
