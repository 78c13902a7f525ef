// The ctxstream client. Options and replies have the HTTP API's names.

export class Client {
  constructor(options: ClientOptions);

  /** Creates or replaces a document, and resolves to its receipt once it is complete. */
  upload(source: Source, options?: UploadOptions): Promise<Receipt>;
  /** Several sessions are searched as one. `q` may be null with a filter or an order. */
  search(q: string | null, options?: SearchCall): Promise<Ranking>;
  /** Follows a query. The watches of one session share a WebSocket. */
  watch(q: string | null, options?: SearchOptions & InSession): Watch;

  read(passage_id: string, options?: ReadOptions): Promise<{ passages: Passage[] }>;
  readDocument(document: string, options?: PlaceOptions): Promise<Excerpt>;
  outline(document: string, options?: OutlineOptions): Promise<Outline>;

  /** `node` is a Figma node with all below it, or a chunk; as an object or as JSON. */
  putNode(
    document: string,
    node_id: string,
    node: object | string,
    options?: PutNodeOptions,
  ): Promise<Receipt>;
  deleteNode(document: string, node_id: string, options?: NodeOptions): Promise<void>;

  listSessions(options?: ListOptions): Promise<Page & { sessions: SessionTotals[] }>;
  listDocuments(session?: string, options?: ListOptions): Promise<Page & { documents: Receipt[] }>;
  getSession(session?: string, options?: Call): Promise<SessionTotals & { unindexed: number }>;
  getDocument(document: string, options?: InSession): Promise<Receipt>;
  deleteSession(session: string, options?: Call): Promise<void>;
  deleteDocument(document: string, options?: InSession): Promise<void>;
  /** What this client's token may do. */
  getAccess(options?: Call): Promise<Access>;

  /** Ends the watches, and fails running and later calls with `client_closed`. */
  close(): void;
}

export interface ClientOptions {
  /** With any prefix of a proxy. In a page it may be relative, such as ".". */
  url: string | URL;
  token?: string | null;
  /** How long an upload tries again without getting further. Default: 30. */
  retry_s?: number;
}

export class CtxstreamError extends Error {
  constructor(code: string, message: string, status?: number);
  /** The server's code or the client's. It is `unreachable` if the server did not answer. */
  code: string;
  /** The HTTP status, or 0 if there is none. */
  status: number;
  /** Whether the same call may succeed later: the server is out of reach, busy or stopping. */
  readonly temporary: boolean;
  /** With `cancelled`: what became of the upload. */
  outcome?: CancelOutcome;
  /** With `exists` and `cancelled`: the document as it stands, if there is one. */
  receipt?: Receipt;
  /** The chunk that the server rejected. */
  chunk_id?: number;
}

export interface Call {
  /** Aborting it rejects the call with its reason, ends a watch, and cancels an upload. */
  signal?: AbortSignal;
}

export interface InSession extends Call {
  /** Default: "default". */
  session?: string;
}

// Uploads

/**
 * A Blob, a string, bytes, or a stream of bytes is a file. Strings and objects that come one by
 * one are chunks, or with `format` the pieces of a file.
 */
export type Source =
  | Blob
  | string
  | Bytes
  | ReadableStream<Bytes | string | Chunk>
  | AsyncIterable<Bytes | string | Chunk>
  | Iterable<Bytes | string | Chunk>;

export type Bytes = ArrayBuffer | ArrayBufferView;

/** The client sets `chunk_id` and `is_last`. Keys that are not listed go into `meta`. */
export interface Chunk {
  content?: string;
  content_base64?: string;
  title?: string;
  weight?: number;
  file_path?: string;
  line_number?: number;
  role?: Role;
  node_id?: string;
  parent_id?: string | null;
  meta?: Record<string, unknown>;
  [key: string]: unknown;
}

