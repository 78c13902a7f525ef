// What an upload's card says when it has stopped.

import { plainly } from "./problems.js";
import { sentences, standing } from "./words.js";

/** @import { CancelOutcome, CtxstreamError, Receipt } from "../client.js" */

const MAX_SKIPPED_SHOWN = 5;

/**
 * What the server could not read of a file that went in. Empty if there is nothing to say.
 * @param {Receipt} receipt
 */
export function reservations({ skipped = [], notes = [], passages }) {
  const parts = skipped.slice(0, MAX_SKIPPED_SHOWN).map((part) => `${part.name}: ${plainly(part)}`);
  const more = skipped.length > MAX_SKIPPED_SHOWN && "…";
  const said = sentences(...notes.map(plainly), ...parts, more);
  return said || (passages ? "" : "It has no text to search.");
}

/** @param {CtxstreamError} error @param {import("./upload.js").Upload} upload */
export function failure(error, { consent, hasOwnEncoding }) {
  const { code, receipt } = error;
  if (code === "exists" && receipt) return replaceQuestion(receipt, consent.wasGiven);
  if (code === "bad_encoding" && hasOwnEncoding)
    return `${plainly(error)} The file is marked as being in that encoding.`;
  if (code === "bad_encoding") return `${plainly(error)} Choose the file's encoding.`;
  if (code === "different_source")
    return `${plainly(error)} Nothing was added. Starting over replaces the document.`;
  return plainly(error);
}

/**
 * @param {CancelOutcome} outcome
 * @param {boolean} hadEarlier Whether there was a version to replace.
 */
export function cancelOutcome(outcome, hadEarlier) {
  switch (outcome) {
    case "kept":
      return "Cancelled. The earlier version stays.";
    case "nothing_stored":
      return "Cancelled. Nothing was stored.";
    case "partial":
      return hadEarlier
        ? "Stopped. What had arrived stays as partial, in place of the earlier, unfinished version."
        : "Stopped. What had arrived stays as a partial document, which you can resume or delete.";
    case "too_late":
      return hadEarlier
        ? "Too late to cancel: the file has replaced the earlier version."
        : "Too late to cancel: the whole file is in.";
    case "overtaken":
      return "Another upload or a deletion has changed the document meanwhile. Look under Documents.";
    case "unconfirmed":
      return "The server has not confirmed the cancel, so the file may still go in. Look under Documents.";
  }
}

/** @param {Receipt} receipt @param {boolean} wasAskedBefore */
function replaceQuestion(receipt, wasAskedBefore) {
  return sentences(
    `Session ${receipt.session} already has a document of this name (${standing(receipt)}).`,
    wasAskedBefore && "It has changed since you were asked.",
    receipt.state !== "complete" &&
      "It is unfinished, so if you replace it, it is lost as soon as the upload starts, even if you cancel.",
  );
}
