// The server's routes. URLs are relative, so the console also works below a proxy's prefix.

const TOKEN_KEY = "ctxstream.token";
const CODINGS = { gz: "gzip", zst: "zstd" };
const UNREACHABLE = "The server cannot be reached. Check that it is running.";

/** Fires "unauthorized", with the error as its detail, when the server wants another token. */
export const access = new EventTarget();

export const token = {
  get: () => sessionStorage.getItem(TOKEN_KEY),
  set: (secret) => sessionStorage.setItem(TOKEN_KEY, secret),
  forget: () => sessionStorage.removeItem(TOKEN_KEY),
};

export class ApiError extends Error {
  /** The status is 0 if there was no answer. */
  constructor(status, { code, message }) {
    super(message);
    this.status = status;
    this.code = code;
  }

  get mayPass() {
    return this.status === 0 || this.status === 429 || this.status >= 500;
  }
}

export const sessionPath = (session) => `v1/sessions/${encodeURIComponent(session)}`;
export const documentPath = (session, name) =>
  `${sessionPath(session)}/documents/${encodeURIComponent(name)}`;

export async function get(path, parameters, signal) {
  const response = await send("GET", path, parameters, signal);
  return response.json().catch(unreachable);
}

export const search = (session, options, signal) =>
  get(`${sessionPath(session)}/search`, options, signal);

export async function readPassages({ session, passage_id }, around) {
  return (await get(`${sessionPath(session)}/passages/${encodeURIComponent(passage_id)}`, around)).passages;
}

/** Resolves to the document's receipt, or to null if there is none. */
export async function findDocument(session, name) {
  try {
    return await get(documentPath(session, name));
  } catch (error) {
    if (error.status === 404) return null;
    throw error;
  }
}

export const dropPending = (session, name, generation) =>
  send("DELETE", `${documentPath(session, name)}/pending`, { generation });

export const remove = (path) => send("DELETE", path);

/** A watch's events, until it breaks. EventSource could send no token and would hide errors. */
export async function* watch(session, parameters, signal) {
  const response = await send("GET", `${sessionPath(session)}/watch`, parameters, signal);
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unread = "";
  try {
    while (true) {
      const { value, done } = await reader.read().catch(unreachable);
      if (done) unreachable();
      const lines = (unread + value).split("\n");
      unread = lines.pop();
      for (const line of lines) {
        if (line.startsWith("data: ")) yield JSON.parse(line.slice("data: ".length));
      }
    }
  } finally {
    reader.cancel().catch(() => {}); // it rejects if the connection has broken already
  }
}

/** Resolves to the receipt. Unlike fetch, XMLHttpRequest says how much it has sent. */
export function putFile(session, file, parameters, signal, onProgress) {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const request = new XMLHttpRequest();
    request.open("PUT", url(documentPath(session, file.name), parameters));
    for (const header of Object.entries(authorization())) request.setRequestHeader(...header);
    const coding = CODINGS[/\.(gz|zst)$/i.exec(file.name)?.[1].toLowerCase()];
    if (coding) request.setRequestHeader("Content-Encoding", coding);
    request.responseType = "json";
    request.upload.onprogress = (event) => onProgress(event.loaded);
    request.onloadend = () => {
      if (request.status === 200 && request.response) return resolve(request.response);
      const message = "The upload broke off. Check that the server runs and the file is unchanged.";
      reject(refusal(request.status, request.response, message));
    };
    signal.onabort = () => request.abort();
    request.send(file);
  });
}

async function send(method, path, parameters, signal) {
  const options = { method, signal, headers: authorization(), cache: "no-store" };
  const response = await fetch(url(path, parameters), options).catch(unreachable);
  if (response.ok) return response;
  throw refusal(response.status, await response.json().catch(() => null), UNREACHABLE);
}

function url(path, parameters = {}) {
  const pairs = ([name, value]) => [value].flat().filter(Boolean).map((each) => [name, each]);
  const query = new URLSearchParams(Object.entries(parameters).flatMap(pairs));
  return query.size ? `${path}?${query}` : path;
}

function authorization() {
  return token.get() ? { Authorization: `Bearer ${token.get()}` } : {};
}

function unreachable() {
  throw refusal(0, null, UNREACHABLE);
}

/** The server's own error, or `otherwise` where a proxy or nothing answered. */
function refusal(status, body, otherwise) {
  const message = status ? `The request was answered with status ${status}.` : otherwise;
  const error = new ApiError(status, body?.error?.message ? body.error : { message });
  if (status === 401) access.dispatchEvent(new CustomEvent("unauthorized", { detail: error }));
  return error;
}
