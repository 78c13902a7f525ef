// The results: a ranking, or why there is none.

import { isAskingForToken, may } from "./access.js";
import { keepCondition, showUnit } from "./controls.js";
import { $, announce, fill, say } from "./dom.js";
import { hideHistogram, showHistogram } from "./histogram.js";
import { showNotes } from "./notes.js";
import { isOffer, showMalformed, showOffers } from "./offers.js";
import { clearPages, showFirstPage } from "./paging.js";
import { plainly } from "./problems.js";
import { showStanding } from "./standing.js";
import { hideTail } from "./tail.js";
import { summaryOf } from "./words.js";

/** @import { CtxstreamError, Note, WatchRanking } from "../client.js" */
/** @import { Asked } from "./following.js" */

const FORMATS =
  "PDFs, Office files, logs, Markdown, JSON, CSV, mail, Figma exports, or archives of them";
const LOWEST_START = 0.7;
const NO_QUERY = "Lines, Patterns and Follow need no query.";
/** The search whose hits are shown. @type {Asked | null} */
let shown = null;
/** The search whose last ranking had no passages to search. @type {Asked | null} */
let unfed = null;

/**
 * Until the answer comes the earlier hits stay, unless they are another session's.
 * @param {Asked} asked
 */
export function expectResults({ session }) {
  if (session !== shown?.session) showNothing();
  showBusy(true);
}

/** On a phone the lists are far below the results, and cards above may push them off the screen. */
export function revealResults() {
  if ($("main").getBoundingClientRect().top < 0) scrollTo({ top: 0 });
  if ($("#results").getBoundingClientRect().top > LOWEST_START * innerHeight)
    $("#results").scrollIntoView();
}

/** @param {Asked} asked */
export function showInvitation({ session, options }) {
  showNothing();
  showUnit(options.by);
  if (!may("write", session)) return showEmpty("Search this session", `Type a query. ${NO_QUERY}`);
  const advice = `Type a query, then drop files anywhere on this page: ${FORMATS}. ${NO_QUERY}`;
  showEmpty("Search a file while it uploads", advice);
}

/** @param {string} reason */
export function showRefusal(reason) {
  showNothing();
  say("#search-problem", isAskingForToken() ? "" : reason);
}

/** @param {CtxstreamError} error */
export function showBadQuery(error) {
  showNothing();
  showMalformed(error);
}

/**
 * The search has failed for now. Only its own hits may stay.
 * @param {Asked} asked @param {CtxstreamError} error
 */
export function showSetback({ key }, error) {
  if (key !== shown?.key) showNothing();
  showBusy(false);
  say("#search-problem", plainly(error));
}

/** @param {Asked} asked @param {CtxstreamError} error */
export function showOutage(asked, error) {
  showSetback(asked, error);
  showStanding("reconnecting");
  if (error.code !== "unreachable" && error.code !== "shutting_down") return;
  say("#search-problem", ""); // the page says it already
  if (!shown)
    showEmpty("The server is out of reach", "The hits will show as soon as it is back.", false);
}

/** @param {WatchRanking} ranking @param {Asked} asked */
export function showRanking(ranking, asked) {
  const { hits, passages, final, notes, by = "passage" } = ranking;
  const { options, filters, isTail } = asked;
  keepCondition();
  if (!passages) {
    showNothing(notes);
    showUnit(options.by);
    unfed = asked;
    return notePassages(false);
  }
  [shown, unfed] = [asked, null];
  const summary = summaryOf(ranking, filters);
  showHead(summary, notes, ranking.did_you_mean);
  showStanding({ ...ranking, isTail });
  showUnit(by);
  if (isTail) clearPages();
  else showFirstPage(ranking);
  if (isTail || by === "passage") hideHistogram();
  else showHistogram(ranking);
  if (final && !isTail) announce(summary);
  $("#empty").hidden = true;
  if (hits.length || isTail || notes.some(({ code }) => code.startsWith("unknown_"))) return;
  const advice = !options.q
    ? "fewer filters"
    : filters
      ? "other words or fewer filters"
      : "other words";
  showEmpty(
    `No ${by === "passage" ? by : "line"} matches`,
    `Try ${advice}. Text that arrives later is searched too.`,
  );
}

/**
 * A watch is silent while nothing that arrives matches, so the list of documents has to tell.
 * @param {boolean} hasPassages
 */
export function notePassages(hasPassages) {
  if (!unfed) return;
  if (hasPassages)
    return showEmpty("No matches so far", "Text that arrives later is searched too.");
  const advice = may("write", unfed.session)
    ? "Drop a file here, and hits"
    : "When a document comes, hits";
  showEmpty("Nothing to search yet", `${advice} appear as it uploads.`);
}

/** @param {Note[]} notes */
function showNothing(notes = []) {
  shown = unfed = null;
  showHead("", notes);
  showStanding(null);
  clearPages();
  hideHistogram();
  hideTail();
  $("#empty").hidden = true;
}

/** @param {string} summary @param {Note[]} notes @param {string | null} did_you_mean */
function showHead(summary, notes, did_you_mean = null) {
  showBusy(false);
  showOffers(notes, did_you_mean);
  const others = notes.filter((note) => !isOffer(note));
  showNotes($("#notes"), others);
  fill(document, { "#summary": summary, "#search-problem": "" });
}

/** @param {boolean} isBusy */
function showBusy(isBusy) {
  $("#results").ariaBusy = isBusy ? "true" : null;
  $("#searching").hidden = !isBusy;
}

/** @param {string} title @param {string} advice */
function showEmpty(title, advice, hasSyntax = true) {
  fill(document, { "#empty-title": title, "#empty-advice": advice });
  $("#empty").hidden = false;
  $("#empty dl").hidden = !hasSyntax;
}
