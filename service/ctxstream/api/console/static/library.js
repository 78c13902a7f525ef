// The lists of sessions and documents, and what is done with their rows.

import { $ } from "./dom.js";
import { openExplorer } from "./explorer.js";
import { amend, go, view } from "./navigation.js";
import { revealResults } from "./results.js";
import { client } from "./server.js";
import { offerWayOn } from "./unfinished.js";
import { UNFILTERED } from "./view.js";
import { count, joined, size, standing } from "./words.js";

/** @import { Receipt, SessionTotals } from "../client.js" */
/** @import { Kind } from "./listing.js" */

/** @type {Kind<SessionTotals>} */
export const SESSIONS = {
  noun: "session",
  scope: () => "",
  async list(options) {
    const { sessions, next_cursor } = await client.listSessions(options);
    return { items: sessions, next_cursor };
  },
  describe: ({ session, complete, documents, bytes }) => ({
    name: session,
    state: complete ? "" : "incomplete",
    detail: joined(count(documents, "document"), size(bytes)),
  }),
  choose: openSession,
  remove: ({ session }) => client.deleteSession(session),
  onDeleted: (name) => amend(name === view.session ? { document: "" } : {}),
  none: "None yet. The first upload starts one.",
};

/** @type {Kind<Receipt>} */
export const DOCUMENTS = {
  noun: "document",
  scope: () => view.session,
  async list(options) {
    const { documents, next_cursor } = await client.listDocuments(view.session, options);
    return { items: documents, next_cursor };
  },
  describe: (receipt) => ({
    name: receipt.document,
    state: receipt.state,
    detail: standing(receipt),
  }),
  addControls(row, receipt) {
    const explore = $(".explore", row);
    Object.assign(explore, { hidden: false, ariaLabel: `Outline of ${receipt.document}` });
    explore.onclick = () => openExplorer(receipt.document);
    offerWayOn($(".way-on", row), receipt);
  },
  choose: (name) => goToResults({ document: name === view.document ? "" : name }),
  remove: ({ session, document }) => client.deleteDocument(document, { session }),
  onDeleted: (name) => amend(name === view.document ? { document: "" } : {}),
  none: "None in this session yet.",
};

/** @param {string} session */
export function openSession(session) {
  goToResults({ session, ...UNFILTERED, by: "auto", follow: "" });
}

/** @param {Partial<typeof view>} changes */
function goToResults(changes) {
  go(changes);
  revealResults();
}