export interface UploadOptions extends InSession {
  /** Default: a File's name, or else a fresh one. */
  document?: string;
  /** Default for a file: "auto", which goes by the document's name and the first bytes. */
  format?: string;
  encoding?: string;
  errors?: "strict" | "replace";
  mode?: string;
  /** Gives rankings to `on_ranking` during the upload, and the exact one in the receipt. */
  q?: string;
  syntax?: Syntax;
  typos?: boolean;
  k?: number;
  by?: By;
  /** The most of a file that goes into one piece. Default: 128 KiB. */
  piece_bytes?: number;
  /**
   * The generations that may be replaced; `[]` requires an unused name. If the document has any
   * other version, current or pending, the upload fails with `exists` and writes nothing.
   */
  replaces?: string[];
  /**
   * Goes on with an unfinished version that this client began, given the whole source again. Pass
   * the version's receipt, or the last `Progress`, which saves sending the stored part again for
   * comparison. Another file fails with `different_source` and adds nothing, and a version that
   * was PUT with `kind_mismatch`.
   */
  resume?: Progress | Receipt;
  /** Called before anything is sent, and whenever the server acknowledges more. */
  on_progress?: (progress: Progress) => void;
  on_ranking?: (ranking: Ranking) => void;
}

/** What the server has acknowledged. It survives JSON, so it can be saved for `resume`. */
export interface Progress {
  /** Of the version that the upload writes. */
  generation: string;
  bytes: number;
  /** Null for a stream or an iterable. */
  total_bytes: number | null;
  chunks: number;
  /** Of those chunks. */
  checksum: number;
}

export type CancelOutcome =
  /** The earlier version stays, and the staged one is gone. */
  | "kept"
  /** There is no such document. */
  | "nothing_stored"
  /** What had arrived stays, as an unfinished document. */
  | "partial"
  /** The upload had completed. */
  | "too_late"
  /** Someone else had replaced or deleted it. */
  | "overtaken"
  /** The server did not answer in time. */
  | "unconfirmed";

// Watches

/**
 * Read it with `for await`; leaving the loop closes it. The loop throws if the server refuses the
 * token or the query that the watch began with. It outlasts any lost connection.
 */
export interface Watch extends AsyncIterable<WatchEvent> {
  /**
   * Replaces the query and all its options. No ranking of an earlier query follows. A refusal is
   * an `error` event, after which the watch waits for the next change.
   */
  change(q: string | null, options?: SearchOptions): void;
  close(): void;
}

export type WatchEvent =
  | WatchRanking
  | ({ event: "receipt" } & Receipt)
  | { event: "error"; error: CtxstreamError }
  /** Also when the server is out of reach from the start. */
  | { event: "disconnected"; error: CtxstreamError }
  /** Only after `disconnected`. */
  | { event: "reconnected" };

/**
 * A slow reader gets only the newest ranking. If it follows lines, that ranking has the new hits
 * of those that were skipped too, so `hits` may be longer than `k`.
 */
export interface WatchRanking extends Ranking {
  event: "ranking";
  /** It starts afresh, after a change or a connection: lines may repeat, or be missing. */
  first: boolean;
  /** How many new lines, older than these, were dropped because over 10,000 were unread. */
  missed_hits: number;
}

// Options

export type Role = "user" | "assistant" | "system";
export type By = "passage" | "line" | "pattern" | "auto";
export type Syntax = "plain" | "boolean";
export type OneOrMore = string | string[];

export interface SearchOptions {
  /** With "boolean", AND, OR, NOT and brackets are operators. A malformed query is `bad_query`. */
  syntax?: Syntax;
  /** Searches for `did_you_mean` at once. */
  typos?: boolean;
  k?: number;
  k1?: number;
  b?: number;
  title_weight?: number;
  document?: OneOrMore;
  role?: Role;
  kind?: string;
  state?: "complete";
  meta?: Record<string, unknown>;
  under?: OneOrMore;
  descendants?: boolean;
  passage_id?: OneOrMore;
  context_ref?: string;
  by?: By;
  where?: OneOrMore;
  since?: string;
  until?: string;
  pattern_id?: string;
  context_lines?: number;
  histogram?: boolean;
  order?: string;
  max_chars?: number;
  snippet_chars?: number;
  cursor?: string | null;
  related?: "none" | "near" | "tree";
  expand?: boolean;
  rerank?: boolean;
  blend?: boolean;
  all_sessions?: boolean;
  mode?: string;
}

