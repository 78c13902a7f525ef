// Ties the parts together round the view.

import { access, token } from "./api.js";
import { acceptControls, showControls } from "./controls.js";
import { $, say } from "./dom.js";
import { noteSize, showExplorer } from "./explorer.js";
import { acceptDrops, acceptKeys } from "./gestures.js";
import { documentListing, sessionListing } from "./library.js";
import { acceptNavigation, amend, go, restore, type, view } from "./navigation.js";
import { showReader } from "./reader.js";
import { follow, stopFollowing } from "./results.js";
import { Uploads } from "./uploads.js";
import { DEFAULT_VIEW, UNFILTERED, differsOnlyInSheet } from "./view.js";

const TYPING_MS = 150;
const POLL_MS = { busy: 500, idle: 5000 };

const uploads = new Uploads(refreshSoon);
const sessions = sessionListing({
  view,
  onChoose: openSession,
  onDeleted: (name) => amend(name === view.session ? { document: "" } : {}),
});
const documents = documentListing({
  view,
  onChoose: (name) => goToResults({ document: name === view.document ? "" : name }),
  onDeleted: (name) => amend(name === view.document ? { document: "" } : {}),
});
let typingTimer, refreshTimer;
let refreshDueAt = Infinity;
let outage = "";

function openSession(session) {
  goToResults({ session, ...UNFILTERED, by: "auto", follow: "" });
}

/** The lists may be far below the results, as they are on a phone. */
function goToResults(changes) {
  go(changes);
  if ($("#search").getBoundingClientRect().top < 0) scrollTo({ top: 0 });
}

function show(before) {
  showReader();
  showExplorer();
  if (differsOnlyInSheet(before, view)) return;
  document.title = [view.q.trim(), view.session, "ctxstream"].filter(Boolean).join(" · ");
  say("#session-name", view.session);
  if (view.q !== before.q && $("#q").value !== view.q) $("#q").value = view.q;
  showControls();
  say("#problem", outage);
  if (!document.hidden) follow(view, refreshSoon);
  if (view.q === before.q || view.session !== before.session || view.document !== before.document) refresh();
}

/** With no session in the URL it opens the default one, or else the first that there is. */
async function start() {
  clearTimeout(typingTimer);
  $("#forget-token").hidden = !token.get();
  let { session } = DEFAULT_VIEW;
  if (!new URLSearchParams(location.hash.slice(1)).get("session")) {
    if ((await sessions.load())?.status === 401) return;
    const names = sessions.items.map((totals) => totals.session);
    if (names.length && !names.includes(session)) [session] = names;
  }
  restore(session);
  refresh();
}

async function refresh() {
  clearTimeout(refreshTimer);
  refreshDueAt = Infinity;
  const errors = await Promise.all([sessions.load(), documents.load()]);
  const message = errors.find((error) => error?.mayPass)?.message ?? "";
  if (message !== outage) say("#problem", (outage = message));
  documents.items.forEach(noteSize);
  const isOpen = (receipt) => (receipt.pending ?? receipt).state === "open";
  refreshWithin(uploads.isBusy || documents.items.some(isOpen) ? POLL_MS.busy : POLL_MS.idle);
}

function refreshSoon() {
  refreshWithin(200);
}

function refreshWithin(delayMs) {
  const dueAt = performance.now() + delayMs;
  if (document.hidden || !$("#token-form").hidden || dueAt >= refreshDueAt) return;
  clearTimeout(refreshTimer);
  [refreshTimer, refreshDueAt] = [setTimeout(refresh, delayMs), dueAt];
}

function search({ isDone = false } = {}) {
  clearTimeout(typingTimer);
  type($("#q").value, { isDone });
}

function upload(files) {
  say("#problem", outage);
  uploads.add(view.session, files);
}

function askForToken({ detail: error }) {
  say("#token-problem", error.code === "bad_token" ? error.message : "");
  if (!$("#token-form").hidden) return;
  $("#token-form").hidden = false;
  $("#token").focus();
}

function onSubmit(form, action) {
  $(form).onsubmit = (event) => {
    event.preventDefault();
    action();
  };
}

onSubmit("#search", () => {
  search({ isDone: true });
});
$("#q").oninput = () => {
  clearTimeout(typingTimer);
  typingTimer = setTimeout(search, TYPING_MS);
};
acceptNavigation(show);
acceptControls();

onSubmit("#session-form", () => {
  openSession($("#session").value);
  $("#session").value = "";
  $("#q").focus();
});

$("#pick").onclick = () => $("#files").click();
$("#files").onchange = ({ target }) => {
  upload([...target.files]);
  target.value = "";
};

access.addEventListener("unauthorized", askForToken);
onSubmit("#token-form", () => {
  token.set($("#token").value.trim());
  $("#token").value = "";
  $("#token-form").hidden = true;
  $("#q").focus();
  start();
});
$("#forget-token").onclick = () => {
  token.forget();
  location.reload();
};

// A browser has about six connections to a host for all its tabs, so a hidden one gives up its watch.
document.onvisibilitychange = () => (document.hidden ? stopFollowing() : amend({}));
window.onbeforeunload = (event) => {
  if (uploads.isBusy) event.preventDefault();
};
window.onhashchange = start;

acceptDrops(upload);
acceptKeys();
start();
