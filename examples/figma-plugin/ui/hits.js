// The live ranking. A design's text goes into the page only as text.

/** @import { Hit, Ranking, Watch } from "../../../service/ctxstream/api/javascript/static/client.js" */
/** @import { Target } from "./target.js" */
import { element } from "./page.js";
import { inWords } from "./problems.js";
import { ask } from "./sandbox.js";

const SHOWN_HITS = 30;

const query = element("query", HTMLInputElement);
const list = element("hits", HTMLOListElement);
const summary = element("summary", HTMLElement);
const suggestion = element("suggestion", HTMLButtonElement);

/**
 * Follows what is typed, until the target's signal aborts.
 * @param {Target} target
 */
export function searchIn({ client, session, document, signal }) {
  const options = { document, k: SHOWN_HITS };
  /** @type {Watch | null} */
  let watch = null;

  function search() {
    const q = query.value.trim();
    if (!q) return clear();
    if (watch) return watch.change(q, options);
    const own = client.watch(q, { ...options, session });
    watch = own;
    showEvents(own).catch((error) => {
      if (watch !== own) return;
      clear();
      summary.textContent = inWords(error);
    });
  }

  function clear() {
    watch?.close();
    watch = null;
    list.replaceChildren();
    summary.textContent = "";
    suggest(null);
  }

  function takeSuggestion() {
    query.value = suggestion.value;
    query.focus();
    search();
  }

  query.disabled = false;
  query.addEventListener("input", search, { signal });
  suggestion.addEventListener("click", takeSuggestion, { signal });
  signal.addEventListener("abort", () => {
    clear();
    query.disabled = true;
  });
  search();
}

/** @param {Watch} watch */
async function showEvents(watch) {
  for await (const event of watch) {
    if (event.event === "ranking") showRanking(event);
    if (event.event === "disconnected") summary.textContent = "The server is out of reach.";
    if (event.event === "error") {
      list.replaceChildren();
      summary.textContent = inWords(event.error);
      suggest(null);
    }
  }
}

/** @param {Ranking} ranking */
function showRanking({ hits, matches, complete, did_you_mean }) {
  suggest(did_you_mean);
  const count = `${matches.toLocaleString("en")} ${matches === 1 ? "match" : "matches"}`;
  const shown = matches > hits.length ? `The best ${hits.length} of ` : "";
  summary.textContent = `${shown}${count}${complete ? "" : " so far"}`;
  const focusedId = list.querySelector("button:focus")?.getAttribute("value");
  list.replaceChildren(...hits.map(row));
  [...list.querySelectorAll("button")].find((button) => button.value === focusedId)?.focus();
}

/** @param {string | null} q */
function suggest(q) {
  Object.assign(suggestion, { hidden: !q, value: q ?? "", textContent: `Did you mean ${q}?` });
}

/** @param {Hit} hit */
function row({ title, location, snippet, highlights, hidden }) {
  const button = make("button", "", [
    make("span", "name", [title]),
    make("span", "trail", [(location.trail ?? []).join(" › "), hidden ? " (hidden)" : ""]),
    make("span", "snippet", marked(snippet, highlights)),
  ]);
  button.value = location.node_id ?? "";
  button.addEventListener("click", async () => {
    const notice = element("notice", HTMLElement);
    try {
      const isSelected = await ask(null, "select", button.value);
      notice.textContent = isSelected
        ? ""
        : "There is no layer to select. This is a style, a library's component, or just deleted.";
    } catch (error) {
      notice.textContent = inWords(error);
    }
  });
  return make("li", "", [button]);
}

/**
 * @param {string} snippet
 * @param {[number, number][]} highlights
 */
function marked(snippet, highlights) {
  const characters = [...snippet];
  const cuts = [0, ...highlights.flat(), characters.length];
  return cuts.slice(1).map((end, index) => {
    const text = characters.slice(cuts[index], end).join("");
    return index % 2 ? make("mark", "", [text]) : text;
  });
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 */
function make(tag, className, children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}
