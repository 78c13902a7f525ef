// The list of lines or patterns: a first page that the watch keeps current, and more on request.
// Once there are more, the list holds still, and a change is only offered.

import { ApiError, search } from "./api.js";
import { $, say } from "./dom.js";
import { entryKey, showLines } from "./line_rows.js";
import { showPatterns } from "./pattern_rows.js";

const MORE_ROWS = 200;
const more = $("#more");
const offer = $("#show-latest");
let asked = null;
/** The watch's last ranking. */
let latest = null;
/** The rankings that are shown, a page each. */
let pages = [];
let isLoading = false;

more.onclick = loadMore;
offer.onclick = () => {
  show([latest]);
  $("#results .open")?.focus();
};

/** Call before a search. Its pages stay if it is the same one again. */
export function expectPages(next) {
  const keyOf = (each) => JSON.stringify([each?.session, each?.options]);
  if (keyOf(next) !== keyOf(asked)) {
    pages = [];
    more.hidden = offer.hidden = true;
  }
  asked = next;
  showLoading(false);
}

export function clearPages() {
  show([]);
}

export function showFirstPage(ranking) {
  latest = ranking;
  const isHeld = (pages.length > 1 || isLoading) && ranking.by === pages[0]?.by;
  if (isHeld) offer.hidden = contentOf(ranking) === contentOf(pages[0]);
  else show([ranking]);
}

const contentOf = ({ matches, hits }) => JSON.stringify([matches, hits.map((hit) => hit.snippet)]);

async function loadMore() {
  if (isLoading) return;
  const [{ session, options, signal }, before] = [asked, pages];
  const { by, next_cursor } = before.at(-1);
  const list = $(by === "line" ? "#entries" : "#patterns");
  const rowCount = list.children.length;
  showLoading(true);
  try {
    const paging = { by, k: MORE_ROWS, cursor: next_cursor, histogram: false };
    const page = await search(session, { ...options, ...paging }, signal);
    if (signal.aborted || before !== pages) return;
    const hadFocus = document.activeElement === more;
    show([...before, page]);
    showFirstPage(latest);
    if (hadFocus) $(".open", list.children[rowCount] ?? list).focus({ preventScroll: true });
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    if (!signal.aborted) say("#search-problem", error.message);
  } finally {
    if (!signal.aborted) showLoading(false);
  }
}

function show(shown) {
  pages = shown;
  const by = pages[0]?.by;
  showLines($("#entries"), by === "line" ? distinct(entryKey) : []);
  showPatterns(by === "pattern" ? distinct((hit) => hit.pattern_id) : []);
  more.hidden = !pages.at(-1)?.next_cursor;
  offer.hidden = true;
  showLoading(isLoading);
}

/** Pages overlap if lines came between them. Equal lines with no numbers cannot be told apart, and stay. */
function distinct(keyOf) {
  const rows = new Map();
  for (const hit of pages.flatMap((page) => page.hits)) {
    const key = keyOf(hit);
    if (!rows.has(key)) rows.set(key, hit);
    else if (!hit.location.line && !hit.pattern_id) rows.set(`${rows.size} ${key}`, hit);
  }
  return [...rows].map(([key, hit]) => ({ key, hit }));
}

function showLoading(loading) {
  isLoading = loading;
  more.ariaDisabled = loading;
  say("#more", loading ? "Searching…" : `More ${pages[0]?.by === "pattern" ? "patterns" : "lines"}`);
}
