// A batch's page: the cursor, and what clicks and keys do with it.

import { toast } from "./app.js";
import { connect } from "./matrix-live.js";
import * as pane from "./matrix-pane.js";
import { grade, showPending, thumb } from "./matrix-rating.js";
import * as streams from "./matrix-streams.js";

const looking = JSON.parse(document.getElementById("looking").textContent);
const body = document.querySelector("#matrix tbody");
// `attempt` is null while the cursor follows the task's final one.
const cursor = { task: looking.task, attempt: null };

const rowOf = (task) => document.getElementById(`task-${task}`);

const live = connect(looking, cursor, {
  onRow(row) {
    streams.settle(row);
    pane.follow(Number(row.dataset.task), Number(row.dataset.revision));
  },
  onPieces(pieces) {
    // An agent's new step moves no revision, but the pane should list the one before it.
    if (streams.add(pieces).has(cursor.task)) pane.refresh();
  },
  onChange: decorate,
});

pane.onShown((opened) => {
  decorate();
  if (opened) reveal(); // the grid has less room now
});
document.addEventListener("batch-changed", live.tell);

/** Puts back what only this browser knows, after the server's HTML has replaced it. */
function decorate() {
  for (const marked of document.querySelectorAll("#matrix tr[aria-current], [data-cursor]")) {
    marked.removeAttribute("aria-current");
    marked.removeAttribute("data-cursor");
  }
  rowOf(cursor.task)?.setAttribute("aria-current", "true");
  for (const place of places()) attemptIn(place)?.setAttribute("data-cursor", "");
  streams.paintAll();
  showPending();
}

function places() {
  return document.querySelectorAll(`[data-task="${cursor.task}"]`);
}

function attemptIn(place) {
  return place.querySelector(cursor.attempt ? `[data-attempt="${cursor.attempt}"]` : ".final");
}

function point(task, attempt = null, { open = pane.isOpen() } = {}) {
  Object.assign(cursor, { task, attempt });
  if (open) pane.open(task);
  live.tell();
  decorate();
  remember();
}

function remember() {
  const address = new URL(location);
  if (looking.selection.page > 1) address.searchParams.set("page", looking.selection.page);
  if (pane.isOpen()) address.searchParams.set("task", cursor.task);
  else address.searchParams.delete("task");
  address.hash = "";
  history.replaceState(null, "", address);
}

function reveal() {
  const row = rowOf(cursor.task);
  if (!row) return;
  (attemptIn(row) ?? row).scrollIntoView({ block: "nearest", inline: "nearest" });
  if (!document.activeElement.closest("#pane")) row.querySelector("a").focus({ preventScroll: true });
}

function move(step) {
  const current = rowOf(cursor.task);
  const next = current ? body.rows[current.sectionRowIndex + step] : body.rows[0];
  if (next) {
    point(Number(next.dataset.task));
    reveal();
    return;
  }
  const link = document.querySelector(`#pager [rel="${step > 0 ? "next" : "prev"}"]`);
  if (link) location.assign(`${link.href}#${step > 0 ? "first" : "last"}${pane.isOpen() ? "-open" : ""}`);
}

function moveAttempt(step) {
  const place = [...places()].at(-1);
  const attempts = [...(place?.querySelectorAll('[data-attempt]:not([data-attempt=""])') ?? [])];
  const ids = [...new Set(attempts.map((each) => each.dataset.attempt))].sort((a, b) => a - b);
  const next = place && ids[ids.indexOf(attemptIn(place)?.dataset.attempt) + step];
  if (!next) return;
  cursor.attempt = next;
  decorate();
  attemptIn(place).scrollIntoView({ block: "nearest", inline: "nearest" });
}

function shut() {
  pane.close();
  remember();
  reveal();
}

function rateAtCursor(rate) {
  const attempt = document.querySelector("[data-cursor]:has([data-rating])");
  if (attempt) rate(attempt);
  else if (cursor.task) toast("There is no answer to rate here. Enter opens all of a task’s attempts.");
}

document.addEventListener("click", (event) => {
  const { target } = event;
  const button = target.closest("button");
  const attempt = target.closest("[data-attempt]");
  const task = Number(target.closest("[data-task]")?.dataset.task);
  if (!task) return;
  const { thumb: good, grade: quality, move: step } = button?.dataset ?? {};
  if (good || quality) {
    point(task, attempt.dataset.attempt);
    if (good) thumb(attempt, good === "true");
    else grade(attempt, quality);
  } else if (step) {
    move(Number(step));
  } else if (button?.matches("[data-shut]")) {
    shut();
  } else if (button?.matches("[data-widen]")) {
    pane.toggleWidth();
  } else if (body.contains(target) && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
    event.preventDefault();
    point(task, attempt?.dataset.attempt || (task === cursor.task ? cursor.attempt : null), { open: true });
    reveal();
  }
});

const KEYS = {
  j: () => move(1),
  k: () => move(-1),
  h: () => moveAttempt(-1),
  l: () => moveAttempt(1),
  u: () => rateAtCursor((attempt) => thumb(attempt, true)),
  d: () => rateAtCursor((attempt) => thumb(attempt, false)),
  ...Object.fromEntries([..."12345"].map((key) => [key, () => rateAtCursor((attempt) => grade(attempt, key))])),
  Enter: () => cursor.task && point(cursor.task, cursor.attempt, { open: true }),
  Escape: () => pane.isOpen() && shut(),
  "?": () => document.getElementById("keys").showModal(),
};

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(KEYS, key)) return;
  if (target.closest("input, textarea, select, dialog, .menu[open]")) return;
  if (key === "Enter" && target.closest("a, button, summary")) return;
  // A thumb that is held down would flip on and off.
  if (event.repeat && !"jk".includes(key)) return;
  event.preventDefault();
  KEYS[key]();
});

// Moving past the end of a page carries on at the start of the next.
const [, end, opened] = location.hash.match(/^#(first|last)(-open)?$/) ?? [];
const arrival = end && (end === "first" ? body.firstElementChild : body.lastElementChild);
if (arrival) point(Number(arrival.dataset.task), null, { open: Boolean(opened) });
decorate();
reveal();
