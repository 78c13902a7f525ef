// One page of the sessions or of the documents. The row that the view names is the current one.

import { may } from "./access.js";
import { $, announce, complain, fill, fromTemplate, setBadge, showRows } from "./dom.js";
import { view } from "./navigation.js";
import { plainly, problemOf } from "./problems.js";

/** @import { CtxstreamError, ListOptions } from "../client.js" */

/**
 * @template Item
 * @typedef {object} Kind
 * @property {"session" | "document"} noun
 * @property {() => string} scope The session whose items are listed, if they are one's.
 * @property {(options: ListOptions) => Promise<{items: Item[], next_cursor: string | null}>} list
 * @property {(item: Item) => {name: string, state: string, detail: string}} describe
 * @property {(row: HTMLElement, item: Item) => void} [addControls]
 * @property {(name: string) => void} choose
 * @property {(item: Item) => Promise<void>} remove
 * @property {(name: string) => void} onDeleted
 * @property {string} none
 */

const PAGE_ROWS = 50;

/** @template {{session: string}} Item */
export class Listing {
  /** @type {Item[]} */
  items = [];
  #kind;
  #section;
  /** @type {string[]} */
  #cursors = [];
  /** @type {string | null} */
  #nextCursor = null;
  #scope = "";
  #loads = 0;

  /**
   * @param {Kind<Item>} kind
   * @param {() => Promise<void>} reload Loads it, and all that depends on it.
   */
  constructor(kind, reload) {
    this.#kind = kind;
    this.#section = $(`#${kind.noun}s`);
    const turn = async (/** @type {string[]} */ cursors) => {
      this.#cursors = cursors;
      await reload();
      $("button:not([hidden])", this.#section)?.focus();
    };
    $(".next", this.#section).onclick = () => turn([...this.#cursors, this.#nextCursor ?? ""]);
    $(".previous", this.#section).onclick = () => turn(this.#cursors.slice(0, -1));
  }

  /** Whether there is no other page. */
  get isWhole() {
    return !this.#nextCursor && !this.#cursors.length;
  }

  /**
   * The rows stay through an error that may pass.
   * @returns {Promise<CtxstreamError | undefined>}
   */
  async load() {
    const load = ++this.#loads;
    const { scope, list, none } = this.#kind;
    if (scope() !== this.#scope) {
      [this.#scope, this.#cursors] = [scope(), []];
      this.#show([], null, "");
    }
    try {
      const { items, next_cursor } = await list({ limit: PAGE_ROWS, cursor: this.#cursors.at(-1) });
      if (load === this.#loads) this.#show(items, next_cursor, this.#cursors.length ? "" : none);
    } catch (thrown) {
      const error = problemOf(thrown);
      if (load === this.#loads && !(error.temporary && this.items.length))
        this.#show([], null, this.#noteOn(error));
      return error;
    }
  }

  /** Shows the same items again, for a token whose rights have become known. */
  redraw() {
    if (this.items.length) this.#show(this.items, this.#nextCursor, "");
  }

  /** @param {CtxstreamError} error */
  #noteOn(error) {
    if (error.status === 404) return this.#kind.none;
    if (error.status === 401) return "A token is needed.";
    if (error.status === 403) return "This token may not list them.";
    return error.temporary ? "Not known until the server answers." : plainly(error);
  }

  /** @param {Item[]} items @param {string | null} nextCursor @param {string} noteIfEmpty */
  #show(items, nextCursor, noteIfEmpty) {
    [this.items, this.#nextCursor] = [items, nextCursor];
    showRows($("ul", this.#section), items, {
      key: (item) => this.#kind.describe(item).name,
      create: () => fromTemplate("entry"),
      update: (row, item) => this.#update(row, item),
    });
    fill(this.#section, { ".note": items.length ? "" : noteIfEmpty });
    $(".next", this.#section).hidden = !nextCursor;
    $(".previous", this.#section).hidden = !this.#cursors.length;
  }

  /** @param {HTMLElement} row @param {Item} item */
  #update(row, item) {
    const { noun, describe, choose, addControls } = this.#kind;
    const { name, state, detail } = describe(item);
    fill(row, { ".name": name, ".detail": detail });
    setBadge($(".badge", row), state);
    $(".name", row).title = name;
    $(".choose", row).ariaPressed = `${name === view[noun]}`;
    $(".choose", row).onclick = () => choose(name);
    $(".delete", row).hidden = !may("write", item.session);
    $(".delete", row).ariaLabel = `Delete ${noun} ${name}`;
    $(".delete", row).onclick = () => this.#delete(item);
    addControls?.(row, item);
  }

  /** @param {Item} item */
  async #delete(item) {
    const { noun, describe, remove, onDeleted } = this.#kind;
    const { name, detail } = describe(item);
    if (!(await confirmed(`Delete ${noun} ${name}?`, `${detail}. This cannot be undone.`))) return;
    try {
      await remove(item);
    } catch (thrown) {
      const error = problemOf(thrown);
      if (error.status !== 404) return complain(`${name} was not deleted. ${plainly(error)}`);
    }
    announce(`Deleted ${name}`);
    onDeleted(name);
  }
}

/** @param {string} question @param {string} consequence @returns {Promise<boolean>} */
function confirmed(question, consequence) {
  const dialog = $("#confirm");
  fill(dialog, { h2: question, p: consequence });
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => resolve(dialog.returnValue === "delete");
  });
}
