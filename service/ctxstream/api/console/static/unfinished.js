// Documents that have stopped short: a notice above the hits, and the way on.

import { may } from "./access.js";
import { $, fill } from "./dom.js";
import { hasStopped, newestOf, storedBytes, whyNotResumable } from "./resumption.js";
import { Upload } from "./upload.js";
import { count, reasonOf, sentences, size } from "./words.js";

/** @import { Receipt } from "../client.js" */

const notice = $("#unfinished");
const chooser = $("#file-again");
/** @type {(upload: Upload) => void} */
let onUpload;

/** @param {(upload: Upload) => void} start Gets the upload once the user has chosen its file. */
export function acceptResuming(start) {
  onUpload = start;
}

/**
 * Makes a button the way on for a document, or hides it if there is none.
 * @param {HTMLElement} button @param {Receipt | undefined} receipt
 */
export function offerWayOn(button, receipt) {
  button.hidden = !receipt || !hasStopped(receipt) || !may("write", receipt.session);
  if (!receipt || button.hidden) return;
  const obstacle = whyNotResumable(receipt);
  const action = obstacle ? "Start over" : "Resume";
  if (button.textContent !== `${action}…`) button.textContent = `${action}…`;
  button.ariaLabel = `${action} ${receipt.document}`;
  button.title = obstacle || "Choose the same file, and the rest of it is added.";
  button.onclick = () => chooseFile(newestOf(receipt));
}

/**
 * It tells of one document only, so that the hits stay in view, and not of a replacement that was
 * refused, which leaves nothing missing.
 * @param {Receipt[]} listed
 * @param {boolean} hasUnlisted Whether one that is not listed is unfinished.
 */
export function showUnfinished(listed, hasUnlisted) {
  const [first, ...others] = listed.filter(
    (receipt) => hasStopped(receipt) && receipt.pending?.reason !== "error",
  );
  notice.hidden = !first && !hasUnlisted;
  offerWayOn($("button", notice), first);
  const more = others.length > 0 && `Documents lists ${count(others.length, "other")} like it.`;
  fill(notice, {
    p: first
      ? sentences(account(first), more)
      : "A document on another page of Documents is incomplete.",
  });
}

/** @param {Receipt} receipt */
function account(receipt) {
  const { session, document, pending } = receipt;
  const what = pending ? `A new version of ${document}` : document;
  const why = reasonOf(newestOf(receipt));
  const wayOn = `Choose the same file to go on from ${size(storedBytes(receipt))}.`;
  return sentences(
    `${what} is incomplete${why ? ` (${why})` : ""}.`,
    pending && "Searches see the earlier one.",
    may("write", session) && (whyNotResumable(receipt) || wayOn),
  );
}

/** Starting over asks before it replaces, as any upload does. @param {Receipt} version */
function chooseFile({ session, document, generation }) {
  chooser.onchange = () => {
    const [file] = chooser.files ?? [];
    if (file) onUpload(Object.assign(new Upload(session, file, document), { resumes: generation }));
    chooser.value = "";
  };
  chooser.click();
}
