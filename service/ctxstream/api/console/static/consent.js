// Which versions of a document an upload may replace.

/** @import { Receipt } from "../client.js" */

/**
 * The version that searches see and any that is staged.
 * @param {Receipt | null | undefined} receipt
 */
export const versionsOf = (receipt) => [receipt, receipt?.pending].filter((version) => !!version);

export class Consent {
  /** @type {string[]} */
  #agreed = [];
  /** The generation that the upload itself last wrote. */
  attempted = "";

  get wasGiven() {
    return this.#agreed.length > 0;
  }

  /** @param {Receipt | undefined} receipt The one that the user was shown. */
  give(receipt) {
    this.#agreed = versionsOf(receipt).map((version) => version.generation);
  }

  /**
   * A failed attempt's version needs no consent, unless it has been completed after all.
   * @param {Receipt | null} receipt
   */
  generationsIn(receipt) {
    const own = versionsOf(receipt).find(({ generation }) => generation === this.attempted);
    return own && own.state !== "complete" ? [...this.#agreed, this.attempted] : this.#agreed;
  }
}
