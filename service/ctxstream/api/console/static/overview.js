// What no watch tells, and so is asked for again and again: the token's rights, the sessions and
// the documents.

import { isAskingForToken, loadAccess } from "./access.js";
import { say } from "./dom.js";
import { noteSize, retryExplorer } from "./explorer.js";
import { DOCUMENTS, SESSIONS } from "./library.js";
import { Listing } from "./listing.js";
import { amend, view } from "./navigation.js";
import { plainly } from "./problems.js";
import { retryReader } from "./reader.js";
import { notePassages } from "./results.js";
import { newestOf } from "./resumption.js";
import { client } from "./server.js";
import { noteDocuments } from "./standing.js";
import { showUnfinished } from "./unfinished.js";
import { Uploads } from "./uploads.js";

const POLL_MS = { soon: 250, busy: 500, idle: 5000 };

export const uploads = new Uploads(refreshSoon);
export const sessions = new Listing(SESSIONS, refresh);
const documents = new Listing(DOCUMENTS, refresh);
let timer = 0;
let dueAt = Infinity;
let session = "";
let running = 0;

export async function refresh() {
  clearTimeout(timer);
  dueAt = Infinity;
  running++;
  if (session !== view.session) showUnfinished([], false);
  session = view.session;
  const [hasNewAccess, ...errors] = await Promise.all([
    loadAccess(),
    sessions.load(),
    documents.load(),
  ]);
  running--;
  if (hasNewAccess) {
    for (const listing of [sessions, documents]) listing.redraw();
    amend({});
  }
  const outage = errors.find((error) => error?.temporary);
  say("#outage", outage ? plainly(outage) : "");
  if (!outage) {
    retryReader();
    retryExplorer();
  }
  const isArriving = documents.items.some((receipt) => newestOf(receipt).state === "open");
  refreshWithin(uploads.isBusy || isArriving ? POLL_MS.busy : POLL_MS.idle);
  await showDocumentStates();
}

export function refreshSoon() {
  refreshWithin(POLL_MS.soon);
}

async function showDocumentStates() {
  const { items, isWhole } = documents;
  const searched = items.filter(({ document }) => !view.document || document === view.document);
  items.forEach(noteSize);
  noteDocuments(searched, isWhole);
  notePassages(searched.some(({ passages }) => passages > 0));
  const mayBeElsewhere =
    !isWhole && !view.document && items.every(({ state }) => state === "complete");
  const totals = mayBeElsewhere ? await client.getSession(view.session).catch(() => null) : null;
  if (items !== documents.items) return;
  const withoutCards = searched.filter((receipt) => !uploads.has(receipt));
  showUnfinished(withoutCards, totals?.complete === false && !uploads.isBusy);
}

/**
 * It waits for one that is running, whose answers it would otherwise supersede.
 * @param {number} delayMs
 */
function refreshWithin(delayMs) {
  dueAt = Math.min(dueAt, performance.now() + delayMs);
  clearTimeout(timer);
  if (running || document.hidden || isAskingForToken()) return;
  timer = setTimeout(refresh, dueAt - performance.now());
}
