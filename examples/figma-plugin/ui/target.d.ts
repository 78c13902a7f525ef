import type { Client } from "../../../service/ctxstream/api/javascript/static/client.js";

/** Where a design goes. */
export interface Target {
  client: Client;
  session: string;
  document: string;
  /** Ends all work on it. */
  signal: AbortSignal;
  /** Tells the user what is going on. */
  report(status: string): void;
}
