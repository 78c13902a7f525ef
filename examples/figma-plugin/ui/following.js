// Keeps the server's copy the same as the design: one upload, and then node changes.

/** @import { Target } from "./target.js" */
import { CtxstreamError } from "../../../service/ctxstream/api/javascript/static/client.js";
import { Changes, NeedsUpload } from "./changes.js";
import { patiently } from "./problems.js";
import { ask } from "./sandbox.js";
import { uploadDesign } from "./upload.js";

/** The server has other limits, or someone else has changed its nodes. */
const CURED_BY_UPLOAD = new Set([
  "node_too_large",
  "too_many_siblings",
  "no_such_node",
  "duplicate_node",
  "ambiguous_node",
  "own_ancestor",
]);

/**
 * Runs until the target's signal aborts, or an error needs the user.
 * @param {Target} target
 */
export async function follow(target) {
  for (;;) {
    const uploaded = await patiently(target, () => uploadDesign(target));
    if (uploaded) await sendEdits(target, new Changes(target, uploaded));
  }
}

/**
 * Returns when the design must be uploaded again.
 * @param {Target} target
 * @param {Changes} changes
 */
async function sendEdits({ signal, report }, changes) {
  try {
    for (;;) {
      report("Up to date");
      await ask(signal, "whenEdited");
      report("Sending edits…");
      await changes.send(await ask(signal, "takeEdits"));
    }
  } catch (error) {
    const isCured = error instanceof CtxstreamError && CURED_BY_UPLOAD.has(error.code);
    if (!isCured && !(error instanceof NeedsUpload)) throw error;
  }
}
