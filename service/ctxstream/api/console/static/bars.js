// A histogram's bars and marks, at round times and few enough for its width.

import { DAY_S, secondsOf } from "./times.js";

/** @typedef {NonNullable<import("../client.js").Ranking["histogram"]>} Histogram */
/** @typedef {{count: number, column: number, since: number}} Bar */

const SIXTIETHS = [1, 2, 5, 10, 15, 30];
const ROUND_STEPS_S = [
  ...SIXTIETHS,
  ...SIXTIETHS.map((minutes) => minutes * 60),
  ...[1, 2, 3, 6, 12].map((hours) => hours * 3600),
  ...[1, 2, 7, 14, 30, 60, 90, 180].map((days) => days * DAY_S),
];

/**
 * Joins the server's steps into about `most` bars. Only those with a match are listed.
 * @param {Histogram} histogram @param {number} most
 */
export function barsOf({ start, step_s, counts }, most) {
  const first = secondsOf(start);
  const stepS = counts.length > most ? roundStep((counts.length * step_s) / most, step_s) : step_s;
  const isRound = first % step_s === 0 && stepS !== step_s;
  const from = isRound ? Math.floor(first / stepS) * stepS : first;
  /** @type {number[]} */
  const sums = [];
  counts.forEach((count, index) => {
    const column = Math.floor((first + index * step_s - from) / stepS);
    sums[column] = (sums[column] ?? 0) + count;
  });
  const bars = sums.map((count, column) => ({ count, column, since: from + column * stepS }));
  return { from, stepS, columns: sums.length, bars: bars.filter(({ count }) => count) };
}

/**
 * Up to `most` marks, each with its time and its share of the way along the axis.
 * @param {ReturnType<typeof barsOf>} chart @param {number} most
 */
export function marksOf({ from, stepS, columns }, most) {
  const lengthS = stepS * columns;
  const everyS = roundStep(lengthS / most, 1);
  const marks = [];
  for (let at = Math.ceil(from / everyS) * everyS; at < from + lengthS; at += everyS) {
    marks.push({ at, everyS, share: (at - from) / lengthS });
  }
  return marks;
}

/**
 * The shortest round step that is at least `leastS` and a multiple of `unitS`.
 * @param {number} leastS @param {number} unitS
 */
function roundStep(leastS, unitS) {
  const wholeS = DAY_S % unitS === 0 ? DAY_S : unitS;
  const round = ROUND_STEPS_S.find((each) => each >= leastS && each % unitS === 0);
  return round ?? Math.ceil(leastS / wholeS) * wholeS;
}
