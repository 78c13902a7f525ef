// The tables of components and styles, and which of their entries the server lacks. No I/O.

/** @import { Entry, TableName, Tables } from "../messages.js" */

/** @type {TableName[]} */
const TABLE_NAMES = ["components", "componentSets", "styles"];

export class Library {
  /** @type {Map<string, { table: TableName, entry: Entry }>} */
  #entries = new Map();
  /** @type {Map<string, { table: TableName, entry: Entry }>} */
  #unsent = new Map();
  /** @type {Set<string>} */
  #used = new Set();

  get hasUnsent() {
    return this.#unsent.size > 0;
  }

  /** @param {Tables} tables Those that came with an export. */
  add(tables) {
    for (const table of TABLE_NAMES) {
      for (const [id, entry] of Object.entries(tables[table])) {
        if (JSON.stringify(entry) === JSON.stringify(this.#entries.get(id)?.entry)) continue;
        this.#entries.set(id, { table, entry });
        this.#unsent.set(id, { table, entry });
      }
    }
  }

  /**
   * Take the entries that have lost their last user out of searches. A node change cannot remove
   * an entry, but it can make it a local component with no description, which is not listed.
   * @param {Set<string>} idsInUse
   */
  dropUnused(idsInUse) {
    const used = new Set(
      [...this.#entries]
        .filter(([id]) => idsInUse.has(id))
        .flatMap(([id, { entry }]) => [id, entry.componentSetId ?? id]),
    );
    for (const [id, { entry }] of this.#entries) {
      if (used.has(id) || !this.#used.has(id)) continue;
      this.#entries.delete(id);
      const unlisted = { key: entry.key, name: entry.name, remote: false };
      this.#unsent.set(id, { table: "components", entry: unlisted });
    }
    this.#used = used;
  }

  takeUnsent() {
    /** @type {Tables} */
    const tables = { components: {}, componentSets: {}, styles: {} };
    for (const [id, { table, entry }] of this.#unsent) tables[table][id] = entry;
    this.#unsent.clear();
    return tables;
  }

  /** @param {string[] | null} keys Null for all styles. */
  styleIds(keys) {
    return [...this.#entries]
      .filter(([, { table, entry }]) => table === "styles" && (keys?.includes(entry.key) ?? true))
      .map(([id]) => id);
  }
}
