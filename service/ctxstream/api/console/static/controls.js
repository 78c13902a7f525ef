// The controls that shape a search: what a hit is, the order, following, and the filters.

import { $, $$, element, fill, onSubmit, say, showRows } from "./dom.js";
import { amend, go, view } from "./navigation.js";
import { plainly } from "./problems.js";
import { range } from "./times.js";
import { ANY_TIME, NO_NODE, NO_PATTERN, orderOf, ordersOf, unitOf } from "./view.js";

/** @import { CtxstreamError } from "../client.js" */
/** @import { View } from "./view.js" */

const units = $$("#units button");
const field = $("#where");
/** The condition that was added last, until the server has taken it. */
let untried = "";

export function acceptControls() {
  for (const button of units) {
    const by = button.value;
    button.onclick = () => go({ by, follow: "", ...(by === "line" ? {} : NO_PATTERN) });
  }
  $("#follow").onclick = () => go({ by: "line", follow: view.follow ? "" : "true" });
  $("#order").onchange = () => go({ order: $("#order").value });
  $("#k").onchange = () => go({ k: $("#k").value });
  $("#clear-syntax").onclick = () => clear({ syntax: "plain" });
  $("#clear-filter").onclick = () => clear({ document: "" });
  $("#clear-within").onclick = () => clear(NO_NODE);
  $("#clear-pattern").onclick = () => clear(NO_PATTERN);
  $("#clear-times").onclick = () => clear(ANY_TIME);
  onSubmit($("#where-form"), addCondition);
  field.oninput = () => say("#where-problem", "");
}

export function showControls() {
  if (unitOf(view) !== "auto") showUnit(unitOf(view));
  $("#follow").ariaPressed = `${Boolean(view.follow)}`;
  $("#k").value = view.k;
  showOrders();
  showChip("#clear-syntax", view.syntax === "boolean" ? "AND, OR, NOT as operators" : "");
  showChip("#clear-filter", view.document && `Only in ${view.document}`);
  showChip("#clear-within", view.under && `Within ${view.within || view.under}`);
  showChip("#clear-pattern", view.pattern_id && `Pattern ${view.pattern || view.pattern_id}`);
  showChip("#clear-times", range(view.since, view.until));
  showRows($("#conditions"), view.where, { key: (text) => text, create: conditionChip });
}

/**
 * Shows what the hits are, which is nothing if the server has yet to choose.
 * @param {string | undefined} unit
 */
export function showUnit(unit) {
  for (const button of units) button.ariaPressed = `${button.value === unit}`;
  $("#k").hidden = unit === "line" || unit === "pattern";
}

export function keepCondition() {
  untried = "";
}

/**
 * Puts a new condition that was refused back in its field. Returns whether there was one.
 * @param {CtxstreamError} error
 */
export function takeBackCondition(error) {
  const condition = untried;
  untried = "";
  if (error.status !== 400 || !view.where.includes(condition)) return false;
  field.value ||= condition;
  amend(without(condition));
  say("#where-problem", plainly(error));
  return true;
}

function addCondition() {
  const condition = field.value.trim();
  field.value = "";
  say("#where-problem", "");
  if (!condition || view.where.includes(condition)) return;
  untried = condition;
  go({ where: [...view.where, condition] });
}

/** @param {string} condition */
const without = (condition) => ({ where: view.where.filter((each) => each !== condition) });

/** @param {Partial<View>} changes */
function clear(changes) {
  go(changes);
  $("#q").focus();
}

function showOrders() {
  const [menu, orders] = [$("#order"), ordersOf(view)];
  showRows(menu, Object.entries(orders), {
    key: ([, label]) => label,
    create: ([value, label]) => new Option(label, value),
  });
  menu.value = orderOf(view);
  menu.hidden = Boolean(view.follow);
}

/** @param {string} selector @param {string} text */
function showChip(selector, text) {
  fill(document, { [selector]: text });
  Object.assign($(selector), { hidden: !text, title: text });
}

/** @param {string} condition */
function conditionChip(condition) {
  const chip = element("button", condition);
  Object.assign(chip, { className: "chip clipped", title: condition });
  chip.onclick = () => clear(without(condition));
  return element("li", chip);
}
