// The short form of a long entry: its start, where it matches, and its end, which in many a stack
// trace names the error. A gap is a line with `leftOut`.

import { shifted } from "./dom.js";

/** @import { Line } from "./dom.js" */

const FIRST_LINES = 3;
const MATCHING_LINES = 3;
const UNFOLDED_LINES = 6;
const LINE_CHARS = 600;
const MATCH_CHARS = 200;

/** Nothing if the entry is short enough as it is. @param {Line[]} lines */
export function folded(lines) {
  const matching = lines.slice(FIRST_LINES).filter((line) => line.highlights.length);
  const kept = new Set([
    ...lines.slice(0, FIRST_LINES),
    ...matching.slice(0, MATCHING_LINES),
    lines.at(-1),
  ]);
  /** @type {(Line & {leftOut?: number})[]} */
  const short = [];
  for (const line of lines) {
    const gap = short.at(-1);
    if (kept.has(line) || lines.length <= UNFOLDED_LINES) short.push(cut(line));
    else if (gap?.leftOut) gap.leftOut++;
    else short.push({ text: "", highlights: [], leftOut: 1 });
  }
  return short.some((line, index) => line !== lines[index]) ? short : null;
}

/** @param {Line} line */
function cut(line) {
  const points = Array.from(line.text);
  if (points.length <= LINE_CHARS) return line;
  /** @param {number} start @param {number} end */
  const part = (start, end) =>
    points.slice(start, end).join("") + (end < points.length ? " … " : "");
  const before = (/** @type {number} */ end) => line.highlights.filter(([, to]) => to <= end);
  if (!line.highlights.length || before(LINE_CHARS).length) {
    return { text: part(0, LINE_CHARS), highlights: before(LINE_CHARS) };
  }
  const headChars = LINE_CHARS - 2 * MATCH_CHARS;
  const [from, to] = line.highlights[0];
  const [start, end] = [Math.max(from - MATCH_CHARS / 2, headChars), to + MATCH_CHARS];
  const head = part(0, headChars);
  return {
    text: head + part(start, end),
    highlights: shifted(before(end), Array.from(head).length - start),
  };
}
