// The matches over time. A watch by "auto" cannot ask for them, since it would then always come to
// lines, so in that case they take a search of their own.

import { ApiError, search } from "./api.js";
import { barsOf, marksOf } from "./bars.js";
import { $, element, pause, say, showRows } from "./dom.js";
import { go } from "./navigation.js";
import { isoOf, moment, range, secondsOf, span, tick } from "./times.js";
import { count } from "./words.js";

const BAR_PX = 8;
const MARK_PX = 90;
const REST_MS = 1000;
const figure = $("#histogram");
const list = $("#bars");
const barOf = new WeakMap();
/** What is counted: `{key, session, options, stop, counted, isStale, isBusy}`. */
let subject = null;
let histogram = null;
let caption = "";

new ResizeObserver(() => requestAnimationFrame(draw)).observe(list);
list.onkeydown = moveFocus;
list.onpointerover = ({ target }) => describe(target);
list.addEventListener("focusin", ({ target }) => {
  setTabStop(target);
  describe(target);
});
list.addEventListener("focusout", () => describe(list));
list.onpointerleave = () => describe(document.activeElement);

/** Call before a search. */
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

/** If the ranking has none, this counts whenever its totals change, one search at a time. */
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
    await pause(Math.max(REST_MS, 2 * (performance.now() - began)));
  }
  own.isBusy = false;
}

async function load(own) {
  const { signal } = own.stop;
  try {
    const options = { ...own.options, by: "line", histogram: true, k: 1 };
    const reply = await search(own.session, options, signal);
    if (!signal.aborted) show(reply.histogram);
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    if (signal.aborted) return;
    own.isStale ||= error.mayPass;
    show(null);
  }
}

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
  list.style.setProperty("--columns", chart.columns);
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
  button.onclick = () => go(barOf.get(button));
  return element("li", button);
}

function update(row, { count: lines, column, since }, stepS, peak) {
  const button = $("button", row);
  // A bar at either end may reach past the times that were counted.
  const bounds = {
    since: isoOf(Math.max(since, secondsOf(subject.options.since) || since)),
    until: isoOf(Math.min(since + stepS, secondsOf(subject.options.until) || Infinity)),
  };
  barOf.set(button, bounds);
  button.ariaLabel = `${range(bounds.since, bounds.until)}: ${count(lines, "line")}`;
  row.style.setProperty("--column", column + 1);
  row.style.setProperty("--share", lines / peak);
}

function mark({ at, everyS, share }) {
  const label = element("span", tick(at, everyS));
  label.style.setProperty("--share", share);
  label.hidden = (1 - share) * list.clientWidth < label.textContent.length * 7.5;
  return label;
}

function describe(target) {
  say("#histogram-caption", barOf.has(target) ? target.ariaLabel : histogram ? caption : "");
}

function setTabStop(chosen) {
  for (const button of list.querySelectorAll("button")) button.tabIndex = button === chosen ? 0 : -1;
}

function moveFocus(event) {
  const row = event.target.parentElement;
  const rows = {
    ArrowLeft: row.previousElementSibling,
    ArrowRight: row.nextElementSibling,
    Home: list.firstElementChild,
    End: list.lastElementChild,
  };
  if (!(event.key in rows) || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  rows[event.key]?.firstElementChild.focus();
}
