// The part that has the network: the settings, and starting and stopping.

import { Client } from "../../../service/ctxstream/api/javascript/static/client.js";
import { follow } from "./following.js";
import { searchIn } from "./hits.js";
import { element } from "./page.js";
import { blockedByManifest, inWords, requireAccess, requireAddress } from "./problems.js";
import { ask } from "./sandbox.js";

const server = element("server", HTMLInputElement);
const session = element("session", HTMLInputElement);
const token = element("token", HTMLInputElement);
const panel = element("settings", HTMLDetailsElement);
const status = element("status", HTMLElement);
const notice = element("notice", HTMLElement);

let running = new AbortController();

/** @param {string} fileName */
async function start(fileName) {
  running.abort();
  const own = new AbortController();
  running = own;
  const { signal } = own;
  const settings = {
    server: server.value.trim(),
    session: session.value.trim(),
    token: token.value.trim(),
  };
  /** @param {string} text */
  const report = (text) => {
    if (!signal.aborted) status.textContent = text;
  };
  /** @param {string} problem */
  const stop = (problem) => {
    if (running !== own) return;
    report("Stopped");
    own.abort();
    notice.textContent = problem;
    panel.open = true;
  };

  notice.textContent = "";
  report("Connecting…");
  // The event may come before the failure that it causes or after it, and explains it better.
  document.onsecuritypolicyviolation = () => stop(blockedByManifest(settings.server));
  /** @type {string[]} */
  let sessions = [];
  try {
    requireAddress(settings.server);
    if (!settings.session) throw new Error("Give a session's name, such as design.");
    await ask(signal, "saveSettings", settings);
    const client = new Client({ url: settings.server, token: settings.token || null });
    sessions = await requireAccess(client, settings, signal);
    panel.open = false;
    const target = { client, session: settings.session, document: fileName, signal, report };
    searchIn(target);
    await follow(target);
  } catch (error) {
    if (!signal.aborted) stop(inWords(error, sessions));
  }
}

// Nothing is sent before the user asks, since the settings may be from another file.
async function open() {
  const { fileName, settings } = await ask(null, "open");
  server.value = settings?.server ?? server.value;
  session.value = settings?.session ?? session.value;
  token.value = settings?.token ?? "";
  status.textContent = `Export sends all pages as “${fileName}”, and then your edits.`;
  const button = element("export", HTMLButtonElement);
  button.disabled = false;
  button.addEventListener("click", () => start(fileName));
  // A sandboxed frame may not submit a form.
  panel.addEventListener("keydown", ({ key, target }) => {
    if (key === "Enter" && target instanceof HTMLInputElement) button.click();
  });
}

open().catch((error) => {
  notice.textContent = inWords(error);
});
