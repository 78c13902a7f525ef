// The queue of uploads. They go one at a time, so that each is searchable as early as it can be.

import { announce } from "./dom.js";
import { revealCard, showCards } from "./upload_cards.js";
import { count } from "./words.js";

/** @import { Upload } from "./upload.js" */

export class Uploads {
  /** @type {Upload[]} */
  #all = [];
  #onChange;

  /** @param {() => void} onChange Called when one starts or stops. */
  constructor(onChange) {
    this.#onChange = onChange;
  }

  get isBusy() {
    return this.#all.some((upload) => upload.isBusy);
  }

  /**
   * Whether a card will send this document, or offers to.
   * @param {import("./server.js").Address} address
   */
  has({ session, document }) {
    return this.#all.some(
      (each) => each.session === session && each.document === document && each.state !== "ended",
    );
  }

  /** @param {Upload[]} uploads */
  add(uploads) {
    this.#all.push(...uploads);
    this.#advance();
    if (uploads.length) revealCard(uploads[0]);
  }

  async #advance() {
    const upload = this.#all.find(({ state }) => state === "waiting");
    if (this.isBusy || !upload) return this.#show();
    const sending = upload.send(() => this.#show());
    this.#show();
    this.#onChange();
    const receipt = await sending;
    if (receipt) announce(`Uploaded ${receipt.document}: ${count(receipt.passages, "passage")}`);
    if (upload.state === "ended" && !upload.ending) this.#forget(upload);
    this.#onChange();
    this.#advance();
    if (upload.state === "failed") revealCard(upload);
  }

  /** @param {Upload} upload */
  #forget(upload) {
    this.#all = this.#all.filter((other) => other !== upload);
  }

  #show() {
    showCards(this.#all, {
      onDismiss: (upload) => {
        if (upload.isBusy) upload.cancel();
        else this.#forget(upload);
        this.#show();
        this.#onChange();
      },
      onRetry: (upload) => {
        upload.state = "waiting";
        this.#advance();
      },
    });
  }
}
