// The ctxstream client, for browsers, Node 22 and a Figma plugin's UI. client.d.ts documents it.
// In order: the public classes, watches, uploads, connections, and small helpers.

/** @import * as Api from "./client.js" */
/** @typedef {Record<string, any>} Json */

const PIECE_BYTES = 128 * 1024;
const WINDOW_BYTES = 4 * 1024 * 1024;
const CHUNK_OVERHEAD_BYTES = 256;
const MAX_UNREAD_EVENTS = 128;
const MAX_UNREAD_HITS = 10_000;
/** How long the server may be silent before it gets a ping, and how long it has to answer. */
const PATIENCE_MS = 10_000;
const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 3000;
const RESEND_PAUSE_MS = 500;

/** @implements {Api.CtxstreamError} */
export class CtxstreamError extends Error {
  name = "CtxstreamError";

  /** @param {string} code @param {string} message */
  constructor(code, message, status = 0) {
    super(message);
    this.code = code;
    this.status = status;
    const isBusy = status === 503 || (status === 429 && code !== "too_many_watches");
    this.temporary = isBusy || code === "unreachable";
  }
}

/** @implements {Api.Client} */
export class Client {
  #server;
  #retryMs;
  #closing = new AbortController();
  /** @type {Map<string, SessionSocket>} */
  #sockets = new Map();

  /** @param {Api.ClientOptions} options */
  constructor({ url, token, retry_s = 30, ...others } = { url: "" }) {
    refuseOptions(others, "A client takes url, token and retry_s.");
    if (!(retry_s >= 0)) throw badParameter("retry_s must be a number of seconds.");
    this.#server = new Server(url, token);
    this.#retryMs = 1000 * retry_s;
  }

