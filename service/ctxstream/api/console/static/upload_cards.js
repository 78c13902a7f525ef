// The cards of the uploads.

import { $, bringIntoView, element, fill, fromTemplate, showRows } from "./dom.js";
import { remediesFor } from "./remedies.js";
import { failure } from "./upload_messages.js";
import { count, joined, size } from "./words.js";

/** @import { Upload } from "./upload.js" */
/** @typedef {{onDismiss: (upload: Upload) => void, onRetry: (upload: Upload) => void}} Handlers */

const MAX_WAITING_SHOWN = 3;
const list = $("#uploads");

/** @param {Upload[]} uploads @param {Handlers} handlers */
export function showCards(uploads, handlers) {
  const unseen = new Set(
    uploads.filter(({ state }) => state === "waiting").slice(MAX_WAITING_SHOWN),
  );
  showRows(
    list,
    uploads.filter((upload) => !unseen.has(upload)),
    {
      key: (upload) => upload.id,
      create: () => fromTemplate("upload"),
      update: (row, upload) => update(row, upload, handlers),
    },
  );
  list.dataset.more = unseen.size ? `and ${count(unseen.size, "more file")}` : "";
}

/** @param {Upload} upload */
export function revealCard({ id }) {
  bringIntoView($(`[data-key="${id}"]`, list) ?? list);
}

/** @param {HTMLElement} row @param {Upload} upload @param {Handlers} handlers */
function update(row, upload, { onDismiss, onRetry }) {
  const { session, document, file, state, sentBytes, error, ending } = upload;
  const [dismiss, menu] = [$(".dismiss", row), $("select", row)];
  const action = state === "failed" || state === "ended" ? "Dismiss" : "Cancel";
  fill(row, {
    ".name": document,
    ".detail": joined(`to ${session}`, progress(upload)),
    ".dismiss": action,
    ".reason": state === "failed" && error ? failure(error, upload) : ending,
  });
  dismiss.ariaLabel = `${action} ${document}`;
  dismiss.ariaDisabled = `${state === "cancelling"}`;
  dismiss.onclick = () => onDismiss(upload);
  const value = sentBytes / file.size || 0;
  Object.assign($("progress", row), { hidden: state !== "sending", value, ariaLabel: document });

  const remedies = state === "failed" ? remediesFor(upload) : [];
  $(".remedies", row).hidden = !remedies.length;
  menu.hidden = error?.code !== "bad_encoding" || upload.hasOwnEncoding;
  showRows($(".buttons", row), remedies, {
    key: ({ label }) => label,
    create: ({ label }) => element("button", label),
    update(button, { apply }) {
      button.onclick = () => {
        apply(upload, Object.fromEntries(new URLSearchParams(menu.value)));
        dismiss.focus();
        onRetry(upload);
      };
    },
  });
}

/** @param {Upload} upload */
function progress({ state, sentBytes, file }) {
  if (state === "cancelling") return "cancelling";
  if (state !== "sending") return size(file.size);
  return sentBytes < file.size ? `${size(sentBytes)} of ${size(file.size)}` : "indexing the rest";
}
