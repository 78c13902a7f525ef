// The top-K of the current query, kept current by a watch.

import { ApiError, watch } from "./api.js";
import { $, announce, fill, fromTemplate, marked, say, setBadge, showRows, sliding } from "./dom.js";
import { openReader } from "./reader.js";
import { count, heading, place, source } from "./words.js";

const RETRY_MS = 2000;
const list = $("#hits");
const hitOf = new WeakMap();
let watching = new AbortController();

export function stopFollowing() {
  watching.abort();
}

/** Follows a view's query until the next call, through restarts of the server. */
export async function follow({ session, ...options }, onReceipt) {
  stopFollowing();
  const { signal } = (watching = new AbortController());
  if (!options.q.trim() && options.order === "score") return showInvitation();
  while (!signal.aborted) {
    try {
      for await (const event of watch(session, options, signal)) {
        if (signal.aborted) return;
        if (event.event === "ranking") showRanking(event);
        if (event.event === "receipt") onReceipt();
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

function showInvitation() {
  show([], "", "");
  showEmpty(
    "Search a file while it uploads",
    "Type a query, then drop files anywhere on this page: text, logs, Markdown, JSON, CSV, HTML " +
      "or Figma exports, plain or gzipped.",
  );
}

function showRefusal(error) {
  show([], "", "");
  $("#empty").hidden = true;
  if (error.status !== 401) say("#search-problem", error.message);
}

function showRanking({ hits, matches, passages, final, complete }) {
  if (!passages) {
    show([], "", "");
    return showEmpty("Nothing to search yet", "Drop a file here, and hits appear as it uploads.");
  }
  const summary = `${count(matches, "match", "matches")} in ${count(passages, "passage")}`;
  show(hits, final ? (complete ? "final" : "incomplete") : "live", summary);
  if (final) announce(summary);
  if (!hits.length) {
    showEmpty("No passage matches", "Try other words. Text that arrives later is searched too.");
  }
}

function show(hits, state, summary) {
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
    $("button", row).focus();
    openReader(hitOf.get(row));
  };
  return row;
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
  });
  if (shown?.snippet === hit.snippet && `${shown.highlights}` === `${hit.highlights}`) return;
  $(".snippet", row).replaceChildren(...marked(hit.snippet, hit.highlights).map(withoutBlankLines));
}

function withoutBlankLines(piece, index) {
  if (typeof piece !== "string") return piece;
  return (index ? piece : piece.trimStart()).replace(/\n\s*\n/g, "\n");
}
