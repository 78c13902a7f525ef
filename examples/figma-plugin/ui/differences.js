// Which node changes turn what is stored into a newer export. No I/O.

/** @import { Layer } from "../messages.js" */
/** @import { Stored } from "./mirror.js" */
import { hashOf, subtree } from "./mirror.js";

// Each change is a commit, so past this many it is quicker to send their parent.
export const MAX_CHANGES = 20;
const MAX_LAYERS = 20_000;
const MAX_BYTES = 16 * 2 ** 20 - 1024;

/** @typedef {{ deletes: Stored[], puts: { layer: Layer, parent: Stored }[] }} Differences */

/**
 * The deletes must be sent first, since a put may bring the same layer back in another place.
 * @param {Layer} layer
 * @param {Stored} parent
 * @param {Stored | undefined} stored
 * @returns {Differences}
 */
export function differences(layer, parent, stored) {
  const whole = { deletes: [], puts: [{ layer, parent }] };
  if (stored?.hash !== hashOf(layer)) return whole;
  const children = layer.children ?? [];
  const { gone, kept, isInOrder } = compareChildren(
    stored,
    children.map((child) => child.id),
  );
  if (!isInOrder) return whole;
  const below = children.map((child, index) => differences(child, stored, kept[index]));
  const deletes = [...gone, ...below.flatMap((each) => each.deletes)];
  const puts = below.flatMap((each) => each.puts);
  const isMany = deletes.length + puts.length > MAX_CHANGES;
  return isMany && fitsOneChange(layer) ? whole : { deletes, puts };
}

/**
 * The server puts a new child last, so any other order takes a change of the parent.
 * @param {Stored} stored
 * @param {string[]} ids Of the children that it should have.
 */
export function compareChildren(stored, ids) {
  const wanted = new Set(ids);
  const kept = stored.children.filter((child) => wanted.has(child.id));
  return {
    gone: stored.children.filter((child) => !wanted.has(child.id)),
    kept,
    isInOrder: kept.every((child, index) => child.id === ids[index]),
  };
}

/**
 * By the server's default limits. One with lower limits refuses the change.
 * @param {Layer} layer
 */
export function fitsOneChange(layer) {
  return subtree(layer).length <= MAX_LAYERS && new Blob([JSON.stringify(layer)]).size <= MAX_BYTES;
}