export interface SearchCall extends SearchOptions, Call {
  session?: OneOrMore;
}

export interface ReadOptions extends InSession {
  before?: number;
  after?: number;
}

export interface PlaceOptions extends InSession {
  /** Such as 120, "120-180" or "120-". So are `page` and `cell`. */
  lines?: number | string;
  page?: number | string;
  cell?: number | string;
  sheet?: string;
  member?: string;
  node?: string;
  depth?: number;
  max_chars?: number;
  cursor?: string | null;
}

export interface ListOptions extends Call {
  limit?: number;
  cursor?: string | null;
}

export interface OutlineOptions extends InSession, ListOptions {
  depth?: number;
  node?: string;
}

export interface NodeOptions extends InSession {
  generation?: string;
}

export interface PutNodeOptions extends NodeOptions {
  parent_id?: string;
  mode?: string;
}

// Replies

export interface Note {
  code: string;
  message: string;
}

export interface Page {
  next_cursor: string | null;
}

export interface Location {
  member?: string;
  page?: number;
  sheet?: string;
  cell?: number;
  time?: string;
  end_time?: string;
  line?: number;
  end_line?: number;
  pointer?: string;
  node_id?: string;
  trail?: string[];
}

export interface PassageFields {
  passage_id: string;
  session: string;
  document: string;
  chunk_id: number | null;
  title: string;
  location: Location;
  meta: Record<string, unknown>;
  role?: Role;
  file_path?: string;
  item_range?: [number, number];
  hidden?: boolean;
}

export interface Passage extends PassageFields {
  content: string;
  syntax_tree?: unknown;
  annotations?: unknown;
}

export interface Occurrence {
  session: string;
  document: string;
  location: Location;
  time: string | null;
}

export interface Hit extends PassageFields {
  score: number;
  snippet: string;
  /** Half-open ranges of code points, not of UTF-16 units: index `[...snippet]`. */
  highlights: [number, number][];
  title_highlights?: [number, number][];
  snippet_line?: number;
  related?: (Passage & { relation: string })[];
  time?: string | null;
  before?: string[];
  after?: string[];
  pattern?: string;
  pattern_id?: string;
  count?: number;
  first?: Occurrence;
  last?: Occurrence;
}

export interface Ranking extends Page {
  query: string;
  /** The query with the words that the sessions lack replaced by the likeliest that they have. */
  did_you_mean: string | null;
  final: boolean;
  complete: boolean;
  passages: number;
  matches: number;
  hits: Hit[];
  sources: { source: string; score: number; hits: number }[];
  context_ref: string;
  notes: Note[];
  weights?: { alpha: number; beta: number; gamma: number };
  by?: "line" | "pattern";
  patterns?: number;
  histogram?: { start: string; step_s: number; counts: number[] } | null;
  /** In a watch by line, newest first: how many of the first hits are new. */
  new_hits?: number;
}

export interface Receipt {
  session: string;
  document: string;
  format: string | null;
  generation: string;
  state: "open" | "complete" | "partial";
  reason: string | null;
  chunks: number;
  passages: number;
  bytes: number;
  missing: [number, number][];
  next_chunk_id: number;
  resume_offset: number;
  pending: Receipt | null;
  accepted: number;
  duplicates: number;
  rejected: (Note & { line: number })[];
  ranking: Ranking | null;
  /** What the client that sent the file said of where it came from. */
  origin?: string;
  skipped?: (Note & { name: string })[];
  notes?: Note[];
}

export interface SessionTotals {
  session: string;
  documents: number;
  passages: number;
  bytes: number;
  complete: boolean;
}

export interface Excerpt extends Page {
  text: string;
  truncated: boolean;
  notes: Note[];
}

export interface OutlineEntry {
  title: string;
  depth: number;
  location: Location;
  layers?: number;
  hidden?: boolean;
}

export interface Outline extends Page {
  entries: OutlineEntry[];
  notes: Note[];
}

export interface Access {
  rights: string[];
  /** Names, in which * and ? are wildcards. */
  sessions: string[];
}
