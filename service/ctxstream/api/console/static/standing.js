// The badge above the hits. A ranking says whether a document is unfinished, but only the list of
// documents, or a ranking that follows it, whether anything still arrives.

import { $, setBadge } from "./dom.js";

/** @typedef {{final: boolean, complete: boolean, first: boolean, isTail: boolean}} Standing */

/** @type {Standing | "reconnecting" | null} */
let standing = null;
let isRolling = false;
let isListedOpen = false;

/** @param {Standing | "reconnecting" | null} latest */
export function showStanding(latest) {
  standing = latest;
  if (typeof latest === "object") isRolling = latest !== null && !latest.final && !latest.first;
  draw();
}

/**
 * @param {import("../client.js").Receipt[]} searched
 * @param {boolean} areAll Whether no page has others.
 */
export function noteDocuments(searched, areAll) {
  isListedOpen = searched.some(({ state }) => state === "open");
  isRolling &&= isListedOpen || !areAll;
  draw();
}

function draw() {
  setBadge(
    $("#ranking-state"),
    standing && typeof standing === "object" ? stateOf(standing) : (standing ?? ""),
  );
}

/** @param {Standing} standing */
function stateOf({ final, complete, isTail }) {
  if (complete) return final && !isTail ? "final" : "live";
  return isRolling || isListedOpen ? "live" : "incomplete";
}
