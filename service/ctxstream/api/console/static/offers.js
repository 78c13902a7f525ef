// Other ways to read the query: with its spelling corrected, and with or without operators.

import { $, say } from "./dom.js";
import { go, view } from "./navigation.js";
import { plainly } from "./problems.js";

/** @import { CtxstreamError, Note } from "../client.js" */

const suggestion = $("#suggestion");

export function acceptOffers() {
  suggestion.onclick = () => go({ q: $("bdi", suggestion).textContent ?? "" });
  $("#as-operators button").onclick = () => go({ syntax: "boolean" });
  $("#as-words button").onclick = () => go({ syntax: "plain" });
}

/**
 * Whether the note is shown here, with a button. With operators on, it is about their spelling.
 * @param {Note} note
 */
export const isOffer = ({ code }) => code === "operators_as_text" && view.syntax !== "boolean";

/** @param {Note[]} notes @param {string | null} did_you_mean */
export function showOffers(notes, did_you_mean) {
  say("#suggestion bdi", did_you_mean ?? "");
  reveal(suggestion, Boolean(did_you_mean));
  reveal($("#as-operators"), notes.some(isOffer));
  reveal($("#as-words"), false);
}

/**
 * Most queries with operators are malformed at some point while they are typed, so it is no alert.
 * @param {CtxstreamError} error
 */
export function showMalformed(error) {
  say("#as-words p", plainly(error));
  reveal($("#as-words"), true);
}

/**
 * When an offer disappears, its focus passes to the query.
 * @param {HTMLElement} offer @param {boolean} isShown
 */
function reveal(offer, isShown) {
  if (!isShown && offer.contains(document.activeElement)) $("#q").focus({ preventScroll: true });
  offer.hidden = !isShown;
}
