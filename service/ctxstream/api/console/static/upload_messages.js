// What an upload's card says when it has stopped.

import { standing } from "./words.js";

const MAX_SKIPPED_SHOWN = 5;

const sentences = (...parts) => parts.filter(Boolean).join(" ");

export function replaceQuestion(receipt, wasAskedBefore) {
  return sentences(
    `Session ${receipt.session} already has a document of this name (${standing(receipt)}).`,
    wasAskedBefore && "It has changed since you were asked.",
    receipt.state !== "complete" &&
      "It is unfinished, so it is lost as soon as the upload starts, even if you cancel.",
  );
}

/** What the server could not read of a file that went in. Empty if there is nothing to say. */
export function reservations({ skipped = [], notes = [] }) {
  const parts = skipped.slice(0, MAX_SKIPPED_SHOWN).map((part) => `${part.name}: ${part.message}`);
  const more = skipped.length > MAX_SKIPPED_SHOWN && "…";
  return sentences(...notes.map((note) => note.message), ...parts, more);
}

/** Some of the server's advice names URL parameters, for which there are controls here. */
export function failure({ code, message }) {
  if (code === "bad_encoding") return `${message.split(". ")[0]}. Choose the file's encoding.`;
  if (code === "stale_generation") return "The document was replaced or deleted meanwhile.";
  return message;
}

/** `earlier` is the receipt of the document that the upload was to replace, or null. */
export function cancelOutcome({ outcome, receipt }, earlier) {
  switch (outcome) {
    case "kept":
      return sentences(
        "Cancelled. The earlier version stays.",
        receipt.pending && "An unfinished one, which searches do not see, is listed with it.",
      );
    case "nothing_stored":
      return "Cancelled. Nothing was stored.";
    case "partial":
      return earlier
        ? "Stopped. What had arrived stays as partial, in place of the earlier, unfinished version."
        : "Stopped. What had arrived stays as a partial document, which you can delete.";
    case "too_late":
      return earlier
        ? "Too late to cancel: the file has replaced the earlier version."
        : "Too late to cancel: the whole file is in. You can delete it under Documents.";
    case "overtaken":
      return "Another upload or a deletion has changed the document meanwhile. Look under Documents.";
    case "unconfirmed":
      return "The server has not confirmed the cancel, so the file may still go in. Look under Documents.";
  }
}
