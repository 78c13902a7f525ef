// Sends edits as node changes.
//
// Figma's events say where to look, not all that changed: a longer text also moves its neighbours.
// So each top layer that an edit may affect is exported again and compared with the mirror.

/** @import { Edits, Layer, Page } from "../messages.js" */
/** @import { Library } from "./library.js" */
/** @import { Mirror, Stored } from "./mirror.js" */
/** @import { Target } from "./target.js" */
import { CtxstreamError } from "../../../service/ctxstream/api/javascript/static/client.js";
import { compareChildren, differences, fitsOneChange, MAX_CHANGES } from "./differences.js";
import { topOf } from "./mirror.js";
import { patiently } from "./problems.js";
import { ask, readPieces } from "./sandbox.js";

const MAX_CUTS = 3;

/** No node change can express the edit. */
export class NeedsUpload extends Error {}

export class Changes {
  #target;
  #generation;
  #mirror;
  #library;
  /** @type {Set<string>} Top layers that a layer was found to have left before Figma said so. */
  #leftIds = new Set();

  /**
   * @param {Target} target
   * @param {{ generation: string, mirror: Mirror, library: Library }} uploaded
   */
  constructor(target, { generation, mirror, library }) {
    this.#target = target;
    this.#generation = generation;
    this.#mirror = mirror;
    this.#library = library;
  }

  /** @param {Edits} edits */
  async send({ pages, ids, ancestorIds, styleKeys }) {
    const { root } = this.#mirror;
    const { gone, kept, isInOrder } = compareChildren(
      root,
      pages.map((page) => page.id),
    );
    if (!isInOrder) throw new NeedsUpload();
    const changedIds = [...ids, ...ancestorIds, ...this.#library.styleIds(styleKeys)];
    const staleIds = new Set([...this.#mirror.topIdsAffectedBy(changedIds), ...this.#leftIds]);
    this.#leftIds.clear();

    for (const stored of gone) await this.#delete(stored);
    for (const [index, page] of pages.entries()) {
      await this.#updatePage(page, kept[index], staleIds);
    }
    this.#library.dropUnused(this.#mirror.idsInUse());
    if (this.#library.hasUnsent) await this.#sendTables();
  }

  /**
   * @param {Page} page
   * @param {Stored | undefined} stored
   * @param {Set<string>} staleIds
   */
  async #updatePage({ id, name, topIds }, stored, staleIds) {
    if (stored?.name === name && !staleIds.has(id)) {
      const { gone, kept, isInOrder } = compareChildren(stored, topIds);
      const stale = topIds.filter((topId, index) => !kept[index] || staleIds.has(topId));
      if (isInOrder && gone.length + stale.length <= MAX_CHANGES) {
        for (const top of gone) await this.#delete(top);
        for (const topId of stale) await this.#update(topId, stored);
        return;
      }
    }
    await this.#update(id, this.#mirror.root);
  }

  /**
   * @param {string} id
   * @param {Stored} parent
   */
  async #update(id, parent) {
    this.#leftIds.delete(id);
    const layer = await this.#export(id);
    if (!layer) return; // deleted just now, so it is among the next edits
    const stored = parent.children.find((child) => child.id === id);
    const { deletes, puts } = differences(layer, parent, stored);
    if (!puts.every((put) => fitsOneChange(put.layer))) throw new NeedsUpload();
    for (const each of deletes) await this.#delete(each);
    for (const put of puts) await this.#put(put.layer, put.parent);
  }

  /** Tables travel only beside a node, so send one that has no children again. */
  async #sendTables() {
    let leaf = this.#mirror.root;
    while (leaf.children[0]) leaf = leaf.children[0];
    const layer = await this.#export(leaf.id);
    // If it has just gone or got children, that edit brings another turn.
    if (layer && leaf.parent && !layer.children?.length) await this.#put(layer, leaf.parent);
  }

  /**
   * @param {string} id
   * @returns {Promise<Layer | null>}
   */
  async #export(id) {
    const { signal } = this.#target;
    const exported = await ask(signal, "exportNode", id);
    if (!exported) return null;
    let json = "";
    for await (const piece of readPieces(signal, exported.length)) json += piece;
    this.#library.add(exported.tables);
    return JSON.parse(json);
  }

  /**
   * @param {Layer} layer
   * @param {Stored} parent
   */
  async #put(layer, parent) {
    for (const moved of this.#mirror.storedElsewhere(layer, parent)) {
      this.#leftIds.add((topOf(moved) ?? moved).id);
      await this.#delete(moved);
    }
    const { client, document, signal } = this.#target;
    const body = { document: layer, ...this.#library.takeUnsent() };
    const options = { ...this.#options(), parent_id: parent.id };
    let cutCount = 0;
    await patiently(this.#target, async () => {
      try {
        await client.putNode(document, layer.id, body, options);
      } catch (error) {
        // To a browser, a proxy that refuses a large body looks like a server that is away.
        if (error instanceof CtxstreamError && error.code === "unreachable") {
          await client.getAccess({ signal });
          if (++cutCount === MAX_CUTS) throw new NeedsUpload();
        }
        throw error;
      }
    });
    this.#mirror.put(layer, parent);
  }

  /** @param {Stored} stored */
  async #delete(stored) {
    if (!this.#mirror.layers.has(stored.id)) return; // it went with an ancestor
    const { client, document } = this.#target;
    await patiently(this.#target, () => client.deleteNode(document, stored.id, this.#options()));
    this.#mirror.delete(stored);
  }

  #options() {
    const { session, signal } = this.#target;
    return { session, signal, generation: this.#generation };
  }
}
