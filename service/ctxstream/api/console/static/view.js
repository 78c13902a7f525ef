// The view: what is being looked at. The URL's fragment keeps it, and a search's options follow from it.

import { isFigmaLink } from "./layers.js";

// `under` is a node of the chosen document, and `within` is its name.
export const NO_NODE = { under: "", within: "" };
export const NO_PATTERN = { pattern_id: "", pattern: "" };
export const ANY_TIME = { since: "", until: "" };
export const UNFILTERED = { document: "", ...NO_NODE, ...NO_PATTERN, ...ANY_TIME, where: [] };
// What is open over the results: a passage, perhaps at a line, or a document's outline, perhaps at a node.
export const NO_SHEET = { passage: "", line: "", outline: "", node: "" };
export const DEFAULT_VIEW = {
  session: "default",
  q: "",
  ...UNFILTERED,
  by: "auto",
  follow: "",
  order: "score",
  k: "10",
  ...NO_SHEET,
};

/** @typedef {typeof DEFAULT_VIEW} View */

const PAGE_ROWS = 50;
const FOLLOWED_ROWS = 100;
const LINE_ORDERS = {
  score: "Best first",
  newest: "Newest first",
  oldest: "Oldest first",
  time: "By time",
};
const PATTERN_ORDERS = {
  count: "Most frequent",
  rarest: "Rarest",
  newest: "Last seen",
  time: "First seen",
};

export function fragmentOf(view) {
  const isChosen = ([name, value]) => name === "session" || value !== DEFAULT_VIEW[name];
  const pairs = ([name, value]) => [value].flat().map((each) => [name, each]);
  return new URLSearchParams(Object.entries(view).filter(isChosen).flatMap(pairs));
}

export function viewOf(fragment) {
  const chosen = ([name, usual]) => [name, fragment.get(name) || usual];
  const view = Object.fromEntries(Object.entries(DEFAULT_VIEW).map(chosen));
  return { ...view, where: fragment.getAll("where").filter(Boolean) };
}

/** @param {View} before @param {View} after */
export function differsOnlyInSheet(before, after) {
  const text = (/** @type {View} */ view) => `${fragmentOf(view)}`;
  const isSameSearch = text({ ...before, ...NO_SHEET }) === text({ ...after, ...NO_SHEET });
  return isSameSearch && text(before) !== text(after);
}

/** The query, if it is one of words. @param {View} view */
export const wordsOf = ({ q }) => (isFigmaLink(q) || !q.trim() ? "" : q);

/** @param {View} view */
export function filterCount({ document, under, pattern_id, since, until, where }) {
  return [document, under, pattern_id, since || until, ...where].filter(Boolean).length;
}

/** What a hit is asked to be. With "auto" the server chooses. */
export const unitOf = ({ by, follow, pattern_id }) => (follow || pattern_id ? "line" : by);

/** The labels of a view's orders, by their values. The first is the usual one. */
export const ordersOf = (view) => (unitOf(view) === "pattern" ? PATTERN_ORDERS : LINE_ORDERS);

export function orderOf(view) {
  const orders = Object.keys(ordersOf(view));
  return view.follow ? "newest" : orders.includes(view.order) ? view.order : orders[0];
}

/** The options that decide what matches. A link finds its layer, where its words would find other links. */
export function matchOptions({ q, document, under, where, since, until, pattern_id }) {
  const query = isFigmaLink(q) ? { under: q.trim(), descendants: "false" } : { q: q.trim() && q, under };
  return { ...query, document, where, since, until, pattern_id };
}

/** "auto" may come to lines, so it asks for a page of them. Passages are cut to the view's `k`. */
export function searchOptions(view) {
  const by = unitOf(view);
  const fewest = view.follow ? FOLLOWED_ROWS : by === "passage" ? 0 : PAGE_ROWS;
  const histogram = (by === "line" || by === "pattern") && !view.follow;
  return { ...matchOptions(view), by, order: orderOf(view), k: Math.max(view.k, fewest), histogram };
}

export function asksForNothing({ q, under, where, since, until, by, order }) {
  const isFiltered = q || under || where.length || since || until;
  return !isFiltered && order === "score" && by !== "line";
}
