// What the token may do, so that the page offers nothing else.

import { $, say } from "./dom.js";
import { plainly, problemOf } from "./problems.js";
import { client, forgetToken, setToken, token } from "./server.js";

/** @import { Access } from "../client.js" */

/**
 * All that the console has a use for. It is assumed until the server has answered.
 * @type {Access}
 */
const ALL = { rights: ["read", "write"], sessions: ["*"] };
let access = ALL;
const form = $("#token-form");

export const isAskingForToken = () => !form.hidden;

/** @param {"read" | "write"} right @param {string} session */
export const may = (right, session) => access.rights.includes(right) && covers(session);

/** The sessions that the token names in full. */
export const namedSessions = () => access.sessions.filter((glob) => !/[*?[]/.test(glob));

/**
 * Why the token may not, or "" if it may.
 * @param {"read" | "write"} right @param {string} session
 */
export function whyNot(right, session) {
  if (isAskingForToken()) return "A token is needed.";
  if (!covers(session)) return `This token does not cover session ${session}. ${coverage()}`;
  return access.rights.includes(right) ? "" : limitation();
}

/** Resolves to whether it has changed. It can with any restart of the server. */
export async function loadAccess() {
  const [before, asked] = [JSON.stringify(access), client];
  try {
    const { rights, sessions } = await client.getAccess();
    if (asked === client)
      access = { rights: ALL.rights.filter((right) => rights.includes(right)), sessions };
  } catch (thrown) {
    const error = problemOf(thrown);
    if (error.status === 401 && asked === client)
      askForToken(error.code === "bad_token" ? plainly(error) : "");
  }
  return before !== JSON.stringify(access);
}

/** Hides what the token cannot do in a session. @param {string} session */
export function showAccess(session) {
  $("#forget-token").hidden = !token();
  document.body.classList.toggle("cannot-read", !may("read", session));
  document.body.classList.toggle("cannot-write", !may("write", session));
  $("#session-form").hidden = isAskingForToken();
  $("#session").placeholder = access.rights.includes("write")
    ? "Open or start a session"
    : "Open a session";
  say("#access", isAskingForToken() ? "" : [limitation(), coverage()].filter(Boolean).join(" "));
}

/** @param {() => void} onToken */
export function acceptToken(onToken) {
  form.onsubmit = (event) => {
    event.preventDefault();
    setToken($("#token").value.trim());
    $("#token").value = "";
    form.hidden = true;
    access = ALL;
    onToken();
  };
  $("#forget-token").onclick = () => {
    forgetToken();
    location.reload();
  };
}

/** @param {string} problem */
function askForToken(problem) {
  access = { rights: [], sessions: [] };
  say("#token-problem", problem);
  if (!form.hidden) return;
  form.hidden = false;
  $("#token").focus();
}

/** A glob with brackets is left to the server. @param {string} session */
function covers(session) {
  const pattern = (/** @type {string} */ glob) =>
    glob.replace(/\W/g, (sign) => ({ "*": ".*", "?": "." })[sign] ?? `\\${sign}`);
  return access.sessions.some(
    (glob) => glob.includes("[") || new RegExp(`^${pattern(glob)}$`).test(session),
  );
}

function limitation() {
  const [reads, writes] = [access.rights.includes("read"), access.rights.includes("write")];
  if (reads) return writes ? "" : "This token may search and read, but not upload or delete.";
  return writes
    ? "This token may upload, but not search or read."
    : "This token may neither search nor upload.";
}

function coverage() {
  const { sessions } = access;
  if (sessions.includes("*")) return "";
  if (!sessions.length) return "The token is for no session.";
  const names = new Intl.ListFormat("en").format(sessions);
  const wildcard = names.includes("*") ? ", where * stands for anything" : "";
  return `The token is only for ${names}${wildcard}.`;
}
