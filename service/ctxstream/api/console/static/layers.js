// Recognising a layer, and finding where it is in its design.

import { search } from "./server.js";

/** @import { Hit } from "../client.js" */
/** @import { Address } from "./server.js" */

const FIGMA_LINK = /^\s*(?:https?:\/\/)?(?:\w+\.)?figma\.com\/\S*[?&]node-id=\S+\s*$/;
const FIGMA_ID = /^I?\d+[-:]\d+(?:;I?\d+[-:]\d+)*$/;
const LIBRARY_TITLE = /\((?:[\w ]*style|component|component set)\)$/;

/** @param {string} text */
export const isFigmaLink = (text) => FIGMA_LINK.test(text);

/** The entries of a design's library have ids too, but are not in its tree. @param {Hit} hit */
export function isLayer({ title, chunk_id, location: { node_id, trail } }) {
  const isLibraryEntry = chunk_id === null && !trail?.length && LIBRARY_TITLE.test(title);
  return Boolean(node_id) && !isLibraryEntry;
}

/**
 * `12:34` for `12-34`, `12%3A34` or a link. Anything else is returned as it is.
 * @param {string} given
 */
export function figmaId(given) {
  const text = /[?&]node-id=([^&#]+)/.exec(given)?.[1] ?? given;
  const id = text.replaceAll(/%3A/gi, ":").replaceAll(/%3B/gi, ";");
  return FIGMA_ID.test(id) ? id.replaceAll("-", ":") : given;
}

/**
 * Resolves to a node's own hit, with its ancestors, or to nothing if there is none.
 * @param {Address} address @param {string} node @returns {Promise<Hit | undefined>}
 */
export async function findNode({ session, document }, node) {
  const scope = { document, under: node, descendants: false };
  return (await search(session, { ...scope, related: "tree", k: 1 })).hits[0];
}

/**
 * The ids from the top of the tree down to a node, as far as a search knows them.
 * @param {Address} address @param {string} node
 */
export async function pathTo(address, node) {
  if (node.startsWith("/")) {
    const keys = node.split("/");
    return keys.slice(1).map((_, index) => keys.slice(0, index + 2).join("/"));
  }
  const hit = await findNode(address, node);
  if (!hit) return [];
  const ancestors = (hit.related ?? []).filter(({ relation }) => relation === "ancestor");
  const ids = [...ancestors, hit].map(({ location }) => location.node_id ?? "");
  // The hit for a folded shape is the layer that it was folded into.
  return ids.includes(node) ? ids : [...new Set([...ids, figmaId(node)])];
}
