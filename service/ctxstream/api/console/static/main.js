// Ties the parts together round the view.

import {
  acceptToken,
  isAskingForToken,
  loadAccess,
  may,
  namedSessions,
  showAccess,
  whyNot,
} from "./access.js";
import { acceptControls, showControls } from "./controls.js";
import { $, complain, onSubmit, say } from "./dom.js";
import { showExplorer } from "./explorer.js";
import { follow, stopFollowing } from "./following.js";
import { acceptDrops, acceptKeys } from "./gestures.js";
import { openSession } from "./library.js";
import { acceptNavigation, amend, restore, type, view } from "./navigation.js";
import { acceptOffers } from "./offers.js";
import { refresh, refreshSoon, sessions, uploads } from "./overview.js";
import { showReader } from "./reader.js";
import { revealResults } from "./results.js";
import { acceptResuming } from "./unfinished.js";
import { Upload } from "./upload.js";
import { DEFAULT_VIEW, differsOnlyInSheet } from "./view.js";

const TYPING_MS = 150;
let typingTimer = 0;
let isShown = false;

/** @param {typeof view} before */
function show(before) {
  showAccess(view.session);
  showReader();
  showExplorer();
  if (isShown && differsOnlyInSheet(before, view)) return;
  document.title = [view.q.trim(), view.session, "ctxstream"].filter(Boolean).join(" · ");
  say("#session-name", view.session);
  say("#problem", "");
  if (view.q !== before.q && $("#q").value !== view.q) $("#q").value = view.q;
  showControls();
  if (!document.hidden) follow(view, refreshSoon);
  const isSameScope = view.session === before.session && view.document === before.document;
  if (!isShown || !isSameScope || view.q === before.q) refresh();
  isShown = true;
}

async function start() {
  clearTimeout(typingTimer);
  const isNamed = new URLSearchParams(location.hash.slice(1)).get("session");
  const session = isNamed || (await usualSession());
  if (session) restore(session);
  else showAccess(view.session);
}

/**
 * The default one, or else the first that there is or that the token is for. None without a token.
 */
async function usualSession() {
  await Promise.all([loadAccess(), sessions.load()]);
  if (isAskingForToken()) return "";
  const names = [...sessions.items.map(({ session }) => session), ...namedSessions()];
  return names.length && !names.includes(DEFAULT_VIEW.session) ? names[0] : DEFAULT_VIEW.session;
}

/** @param {boolean} isDone */
function search(isDone) {
  clearTimeout(typingTimer);
  type($("#q").value, { isDone });
}

/** @param {File[]} files */
function upload(files) {
  if (!may("write", view.session)) return complain(whyNot("write", view.session));
  say("#problem", "");
  uploads.add(files.map((file) => new Upload(view.session, file)));
}

onSubmit($("#search"), () => {
  search(true);
  revealResults();
});
$("#q").oninput = () => {
  clearTimeout(typingTimer);
  typingTimer = setTimeout(() => search(false), TYPING_MS);
};
onSubmit($("#session-form"), () => {
  openSession($("#session").value);
  $("#session").value = "";
  $("#q").focus();
});
$("#pick").onclick = () => $("#files").click();
$("#files").onchange = () => {
  upload([...($("#files").files ?? [])]);
  $("#files").value = "";
};

// A hidden tab gives up its watch, so that the server ranks nothing for nobody.
document.onvisibilitychange = () => (document.hidden ? stopFollowing() : isShown && amend({}));
window.onbeforeunload = (event) => {
  if (uploads.isBusy) event.preventDefault();
};
window.onhashchange = start;

acceptNavigation(show);
acceptControls();
acceptOffers();
acceptResuming((resumed) => uploads.add([resumed]));
acceptDrops(upload, () => whyNot("write", view.session));
acceptKeys();
acceptToken(() => {
  stopFollowing();
  showAccess(view.session);
  $("#q").focus();
  start();
});
start();
