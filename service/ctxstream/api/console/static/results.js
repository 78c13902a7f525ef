// The top-K of the current query, kept current by a watch.

import { ApiError, watch } from "./api.js";
import { $, announce, fill, fromTemplate, marked, say, setBadge, showRows, sliding } from "./dom.js";
import { openExplorer, refreshExplorer } from "./explorer.js";
import { isFigmaLink, isLayer } from "./layers.js";
import { showNotes } from "./notes.js";
import { openReader, refreshReader } from "./reader.js";
import { count, heading, place, source } from "./words.js";

const RETRY_MS = 2000;
const list = $("#hits");
const hitOf = new WeakMap();
let watching = new AbortController();

export function stopFollowing() {
  watching.abort();
}

/** Follows a view's query until the next call, through restarts of the server. */
export async function follow(view, onReceipt) {
  stopFollowing();
  const { signal } = (watching = new AbortController());
  const [session, options] = [view.session, searchOptions(view)];
  if (!options.q && !options.under && options.order === "score") return showInvitation();
  while (!signal.aborted) {
    try {
      for await (const event of watch(session, options, signal)) {
        if (signal.aborted) return;
        if (event.event === "ranking") showRanking(event);
        if (event.event === "receipt") {
          refreshReader(event, [...list.children].map((row) => hitOf.get(row)));
          refreshExplorer(event);
          onReceipt();
        }
        if (event.event === "error") say("#search-problem", event.error.message);
      }
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      if (signal.aborted) return;
      if (!error.mayPass) return showRefusal(error);
      setBadge($("#ranking-state"), "reconnecting");
      say("#search-problem", error.status ? error.message : ""); // else the page says it already
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }
}

/** A link to a layer finds that layer, where its words would find other links. */
function searchOptions({ q, document, under, order, k }) {
  if (isFigmaLink(q)) return { under: q.trim(), descendants: "false", document, order, k };
  return { q: q.trim() && q, under, document, order, k };
}

function showInvitation() {
  show([], "", "");
  showEmpty(
    "Search a file while it uploads",
    "Type a query, then drop files anywhere on this page: PDFs, Office files, logs, Markdown, " +
      "JSON, CSV, mail, Figma exports, or archives of them.",
  );
}

function showRefusal(error) {
  show([], "", "");
  $("#empty").hidden = true;
  if (error.status !== 401) say("#search-problem", error.message);
}

function showRanking({ hits, matches, passages, final, complete, notes }) {
  if (!passages) {
    show([], "", "", notes);
    return showEmpty("Nothing to search yet", "Drop a file here, and hits appear as it uploads.");
  }
  const summary = `${count(matches, "match", "matches")} in ${count(passages, "passage")}`;
  show(hits, final ? (complete ? "final" : "incomplete") : "live", summary, notes);
  if (final) announce(summary);
  if (notes.some(({ code }) => code.startsWith("unknown_"))) $("#empty").hidden = true;
  else if (!hits.length) {
    showEmpty("No passage matches", "Try other words. Text that arrives later is searched too.");
  }
}

function show(hits, state, summary, notes = []) {
  showNotes($("#notes"), notes);
  setBadge($("#ranking-state"), state);
  fill(document, { "#summary": summary, "#search-problem": "" });
  $("#empty").hidden = hits.length > 0;
  sliding(list, () => showRows(list, hits, { key: (hit) => hit.passage_id, create, update }));
}

function showEmpty(title, advice) {
  fill(document, { "#empty-title": title, "#empty-advice": advice });
}

function create() {
  const row = fromTemplate("hit");
  row.onclick = ({ target }) => {
    if (!target.closest("button") && !getSelection().isCollapsed) return; // text is being copied
    if (target.closest(".read")) return readLayer(hitOf.get(row));
    $("button", row).focus();
    openReader(hitOf.get(row));
  };
  return row;
}

function readLayer(hit) {
  const node = hit.location.node_id;
  openExplorer(hit, { title: hit.title || node, place: { node } });
}

function update(row, hit, index) {
  const shown = hitOf.get(row);
  hitOf.set(row, hit);
  fill(row, {
    ".rank": `${index + 1}`,
    ".source": source(hit),
    ".place": place(hit),
    ".score": hit.score ? hit.score.toFixed(2) : "",
    ".title": heading(hit),
    ".badge": hit.hidden ? "hidden" : "",
  });
  $(".layer", row).hidden = !isLayer(hit);
  $(".read", row).ariaLabel = `Read layer ${hit.title}`;
  if (shown?.snippet === hit.snippet && `${shown.highlights}` === `${hit.highlights}`) return;
  $(".snippet", row).replaceChildren(...marked(hit.snippet, hit.highlights).map(withoutBlankLines));
}

function withoutBlankLines(piece, index) {
  if (typeof piece !== "string") return piece;
  return (index ? piece : piece.trimStart()).replace(/\n\s*\n/g, "\n");
}
