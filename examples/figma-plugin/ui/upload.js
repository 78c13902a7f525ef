// Sends all pages as one file, in the shape of the REST API's GET /v1/files/:key.

/** @import { Target } from "./target.js" */
import { Library } from "./library.js";
import { Mirror } from "./mirror.js";
import { ask, readPieces } from "./sandbox.js";

/**
 * Edits are recorded from before the first page, so whatever the file lacks is among them.
 * Null if it has a layer twice, which happens when one moves to a page that is yet to be exported.
 * @param {Target} target
 */
export async function uploadDesign({ client, session, document, signal, report }) {
  const { rootId, pageIds } = await ask(signal, "recordEdits");
  const mirror = new Mirror(rootId);
  const library = new Library();
  let hasRepeats = false;

  async function* pieces() {
    yield `{"document":{"id":${JSON.stringify(rootId)},"name":"Document","type":"DOCUMENT","children":[`;
    for (const [index, id] of pageIds.entries()) {
      report(`Exporting page ${index + 1} of ${pageIds.length}…`);
      const exported = await ask(signal, "exportNode", id);
      if (!exported) continue;
      if (mirror.root.children.length) yield ",";
      let json = "";
      for await (const piece of readPieces(signal, exported.length)) {
        json += piece;
        yield piece;
      }
      const page = JSON.parse(json);
      hasRepeats ||= mirror.storedElsewhere(page, mirror.root).length > 0;
      mirror.put(page, mirror.root);
      library.add(exported.tables);
    }
    library.dropUnused(mirror.idsInUse());
    yield "]}";
    for (const [name, table] of Object.entries(library.takeUnsent())) {
      // An empty table would be a passage of plain JSON, which no node change can correct.
      if (Object.keys(table).length) yield `,"${name}":${JSON.stringify(table)}`;
    }
    yield "}";
  }

  const receipt = await client.upload(pieces(), { session, document, format: "figma", signal });
  return hasRepeats ? null : { generation: receipt.generation, mirror, library };
}
