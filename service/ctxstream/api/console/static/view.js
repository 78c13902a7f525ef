// The view: what is being looked at. The URL's fragment keeps it, and a search's options follow
// from it.

import { isFigmaLink } from "./layers.js";

/** @import { By } from "../client.js" */
/** @import { Query } from "./server.js" */

// `under` is a node of the chosen document, and `within` is its name.
export const NO_NODE = { under: "", within: "" };
export const NO_PATTERN = { pattern_id: "", pattern: "" };
export const ANY_TIME = { since: "", until: "" };
export const UNFILTERED = {
  document: "",
  ...NO_NODE,
  ...NO_PATTERN,
  ...ANY_TIME,
  where: /** @type {string[]} */ ([]),
};
// What is open over the results: a passage, perhaps at a line, or a document's outline, perhaps at
// a node.
export const NO_SHEET = { passage: "", line: "", outline: "", node: "" };
export const DEFAULT_VIEW = {
  session: "default",
  q: "",
  syntax: "plain",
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

/** @param {View} view */
export function fragmentOf(view) {
  const usual = new Map(Object.entries({ ...DEFAULT_VIEW, session: "" }));
  const chosen = Object.entries(view).filter(([name, value]) => value !== usual.get(name));
  return new URLSearchParams(
    chosen.flatMap(([name, value]) => [value].flat().map((each) => [name, each])),
  );
}

/** @param {URLSearchParams} fragment @returns {View} */
export function viewOf(fragment) {
  const given = [...fragment].filter(([name, value]) => value && Object.hasOwn(DEFAULT_VIEW, name));
  return {
    ...DEFAULT_VIEW,
    ...Object.fromEntries(given),
    where: fragment.getAll("where").filter(Boolean),
  };
}

/** @param {View} before @param {View} after */
export function differsOnlyInSheet(before, after) {
  const text = (/** @type {View} */ view) => `${fragmentOf(view)}`;
  const isSameSearch = text({ ...before, ...NO_SHEET }) === text({ ...after, ...NO_SHEET });
  return isSameSearch && text(before) !== text(after);
}

/** The query and its syntax, if it is one of words. @param {View} view @returns {Query} */
export function wordsOf({ q, syntax }) {
  if (isFigmaLink(q) || !q.trim()) return {};
  return syntax === "boolean" ? { q, syntax } : { q };
}

/** @param {View} view */
export function filterCount({ document, under, pattern_id, since, until, where }) {
  return [document, under, pattern_id, since || until, ...where].filter(Boolean).length;
}

/** What a hit is asked to be. With "auto" the server chooses. @param {View} view */
export const unitOf = ({ by, follow, pattern_id }) =>
  /** @type {By} */ (follow || pattern_id ? "line" : by);

/**
 * The labels of a view's orders, by their values. The first is the usual one.
 * @param {View} view
 */
export const ordersOf = (view) => (unitOf(view) === "pattern" ? PATTERN_ORDERS : LINE_ORDERS);

/** @param {View} view */
export function orderOf(view) {
  const orders = Object.keys(ordersOf(view));
  return view.follow ? "newest" : orders.includes(view.order) ? view.order : orders[0];
}

/**
 * The options that decide what matches. A link finds its layer, where its words would find other
 * links.
 * @param {View} view @returns {Query}
 */
export function matchOptions(view) {
  const { q, document, under, where, since, until, pattern_id } = view;
  const query = isFigmaLink(q)
    ? { under: q.trim(), descendants: false }
    : { ...wordsOf(view), under };
  return { ...query, document, where, since, until, pattern_id };
}

/**
 * "auto" may come to lines, so it asks for a page of them. Passages are cut to the view's `k`.
 * @param {View} view @returns {Query}
 */
export function searchOptions(view) {
  const by = unitOf(view);
  const fewest = view.follow ? FOLLOWED_ROWS : by === "passage" ? 0 : PAGE_ROWS;
  const histogram = (by === "line" || by === "pattern") && !view.follow;
  return {
    ...matchOptions(view),
    by,
    order: orderOf(view),
    k: Math.max(Number(view.k) || 10, fewest),
    histogram,
  };
}

/** @param {Query} query */
export function asksForNothing({ q, under, where, since, until, by, order }) {
  const isFiltered = q || under || where?.length || since || until;
  return !isFiltered && order === "score" && by !== "line";
}
