// One file on its way in, over as many attempts as the user gives it.

import { CtxstreamError } from "../client.js";
import { may } from "./access.js";
import { Consent, versionsOf } from "./consent.js";
import { sendRest } from "./patching.js";
import { newestOf, whyNotResumable } from "./resumption.js";
import { forgetProgress, saveProgress, savedProgress } from "./saved_progress.js";
import { client, findDocument } from "./server.js";
import { cancelOutcome, reservations } from "./upload_messages.js";
import { count } from "./words.js";

/** @import { Progress, Receipt, UploadOptions } from "../client.js" */

const UNREADABLE =
  "The file cannot be read. It may have been changed or moved since it was chosen: add it again.";
let lastId = 0;

export class Upload {
  id = `${++lastId}`;
  /** @type {"waiting" | "sending" | "cancelling" | "failed" | "ended"} */
  state = "waiting";
  sentBytes = 0;
  /** How the file is to be read. @type {Pick<UploadOptions, "format" | "encoding" | "errors">} */
  options = {};
  consent = new Consent();
  /** The generation of an unfinished version to go on with. */
  resumes = "";
  /** Why it has failed. @type {CtxstreamError | null} */
  error = null;
  /** What is to be said of how it ended. */
  ending = "";
  /** Whether the file states its encoding, so that no other can be chosen. */
  hasOwnEncoding = false;
  #cancelling = new AbortController();

  /** @param {string} session @param {File} file */
  constructor(session, file, document = file.name) {
    this.session = session;
    this.document = document;
    this.file = file;
  }

  get isBusy() {
    return this.state === "sending" || this.state === "cancelling";
  }

  /** Resolves to the receipt if the file went in. @param {() => void} onProgress */
  async send(onProgress) {
    Object.assign(this, { state: "sending", sentBytes: 0, error: null });
    this.#cancelling = new AbortController();
    const { signal } = this.#cancelling;
    /** @type {Receipt | null} */
    let found = null;
    try {
      found = await findDocument(this, signal);
      this.hasOwnEncoding ||= await hasByteOrderMark(this.file);
      const receipt = await this.#attempt(found, onProgress);
      forgetProgress(receipt.generation);
      const said = reservations(receipt) || this.#confirmation(receipt);
      if (signal.aborted) this.#end(this.#cancelOutcome("too_late", found));
      else this.#end(said && `Uploaded. ${said}`);
      return receipt;
    } catch (thrown) {
      const isAnswer = thrown instanceof CtxstreamError; // else nothing had been sent
      if (signal.aborted) this.#end(isAnswer ? this.#cancelOutcome(thrown.outcome, found) : "");
      else this.#fail(thrown, found);
    }
  }

  cancel() {
    this.state = "cancelling";
    this.#cancelling.abort();
  }

  /** @param {Receipt | null} found The document as it stands. @param {() => void} onProgress */
  #attempt(found, onProgress) {
    const { session, document, file } = this;
    const on_progress = (/** @type {Progress} */ progress) => {
      [this.consent.attempted, this.sentBytes] = [progress.generation, progress.bytes];
      saveProgress(progress);
      onProgress();
    };
    const call = {
      session,
      document,
      ...this.options,
      on_progress,
      signal: this.#cancelling.signal,
    };
    const version = found && !whyNotResumable(found) ? newestOf(found) : null;
    if (version?.generation !== this.resumes || version.state === "complete") {
      this.resumes = "";
      return client.upload(file, { ...call, replaces: this.consent.generationsIn(found) });
    }
    const resume = savedProgress(this.resumes) ?? version;
    if (version.chunks) return client.upload(file, { ...call, resume });
    return sendRest(file, version, call.signal, (sentBytes) => {
      this.sentBytes = sentBytes;
      onProgress();
    });
  }

  /**
   * Without the list of documents, only the card can show that it went in.
   * @param {Receipt} receipt
   */
  #confirmation({ passages }) {
    return may("read", this.session) ? "" : `It has ${count(passages, "passage")}.`;
  }

  /** @param {CtxstreamError["outcome"]} outcome @param {Receipt | null} found */
  #cancelOutcome(outcome, found) {
    const hadEarlier = versionsOf(found).some(({ generation }) => generation !== this.resumes);
    return cancelOutcome(outcome ?? "unconfirmed", hadEarlier);
  }

  /** @param {string} ending */
  #end(ending) {
    Object.assign(this, { state: "ended", ending });
  }

  /** @param {unknown} thrown @param {Receipt | null} found */
  #fail(thrown, found) {
    const isKnown = thrown instanceof CtxstreamError;
    const error = isKnown ? thrown : new CtxstreamError("unreadable_file", UNREADABLE);
    // A compressed file's mark shows only in that the chosen encoding was passed over.
    const { encoding } = this.options;
    if (error.code === "bad_encoding" && encoding && !error.message.includes(`valid ${encoding}.`))
      this.hasOwnEncoding = true;
    error.receipt ??= found ?? undefined;
    Object.assign(this, { state: "failed", error });
  }
}

/** @param {File} file */
async function hasByteOrderMark(file) {
  const head = String.fromCharCode(...new Uint8Array(await file.slice(0, 3).arrayBuffer()));
  return ["\xef\xbb\xbf", "\xff\xfe", "\xfe\xff"].some((mark) => head.startsWith(mark));
}
