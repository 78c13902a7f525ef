// The files on their way in. They go one at a time, since a browser has few connections to a host.

import { documentPath, get, putFile } from "./api.js";
import { $, announce, fill, fromTemplate, showRows } from "./dom.js";
import { count, joined, size } from "./words.js";

const MAX_WAITING_SHOWN = 3;
const REMEDIES = {
  exists: { label: "Replace it" },
  bad_encoding: { label: "Upload in this encoding" },
  bad_document: { label: "Upload as plain text", options: { format: "text" } },
};
const TRY_AGAIN = { label: "Try again" };

export class Uploads {
  #all = [];
  #lastId = 0;

  constructor(onChange) {
    this.onChange = onChange;
  }

  get isBusy() {
    return this.#in("sending").length > 0;
  }

  add(session, files) {
    for (const file of files) {
      this.#all.push({ id: `${++this.#lastId}`, session, file, options: {}, state: "waiting" });
    }
    this.#advance();
  }

  #in(state) {
    return this.#all.filter((upload) => upload.state === state);
  }

  async #advance() {
    const [upload] = this.#in("waiting");
    if (this.isBusy || !upload) return this.#show();
    Object.assign(upload, { state: "sending", sentBytes: 0, cancel: new AbortController() });
    this.#show();
    this.onChange();
    try {
      const receipt = await this.#send(upload);
      announce(`Uploaded ${receipt.document}: ${count(receipt.passages, "passage")}`);
      this.#forget(upload);
    } catch (error) {
      Object.assign(upload, { state: "failed", error });
    }
    this.onChange();
    this.#advance();
  }

  async #send(upload) {
    const { session, file, options, cancel } = upload;
    if (!upload.mayReplace) await requireNew(session, file.name);
    upload.mayReplace = true;
    return putFile(session, file, options, cancel.signal, (sentBytes) => {
      upload.sentBytes = sentBytes;
      this.#show();
    });
  }

  #forget(upload) {
    this.#all = this.#all.filter((other) => other !== upload);
  }

  #show() {
    const unseen = new Set(this.#in("waiting").slice(MAX_WAITING_SHOWN));
    const shown = this.#all.filter((upload) => !unseen.has(upload));
    const create = (upload) => this.#create(upload);
    showRows($("#uploads"), shown, { key: (upload) => upload.id, create, update });
    $("#uploads").dataset.more = unseen.size ? `and ${count(unseen.size, "more file")}` : "";
  }

  #create(upload) {
    const row = fromTemplate("upload");
    $(".dismiss", row).onclick = () => {
      upload.cancel?.abort();
      this.#forget(upload);
      this.#show();
    };
    $("form", row).onsubmit = (event) => {
      event.preventDefault();
      const { code } = upload.error;
      const choice = code === "bad_encoding" ? $("select", row).value : REMEDIES[code]?.options;
      Object.assign(upload.options, Object.fromEntries(new URLSearchParams(choice)));
      upload.mayReplace ||= code === "exists";
      upload.state = "waiting";
      $(".dismiss", row).focus();
      this.#advance();
    };
    return row;
  }
}

async function requireNew(session, name) {
  try {
    await get(documentPath(session, name));
  } catch (error) {
    if (error.status === 404) return;
    throw error;
  }
  const message = `Session ${session} already has a document of this name.`;
  throw Object.assign(new Error(message), { code: "exists" });
}

function update(row, { session, file, state, sentBytes, error }) {
  const hasFailed = state === "failed";
  const action = hasFailed ? "Dismiss" : "Cancel";
  const amount = state === "sending" ? progress(sentBytes, file.size) : size(file.size);
  fill(row, {
    ".name": file.name,
    ".detail": joined(`to ${session}`, amount),
    ".dismiss": action,
    ".reason": hasFailed ? explain(error) : "",
    ".retry": (REMEDIES[error?.code] ?? TRY_AGAIN).label,
  });
  $(".dismiss", row).ariaLabel = `${action} ${file.name}`;
  $("form", row).hidden = !hasFailed;
  $("select", row).hidden = error?.code !== "bad_encoding";
  const value = sentBytes / file.size || 0;
  Object.assign($("progress", row), { hidden: state !== "sending", value, ariaLabel: file.name });
}

function progress(sentBytes, totalBytes) {
  return sentBytes < totalBytes ? `${size(sentBytes)} of ${size(totalBytes)}` : "indexing the rest";
}

/** The server's advice on encodings names URL parameters, for which there is a menu here. */
function explain({ code, message }) {
  if (code !== "bad_encoding") return message;
  return `${message.split(". ")[0]}. Choose the file's encoding.`;
}
