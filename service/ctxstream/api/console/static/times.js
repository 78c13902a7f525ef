// Times in words. All are UTC, as the server's are.

export const DAY_S = 86_400;
const SPANS = { day: DAY_S, hour: 3600, minute: 60, second: 1 };
const UTC = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z$/;

/** @param {number} seconds */
export const isoOf = (seconds) => new Date(seconds * 1000).toISOString().replace(".000Z", "Z");

/** NaN for what is not a time as the server writes it, such as `15m`. */
export const secondsOf = (iso = "") => (UTC.test(iso) ? Date.parse(iso) / 1000 : NaN);

/** To the second. What is not a time as the server writes it stays as it is. @param {string} iso */
export const moment = (iso) => (UTC.test(iso) ? iso.slice(0, 19).replace("T", " ") : iso);

/** @param {string} since @param {string} until */
export function range(since, until) {
  if (!since || !until)
    return since ? `Since ${moment(since)}` : until && `Before ${moment(until)}`;
  const [from, to] = [moment(since), moment(until)];
  if (!UTC.test(since) || !UTC.test(until)) return `${from} to ${to}`;
  return `${from} to ${from.slice(0, 10) === to.slice(0, 10) ? to.slice(11) : to} UTC`;
}

/** "minute" or "5 minutes", to follow "per". @param {number} seconds */
export function span(seconds) {
  const [unit, length] = Object.entries(SPANS).find(([, each]) => seconds % each === 0) ?? [
    "second",
    1,
  ];
  return seconds === length ? unit : `${seconds / length} ${unit}s`;
}

/**
 * A mark on an axis that has one every `stepS`. Midnight is given as its date.
 * @param {number} seconds @param {number} stepS
 */
export function tick(seconds, stepS) {
  const [day, clock] = moment(isoOf(seconds)).split(" ");
  return seconds % DAY_S === 0 ? day : clock.slice(0, stepS < 60 ? 8 : 5);
}
