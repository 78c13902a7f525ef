// The matches over time. A watch by "auto" cannot ask for them, since it would then always come to
// lines, so in that case they take a search of their own.

import { barsOf, marksOf } from "./bars.js";
import { $, $$, element, rowsOf, say, showRows, targetOf } from "./dom.js";
import { go } from "./navigation.js";
import { problemOf } from "./problems.js";
import { search } from "./server.js";
import { isoOf, moment, range, secondsOf, span, tick } from "./times.js";
import { count } from "./words.js";

/** @import { Ranking } from "../client.js" */
/** @import { Bar, Histogram } from "./bars.js" */
/** @import { Query } from "./server.js" */

/**
 * @typedef {object} Subject What is counted.
 * @property {string} key
 * @property {string} session
 * @property {Query} options
 * @property {AbortController} stop
 * @property {string | null} counted The totals of the ranking that was last counted.
 * @property {boolean} [isStale]
 * @property {boolean} [isBusy]
 */

const BAR_PX = 8;
const MARK_PX = 90;
const REST_MS = 1000;
const figure = $("#histogram");
const list = $("#bars");
/** @type {Subject} */
let subject;
/** @type {Histogram | null} */
let histogram = null;
let caption = "";

new ResizeObserver(() => requestAnimationFrame(draw)).observe(list);
list.onkeydown = moveFocus;
list.onpointerover = (event) => describe(targetOf(event));
list.addEventListener("focusin", (event) => {
  setTabStop(targetOf(event));
  describe(targetOf(event));
});
list.addEventListener("focusout", () => describe(list));
list.onpointerleave = () => describe(document.activeElement ?? list);

/** Call before a search. @param {string} session @param {Query} options */
export function expectMatches(session, options) {
  const key = JSON.stringify([session, options]);
  if (key !== subject?.key) figure.ariaBusy = "true";
  const counted = key === subject?.key && !subject.isBusy ? subject.counted : null;
  subject?.stop.abort();
  subject = { key, session, options, counted, stop: new AbortController() };
}

export function hideHistogram() {
  subject.stop.abort();
  subject = { ...subject, stop: new AbortController(), counted: null, isBusy: false };
  show(null);
}

/**
 * If the ranking has none, this counts whenever its totals change, one search at a time.
 * @param {Ranking} ranking
 */
export async function showHistogram({ histogram: given, hits, matches, passages }) {
  if (given !== undefined) return show(given);
  if (!matches) return hideHistogram();
  const [own, counted] = [subject, `${matches} in ${passages}`];
  if (counted === own.counted) return;
  Object.assign(own, { counted, isStale: true });
  if (hits.some((hit) => hit.time)) figure.hidden = false; // so that the hits do not move later
  if (own.isBusy) return;
  own.isBusy = true;
  while (own.isStale && !own.stop.signal.aborted) {
    own.isStale = false;
    const began = performance.now();
    await load(own);
    const restMs = Math.max(REST_MS, 2 * (performance.now() - began));
    await new Promise((resolve) => setTimeout(resolve, restMs));
  }
  own.isBusy = false;
}

/** @param {Subject} own */
async function load(own) {
  const { signal } = own.stop;
  try {
    const reply = await search(
      own.session,
      { ...own.options, by: "line", histogram: true, k: 1 },
      signal,
    );
    if (!signal.aborted) show(reply.histogram ?? null);
  } catch (error) {
    if (signal.aborted) return;
    own.isStale ||= problemOf(error).temporary;
    show(null);
  }
}

/** @param {Histogram | null} counted */
function show(counted) {
  histogram = counted;
  figure.hidden = !histogram;
  figure.ariaBusy = null;
  draw();
}

function draw() {
  if (!histogram) {
    for (const part of [list, $("#axis"), $("#histogram-caption")]) part.replaceChildren();
    return;
  }
  const width = Math.max(list.clientWidth, 2 * MARK_PX);
  const chart = barsOf(histogram, width / BAR_PX);
  const peak = Math.max(...chart.bars.map((bar) => bar.count));
  list.style.setProperty("--columns", `${chart.columns}`);
  showRows(list, chart.bars, {
    key: ({ since }) => `${since} ${chart.stepS}`,
    create,
    update: (row, bar) => update(row, bar, chart.stepS, peak),
  });
  if (!$("[tabindex='0']", list)) setTabStop($("button", list));
  $("#axis").replaceChildren(...marksOf(chart, width / MARK_PX).map(mark));
  const day = moment(histogram.start).slice(0, 10);
  caption = `Lines per ${span(chart.stepS)} from ${day}, UTC · peak ${peak.toLocaleString("en")}`;
  describe($("button:is(:hover, :focus)", list) ?? list);
}

function create() {
  const button = element("button");
  button.tabIndex = -1;
  return element("li", button);
}

/** @param {HTMLElement} row @param {Bar} bar @param {number} stepS @param {number} peak */
function update(row, { count: lines, column, since }, stepS, peak) {
  const button = $("button", row);
  // A bar at either end may reach past the times that were counted.
  const bounds = {
    since: isoOf(Math.max(since, secondsOf(subject.options.since) || since)),
    until: isoOf(Math.min(since + stepS, secondsOf(subject.options.until) || Infinity)),
  };
  button.onclick = () => go(bounds);
  button.ariaLabel = `${range(bounds.since, bounds.until)}: ${count(lines, "line")}`;
  row.style.setProperty("--column", `${column + 1}`);
  row.style.setProperty("--share", `${lines / peak}`);
}

/** @param {{at: number, everyS: number, share: number}} mark */
function mark({ at, everyS, share }) {
  const label = element("span", tick(at, everyS));
  label.style.setProperty("--share", `${share}`);
  label.hidden = (1 - share) * list.clientWidth < label.textContent.length * 7.5;
  return label;
}

/** @param {Element} target */
function describe(target) {
  say(
    "#histogram-caption",
    target.matches("#bars button") ? (target.ariaLabel ?? "") : histogram ? caption : "",
  );
}

/** @param {HTMLElement} chosen */
function setTabStop(chosen) {
  for (const button of $$("button", list)) button.tabIndex = button === chosen ? 0 : -1;
}

/** @param {KeyboardEvent} event */
function moveFocus(event) {
  const rows = rowsOf(list);
  const at = rows.findIndex((row) => row.contains(targetOf(event)));
  const next = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: rows.length - 1 }[event.key];
  if (next === undefined || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  if (rows[next]) $("button", rows[next]).focus();
}
