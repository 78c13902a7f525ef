// Ties the parts together round the view.

import { access, token } from "./api.js";
import { acceptControls, showControls } from "./controls.js";
import { $, say } from "./dom.js";
import { acceptSearchWithin } from "./explorer.js";
import { acceptDrops, acceptKeys } from "./gestures.js";
import { acceptNarrowing } from "./histogram.js";
import { isFigmaLink } from "./layers.js";
import { documentListing, sessionListing } from "./library.js";
import { acceptPatternChoice } from "./pattern_rows.js";
import { follow, stopFollowing } from "./results.js";
import { Uploads } from "./uploads.js";
import { DEFAULT_VIEW, NO_NODE, UNFILTERED, fragmentOf, viewOf } from "./view.js";

const TYPING_MS = 150;
const PATTERN_CHARS = 200; // in the URL, as a label
const POLL_MS = { busy: 500, idle: 5000 };

const view = { ...DEFAULT_VIEW };
const uploads = new Uploads(refreshSoon);
const sessions = sessionListing({
  view,
  onChoose: openSession,
  onDeleted: (name) => change(name === view.session ? { document: "" } : {}),
});
const documents = documentListing({
  view,
  onChoose: (name) => change({ document: name === view.document ? "" : name }),
  onDeleted: (name) => change(name === view.document ? { document: "" } : {}),
});
let typingTimer, refreshTimer;
let refreshDueAt = Infinity;
let outage = "";

function openSession(session) {
  change({ session, ...UNFILTERED, by: "auto", follow: "" });
}

function change(changes) {
  const needsLists = !("q" in changes);
  Object.assign(view, "document" in changes ? NO_NODE : {}, changes);
  history.replaceState(null, "", `#${fragmentOf(view)}`);
  document.title = `${view.session} · ctxstream`;
  say("#session-name", view.session);
  showControls();
  say("#problem", outage);
  if (!document.hidden) follow(view, refreshSoon);
  if (needsLists) refresh();
}

/** With no session in the URL it opens the default one, or else the first that there is. */
async function restore() {
  const given = new URLSearchParams(location.hash.slice(1));
  Object.assign(view, viewOf(given));
  $("#q").value = view.q;
  $("#forget-token").hidden = !token.get();
  if (!given.get("session")) {
    if ((await sessions.load())?.status === 401) return;
    const names = sessions.items.map((totals) => totals.session);
    if (names.length && !names.includes(view.session)) view.session = names[0];
  }
  change({});
}

async function refresh() {
  clearTimeout(refreshTimer);
  refreshDueAt = Infinity;
  const errors = await Promise.all([sessions.load(), documents.load()]);
  const message = errors.find((error) => error?.mayPass)?.message ?? "";
  if (message !== outage) say("#problem", (outage = message));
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

function search() {
  clearTimeout(typingTimer);
  change({ q: $("#q").value });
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

onSubmit("#search", search);
$("#q").oninput = () => {
  clearTimeout(typingTimer);
  typingTimer = setTimeout(search, TYPING_MS);
};
acceptControls(view, change);
acceptNarrowing(change);
acceptPatternChoice(({ pattern_id, pattern }) => {
  change({ by: "line", pattern_id, pattern: Array.from(pattern).slice(0, PATTERN_CHARS).join("") });
  $("#clear-pattern").focus();
});
acceptSearchWithin((scope) => {
  if (isFigmaLink($("#q").value)) $("#q").value = view.q = "";
  change(scope);
  $("#q").focus();
  $("#q").select();
});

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
  restore();
});
$("#forget-token").onclick = () => {
  token.forget();
  location.reload();
};

// A browser has about six connections to a host for all its tabs, so a hidden one gives up its watch.
document.onvisibilitychange = () => (document.hidden ? stopFollowing() : change({}));
window.onbeforeunload = (event) => {
  if (uploads.isBusy) event.preventDefault();
};
window.onhashchange = restore;

acceptDrops(upload);
acceptKeys();
restore();
