// The server's values, in words.

/** @import { Occurrence, PassageFields, Ranking, Receipt } from "../client.js" */

const UNITS = ["B", "kB", "MB", "GB", "TB"];
/** @type {Record<string, string>} */
const REASONS = {
  timeout: "went quiet",
  disconnect: "the connection dropped",
  error: "stopped by an error",
  restart: "the server restarted",
};

/** @param {number} number @param {string} one */
export function count(number, one, many = `${one}s`) {
  return `${number.toLocaleString("en")} ${number === 1 ? one : many}`;
}

/** @param {number} bytes */
export function size(bytes) {
  const power = Math.min(Math.floor(Math.log10(bytes || 1) / 3), UNITS.length - 1);
  return `${(bytes / 1000 ** power).toFixed(power ? 1 : 0)} ${UNITS[power]}`;
}

/** @param {unknown[]} parts */
export const joined = (...parts) => parts.filter(Boolean).join(" · ");

/** @param {unknown[]} parts */
export const sentences = (...parts) => parts.filter(Boolean).join(" ");

/**
 * Why a version has stopped short, or "" if it was ended so.
 * @param {Pick<Receipt, "reason">} version
 */
export const reasonOf = ({ reason }) => REASONS[reason ?? ""] ?? "";

/**
 * `passages` is the whole session's, and so says nothing of a search that is filtered.
 * @param {Ranking} ranking @param {number} filters
 */
export function summaryOf({ by, matches, passages, patterns = 0 }, filters) {
  const narrowed = filters ? `, narrowed by ${count(filters, "filter")}` : "";
  if (by === "pattern")
    return `${count(matches, "line")} in ${count(patterns, "pattern")}${narrowed}`;
  if (by === "line") return count(matches, "line") + narrowed;
  return count(matches, "match", "matches") + (narrowed || ` in ${count(passages, "passage")}`);
}

/** Where a passage is in its document. @param {PassageFields} passage */
export function place({ location, item_range, chunk_id, role }) {
  const { line, end_line, pointer, node_id, sheet, page, cell, time } = location;
  const unit = sheet ? "row" : "line";
  const where = joined(
    page && `page ${page}`,
    cell && `cell ${cell}`,
    time && `at ${time.split(".")[0]}`,
    line && ((end_line ?? line) > line ? `${unit}s ${line}–${end_line}` : `${unit} ${line}`),
    node_id ? `node ${node_id}` : pointer,
    item_range && `items ${item_range.join("–")}`,
  );
  return joined(where || (chunk_id !== null && `chunk ${chunk_id}`), role);
}

/** @param {PassageFields} passage */
export function source({ document, file_path }) {
  return file_path ? `${document} › ${file_path}` : document;
}

/** @param {Receipt} receipt */
export function standing({ state, reason, passages, bytes, missing, pending, skipped }) {
  const gaps = missing.slice(0, 3).map(([low, high]) => (low < high ? `${low}–${high}` : low));
  return joined(
    count(passages, "passage"),
    size(bytes),
    state === "partial" && reasonOf({ reason }),
    skipped && "not all of it could be read",
    gaps.length && `missing chunks: ${gaps.join(", ")}${missing.length > 3 ? ", …" : ""}`,
    pending && `a new version is ${pending.state === "open" ? "arriving" : "unfinished"}`,
  );
}

/**
 * What an entry's line number counts in: its document, or a file or sheet in that.
 * @param {Omit<Occurrence, "time"> & Partial<PassageFields>} entry
 */
export function lineSource({ document, file_path, location: { member, sheet } }) {
  return [document, file_path ?? member, sheet].filter(Boolean).join(" › ");
}

/**
 * To follow `lineSource`, as in grep's `app.log:12`.
 * @param {Omit<Occurrence, "time"> & Partial<PassageFields>} entry
 */
export function lineNumber({ location: { line, page }, chunk_id }) {
  if (line) return `:${line}`;
  return page ? `, page ${page}` : Number.isInteger(chunk_id) ? `, chunk ${chunk_id}` : "";
}
