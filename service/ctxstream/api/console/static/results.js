// The hits of the current query, kept current by one watch.

import { ApiError, watch } from "./api.js";
import { keepCondition, showUnit, takeBackCondition } from "./controls.js";
import { $, announce, fill, pause, say, setBadge } from "./dom.js";
import { refreshExplorer } from "./explorer.js";
import { expectMatches, hideHistogram, showHistogram } from "./histogram.js";
import { showNotes } from "./notes.js";
import { clearPages, expectPages, showFirstPage } from "./paging.js";
import { refreshReader } from "./reader.js";
import { expectTail, extendTail, hideTail, rejoinTail, skipTail } from "./tail.js";
import { asksForNothing, filterCount, matchOptions, searchOptions } from "./view.js";
import { summaryOf } from "./words.js";

const RETRY_MS = 2000;
const MAX_REPLAYED_LINES = 10_000;
let watching = new AbortController();

export function stopFollowing() {
  watching.abort();
}

/** Follows a view's query until the next call, through restarts of the server. */
export async function follow(view, onReceipt) {
  stopFollowing();
  const { signal } = (watching = new AbortController());
  const [session, options] = [view.session, searchOptions(view)];
  const [passageCount, filters, isTail] = [Number(view.k), filterCount(view), Boolean(view.follow)];
  const asked = { session, options, signal, passageCount, filters, isTail };
  expectMatches(session, matchOptions(view));
  expectPages(asked);
  expectTail(asked);
  if (asksForNothing(options)) return showInvitation(options);
  showBusy(true);
  while (!signal.aborted) {
    try {
      await readWatch(asked, onReceipt);
      if (signal.aborted) return;
      showBusy(true);
      skipTail();
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      if (signal.aborted) return;
      if (!error.mayPass) return takeBackCondition(error) || showRefusal(error);
      showBusy(false);
      setBadge($("#ranking-state"), "reconnecting");
      say("#search-problem", error.status ? error.message : ""); // else the page says it already
      await pause(RETRY_MS);
    }
  }
}

/**
 * A watch of the newest lines replays all of a burst. This returns once that has gone on for too
 * long, since a new watch starts at the newest.
 */
async function readWatch(asked, onReceipt) {
  const { session, options, signal, isTail } = asked;
  let [isFirst, wasFull, burst] = [true, false, 0];
  for await (const event of watch(session, options, signal)) {
    if (signal.aborted) return;
    if (event.event === "ranking") {
      if (isTail && isFirst) await rejoinTail(event);
      else if (isTail) extendTail(event);
      if (signal.aborted) return;
      showRanking(event, asked);
      // Within a burst, a ranking now and then is not full of new lines, but seldom two in a row.
      const isFull = event.new_hits === options.k;
      burst = isFull || wasFull ? burst + (event.new_hits ?? 0) : 0;
      if (burst > MAX_REPLAYED_LINES) return;
      [isFirst, wasFull] = [false, isFull];
    }
    if (event.event === "receipt") {
      refreshReader(event);
      refreshExplorer(event);
      onReceipt();
    }
    if (event.event === "error") {
      showBusy(false);
      say("#search-problem", event.error.message);
    }
  }
}

function showInvitation({ by }) {
  showNothing();
  showUnit(by);
  showEmpty(
    "Search a file while it uploads",
    "Type a query, then drop files anywhere on this page: PDFs, Office files, logs, Markdown, " +
      "JSON, CSV, mail, Figma exports, or archives of them. Lines, Patterns and Follow need no query.",
  );
}

function showRefusal(error) {
  showNothing();
  $("#empty").hidden = true;
  if (error.status !== 401) say("#search-problem", error.message);
}

function showRanking(ranking, { options, filters, isTail }) {
  const { hits, passages, final, complete, notes, by = "passage" } = ranking;
  keepCondition();
  if (!passages) {
    showNothing(notes);
    showUnit(options.by);
    return showEmpty("Nothing to search yet", "Drop a file here, and hits appear as it uploads.");
  }
  const summary = summaryOf(ranking, filters);
  showStanding(final && !isTail ? (complete ? "final" : "incomplete") : "live", summary, notes);
  showUnit(by);
  if (isTail) clearPages();
  else showFirstPage(ranking);
  if (isTail || by === "passage") hideHistogram();
  else showHistogram(ranking);
  if (final && !isTail) announce(summary);
  const isExplained = notes.some(({ code }) => code.startsWith("unknown_"));
  $("#empty").hidden = hits.length > 0 || isExplained || isTail;
  const advice = options.q ? "Try other words." : "Try fewer filters.";
  const title = `No ${by === "passage" ? by : "line"} matches`;
  if (!hits.length) showEmpty(title, `${advice} Text that arrives later is searched too.`);
}

function showNothing(notes = []) {
  showStanding("", "", notes);
  clearPages();
  hideHistogram();
  hideTail();
  $("#empty").hidden = false;
}

function showStanding(state, summary, notes) {
  showBusy(false);
  showNotes($("#notes"), notes);
  setBadge($("#ranking-state"), state);
  fill(document, { "#summary": summary, "#search-problem": "" });
}

function showBusy(isBusy) {
  $("#results").ariaBusy = isBusy ? "true" : null;
  $("#searching").hidden = !isBusy;
}

function showEmpty(title, advice) {
  fill(document, { "#empty-title": title, "#empty-advice": advice });
}
