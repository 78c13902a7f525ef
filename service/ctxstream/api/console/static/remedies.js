// What can be done about an upload that has failed. Only what can succeed is offered.

import { hasStopped, newestOf, storedBytes, whyNotResumable } from "./resumption.js";

/** @import { Upload } from "./upload.js" */
/**
 * @typedef {object} Remedy
 * @property {string} label
 * @property {(upload: Upload, encoding: Upload["options"]) => void} apply Readies the next attempt.
 */

const PACKED = /\.(?:gz|zst|xz|bz2|tgz)$/i;
/** These pass with another token, or once there is room. */
const MAY_PASS = ["bad_token", "token_required", "disk_full", "spool_full"];
const OVERTAKEN = [
  "stale_generation",
  "superseded",
  "wrong_offset",
  "kind_mismatch",
  "format_mismatch",
];

/** @param {Upload} upload @returns {Remedy[]} */
export function remediesFor({ error, file, options, hasOwnEncoding }) {
  if (!error) return [];
  const { code, temporary, message, receipt } = error;
  if (code === "exists") return [...resume(receipt, file), replace("Replace it")];
  if (code === "different_source") return [replace("Start over with this file")];
  if (code === "bad_encoding" && hasOwnEncoding)
    return [readAs("Upload, reading past bad bytes", () => ({ errors: "replace" }))];
  if (code === "bad_encoding") return [readAs("Upload in this encoding", (encoding) => encoding)];
  if (temporary || MAY_PASS.includes(code) || OVERTAKEN.includes(code)) return [TRY_AGAIN];
  // The server names another format where that would get past the fault. It would not unpack the file.
  if (options.format || PACKED.test(file.name) || message.startsWith("Nothing in this file"))
    return [];
  if (message.includes("format=text") || message.startsWith("The JSON breaks off"))
    return [readAs("Upload as plain text", () => ({ format: "text" }))];
  if (message.includes("format=json"))
    return [readAs("Upload as plain JSON", () => ({ format: "json" }))];
  return [];
}

/** @type {Remedy} */
const TRY_AGAIN = {
  label: "Try again",
  apply(upload) {
    upload.resumes ||= upload.consent.attempted;
  },
};

/**
 * @param {import("../client.js").Receipt | undefined} receipt @param {File} file
 * @returns {Remedy[]}
 */
function resume(receipt, file) {
  if (!receipt || whyNotResumable(receipt) || file.size < storedBytes(receipt)) return [];
  const version = newestOf(receipt);
  // A version in pieces stays open for a few seconds after its sender has left.
  if (!hasStopped(receipt) && !(version.state === "open" && version.chunks)) return [];
  return [
    {
      label: "Resume it",
      apply: (upload) => Object.assign(upload, { resumes: version.generation }),
    },
  ];
}

/** @param {string} label @returns {Remedy} */
function replace(label) {
  return {
    label,
    apply(upload) {
      upload.consent.give(upload.error?.receipt);
      upload.resumes = "";
    },
  };
}

/**
 * @param {string} label @param {(encoding: Upload["options"]) => Upload["options"]} choose
 * @returns {Remedy}
 */
function readAs(label, choose) {
  return {
    label,
    apply(upload, encoding) {
      upload.options = { ...upload.options, ...choose(encoding) };
      upload.resumes = "";
    },
  };
}
