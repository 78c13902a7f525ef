// The files on their way in. They go one at a time, since a browser has few connections to a host.

import { findDocument } from "./api.js";
import { Attempt } from "./attempt.js";
import { Consent } from "./consent.js";
import { $, announce, bringIntoView, fill, fromTemplate, showRows } from "./dom.js";
import { cancelOutcome, failure, replaceQuestion, reservations } from "./upload_messages.js";
import { count, joined, size } from "./words.js";

const MAX_WAITING_SHOWN = 3;
const REMEDIES = {
  exists: { label: "Replace it" },
  bad_encoding: { label: "Upload in this encoding" },
  bad_document: { label: "Upload as plain text", options: { format: "text" } },
};
const TRY_AGAIN = { label: "Try again" };

const needsAnotherFile = ({ code, message }) =>
  code === "encrypted_document" ||
  code === "no_text" ||
  (code === "bad_document" && !message.includes("format=text"));

/** An upload is "waiting", "sending" or "cancelling", and then "failed" or "ended" if it stays. */
export class Uploads {
  #all = [];
  #lastId = 0;
  #isSending = false;

  constructor(onChange) {
    this.onChange = onChange;
  }

  get isBusy() {
    return this.#in("sending").length + this.#in("cancelling").length > 0;
  }

  add(session, files) {
    for (const file of files) {
      const id = `${++this.#lastId}`;
      this.#all.push({ id, session, file, options: {}, consent: new Consent(), state: "waiting" });
    }
    this.#advance();
    bringIntoView($("#uploads"));
  }

  #in(state) {
    return this.#all.filter((upload) => upload.state === state);
  }

  async #advance() {
    const [upload] = this.#in("waiting");
    if (this.#isSending || !upload) return this.#show();
    this.#isSending = true;
    Object.assign(upload, { state: "sending", sentBytes: 0, attempt: null });
    this.#show();
    this.onChange();
    try {
      const receipt = await this.#send(upload);
      if (upload.state === "sending") {
        announce(`Uploaded ${receipt.document}: ${count(receipt.passages, "passage")}`);
        const said = reservations(receipt);
        if (said) Object.assign(upload, { state: "ended", ending: `Uploaded. ${said}` });
        else this.#forget(upload);
      }
    } catch (error) {
      upload.consent.noteAttempt(upload.attempt?.generation);
      if (upload.state === "sending") Object.assign(upload, { state: "failed", error });
    }
    this.#isSending = false;
    this.onChange();
    this.#advance();
    if (upload.state === "failed") bringIntoView($(`#uploads [data-key="${upload.id}"]`));
  }

  /** The document is looked up before every attempt, as it may change while a card waits. */
  async #send(upload) {
    const { session, file, options, consent } = upload;
    const receipt = await findDocument(session, file.name);
    if (upload.state !== "sending") return;
    if (!consent.covers(receipt)) {
      const question = replaceQuestion(receipt, consent.wasGiven);
      throw Object.assign(new Error(question), { code: "exists", receipt });
    }
    upload.attempt = new Attempt(session, file, options, receipt, (sentBytes) => {
      upload.sentBytes = sentBytes;
      this.#show();
    });
    return upload.attempt.result;
  }

  async #cancel(upload) {
    const { attempt } = upload;
    upload.state = "cancelling";
    this.#show();
    const ending = cancelOutcome(await attempt.cancel(), attempt.earlier);
    Object.assign(upload, { state: "ended", ending });
    this.#show();
    this.onChange();
  }

  #forget(upload) {
    upload.state = "ended";
    this.#all = this.#all.filter((other) => other !== upload);
  }

  #show() {
    const unseen = new Set(this.#in("waiting").slice(MAX_WAITING_SHOWN));
    const shown = this.#all.filter((upload) => !unseen.has(upload));
    const create = (upload) => this.#create(upload);
    showRows($("#uploads"), shown, { key: (upload) => upload.id, create, update });
    $("#uploads").dataset.more = unseen.size ? `and ${count(unseen.size, "more file")}` : "";
  }

  #create(upload) {
    const row = fromTemplate("upload");
    $(".dismiss", row).onclick = () => {
      if (upload.state === "cancelling") return;
      if (upload.state === "sending" && upload.attempt) return this.#cancel(upload);
      this.#forget(upload);
      this.#show();
    };
    $("form", row).onsubmit = (event) => {
      event.preventDefault();
      const { code, receipt } = upload.error;
      const choice = code === "bad_encoding" ? $("select", row).value : REMEDIES[code]?.options;
      Object.assign(upload.options, Object.fromEntries(new URLSearchParams(choice)));
      if (code === "exists") upload.consent.give(receipt);
      upload.state = "waiting";
      $(".dismiss", row).focus();
      this.#advance();
    };
    return row;
  }
}

function update(row, upload) {
  const { session, file, state, sentBytes, error, ending } = upload;
  const hasFailed = state === "failed";
  const action = hasFailed || state === "ended" ? "Dismiss" : "Cancel";
  fill(row, {
    ".name": file.name,
    ".detail": joined(`to ${session}`, progress(upload)),
    ".dismiss": action,
    ".reason": hasFailed ? failure(error) : (ending ?? ""),
    ".retry": (REMEDIES[error?.code] ?? TRY_AGAIN).label,
  });
  $(".dismiss", row).ariaLabel = `${action} ${file.name}`;
  $(".dismiss", row).ariaDisabled = state === "cancelling";
  $("form", row).hidden = !hasFailed || needsAnotherFile(error);
  $("select", row).hidden = error?.code !== "bad_encoding";
  const value = sentBytes / file.size || 0;
  Object.assign($("progress", row), { hidden: state !== "sending", value, ariaLabel: file.name });
}

function progress({ state, sentBytes, file }) {
  if (state === "cancelling") return "cancelling";
  if (state !== "sending") return size(file.size);
  return sentBytes < file.size ? `${size(sentBytes)} of ${size(file.size)}` : "indexing the rest";
}
