// What went wrong, in words that say what to do; and waiting, where that is all it takes.

/** @import { Client } from "../../../service/ctxstream/api/javascript/static/client.js" */
/** @import { Settings } from "../messages.js" */
/** @import { Target } from "./target.js" */
import { CtxstreamError } from "../../../service/ctxstream/api/javascript/static/client.js";

const FIRST_WAIT_MS = 250;
const LONGEST_WAIT_MS = 5000;
const PROBE_MS = 10_000;

/**
 * Repeats a call for as long as the server is out of reach or busy.
 * @template Result
 * @param {Target} target
 * @param {() => Promise<Result>} call
 */
export async function patiently({ signal, report }, call) {
  for (let waitMs = FIRST_WAIT_MS; ; waitMs = Math.min(2 * waitMs, LONGEST_WAIT_MS)) {
    try {
      return await call();
    } catch (error) {
      if (!(error instanceof CtxstreamError && error.temporary)) throw error;
    }
    report("Waiting for the server. Your edits will follow while this window stays open.");
    await new Promise((resolve) => setTimeout(resolve, waitMs));
    signal.throwIfAborted();
  }
}

/** @param {string} server */
export function requireAddress(server) {
  if (!/^https?:\/\/[^/]/i.test(server) || !URL.canParse(server)) {
    throw new Error("Give the server's whole address, such as http://localhost:8765.");
  }
}

/**
 * Resolves to the sessions that the token covers.
 * @param {Client} client
 * @param {Settings} settings
 * @param {AbortSignal} signal
 */
export async function requireAccess(client, { server, token }, signal) {
  try {
    const { rights, sessions } = await client.getAccess({ signal });
    const missing = ["read", "write"].filter((right) => !rights.includes(right));
    if (missing.length) {
      throw new Error(
        `This token may not ${missing.join(" or ")}. Use one that may read and write.`,
      );
    }
    return sessions;
  } catch (error) {
    if (!(error instanceof CtxstreamError)) throw error;
    if (error.code === "unreachable") throw new Error(await whyUnreachable(server));
    if (error.status === 401 && !token) {
      throw new Error("This server needs a token. `ctxstream token figma` makes one.");
    }
    throw error;
  }
}

/**
 * A browser hides a refused origin from a script, but a request that reads nothing shows whether
 * anyone is there.
 * @param {string} server
 */
async function whyUnreachable(server) {
  try {
    const url = `${server.replace(/\/+$/, "")}/healthz`;
    await fetch(url, { mode: "no-cors", signal: AbortSignal.timeout(PROBE_MS) });
    return (
      `${server} answers, but does not let Figma plugins in. In its settings, put` +
      ' allowed_origins = ["null"] under [server], add a token, and restart it.'
    );
  } catch {
    return (
      `Nothing answers at ${server}. Check the address, and that \`ctxstream serve\` runs.` +
      " A server on another machine needs https."
    );
  }
}

/**
 * Figma enforces `networkAccess` with a Content-Security-Policy.
 * @param {string} server
 */
export function blockedByManifest(server) {
  const { origin } = new URL(server);
  return (
    `Figma blocks this server. Add "${origin}" and "${origin.replace("http", "ws")}" to` +
    " networkAccess in the plugin's manifest.json, and open the plugin again."
  );
}

/**
 * @param {unknown} error
 * @param {string[]} sessions Those that the token covers, if known.
 */
export function inWords(error, sessions = []) {
  if (!(error instanceof CtxstreamError))
    return error instanceof Error ? error.message : `${error}`;
  if (error.status === 401) {
    return "The server does not know this token. Check it, and restart the server after adding one.";
  }
  if (error.status === 403) {
    const only = sessions.length ? `, only ${sessions.join(", ")}` : "";
    return `This token does not cover that session${only}. Choose another session or token.`;
  }
  if (["stale_generation", "superseded", "unfinished_upload"].includes(error.code)) {
    return "Someone else has replaced or deleted this design on the server. Export takes it over again.";
  }
  return error.message;
}
