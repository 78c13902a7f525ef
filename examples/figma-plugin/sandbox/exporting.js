// Exports one node at a time, and hands out its JSON in pieces.

/** @import { Layer, Tables } from "../messages.js" */
import { findNode } from "./nodes.js";

const PIECE_CHARS = 128 * 1024;

let json = "";
let exportCount = 0;

/** @param {string} id */
export async function exportNode(id) {
  const own = ++exportCount;
  const found = await findNode(id);
  if (!found) return null;
  try {
    await found.page.loadAsync();
    const exported = await found.node.exportAsync({ format: "JSON_REST_V1" });
    const { document, components, componentSets, styles } =
      /** @type {{ document: Layer } & Partial<Tables> } */ (exported);
    if (own !== exportCount) return null; // the UI has started again meanwhile
    json = JSON.stringify(document);
    return {
      length: json.length,
      tables: {
        components: components ?? {},
        componentSets: componentSets ?? {},
        styles: styles ?? {},
      },
    };
  } catch (error) {
    if (await findNode(id)) throw error;
    return null;
  }
}

/** @param {number} offset */
export function readPiece(offset) {
  let end = offset + PIECE_CHARS;
  // Half an emoji may not survive the way out of the sandbox.
  if ((json.codePointAt(end - 1) ?? 0) > 0xffff) end += 1;
  const piece = json.slice(offset, end);
  if (end >= json.length) json = "";
  return piece;
}
