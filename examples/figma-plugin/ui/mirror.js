// The tree that the server has, with a hash in place of each layer's fields. No I/O.

/** @import { Layer } from "../messages.js" */

/**
 * @typedef {object} Stored
 * @property {string} id
 * @property {string} name
 * @property {Stored | null} parent
 * @property {Stored[]} children
 * @property {number} hash Of its own fields.
 * @property {string[]} sources The components, styles and components' layers that it follows.
 */

export class Mirror {
  /** @type {Map<string, Stored>} */
  layers = new Map();

  /** @param {string} rootId */
  constructor(rootId) {
    /** @type {Stored} */
    this.root = { id: rootId, name: "", parent: null, children: [], hash: 0, sources: [] };
    this.layers.set(rootId, this.root);
  }

  /**
   * As the server does: in its old place if it has one, and else last.
   * @param {Layer} layer
   * @param {Stored} parent
   */
  put(layer, parent) {
    const old = parent.children.find((child) => child.id === layer.id);
    if (old) this.#forget(old);
    const place = old ? parent.children.indexOf(old) : parent.children.length;
    parent.children[place] = this.#remember(layer, parent);
  }

  /** @param {Stored} stored */
  delete(stored) {
    this.#forget(stored);
    stored.parent?.children.splice(stored.parent.children.indexOf(stored), 1);
  }

  /**
   * The layers of this subtree that are stored somewhere else. The server refuses an id twice.
   * @param {Layer} layer
   * @param {Stored} parent
   */
  storedElsewhere(layer, parent) {
    const old = parent.children.find((child) => child.id === layer.id);
    return subtree(layer)
      .flatMap(({ id }) => this.layers.get(id) ?? [])
      .filter((stored) => !old || !lineage(stored).includes(old));
  }

  /**
   * The top layers that hold one of these nodes, or something that follows one. Figma does not
   * report what an edit of a component or a style does to its users.
   * @param {string[]} ids
   */
  topIdsAffectedBy(ids) {
    const above = ids.flatMap((id) => lineage(this.layers.get(id))).map((each) => each.id);
    const changed = new Set([...ids, ...above]);
    const topIds = new Set(ids);
    for (const stored of this.layers.values()) {
      if (changed.has(stored.id) || stored.sources.some((id) => changed.has(id))) {
        const top = topOf(stored);
        if (top) topIds.add(top.id);
      }
    }
    return topIds;
  }

  /** The ids that a table of components or styles may have an entry for. */
  idsInUse() {
    return new Set([...this.layers.values()].flatMap(({ id, sources }) => [id, ...sources]));
  }

  /**
   * @param {Layer} layer
   * @param {Stored} parent
   */
  #remember(layer, parent) {
    const { id, name } = layer;
    /** @type {Stored} */
    const stored = {
      id,
      name,
      parent,
      children: [],
      hash: hashOf(layer),
      sources: sourcesOf(layer),
    };
    this.layers.set(id, stored);
    stored.children = (layer.children ?? []).map((child) => this.#remember(child, stored));
    return stored;
  }

  /** @param {Stored} stored */
  #forget(stored) {
    for (const { id } of subtree(stored)) this.layers.delete(id);
  }
}

/**
 * @template {{ children?: Node[] }} Node
 * @param {Node} top
 */
export function subtree(top) {
  const nodes = [top];
  for (const node of nodes) for (const child of node.children ?? []) nodes.push(child);
  return nodes;
}

/**
 * The child of a page that a layer is, or is in.
 * @param {Stored} stored
 */
export function topOf(stored) {
  return lineage(stored).at(-3);
}

/**
 * 53 bits from two multiplicative hashes, since a plugin's frame may lack `crypto.subtle`.
 * @param {Layer} layer
 */
export function hashOf(layer) {
  const text = JSON.stringify({ ...layer, children: undefined });
  let [low, high] = [1, 2];
  for (let index = 0; index < text.length; index++) {
    const code = text.charCodeAt(index);
    low = Math.imul(low ^ code, 0x9e3779b1);
    low ^= low >>> 15;
    high = Math.imul(high ^ code, 0x85ebca6b);
    high ^= high >>> 13;
  }
  return (high >>> 11) * 2 ** 32 + (low >>> 0);
}

/**
 * A layer and its ancestors, innermost first.
 * @param {Stored | null | undefined} stored
 * @returns {Stored[]}
 */
function lineage(stored) {
  return stored ? [stored, ...lineage(stored.parent)] : [];
}

/** @param {Layer} layer */
function sourcesOf({ id, componentId, styles, styleOverrideTable }) {
  // "I1:2;3:4" is the copy of a component's layer 3:4 in the instance 1:2.
  const originals = id.split(";").slice(1);
  const inParts = Object.values(styleOverrideTable ?? {}).flatMap((part) => [
    part.inheritFillStyleId,
    part.inheritTextStyleId,
  ]);
  const sources = [...originals, componentId, ...Object.values(styles ?? {}), ...inParts];
  return sources.filter((source) => source !== undefined);
}
