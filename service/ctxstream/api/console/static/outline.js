// A document's outline, fetched as its branches are opened.
//
// A branch is an entry of the outline with `place`, the parameters that read it, and `isLeaf`.
// `below(branch, from)` resolves to a page of its children, or of the top level for null:
// `{branches, next, notes}`, where `next` is the `from` of the page after, or null.

import { get } from "./api.js";

const PAGE_ENTRIES = 200;
const HEADING_LEVELS = 12;

const nodeOf = ({ location }) => location.node_id ?? location.pointer;

/** The parameters that read on from a heading, or null if it has no place. */
function placeFrom({ member, sheet, page, cell, line }) {
  if (page) return { member, page: `${page}-` };
  if (cell) return { member, cell: `${cell}-` };
  if (line) return { member, sheet, lines: `${line}-` };
  return member ? { member } : null;
}

export class Outline {
  /** "layers", "keys" or "headings", once the top level has been asked for. */
  kind = null;
  #path;
  #headings = null;

  constructor(documentPath) {
    this.#path = `${documentPath}/outline`;
  }

  async below(branch, from) {
    if (branch || from) {
      return this.kind === "headings" ? this.#headings.below(branch, from) : this.#nodes(branch, from);
    }
    const page = await this.#nodes(null, null);
    if (page.branches.length) {
      this.kind = page.branches[0].location.node_id ? "layers" : "keys";
      return page;
    }
    [this.kind, this.#headings] = ["headings", new Headings(this.#path)];
    return this.#headings.below(null, 0);
  }

  async #nodes(parent, cursor) {
    const options = { node: parent?.place.node, depth: 1, limit: PAGE_ENTRIES, cursor };
    const page = await get(this.#path, options);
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

  /** Those that one look a level deeper shows to be empty. It does not see into hidden ones. */
  async #leaves(options) {
    const { entries, next_cursor } = await get(this.#path, { ...options, depth: 2, limit: 1000 });
    const isLeaf = ({ depth, hidden }, index) =>
      depth === 1 && !hidden && (entries[index + 1]?.depth ?? (next_cursor ? 2 : 1)) === 1;
    return new Set(entries.filter(isLeaf).map(nodeOf));
  }
}

/** Headings come as one flat list, in which a level may be skipped. */
class Headings {
  #path;
  #all = [];
  #notes = [];
  #cursor = null;
  #isWhole = false;
  #fetching = null;

  constructor(path) {
    this.#path = path;
  }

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

  async #at(index) {
    while (index >= this.#all.length && !this.#isWhole) {
      await (this.#fetching ??= this.#fetchPage().finally(() => (this.#fetching = null)));
    }
    return this.#all[index];
  }

  async #fetchPage() {
    const page = await get(this.#path, { depth: HEADING_LEVELS, cursor: this.#cursor });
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
