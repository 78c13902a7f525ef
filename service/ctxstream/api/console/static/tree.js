// An outline as an ARIA tree. Its rows are one flat list, and a closed branch has none below it.

import { $, fill, fromTemplate } from "./dom.js";
import { acceptTreeKeys, levelOf, parentOf, rowsBelow } from "./tree_keys.js";
import { count } from "./words.js";

export class Tree {
  #list;
  #outline = null;
  #branchOf = new WeakMap();
  /** For a "Show more" row, where its level goes on. */
  #nextOf = new WeakMap();
  #loadOf = new WeakMap();

  constructor(list, { onChoose, onError }) {
    Object.assign(this, { onChoose, onError });
    this.#list = list;
    list.onclick = ({ target }) => {
      const row = target.closest("li");
      if (!row) return;
      if (target.matches(".twisty") && row.ariaExpanded) this.#toggle(row);
      else this.#choose(row);
    };
    list.addEventListener("focusin", ({ target }) => this.#setTabStop(target));
    acceptTreeKeys(list, { toggle: (row) => this.#toggle(row), choose: (row) => this.#choose(row) });
  }

  clear() {
    this.#outline = null;
    this.#list.replaceChildren();
  }

  /** Resolves to the first page of the top level. */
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

  /** Opens the way to a node, and selects the last of these ids that it finds. Resolves to that. */
  async reveal(path, signal) {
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
    return this.#branchOf.get(row) ?? null;
  }

  async #find(parent, node, signal) {
    while (!signal.aborted) {
      const rows = parent ? rowsBelow(parent) : [...this.#list.children];
      const found = rows.find((row) => this.#branchOf.get(row)?.place.node === node);
      const last = rows.at(-1);
      const hasMore = this.#nextOf.has(last) && parentOf(last) === parent;
      if (found || !hasMore || !(await this.#showMore(last))) return found;
    }
  }

  #choose(row) {
    if (this.#nextOf.has(row)) return this.#showMore(row);
    this.#select(row);
    this.#open(row);
    this.onChoose(this.#branchOf.get(row));
  }

  #select(row) {
    $('[aria-selected="true"]', this.#list)?.setAttribute("aria-selected", "false");
    row?.setAttribute("aria-selected", "true");
    this.#setTabStop(row);
  }

  #toggle(row) {
    if (row.ariaExpanded === "false") return this.#open(row);
    row.ariaExpanded = "false";
    for (const below of rowsBelow(row)) below.remove();
    this.#setTabStop(row);
  }

  #open(row) {
    if (row.ariaExpanded !== "false") return;
    return this.#load(row, row, null, (page) => {
      row.after(...this.#rows(page, levelOf(row) + 1));
      row.ariaExpanded = page.branches.length ? "true" : null;
    });
  }

  #showMore(row) {
    return this.#load(row, parentOf(row), this.#nextOf.get(row), (page) => {
      const [rows, hadFocus] = [this.#rows(page, levelOf(row)), row === document.activeElement];
      const heir = rows[0] ?? row.previousElementSibling;
      if (row.tabIndex === 0) this.#setTabStop(heir);
      row.replaceWith(...rows);
      if (hadFocus) heir.focus();
    });
  }

  /** Loads a page for a row, once however often it is asked. Resolves to whether it was shown. */
  #load(row, parent, from, show) {
    const load = async () => {
      row.ariaBusy = "true";
      const asked = this.#outline.below(this.#branchOf.get(parent) ?? null, from);
      const page = await asked.catch((error) => ({ error }));
      row.ariaBusy = null;
      if (!row.isConnected) return false;
      this.onError(page.error);
      if (!page.error) show(page);
      return !page.error;
    };
    if (!row.ariaBusy) this.#loadOf.set(row, load());
    return this.#loadOf.get(row);
  }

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

  #setTabStop(row) {
    if (!row?.matches("li")) return;
    $('[tabindex="0"]', this.#list)?.setAttribute("tabindex", "-1");
    row.tabIndex = 0;
  }
}

function create(name, level) {
  const row = fromTemplate("branch");
  fill(row, { ".name": name });
  $(".name", row).title = name;
  row.ariaLevel = level;
  row.style.setProperty("--level", level);
  return row;
}
