// The lists of sessions and documents.

import { documentPath, get, remove, sessionPath } from "./api.js";
import { $, announce, complain, fill, fromTemplate, setBadge, showRows } from "./dom.js";
import { openExplorer } from "./explorer.js";
import { count, joined, size, standing } from "./words.js";

const PAGE_ROWS = 50;

const SESSIONS = {
  noun: "session",
  listPath: () => "v1/sessions",
  path: (totals) => sessionPath(totals.session),
  state: (totals) => (totals.complete ? "" : "incomplete"),
  detail: (totals) => joined(count(totals.documents, "document"), size(totals.bytes)),
  none: "None yet. The first upload starts one.",
};

const DOCUMENTS = {
  noun: "document",
  listPath: (view) => `${sessionPath(view.session)}/documents`,
  path: (receipt) => documentPath(receipt.session, receipt.document),
  state: (receipt) => receipt.state,
  detail: standing,
  explore: (receipt) => openExplorer(receipt.document),
  none: "None in this session yet.",
};

export const sessionListing = (handlers) => new Listing(SESSIONS, handlers);
export const documentListing = (handlers) => new Listing(DOCUMENTS, handlers);

/** One page of a listing. The row that the view names is the current one. */
class Listing {
  items = [];
  #cursors = [];
  #nextCursor = null;
  #path = null;
  #loads = 0;

  constructor(kind, { view, onChoose, onDeleted }) {
    Object.assign(this, { kind, view, onChoose, onDeleted, section: $(`#${kind.noun}s`) });
    $(".next", this.section).onclick = () => this.#turn([...this.#cursors, this.#nextCursor]);
    $(".previous", this.section).onclick = () => this.#turn(this.#cursors.slice(0, -1));
  }

  /** Resolves to the error, if there was one. The rows stay through one that may pass. */
  async load() {
    const load = ++this.#loads;
    const path = this.kind.listPath(this.view);
    if (path !== this.#path) {
      [this.#path, this.#cursors] = [path, []];
      this.#show({}, "");
    }
    try {
      const page = await get(path, { limit: PAGE_ROWS, cursor: this.#cursors.at(-1) });
      if (load === this.#loads) this.#show(page, this.#cursors.length ? "" : this.kind.none);
    } catch (error) {
      const note = { 401: "A token is needed.", 404: this.kind.none }[error.status];
      if (load === this.#loads && !error.mayPass) this.#show({}, note ?? error.message);
      return error;
    }
  }

  async #turn(cursors) {
    this.#cursors = cursors;
    await this.load();
    $("button:not([hidden])", this.section)?.focus();
  }

  #show(page, noteIfEmpty) {
    const { noun } = this.kind;
    this.items = page[`${noun}s`] ?? [];
    this.#nextCursor = page.next_cursor;
    showRows($("ul", this.section), this.items, {
      key: (item) => item[noun],
      create: () => fromTemplate("entry"),
      update: (row, item) => this.#update(row, item),
    });
    fill(this.section, { ".note": this.items.length ? "" : noteIfEmpty });
    $(".next", this.section).hidden = !page.next_cursor;
    $(".previous", this.section).hidden = !this.#cursors.length;
  }

  #update(row, item) {
    const { noun, detail, state, explore } = this.kind;
    const name = item[noun];
    fill(row, { ".name": name, ".detail": detail(item) });
    setBadge($(".badge", row), state(item));
    $(".name", row).title = name;
    $(".choose", row).ariaPressed = name === this.view[noun];
    $(".choose", row).onclick = () => this.onChoose(name);
    $(".explore", row).hidden = !explore;
    $(".explore", row).ariaLabel = `Outline of ${name}`;
    $(".explore", row).onclick = () => explore(item);
    $(".delete", row).ariaLabel = `Delete ${noun} ${name}`;
    $(".delete", row).onclick = () => this.#delete(item);
  }

  async #delete(item) {
    const { noun, detail, path } = this.kind;
    const name = item[noun];
    if (!(await confirmed(`Delete ${noun} ${name}?`, `${detail(item)}. This cannot be undone.`))) {
      return;
    }
    try {
      await remove(path(item));
    } catch (error) {
      if (error.status !== 404) return complain(`${name} was not deleted. ${error.message}`);
    }
    announce(`Deleted ${name}`);
    this.onDeleted(name);
  }
}

function confirmed(question, consequence) {
  const dialog = $("#confirm");
  fill(dialog, { h2: question, p: consequence });
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "delete")));
}