  /** @type {Api.Client["upload"]} */
  async upload(source, { signal, ...options } = {}) {
    const { session, q, syntax, typos, k, by = "passage", mode, on_ranking } = options;
    const isRanked = q || by === "line" || by === "pattern";
    if (!isRanked && (k || on_ranking)) throw badParameter("k and on_ranking need q, or by.");
    const upload = new Upload(this.#server, source, options, this.#retryMs);
    const receipt = await upload.run(signal, this.#closing.signal);
    if (isRanked) {
      // The upload has succeeded, and must be reported as that even if this search fails.
      const search = { session, syntax, typos, k, by, mode, signal };
      receipt.ranking ??= await this.search(q ?? null, search).catch(() => null);
      if (receipt.ranking) await on_ranking?.({ ...receipt.ranking, final: true });
    }
    return receipt;
  }

  /** @type {Api.Client["search"]} */
  async search(q, { session = "default", signal, ...options } = {}) {
    if ("sessions" in options) refuseOptions({ sessions: true }, "Give a list as session.");
    const body = JSON.stringify({ sessions: session, ...options, q });
    return this.#call("POST", "v1/search", { signal }, body);
  }

  /** @type {Api.Client["watch"]} */
  watch(q, { session, signal, ...options } = {}) {
    this.#closing.signal.throwIfAborted();
    const path = `${sessionPath(session)}/ws`;
    const socket =
      this.#sockets.get(path) ??
      new SessionSocket(this.#server, path, () => this.#sockets.delete(path));
    this.#sockets.set(path, socket);
    return new Watch(socket, { ...options, q }, anyOf(signal, this.#closing.signal));
  }

  /** @type {Api.Client["read"]} */
  async read(passage_id, { session, ...options } = {}) {
    return this.#call("GET", `${sessionPath(session)}/passages/${segment(passage_id)}`, options);
  }

  /** @type {Api.Client["readDocument"]} */
  async readDocument(document, { session, ...options } = {}) {
    return this.#call("GET", `${documentPath(session, document)}/read`, options);
  }

  /** @type {Api.Client["outline"]} */
  async outline(document, { session, ...options } = {}) {
    return this.#call("GET", `${documentPath(session, document)}/outline`, options);
  }

  /** @type {Api.Client["putNode"]} */
  async putNode(document, node_id, node, { session, ...options } = {}) {
    const body = typeof node === "string" ? node : JSON.stringify(node);
    return this.#call("PUT", nodePath(session, document, node_id), options, body);
  }

  /** @type {Api.Client["deleteNode"]} */
  async deleteNode(document, node_id, { session, ...options } = {}) {
    return this.#call("DELETE", nodePath(session, document, node_id), options);
  }

  /** @type {Api.Client["listSessions"]} */
  async listSessions(options = {}) {
    return this.#call("GET", "v1/sessions", options);
  }

  /** @type {Api.Client["listDocuments"]} */
  async listDocuments(session, options = {}) {
    return this.#call("GET", `${sessionPath(session)}/documents`, options);
  }

  /** @type {Api.Client["getSession"]} */
  async getSession(session, options = {}) {
    return this.#call("GET", sessionPath(session), options);
  }

  /** @type {Api.Client["getDocument"]} */
  async getDocument(document, { session, ...options } = {}) {
    return this.#call("GET", documentPath(session, document), options);
  }

  /** @type {Api.Client["deleteSession"]} */
  async deleteSession(session, options = {}) {
    return this.#call("DELETE", `v1/sessions/${segment(session)}`, options);
  }

  /** @type {Api.Client["deleteDocument"]} */
  async deleteDocument(document, { session, ...options } = {}) {
    return this.#call("DELETE", documentPath(session, document), options);
  }

  /** @type {Api.Client["getAccess"]} */
  async getAccess(options = {}) {
    return this.#call("GET", "v1/access", options);
  }

  close() {
    this.#closing.abort(new CtxstreamError("client_closed", "The client has been closed."));
  }

  /**
   * @param {string} method @param {string} path @param {Api.Call} options @param {string} [body]
   */
  #call(method, path, { signal, ...parameters }, body) {
    const url = this.#server.url(path, parameters);
    return this.#server.request(method, url, anyOf(signal, this.#closing.signal), body);
  }
}

// With `@implements`, this makes tsc fail if the class and its declaration differ.
/** @template {never} T @typedef {T} None */
/** @typedef {None<Exclude<keyof Client, keyof Api.Client>>} UndeclaredMembers */

// Watches

/**
 * One standing query, as its reader sees it.
 * @implements {Api.Watch}
 */
class Watch {
  /** The number of the message that asked for the present query, which its events repeat. */
  line = 0;
  #socket;
  #signal;
  #inbox = new Inbox();
  #hasChanged = false;
  #hasRanking = false;
  #isDisconnected = false;

  /** @param {SessionSocket} socket @param {Json} query @param {AbortSignal} signal */
  constructor(socket, query, signal) {
    this.query = query;
    this.id = socket.newId();
    this.#socket = socket;
    this.#signal = signal;
    socket.add(this);
    signal.addEventListener("abort", this.close);
    if (signal.aborted) this.close();
  }

  /** @type {Api.Watch["change"]} */
  change(q, options) {
    this.query = { ...options, q };
    this.#hasChanged = true;
    this.#inbox.forgetQuery();
    this.#socket.tellServer(this.id);
  }

  close = () => this.end();

  /** @param {unknown} [error] */
  end(error) {
    this.#signal.removeEventListener("abort", this.close);
    this.#inbox.close(error);
    this.#socket.remove(this);
  }

  async *[Symbol.asyncIterator]() {
    try {
      while (await this.#inbox.wait()) yield* this.#inbox.take();
    } finally {
      this.close();
    }
  }

  /** @param {number} line */
  noteSent(line) {
    this.line = line;
    this.#hasRanking = false;
  }

  /** @param {CtxstreamError | null} error Why there is no connection, or null if there is one. */
  noteConnection(error) {
    if (this.#isDisconnected === Boolean(error)) return;
    this.#isDisconnected = Boolean(error);
    this.#inbox.put(error ? { event: "disconnected", error } : { event: "reconnected" });
  }

  /** @param {Json} event */
  receive({ id: _, line, ...event }) {
    if (event.event === "receipt") this.#inbox.put(event);
    if (line !== this.line) return;
    if (event.event === "error") this.#handle(errorFrom(event));
    if (event.event === "ranking") {
      this.#inbox.put({ ...event, first: !this.#hasRanking, missed_hits: 0 });
      this.#hasRanking = true;
    }
  }

  /** @param {CtxstreamError} error */
  #handle(error) {
    // A watch whose search timed out is running, and asking again would only add to the load.
    const hasStarted = this.#hasRanking || error.code === "search_timeout";
    if (!hasStarted && error.temporary) this.#socket.tellServerLater(this.id);
    else if (!hasStarted && !this.#hasChanged) this.end(error);
    if (error.code !== "too_many_commands") this.#inbox.put({ event: "error", error });
  }
}

/** A watch's unread events. A newer one takes the place of an older one, which bounds them. */
class Inbox {
  /** @type {Map<string, Json>} */
  #events = new Map();
  #changed = new Condition();
  #isClosed = false;
  /** @type {unknown} */
  #failure;

  /** @param {Json} event */
  put(event) {
    if (this.#isClosed) return;
    if (event.event === "ranking") {
      this.#events.delete("error");
      this.#events.set("ranking", withUnreadHits(event, this.#events.get("ranking")));
    } else {
      const key = event.event === "receipt" ? `receipt ${event.document}` : event.event;
      this.#events.delete(key);
      this.#events.set(key, event);
    }
    if (this.#events.size > MAX_UNREAD_EVENTS) {
      this.#events.delete([...this.#events.keys()].find((key) => key.startsWith("receipt")) ?? "");
    }
    this.#changed.notify();
  }

  forgetQuery() {
    this.#events.delete("ranking");
    this.#events.delete("error");
  }

  /** @param {unknown} failure */
  close(failure) {
    this.#failure ??= failure;
    this.#isClosed = true;
    this.#events.clear();
    this.#changed.notify();
  }

  /** Resolves to true when there is an event, and to false once it is closed. */
  async wait() {
    await this.#changed.until(() => this.#isClosed || this.#events.size > 0);
    if (this.#failure) throw this.#failure;
    return !this.#isClosed;
  }

  /** Each event stays replaceable until the reader asks for it. */
  *take() {
    for (const [key, event] of this.#events) {
      this.#events.delete(key);
      yield/** @type {Api.WatchEvent} */ (event);
    }
  }
}

/**
 * A ranking that also has the new lines of the one that it replaces.
 * @param {Json} ranking @param {Json} [unread]
 */
function withUnreadHits(ranking, unread) {
  if (!unread || ranking.first) return ranking;
  if (ranking.new_hits === undefined) return { ...ranking, first: unread.first };
  /** @param {Json} each @returns {Api.Hit[]} */
  const newHits = (each) => each.hits.slice(0, each.new_hits);
  const all = [...newHits(ranking), ...newHits(unread)];
  const kept = all.slice(0, MAX_UNREAD_HITS);
  return {
    ...ranking,
    hits: [...kept, ...ranking.hits.slice(kept.length)],
    new_hits: kept.length,
    first: unread.first,
    missed_hits: unread.missed_hits + all.length - kept.length,
  };
}

/** Keeps a session's socket connected while it has watches, and passes their events on. */
class SessionSocket {
  /** @type {Map<number, Watch>} */
  #watches = new Map();
  #lastId = 0;
  /** @type {Connection | undefined} */
  #connection;
  /** @type {CtxstreamError | null} */
  #outage = null;
  /** @type {Set<number>} */
  #idsToResend = new Set();
  #ending = new AbortController();

  /** @param {Server} server @param {string} path @param {() => void} onEnd */
  constructor(server, path, onEnd) {
    this.#ending.signal.onabort = onEnd;
    this.#stayConnected(new Dialer(server), server.url(path)).catch((error) => {
      for (const watch of this.#watches.values()) watch.end(error);
    });
  }

  newId() {
    return ++this.#lastId;
  }

  /** @param {Watch} watch */
  add(watch) {
    this.#watches.set(watch.id, watch);
    watch.noteConnection(this.#outage);
    this.tellServer(watch.id);
  }

  /** @param {Watch} watch */
  remove({ id }) {
    if (!this.#watches.delete(id)) return;
    if (this.#watches.size) this.tellServer(id);
    else this.#ending.abort();
  }

  /**
   * Sends what now holds for this id: its query, or that it has ended.
   * @param {number} id
   */
  tellServer(id) {
    const watch = this.#watches.get(id);
    const command = JSON.stringify({ ...watch?.query, op: watch ? "watch" : "unwatch", id });
    const line = this.#connection?.send(command);
    watch?.noteSent(line ?? 0);
    this.#idsToResend.delete(id);
  }

  /** @param {number} id */
  async tellServerLater(id) {
    if (this.#idsToResend.has(id)) return;
    this.#idsToResend.add(id);
    await pause(RESEND_PAUSE_MS, anyOf(this.#ending.signal)).catch(ignore);
    if (this.#idsToResend.has(id)) this.tellServer(id);
  }

  /** @param {Dialer} dialer @param {URL} url */
  async #stayConnected(dialer, url) {
    const { signal } = this.#ending;
    while (true) {
      try {
        this.#connection = await dialer.connect(url, signal);
        this.#connection.onEvent = (event) => {
          dialer.noteProgress();
          this.#receive(event);
        };
        this.#setOutage(null);
        for (const id of this.#watches.keys()) this.tellServer(id);
        await abortable(new Promise(ignore), anyOf(signal, this.#connection.closed));
      } catch (error) {
        this.#connection?.close();
        if (!isTemporary(error)) throw error;
        this.#setOutage(error);
        await dialer.pause(signal);
      }
    }
  }

  /** @param {CtxstreamError | null} outage */
  #setOutage(outage) {
    this.#outage = outage;
    for (const watch of this.#watches.values()) watch.noteConnection(outage);
  }

  /** @param {Json} event */
  #receive(event) {
    const watch = this.#watches.get(event.id);
    if (watch) watch.receive(event);
    else if (event.id && event.error?.code === "too_many_commands") this.tellServerLater(event.id);
  }
}

// Uploads

/** Sends one source to one version of a document, over as many connections as that takes. */
class Upload {
  #document;
  #dialer;
  #retryMs;
  #options;
  #parameters;
  #source;
  #backlog;
  /** As the server gave it. It is provisional, with a "-" in it, until the version is stored. */
  #generation;
  /** @type {Connection | undefined} */
  #connection;
  /** From then on, whatever the version holds is this source's. */
  #hasBegun = false;
  /** @type {Api.Receipt | undefined} */
  #result;
  #completed = new Condition();
  /** Aborts with what the source or a callback has thrown, which is never tried again. */
  #callerFailure = new AbortController();

  /**
   * @param {Server} server @param {Api.Source} source @param {Api.UploadOptions} options
   * @param {number} retryMs
   */
  constructor(server, source, options, retryMs) {
    const { session, document, replaces, resume, on_progress, on_ranking, ...rest } = options;
    const { piece_bytes, format, encoding, errors, mode, q, syntax, typos, k, by, ...others } =
      rest;
    refuseOptions(others, "client.d.ts lists those of an upload.");
    if (replaces !== undefined && !Array.isArray(replaces)) {
      throw badParameter("replaces must be a list of generations.");
    }
    this.#source = new Source(source, { piece_bytes, format, encoding, errors });
    if (resume && (replaces || !resume.generation || this.#source.totalBytes === null)) {
      const needs = "a receipt or a progress, a source that is a Blob, a string or bytes";
      throw badParameter(`resume needs ${needs}, and no replaces.`);
    }
    const name = document ?? (source instanceof File ? source.name : freshName());
    this.#document = new RemoteDocument(server, documentPath(session, name));
    this.#dialer = new Dialer(server);
    this.#retryMs = retryMs;
    this.#options = { replaces, resume, on_progress, on_ranking };
    this.#parameters = { q, syntax, typos, k, by, mode, errors };
    this.#backlog = new Backlog(this.#source, (error) => this.#callerFailure.abort(error));
    this.#generation = resume?.generation;
  }

  /** @param {AbortSignal | undefined} cancelling @param {AbortSignal} closing */
  async run(cancelling, closing) {
    const signal = anyOf(cancelling, closing, this.#callerFailure.signal);
    try {
      // The first item tells whether the source is a file, which the socket's URL must say.
      await abortable(this.#backlog.chunkFrom(0), signal);
      return await this.#sendWithRetries(signal);
    } catch (error) {
      if (cancelling?.aborted && !closing.aborted) throw await this.#cancel(closing);
      if (this.#generation && isFaultInFile(error)) {
        error.message = error.message.replace(/ Pieces cannot be changed.*/, ""); // HTTP's remedy
        const generation = lasting(this.#generation);
        const removing = withTimeout(closing, (limited) =>
          this.#document.removeIfEmpty(generation, limited),
        );
        await removing.catch(ignore); // the fault is what the caller must hear of
      }
      throw error;
    } finally {
      this.#connection?.close();
      this.#source.close();
    }
  }

  /** @param {AbortSignal} signal */
  async #sendWithRetries(signal) {
    while (true) {
      try {
        this.#generation ??= await this.#planVersion(signal);
        await this.#connect({ generation: this.#generation }, signal);
        return await this.#send(signal);
      } catch (error) {
        signal.throwIfAborted();
        if (!isTemporary(error)) throw error;
        if (error.code === "unreachable" && !this.#connection) throw error;
        this.#connection?.close();
        if (this.#dialer.failingForMs >= this.#retryMs) {
          error.message += ` The upload gave up after ${this.#retryMs / 1000} s without progress.`;
          throw error;
        }
        await this.#dialer.pause(signal);
      }
    }
  }

  /** @param {Json} version @param {AbortSignal} signal */
  async #connect(version, signal) {
    const { format, encoding } = this.#source;
    const url = this.#document.url("/ws", { ...this.#parameters, format, encoding, ...version });
    this.#connection?.close();
    this.#connection = await this.#dialer.connect(url, signal);
    this.#connection.onEvent = (event) => this.#receive(event);
  }

  /**
   * Resolves to the new version's provisional generation. Chunks go only to sockets that name it,
   * which all write to that one version, and are refused if another version gets in first.
   * @param {AbortSignal} signal
   */
  async #planVersion(signal) {
    await this.#connect({ replace: true }, signal);
    const { generation } = await this.#status(signal);
    const { replaces } = this.#options;
    if (replaces) await this.#document.requireOnly(replaces, signal);
    return generation;
  }

  /** @param {AbortSignal} outer */
  async #send(outer) {
    const connection = /** @type {Connection} */ (this.#connection);
    const signal = anyOf(outer, connection.closed);
    const stored = await this.#status(signal);
    if (!this.#hasBegun) {
      if (this.#options.resume) await this.#compare(stored, connection, signal);
      this.#hasBegun = true;
      this.#report(stored);
    }
    this.#acknowledge(stored);
    if (this.#backlog.isWaitingForSource) this.#dialer.noteProgress();
    for (let id = 0, isLast = false; !isLast; ) {
      const chunk = await abortable(this.#backlog.chunkFrom(id), signal);
      chunk.line = connection.send(chunk.json);
      [id, isLast] = [chunk.id + 1, chunk.isLast];
    }
    await abortable(
      this.#completed.until(() => Boolean(this.#result)),
      signal,
    );
    return /** @type {Api.Receipt} */ (this.#result);
  }

  /**
   * Makes sure that the source starts with what the version holds: by the checksum of a saved
   * progress, and beyond that by sending the pieces again, as the server rejects one that differs.
   * @param {Api.Receipt} stored @param {Connection} connection @param {AbortSignal} signal
   */
  async #compare(stored, connection, signal) {
    const [backlog, count] = [this.#backlog, stored.next_chunk_id];
    const saved = /** @type {Api.Progress} */ (this.#options.resume);
    const vouched = saved.checksum !== undefined && saved.chunks <= count ? saved.chunks : 0;
    const isLonger = stored.state !== "complete" && stored.bytes > Number(this.#source.totalBytes);
    if (isLonger || stored.missing.length) throw differentSource();
    for (let id = backlog.acknowledged.chunks; id < count; id++) {
      const chunk = await abortable(backlog.chunkFrom(id), signal);
      if (chunk.isLast && id < count - 1) throw differentSource();
      if (id === vouched - 1 && chunk.checksum !== saved.checksum) throw differentSource();
      if (id >= vouched) {
        if (!chunk.isLast) chunk.line = connection.send(chunk.json);
        if (!backlog.isFull && id < count - 1) continue;
        if ((await this.#status(signal)).rejected.length) throw differentSource();
        this.#dialer.noteProgress();
      }
      backlog.acknowledge(id + 1);
      if (id >= vouched) this.#report(stored);
    }
  }

  /** @param {Json} event */
  #receive({ event, id: _, ...fields }) {
    if (event === "error") throw this.#explain(fields);
    if (event === "pong") this.#dialer.noteProgress(); // the server has read all that was sent
    if (event === "ranking") this.#callBack(this.#options.on_ranking, fields);
    if (this.#hasBegun && (event === "ack" || event === "receipt")) {
      this.#acknowledge(/** @type {Api.Receipt} */ (fields));
    }
  }

  /** @param {Json} event */
  #explain(event) {
    const error = errorFrom(event);
    const chunk_id = event.chunk_id ?? this.#backlog.idOfLine(event.line);
    if (chunk_id === undefined) return error;
    if (error.code === "chunk_conflict" && this.#options.resume) return differentSource();
    const cause = error.message.replace(/^Message \d+: /, "");
    error.message = `Chunk ${chunk_id} was rejected: ${cause}`;
    return Object.assign(error, { chunk_id });
  }

  /** @param {Api.Receipt} receipt */
  #acknowledge(receipt) {
    if (receipt.chunks) this.#generation = receipt.generation;
    if (this.#backlog.acknowledge(receipt.next_chunk_id)) {
      this.#dialer.noteProgress();
      this.#report(receipt);
    }
    if (receipt.state === "complete" && this.#backlog.isAllAcknowledged) {
      this.#result = receipt;
      this.#completed.notify();
    }
  }

  /** @param {Api.Receipt} receipt */
  #report(receipt) {
    const { chunks, checksum } = this.#backlog.acknowledged;
    const { totalBytes: total_bytes, pieceBytes } = this.#source;
    const bytes = total_bytes === null ? receipt.bytes : Math.min(chunks * pieceBytes, total_bytes);
    const generation = lasting(receipt.generation);
    this.#callBack(this.#options.on_progress, { generation, bytes, total_bytes, chunks, checksum });
  }

  /** @param {((value: any) => void) | undefined} callback @param {Json} value */
  async #callBack(callback, value) {
    try {
      await callback?.(value);
    } catch (error) {
      this.#callerFailure.abort(error);
    }
  }

  /**
   * Returns the error that says what became of the upload.
   * @param {AbortSignal} closing
   */
  async #cancel(closing) {
    this.#options.on_progress = this.#options.on_ranking = undefined;
    const ending = await withTimeout(closing, (signal) => this.#withdraw(signal)).catch(() => ({
      outcome: /** @type {const} */ ("unconfirmed"),
    }));
    return Object.assign(new CtxstreamError("cancelled", CANCELLED[ending.outcome]), ending);
  }

  /**
   * Closing the socket is not enough: the server still reads all that was sent.
   * @param {AbortSignal} signal
   */
  async #withdraw(signal) {
    const generation = this.#generation && lasting(this.#generation);
    let isDropped = await this.#document.dropStaged(generation, signal);
    let isSettled = isDropped || !this.#hasBegun || this.#backlog.isWaitingForSource;
    if (!isSettled) {
      isSettled = await this.#status(signal).then(Boolean, (error) => !isTemporary(error));
      isDropped = await this.#document.dropStaged(generation, signal);
    }
    const receipt = await this.#document.find(signal);
    const wasStored = generation && generation === this.#generation;
    const own = versionsOf(receipt).find((version) => version.generation === generation);
    /** @type {Api.CancelOutcome} */
    let outcome = receipt ? "kept" : "nothing_stored";
    if (own?.state === "complete") outcome = "too_late";
    else if (!isSettled && !isDropped) outcome = "unconfirmed";
    else if (own) outcome = own === receipt ? "partial" : "unconfirmed";
    else if (wasStored && !isDropped) outcome = "overtaken";
    return { outcome, receipt };
  }

  /**
   * Its version's receipt, once all that was sent is in.
   * @param {AbortSignal} signal
   */
  #status(signal) {
    return /** @type {Connection} */ (this.#connection).status(signal);
  }
}

/** The plain requests that an upload makes about its document. */
class RemoteDocument {
  #server;
  #path;

  /** @param {Server} server @param {string} path */
  constructor(server, path) {
    this.#server = server;
    this.#path = path;
  }

  /** @param {string} route @param {Json} [parameters] */
  url(route, parameters) {
    return this.#server.url(this.#path + route, parameters);
  }

  /** @param {AbortSignal} signal @returns {Promise<Api.Receipt | undefined>} */
  find(signal) {
    return this.#server.request("GET", this.url(""), signal).catch(passOver(404));
  }

  /** @param {string[]} generations @param {AbortSignal} signal */
  async requireOnly(generations, signal) {
    const receipt = await withTimeout(signal, (limited) => this.find(limited));
    if (versionsOf(receipt).every((version) => generations.includes(version.generation))) return;
    const message = "The document has a version that this upload may not replace.";
    throw Object.assign(new CtxstreamError("exists", message, 409), { receipt });
  }

  /**
   * A file that is refused at its start leaves a version with no text, unfinished for good.
   * @param {string} generation @param {AbortSignal} signal
   */
  async removeIfEmpty(generation, signal) {
    const receipt = await this.find(signal);
    const own = versionsOf(receipt).find((version) => version.generation === generation);
    if (own?.reason !== "error" || own.passages) return;
    const route = own === receipt ? "" : "/pending";
    await this.#server.request("DELETE", this.url(route, { generation }), signal);
  }

  /**
   * Resolves to whether that version was staged, and now is gone.
   * @param {string | undefined} generation @param {AbortSignal} signal
   */
  async dropStaged(generation, signal) {
    if (!generation) return false;
    const dropping = this.#server.request("DELETE", this.url("/pending", { generation }), signal);
    return Boolean(await dropping.then(() => true, passOver(404, 409)));
  }
}

/** @type {Record<Api.CancelOutcome, string>} */
const CANCELLED = {
  kept: "The upload was cancelled. The earlier version stays.",
  nothing_stored: "The upload was cancelled before anything was stored.",
  partial: "The upload was cancelled. What had arrived stays, as an unfinished document.",
  too_late: "It was too late to cancel: the upload is complete.",
  overtaken: "The upload was cancelled, but it had already been replaced or deleted.",
  unconfirmed: "The server has not confirmed the cancel. Check the document.",
};

/** @typedef {{id: number, json: string, isLast: boolean, checksum: number, line?: number}} Chunk */

/** The chunks that the server has yet to acknowledge. It pulls more only while it has room. */
class Backlog {
  acknowledged = { chunks: 0, checksum: 0 };
  isAllAcknowledged = false;
  #source;
  #onSourceError;
  /** @type {Map<number, Chunk>} */
  #chunks = new Map();
  /** @type {Chunk | undefined} */
  #newest;
  #wasToldOfEnd = false;
  #heldBytes = 0;
  #shrunk = new Condition();
  /**
   * It outlasts a connection. A rejected one stays, so that it is never taken for the end.
   * @type {Promise<void> | undefined}
   */
  #pulling;

  /** @param {Source} source @param {(error: unknown) => void} onSourceError */
  constructor(source, onSourceError) {
    this.#source = source;
    this.#onSourceError = onSourceError;
  }

  get isWaitingForSource() {
    return this.#chunks.size === 0 && !this.isAllAcknowledged;
  }

  get isFull() {
    return this.#heldBytes >= WINDOW_BYTES;
  }

  /**
   * The first unacknowledged chunk from this id on, or else the end marker. That is always sent,
   * because its ack is the one that waits until the document is complete.
   * @param {number} id
   */
  async chunkFrom(id) {
    while (true) {
      const chunk = this.#chunks.get(Math.max(id, this.acknowledged.chunks));
      if (chunk) return chunk;
      if (this.#newest?.isLast) return this.#newest;
      this.#pulling ??= this.#pull();
      this.#pulling.catch(this.#onSourceError);
      await this.#pulling;
    }
  }

  /**
   * Drops the chunks below this id, and returns whether there were any.
   * @param {number} nextId
   */
  acknowledge(nextId) {
    const before = this.acknowledged;
    for (const { id, json, isLast, checksum } of this.#chunks.values()) {
      if (id >= nextId) break;
      this.#chunks.delete(id);
      this.#heldBytes -= json.length + CHUNK_OVERHEAD_BYTES;
      this.acknowledged = { chunks: id + 1, checksum };
      this.isAllAcknowledged = isLast;
    }
    this.#shrunk.notify();
    return this.acknowledged !== before;
  }

  /** @param {number} line */
  idOfLine(line) {
    return [...this.#chunks.values()].find((chunk) => chunk.line === line)?.id;
  }

  async #pull() {
    await this.#shrunk.until(() => !this.isFull);
    const fields = await this.#source.next();
    const id = (this.#newest?.id ?? -1) + 1;
    if (fields && ((fields.chunk_id ?? id) !== id || this.#wasToldOfEnd)) {
      throw badSource(`Item ${id} has another chunk_id, or follows is_last. Leave those out.`);
    }
    this.#wasToldOfEnd = Boolean(fields?.is_last);
    const json = JSON.stringify({ ...fields, chunk_id: id, is_last: !fields });
    const checksum = fnv1a(json, this.#newest?.checksum);
    this.#newest = { id, json, isLast: !fields, checksum };
    this.#chunks.set(id, this.#newest);
    this.#heldBytes += json.length + CHUNK_OVERHEAD_BYTES;
    this.#pulling = undefined;
  }
}

/** Turns whatever is uploaded into the fields of chunks or pieces. */
class Source {
  /** @type {number | null} */
  totalBytes = null;
  #items;
  #chunks;
  #isFileExpected;
  #isFileIfEmpty;

  /** @param {any} source @param {Api.UploadOptions} options */
  constructor(source, { format, encoding, errors, piece_bytes }) {
    this.format = format;
    this.encoding = encoding;
    this.pieceBytes = piece_bytes ?? PIECE_BYTES;
    this.#isFileExpected = piece_bytes !== undefined;
    if (!Number.isInteger(this.pieceBytes) || this.pieceBytes < 1) {
      throw badParameter("piece_bytes must be a whole number above 0.");
    }
    this.#isFileIfEmpty = Boolean(encoding || errors || piece_bytes || source?.getReader);
    const isNodeFile = source?.readableObjectMode === false; // a stream of bytes, perhaps decoded
    if (isNodeFile) this.format ??= "auto";
    if (typeof source === "string" || (isNodeFile && source.readableEncoding)) {
      if (encoding) throw badParameter("This text is decoded already. Leave out encoding.");
      this.encoding = "utf-8"; // overrules any charset that its text declares
    }
    if (typeof source === "string" || source instanceof Blob || bytesOf(source)) {
      const blob = source instanceof Blob ? source : new Blob([source]);
      this.format ??= "auto";
      this.totalBytes = blob.size;
      this.#items = itemsOf(slicesOf(blob, this.pieceBytes));
    } else {
      this.#items = itemsOf(source);
    }
    this.#chunks = this.#cut();
  }

  /** Resolves to undefined at the end. */
  async next() {
    return (await this.#chunks.next()).value;
  }

  /** Releases a stream or a generator that has not been read to its end. */
  close() {
    this.#items.close().catch(ignore);
  }

  /** @returns {AsyncGenerator<Json, undefined>} */
  async *#cut() {
    for (let isFirst = true; ; isFirst = false) {
      const { done, value } = await this.#items.next();
      if (isFirst && (done ? this.#isFileIfEmpty : bytesOf(value))) this.format ??= "auto";
      if (done) return;
      yield* this.format ? this.#piecesOf(value) : [this.#chunkOf(value)];
    }
  }

  /** @param {any} item */
  *#piecesOf(item) {
    const data = typeof item === "string" ? item : bytesOf(item);
    if (data === undefined) yield fieldsOf(item);
    for (let start = 0; data && start < data.length; start += this.pieceBytes) {
      const part = data.slice(start, start + this.pieceBytes);
      yield typeof part === "string" ? { content: part } : { content_base64: base64(part) };
    }
  }

  /** @param {unknown} item */
  #chunkOf(item) {
    if (this.#isFileExpected) throw badParameter("piece_bytes is for a file. Add format.");
    if (bytesOf(item)) throw badSource("Bytes cannot follow chunks. For a file, add format.");
    return typeof item === "string" ? { content: item } : fieldsOf(item);
  }
}

/**
 * @param {any} source
 * @returns {{next(): Promise<{done?: boolean, value?: unknown}>, close(): Promise<unknown>}}
 */
function itemsOf(source) {
  if (source?.getReader) {
    const reader = source.getReader(); // not every browser can iterate a ReadableStream
    return { next: () => reader.read(), close: () => reader.cancel() };
  }
  const iterator = source?.[Symbol.asyncIterator]?.() ?? source?.[Symbol.iterator]?.();
  if (!iterator) throw badSource("Upload a Blob, a string, bytes, a stream or an iterable.");
  return {
    next: async () => iterator.next(),
    // A Node stream's iterator would return only after the next data.
    close: async () => (source.destroy ? source.destroy() : iterator.return?.()),
  };
}

/** @param {Blob} blob @param {number} size */
async function* slicesOf(blob, size) {
  for (let start = 0; start < blob.size; start += size) {
    yield await blob.slice(start, start + size).arrayBuffer();
  }
}

/** @param {unknown} item @returns {Json} */
function fieldsOf(item) {
  if (Object.prototype.toString.call(item) === "[object Object]") return Object(item);
  throw badSource("Each item of a source must be a string, bytes or a plain object.");
}

/** @param {unknown} value */
function bytesOf(value) {
  if (value instanceof ArrayBuffer) return new Uint8Array(value);
  if (!ArrayBuffer.isView(value)) return undefined;
  return new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
}

// Connections

/** The server's address and the token, and plain requests to it. */
class Server {
  #base;
  #token;

  /** @param {string | URL} url @param {string | null} [token] */
  constructor(url, token) {
    const page = globalThis.location?.href;
    const base = url && URL.canParse(url, page) ? new URL(url, page) : null;
    if (!base || !/^https?:$/.test(base.protocol) || base.username || base.search) {
      const example = "such as http://localhost:8765, with no user name or query";
      throw new CtxstreamError("bad_url", `url must be the server's address, ${example}.`);
    }
    if (token && !/^[!-~]+$/.test(token)) {
      const message = "The token has a character that no token has, such as a space.";
      throw new CtxstreamError("bad_token", message);
    }
    base.pathname = base.pathname.replace(/\/?$/, "/");
    this.#base = base;
    this.#token = token;
  }

  /** @param {string} path @param {Json} parameters */
  url(path, parameters = {}) {
    const url = new URL(path, this.#base);
    for (const [name, value] of Object.entries(parameters)) {
      if (value !== undefined && value !== null) url.searchParams.set(name, value);
    }
    return url;
  }

  /**
   * @param {string} method @param {URL} url @param {AbortSignal} signal @param {string} [body]
   * @returns {Promise<any>}
   */
  async request(method, url, signal, body) {
    const headers = {
      ...(this.#token && { Authorization: `Bearer ${this.#token}` }),
      ...(body && { "Content-Type": "application/json" }),
    };
    let status, text;
    try {
      const response = await fetch(url, { method, headers, body, signal, cache: "no-store" });
      [status, text] = [response.status, await response.text()];
    } catch (cause) {
      signal.throwIfAborted();
      throw Object.assign(this.unreachable(), { cause });
    }
    if (status === 204) return;
    const reply = parseObject(text);
    if (reply?.error?.code) throw errorFrom({ ...reply, status });
    if (reply && status === 200) return reply;
    if ([408, 502, 503, 504].includes(status)) throw this.unreachable(status);
    const message = `What answered at ${this.#base} with status ${status} is not ctxstream.`;
    throw new CtxstreamError("bad_reply", `${message} Check the URL, and any proxy.`, status);
  }

  /** @param {URL} url */
  socket(url) {
    const encoded = this.#token?.replace(/\W/g, (char) => `%${char.charCodeAt(0).toString(16)}`);
    const protocols = encoded ? ["ctxstream", `encoded-bearer.${encoded}`] : ["ctxstream"];
    return new WebSocket(url.href.replace(/^http/, "ws"), protocols);
  }

  unreachable(status = 0) {
    // A page cannot tell a server that refuses its origin from one that is down.
    const isForeign = globalThis.origin && globalThis.origin !== this.#base.origin;
    const origin = isForeign ? `, and has "${globalThis.origin}" in server.allowed_origins` : "";
    const message = `The server at ${this.#base} cannot be reached. Check that it runs${origin}.`;
    return new CtxstreamError("unreachable", message, status);
  }
}

/** Opens one connection after another, says why if it cannot, and paces the attempts. */
class Dialer {
  #server;
  #hasConnected = false;
  #failures = 0;
  #failingSince = 0;

  /** @param {Server} server */
  constructor(server) {
    this.#server = server;
  }

  get failingForMs() {
    return this.#failures ? performance.now() - this.#failingSince : 0;
  }

  /** @param {URL} url @param {AbortSignal} signal */
  async connect(url, signal) {
    // After a failure the probe goes first: Firefox holds back a handshake after a failed one.
    let connection = this.#failures ? null : await this.#handshake(url, signal);
    if (!connection) await this.#probe(url, signal);
    connection ??= await this.#handshake(url, signal);
    if (!connection) {
      await this.#probe(url, signal);
      if (this.#hasConnected) throw connectionLost();
      throw new CtxstreamError(
        "no_websocket",
        "The server answers, but no WebSocket gets through. " +
          "A proxy in front of it must pass on the Upgrade, Connection and Host headers.",
      );
    }
    this.#hasConnected = true;
    return connection;
  }

  /** @param {AbortSignal} signal */
  pause(signal) {
    if (!this.#failures) this.#failingSince = performance.now();
    const longestMs = Math.min(FIRST_PAUSE_MS * 2 ** this.#failures++, LONGEST_PAUSE_MS);
    return pause((longestMs * (1 + Math.random())) / 2, signal);
  }

  noteProgress() {
    this.#failures = 0;
  }

  /**
   * Resolves to null if it fails.
   * @param {URL} url @param {AbortSignal} signal
   */
  async #handshake(url, signal) {
    signal.throwIfAborted();
    const connection = new Connection(this.#server.socket(url));
    try {
      await abortable(connection.opened, anyOf(signal, connection.closed));
      return connection;
    } catch {
      connection.close();
      signal.throwIfAborted();
      return null;
    }
  }

  /**
   * Throws what the server has against a handshake, which a WebSocket hides.
   * @param {URL} url @param {AbortSignal} signal
   */
  async #probe(url, signal) {
    await withTimeout(signal, (limited) => this.#server.request("GET", url, limited)).catch(
      (error) => {
        if (error.code !== "not_websocket") throw error;
      },
    );
  }
}

/** One WebSocket. It numbers the messages that it sends, and closes if the server falls silent. */
class Connection {
  /**
   * If it throws, the connection closes with that error.
   * @type {(event: Json) => void}
   */
  onEvent = ignore;
  #socket;
  #closing = new AbortController();
  /** Aborts, with the reason, when the connection has ended. */
  closed = this.#closing.signal;
  #sent = 0;
  #silentBeats = 0;
  #heartbeat = setInterval(() => this.#beat(), PATIENCE_MS);
  /**
   * The server says what failed, and then by its close code whether to try again.
   * @type {CtxstreamError | undefined}
   */
  #failure;
  /** @type {Map<number, (receipt: any) => void>} */
  #askers = new Map();

  /** @param {WebSocket} socket */
  constructor(socket) {
    this.#socket = socket;
    this.opened = new Promise((resolve) => {
      socket.onopen = resolve;
    });
    socket.onmessage = ({ data }) => this.#receive(data);
    socket.onclose = ({ code }) => this.close(this.#reasonFor(code));
    socket.onerror = () => this.close(this.#reasonFor()); // in Node, no close need follow
  }

  /**
   * Returns the message's number, which the server calls its line.
   * @param {string} message
   */
  send(message) {
    if (this.#socket.readyState === WebSocket.OPEN) this.#socket.send(message);
    return ++this.#sent;
  }

  /** @param {AbortSignal} signal @returns {Promise<Api.Receipt>} */
  status(signal) {
    const id = this.send(JSON.stringify({ op: "status", id: this.#sent + 1 }));
    const answer = new Promise((resolve) => this.#askers.set(id, resolve));
    return abortable(answer, anyOf(signal, this.closed));
  }

  /** @param {unknown} reason */
  close(reason = connectionLost()) {
    if (this.closed.aborted) return;
    clearInterval(this.#heartbeat);
    this.#closing.abort(reason);
    this.#socket.close();
  }

  /** @param {string} data */
  #receive(data) {
    if (this.closed.aborted) return;
    this.#silentBeats = 0;
    try {
      const event = JSON.parse(data);
      if (event.event === "error" && !event.line) this.#failure = errorFrom(event);
      else this.onEvent(event);
      if (event.event === "ack") {
        const { event: _, id, ...receipt } = event;
        this.#askers.get(id)?.(receipt);
        this.#askers.delete(id);
      }
    } catch (error) {
      this.close(error);
    }
  }

  /** It counts beats and not time, since a hidden tab's timers run late. */
  #beat() {
    if (this.#silentBeats++) this.close();
    else this.send('{"op":"ping"}');
  }

  /** @param {number} [closeCode] */
  #reasonFor(closeCode) {
    const [REFUSED, TOO_BIG] = [1008, 1009];
    if (closeCode === TOO_BIG) {
      return new CtxstreamError("chunk_too_large", "A message is over max_chunk_bytes.", 413);
    }
    if (!this.#failure) return connectionLost();
    return Object.assign(this.#failure, { temporary: closeCode !== REFUSED });
  }
}

// Helpers

/** Lets tasks wait until something holds. Whoever may have made it hold calls `notify`. */
class Condition {
  /** @type {((value?: unknown) => void)[]} */
  #waiting = [];

  /** @param {() => boolean} holds */
  async until(holds) {
    while (!holds()) await new Promise((resolve) => this.#waiting.push(resolve));
  }

  notify() {
    for (const resolve of this.#waiting.splice(0)) resolve();
  }
}

/** @template T @param {Promise<T>} promise @param {AbortSignal} signal @returns {Promise<T>} */
function abortable(promise, signal) {
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason);
    if (signal.aborted) abort();
    else signal.addEventListener("abort", abort, { once: true });
    promise.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}

/** @param {number} delayMs @param {AbortSignal} signal */
async function pause(delayMs, signal) {
  let timer = 0;
  const elapsed = new Promise((resolve) => {
    timer = setTimeout(resolve, delayMs);
  });
  await abortable(elapsed, signal).finally(() => clearTimeout(timer));
}

/** @template T @param {AbortSignal} signal @param {(signal: AbortSignal) => Promise<T>} task */
function withTimeout(signal, task) {
  const limit = new AbortController();
  const timer = setTimeout(() => limit.abort(connectionLost()), PATIENCE_MS);
  return task(anyOf(signal, limit.signal)).finally(() => clearTimeout(timer));
}

/** @param {(AbortSignal | undefined)[]} signals */
function anyOf(...signals) {
  return AbortSignal.any(signals.filter((signal) => !!signal));
}

function ignore() {}

/**
 * A `catch` handler that turns these statuses into undefined.
 * @param {number[]} statuses
 */
function passOver(...statuses) {
  return (/** @type {CtxstreamError} */ error) => {
    if (!statuses.includes(error.status)) throw error;
    return undefined;
  };
}

/** @param {unknown} error @returns {error is CtxstreamError} */
function isTemporary(error) {
  return error instanceof CtxstreamError && error.temporary;
}

/** @param {unknown} error @returns {error is CtxstreamError} */
function isFaultInFile(error) {
  const isRefusal = error instanceof CtxstreamError && [413, 415, 422].includes(error.status);
  return isRefusal && !("chunk_id" in error);
}

/** @param {Json} reply */
function errorFrom({ error, status }) {
  return new CtxstreamError(error.code, error.message, status);
}

function connectionLost() {
  return new CtxstreamError("unreachable", "The connection to the server was lost.");
}

function differentSource() {
  const message =
    "This is not the file that the upload began with, or it is cut into other pieces.";
  return new CtxstreamError("different_source", `${message} Choose that file, or start anew.`, 409);
}

/** @param {string} message */
function badSource(message) {
  return new CtxstreamError("bad_source", message);
}

/** @param {string} message */
function badParameter(message) {
  return new CtxstreamError("bad_parameter", message);
}

/** @param {object} options @param {string} advice */
function refuseOptions(options, advice) {
  const names = Object.keys(options).join(", ");
  if (names) throw new CtxstreamError("unknown_parameter", `Unknown option: ${names}. ${advice}`);
}

/**
 * A URL would resolve "." and "..", and so name the session in place of a document.
 * @param {unknown} name
 */
function segment(name) {
  if (typeof name !== "string" || /^\.{0,2}$|\p{Surrogate}/u.test(name)) {
    throw new CtxstreamError("bad_name", `${JSON.stringify(name)} cannot be a name or an id.`);
  }
  return encodeURIComponent(name);
}

function sessionPath(session = "default") {
  return `v1/sessions/${segment(session)}`;
}

/** @param {string | undefined} session @param {string} document */
function documentPath(session, document) {
  return `${sessionPath(session)}/documents/${segment(document)}`;
}

/** @param {string | undefined} session @param {string} document @param {string} nodeId */
function nodePath(session, document, nodeId) {
  return `${documentPath(session, document)}/nodes/${segment(nodeId)}`;
}

/** @param {Api.Receipt} [receipt] */
function versionsOf(receipt) {
  return [receipt, receipt?.pending].filter((version) => !!version);
}

/** @param {string} generation */
function lasting(generation) {
  return generation.split("-")[0];
}

function freshName() {
  return `upload-${crypto.getRandomValues(new BigUint64Array(1))[0].toString(16)}`;
}

/** @param {string} text @returns {Json | undefined} */
function parseObject(text) {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** @param {Uint8Array} bytes */
function base64(bytes) {
  const maxArguments = 8192;
  let binary = "";
  for (let start = 0; start < bytes.length; start += maxArguments) {
    binary += Reflect.apply(String.fromCharCode, null, bytes.subarray(start, start + maxArguments));
  }
  return btoa(binary);
}

/**
 * The 32-bit FNV-1a hash, continued from that of the text before.
 * @param {string} text
 */
function fnv1a(text, before = 0x811c9dc5) {
  let hash = before | 0;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  return hash >>> 0;
}
