// The pane that shows one task. It is fetched on demand, and again whenever its task changes.

import { toast } from "./app.js";
import { parse, replace } from "./matrix-live.js";

const pane = document.getElementById("pane");
const shown = () => pane.firstElementChild;

let wanted = Number(shown()?.dataset.task) || null;
let stale = false;
let loading = false;
let afterShowing;

export const isOpen = () => wanted !== null;
export const toggleWidth = () => pane.classList.toggle("wide");

export function onShown(callback) {
  afterShowing = callback;
}

export function open(task) {
  if (task === wanted) return;
  wanted = task;
  refresh();
}

export function close() {
  wanted = null;
  pane.hidden = true;
  pane.replaceChildren();
}

export function follow(task, revision) {
  if (task === wanted && (loading || revision > Number(shown()?.dataset.revision))) refresh();
}

/** One request at a time: whatever is asked for meanwhile is fetched once, afterwards. */
export async function refresh() {
  stale = true;
  if (loading) return;
  loading = true;
  try {
    while (stale && isOpen()) {
      stale = false;
      const task = wanted;
      const response = await fetch(`/tasks/${task}/`, { headers: { "HX-Request": "true" } });
      if (response.status === 401) return location.reload();
      const text = await response.text();
      if (!response.ok) throw new Error(text);
      if (task === wanted) show(parse(text));
    }
  } catch (error) {
    toast(error instanceof TypeError ? "The server cannot be reached." : error.message, { error: true });
    if (Number(shown()?.dataset.task) !== wanted) close();
  } finally {
    loading = false;
  }
}

function show(fresh) {
  const old = shown();
  pane.hidden = false;
  if (!old) {
    pane.append(fresh);
    htmx.process(fresh);
    fresh.querySelector(".body").focus({ preventScroll: true });
  } else if (old.dataset.task === fresh.dataset.task) {
    keepPlace(old, fresh);
  } else {
    replace(old, fresh);
  }
  afterShowing(!old);
}

/** An update must not shut what the reader opened, or lose where they had scrolled to. */
function keepPlace(old, fresh) {
  for (const details of old.querySelectorAll("details[data-key]")) {
    fresh.querySelector(`[data-key="${details.dataset.key}"]`)?.toggleAttribute("open", details.open);
  }
  const scrollers = ".body, .prompt, .answer";
  const offsets = [...old.querySelectorAll(scrollers)].map((box) => box.scrollTop);
  const [before, after] = [old, fresh].map((each) => each.querySelector("#rerun-model"));
  if (before && after) after.value = before.value;
  replace(old, fresh);
  fresh.querySelectorAll(scrollers).forEach((box, place) => (box.scrollTop = offsets[place] ?? 0));
}
