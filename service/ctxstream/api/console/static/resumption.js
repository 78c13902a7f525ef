// Whether an unfinished document can go on where it stopped.

/** @import { Receipt } from "../client.js" */

/** The version that a write goes to. @param {Receipt} receipt */
export const newestOf = (receipt) => receipt.pending ?? receipt;

/** @param {Receipt} receipt */
export const hasStopped = (receipt) => newestOf(receipt).state === "partial";

/** Why its newest version cannot, or "" if it can. @param {Receipt} receipt */
export function whyNotResumable(receipt) {
  const { format, reason, chunks, missing, resume_offset } = newestOf(receipt);
  if (!format || missing.length) return "Only the program that was sending it can send the rest.";
  if (reason === "error")
    return "It cannot go on from there, but can start over once the fault is mended.";
  // A text that came in one request is compared with the file, and a staged one cannot be read.
  const canGoOn = chunks > 0 || (resume_offset > 0 && !receipt.pending);
  return canGoOn ? "" : "Because of how it was sent, it can only start over here.";
}

/** How much of the file the server has. @param {Receipt} receipt */
export function storedBytes(receipt) {
  const { chunks, bytes, resume_offset } = newestOf(receipt);
  return chunks ? bytes : resume_offset;
}
