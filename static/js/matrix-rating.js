// Thumbs and quality. A rating shows at once, and ratings reach the server in the order in which they were given.

import { toast } from "./app.js";

const HEADERS = { ...JSON.parse(document.body.getAttribute("hx-headers")), "HX-Request": "true" };
const LOWEST_GOOD_QUALITY = 3;
// An update that left the server before a rating was stored must not undo it on the page.
const SETTLING_MS = 1_500;

const pending = new Map(); // attempt → rating
let sending = Promise.resolve();

export function thumb(attempt, correct) {
  const before = ratingOf(attempt);
  const withdrawn = before.correct === correct;
  give(attempt, withdrawn ? { correct: null, quality: "" } : { correct, quality: before.quality });
}

export function grade(attempt, quality) {
  const before = ratingOf(attempt);
  const correct = before.correct ?? quality >= LOWEST_GOOD_QUALITY;
  give(attempt, { correct, quality: before.quality === quality ? "" : quality });
}

export function showPending() {
  pending.forEach((rating, id) => show(id, rating));
}

function ratingOf(attempt) {
  const pressed = attempt.querySelector('[data-thumb][aria-pressed="true"]');
  const { quality } = attempt.querySelector("[data-rating]").dataset;
  return { correct: pressed && pressed.dataset.thumb === "true", quality };
}

function show(id, { correct, quality }) {
  for (const attempt of document.querySelectorAll(`[data-attempt="${id}"]:has([data-rating])`)) {
    attempt.querySelector("[data-rating]").dataset.quality = quality;
    for (const button of attempt.querySelectorAll("[data-thumb], [data-grade]")) {
      button.ariaPressed = button.dataset.thumb === String(correct) || button.dataset.grade === quality;
    }
  }
}

function give(attempt, rating) {
  const id = attempt.dataset.attempt;
  const { task } = attempt.closest("[data-task]").dataset;
  const before = ratingOf(attempt);
  const forget = () => pending.get(id) === rating && pending.delete(id);
  pending.set(id, rating);
  show(id, rating);
  sending = sending.then(async () => {
    try {
      await store(task, id, rating);
      setTimeout(forget, SETTLING_MS);
      document.dispatchEvent(new Event("batch-changed"));
    } catch (error) {
      if (forget()) show(id, before);
      const cause = error instanceof TypeError ? "The server cannot be reached." : error.message;
      toast(`The rating was not stored. ${cause}`, { error: true });
    }
  });
}

async function store(task, attempt, { correct, quality }) {
  const body = new URLSearchParams({ attempt, correct: correct ?? "", quality });
  const response = await fetch(`/tasks/${task}/rating/`, { method: "POST", headers: HEADERS, body, keepalive: true });
  if (!response.ok) throw new Error((await response.text()) || "Sign in again.");
}
