// A document's outline, fetched as its branches are opened.

import { client } from "./server.js";

/** @import { Location, Note, OutlineEntry, OutlineOptions, PlaceOptions } from "../client.js" */
/** @import { Address } from "./server.js" */

/**
 * @typedef {OutlineEntry & {place: PlaceOptions, isLeaf?: boolean}} Branch `place` is what reads it.
 */
/** @typedef {Branch & {parent: Heading | null, index: number}} Heading */
/** @typedef {string | number | null} From Where in a level a page starts. */
/** @typedef {{branches: Branch[], next: From, notes: Note[]}} Page */

const PAGE_ENTRIES = 200;
const HEADING_LEVELS = 12;

/** @param {Address} address @param {OutlineOptions} options */
const outlineOf = ({ session, document }, options) =>
  client.outline(document, { session, ...options });

/** @param {OutlineEntry} entry */
const nodeOf = ({ location }) => location.node_id ?? location.pointer;

/**
 * The parameters that read on from a heading, or null if it has no place.
 * @param {Location} location
 */
function placeFrom({ member, sheet, page, cell, line }) {
  if (page) return { member, page: `${page}-` };
  if (cell) return { member, cell: `${cell}-` };
  if (line) return { member, sheet, lines: `${line}-` };
  return member ? { member } : null;
}

export class Outline {
  /** Known once the top level has been asked for. @type {"layers" | "keys" | "headings" | null} */
  kind = null;
  #address;
  /** @type {Headings | null} */
  #headings = null;

  /** @param {Address} address */
  constructor(address) {
    this.#address = address;
  }

  /**
   * A page of a branch's children, or of the top level for null.
   * @param {Branch | null} branch @param {From} from @returns {Promise<Page>}
   */
  async below(branch, from) {
    if (branch || from) {
      return (
        this.#headings?.below(/** @type {Heading | null} */ (branch), Number(from)) ??
        this.#nodes(branch, /** @type {string | null} */ (from))
      );
    }
    this.#headings = null;
    const page = await this.#nodes(null, null);
    if (page.branches.length) {
      this.kind = page.branches[0].location.node_id ? "layers" : "keys";
      return page;
    }
    this.kind = "headings";
    this.#headings = new Headings(this.#address);
    return this.#headings.below(null, 0);
  }

  /** @param {Branch | null} parent @param {string | null} cursor @returns {Promise<Page>} */
  async #nodes(parent, cursor) {
    const options = { node: parent?.place.node, depth: 1, limit: PAGE_ENTRIES, cursor };
    const page = await outlineOf(this.#address, options);
    const entries = page.entries.filter(nodeOf);
    const isInDoubt = !cursor && entries.some((entry) => entry.layers === undefined);
    const leaves = isInDoubt ? await this.#leaves(options) : new Set();
    const branches = entries.map((entry) => ({
      ...entry,
      place: { node: nodeOf(entry) },
      isLeaf: entry.layers === 0 || leaves.has(nodeOf(entry)),
    }));
    return { branches, next: page.next_cursor, notes: page.notes };
  }

  /**
   * Those that one look a level deeper shows to be empty. It does not see into hidden ones.
   * @param {OutlineOptions} options
   */
  async #leaves(options) {
    const { entries, next_cursor } = await outlineOf(this.#address, {
      ...options,
      depth: 2,
      limit: 1000,
    });
    const leaves = entries.filter(
      ({ depth, hidden }, index) =>
        depth === 1 && !hidden && (entries[index + 1]?.depth ?? (next_cursor ? 2 : 1)) === 1,
    );
    return new Set(leaves.map(nodeOf));
  }
}

/** Headings come as one flat list, in which a level may be skipped. */
class Headings {
  #address;
  /** @type {Heading[]} */
  #all = [];
  /** @type {Note[]} */
  #notes = [];
  /** @type {string | null} */
  #cursor = null;
  #isWhole = false;
  /** @type {Promise<void> | null} */
  #fetching = null;

  /** @param {Address} address */
  constructor(address) {
    this.#address = address;
  }

  /** @param {Heading | null} parent @param {number} from @returns {Promise<Page>} */
  async below(parent, from) {
    const branches = [];
    for (let at = from || (parent ? parent.index + 1 : 0); ; at++) {
      const heading = await this.#at(at);
      const isOver = !heading || heading.depth <= (parent?.depth ?? 0);
      const isFull = branches.length === PAGE_ENTRIES && heading?.parent === parent;
      if (isOver || isFull) return { branches, next: isOver ? null : at, notes: this.#notes };
      if (heading.parent !== parent) continue;
      heading.isLeaf = (await this.#at(at + 1))?.parent !== heading;
      branches.push(heading);
    }
  }

  /** @param {number} index */
  async #at(index) {
    while (index >= this.#all.length && !this.#isWhole) {
      this.#fetching ??= this.#fetchPage().finally(() => {
        this.#fetching = null;
      });
      await this.#fetching;
    }
    return this.#all[index];
  }

  async #fetchPage() {
    const page = await outlineOf(this.#address, { depth: HEADING_LEVELS, cursor: this.#cursor });
    for (const entry of page.entries) {
      const place = placeFrom(entry.location);
      if (!place) continue;
      let parent = this.#all.at(-1) ?? null;
      while (parent && parent.depth >= entry.depth) parent = parent.parent;
      this.#all.push({ ...entry, place, parent, index: this.#all.length });
    }
    [this.#notes, this.#cursor, this.#isWhole] = [page.notes, page.next_cursor, !page.next_cursor];
  }
}
