// An outline as an ARIA tree. Its rows are one flat list, and a closed branch has none below it.

import { $, fill, fromTemplate, rowsOf, targetOf } from "./dom.js";
import { problemOf } from "./problems.js";
import { acceptTreeKeys, levelOf, parentOf, rowAbove, rowsBelow } from "./tree_keys.js";
import { count } from "./words.js";

/** @import { CtxstreamError } from "../client.js" */
/** @import { Branch, From, Outline, Page } from "./outline.js" */

export class Tree {
  #list;
  /** @type {Outline | null} */
  #outline = null;
  /** @type {WeakMap<HTMLElement, Branch>} */
  #branchOf = new WeakMap();
  /** For a "Show more" row, where its level goes on. @type {WeakMap<HTMLElement, From>} */
  #nextOf = new WeakMap();
  /** @type {WeakMap<HTMLElement, Promise<boolean>>} */
  #loadOf = new WeakMap();

  /**
   * @param {HTMLElement} list
   * @param {{onChoose: (branch: Branch) => void, onError: (error: CtxstreamError | null) => void}} handlers
   */
  constructor(list, { onChoose, onError }) {
    this.onChoose = onChoose;
    this.onError = onError;
    this.#list = list;
    list.onclick = (click) => {
      const target = targetOf(click);
      const row = target.closest("li");
      if (!row) return;
      if (target.matches(".twisty") && row.ariaExpanded) this.#toggle(row);
      else this.#choose(row);
    };
    list.addEventListener("focusin", (event) => this.#setTabStop(targetOf(event)));
    acceptTreeKeys(list, {
      toggle: (row) => this.#toggle(row),
      choose: (row) => this.#choose(row),
    });
  }

  clear() {
    this.#outline = null;
    this.#list.replaceChildren();
  }

  /** Resolves to the first page of the top level. @param {Outline} outline */
  async show(outline) {
    this.#outline = outline;
    const page = await outline.below(null, null);
    if (outline !== this.#outline) return page;
    const hadFocus = this.#list.contains(document.activeElement);
    const rows = this.#rows(page, 1);
    this.#list.replaceChildren(...rows);
    this.#setTabStop(rows[0]);
    if (hadFocus) rows[0]?.focus();
    if (rows.length === 1) await this.#open(rows[0]);
    return page;
  }

  /**
   * Opens the way to a node, and selects the last of these ids that it finds. Resolves to that.
   * @param {string[]} path @param {AbortSignal} signal
   */
  async reveal(path, signal) {
    /** @type {HTMLElement | null} */
    let row = null;
    for (const node of path) {
      if (row) await this.#open(row);
      const child = await this.#find(row, node, signal);
      if (signal.aborted) return null;
      if (child) row = child;
      else if (row) break;
    }
    this.#select(row);
    row?.scrollIntoView({ block: "center", inline: "end" });
    return (row && this.#branchOf.get(row)) ?? null;
  }

  /**
   * @param {HTMLElement | null} parent @param {string} node @param {AbortSignal} signal
   * @returns {Promise<HTMLElement | undefined>}
   */
  async #find(parent, node, signal) {
    while (!signal.aborted) {
      const rows = parent ? rowsBelow(parent) : rowsOf(this.#list);
      const found = rows.find((row) => this.#branchOf.get(row)?.place.node === node);
      const last = rows.at(-1);
      const hasMore = last && this.#nextOf.has(last) && parentOf(last) === parent;
      if (found || !hasMore || !(await this.#showMore(last))) return found;
    }
  }

  /** @param {HTMLElement} row */
  #choose(row) {
    const branch = this.#branchOf.get(row);
    if (!branch) return this.#showMore(row);
    this.#select(row);
    this.#open(row);
    this.onChoose(branch);
  }

  /** @param {HTMLElement | null} row */
  #select(row) {
    $('[aria-selected="true"]', this.#list)?.setAttribute("aria-selected", "false");
    row?.setAttribute("aria-selected", "true");
    this.#setTabStop(row);
  }

  /** @param {HTMLElement} row */
  #toggle(row) {
    if (row.ariaExpanded === "false") return this.#open(row);
    row.ariaExpanded = "false";
    for (const below of rowsBelow(row)) below.remove();
    this.#setTabStop(row);
  }

  /** @param {HTMLElement} row */
  #open(row) {
    if (row.ariaExpanded !== "false") return;
    return this.#load(row, row, null, (page) => {
      row.after(...this.#rows(page, levelOf(row) + 1));
      row.ariaExpanded = page.branches.length ? "true" : null;
    });
  }

  /** @param {HTMLElement} row */
  #showMore(row) {
    return this.#load(row, parentOf(row), this.#nextOf.get(row) ?? null, (page) => {
      const [rows, hadFocus] = [this.#rows(page, levelOf(row)), row === document.activeElement];
      const heir = rows[0] ?? rowAbove(row);
      if (row.tabIndex === 0) this.#setTabStop(heir);
      row.replaceWith(...rows);
      if (hadFocus) heir.focus();
    });
  }

  /**
   * Loads a page for a row, once however often it is asked. Resolves to whether it was shown.
   * @param {HTMLElement} row @param {HTMLElement | null} parent @param {From} from
   * @param {(page: Page) => void} show
   */
  #load(row, parent, from, show) {
    const load = async () => {
      row.ariaBusy = "true";
      const branch = (parent && this.#branchOf.get(parent)) ?? null;
      const page = await this.#outline?.below(branch, from).catch(problemOf);
      row.ariaBusy = null;
      if (!page || !row.isConnected) return false;
      const hasFailed = page instanceof Error;
      this.onError(hasFailed ? page : null);
      if (!hasFailed) show(page);
      return !hasFailed;
    };
    if (!row.ariaBusy) this.#loadOf.set(row, load());
    return this.#loadOf.get(row);
  }

  /** @param {Page} page @param {number} level */
  #rows({ branches, next }, level) {
    const rows = branches.map((branch) => {
      const row = create(branch.title || "(no name)", level);
      if (!branch.isLeaf) row.ariaExpanded = "false";
      row.ariaSelected = "false";
      fill(row, {
        ".badge": branch.hidden ? "hidden" : "",
        ".detail": branch.layers ? count(branch.layers, "layer") : "",
      });
      this.#branchOf.set(row, branch);
      return row;
    });
    if (!next) return rows;
    const more = create("Show more", level);
    more.classList.add("more");
    this.#nextOf.set(more, next);
    return [...rows, more];
  }

  /** @param {HTMLElement | null} row */
  #setTabStop(row) {
    if (!row?.matches("li")) return;
    $('[tabindex="0"]', this.#list)?.setAttribute("tabindex", "-1");
    row.tabIndex = 0;
  }
}

/** @param {string} name @param {number} level */
function create(name, level) {
  const row = fromTemplate("branch");
  fill(row, { ".name": name });
  $(".name", row).title = name;
  row.ariaLevel = `${level}`;
  row.style.setProperty("--level", `${level}`);
  return row;
}
