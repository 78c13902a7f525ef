// The current view, and its place in the tab's history.

import { DEFAULT_VIEW, NO_NODE, fragmentOf, viewOf } from "./view.js";

/** @import { View } from "./view.js" */

const TYPING_PAUSE_MS = 2000;

/** @type {View} */
export const view = { ...DEFAULT_VIEW };
/** @type {(before: View) => void} */
let onChange;
let typedAt = -Infinity;

/** @param {(before: View) => void} show Called after each change, with the view before it. */
export function acceptNavigation(show) {
  onChange = show;
}

/** A step that Back undoes. @param {Partial<View>} changes */
export function go(changes) {
  typedAt = -Infinity;
  apply(changes, { isStep: true });
}

/** A correction of the current step. @param {Partial<View>} changes */
export function amend(changes) {
  apply(changes, { isStep: false });
}

/**
 * A query that is typed without a pause is one step, not one for each letter.
 * @param {string} q @param {{isDone: boolean}} how Whether the user has ended it with Enter.
 */
export function type(q, { isDone }) {
  const goesOn = performance.now() - typedAt < TYPING_PAUSE_MS && isOneEdit(view.q, q);
  if (isDone) typedAt = -Infinity;
  else if (q !== view.q) typedAt = performance.now();
  apply({ q }, { isStep: !goesOn });
}

/** Takes the view from the URL. @param {string} session For a URL that names none. */
export function restore(session) {
  typedAt = -Infinity;
  const fragment = new URLSearchParams(location.hash.slice(1));
  amend({ ...viewOf(fragment), session: fragment.get("session") || session });
}

/** @param {Partial<View>} changes @param {{isStep: boolean}} how */
function apply(changes, { isStep }) {
  const before = { ...view };
  Object.assign(view, "document" in changes ? NO_NODE : {}, changes);
  const url = `#${fragmentOf(view)}`;
  if (isStep && url !== `#${fragmentOf(before)}`) history.pushState(null, "", url);
  else history.replaceState(null, "", url);
  onChange(before);
}

/** Whether one text is the other with something put in at one place. @param {string[]} texts */
function isOneEdit(...texts) {
  const [short, long] = texts.toSorted((a, b) => a.length - b.length);
  let same = 0;
  while (same < short.length && short[same] === long[same]) same++;
  return long.endsWith(short.slice(same));
}
