// The client, with the tab's token. Its URL is relative, so the console also works below a proxy's
// prefix.

import { Client } from "../client.js";

/** @import { CtxstreamError, Receipt, SearchOptions } from "../client.js" */
/** @typedef {SearchOptions & {q?: string}} Query */
/** @typedef {{session: string, document: string}} Address */

const TOKEN_KEY = "ctxstream.token";

export const token = () => sessionStorage.getItem(TOKEN_KEY);

export let client = new Client({ url: ".", token: token() });

/** Throws if it cannot be a token. @param {string} secret */
export function setToken(secret) {
  client = new Client({ url: ".", token: secret });
  sessionStorage.setItem(TOKEN_KEY, secret);
}

export const forgetToken = () => sessionStorage.removeItem(TOKEN_KEY);

/**
 * The client's arguments for a query. The view has "" for what is not set.
 * @param {Query} query @returns {[string | null, SearchOptions]}
 */
export function argumentsOf({ q, ...options }) {
  return [
    q || null,
    Object.fromEntries(Object.entries(options).filter(([, value]) => value !== "")),
  ];
}

/** @param {string} session @param {Query} query @param {AbortSignal} [signal] */
export function search(session, query, signal) {
  const [q, options] = argumentsOf(query);
  return client.search(q, { ...options, session, signal });
}

/** @param {Address} address @param {AbortSignal} [signal] @returns {Promise<Receipt | null>} */
export function findDocument({ session, document }, signal) {
  return client
    .getDocument(document, { session, signal })
    .catch((/** @type {CtxstreamError} */ error) => {
      if (error.status !== 404) throw error;
      return null;
    });
}
