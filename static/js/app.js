// Behaviour that every page shares. Pages ask for it with data attributes; see docs/design-system.md.

const root = document.documentElement;
const toasts = document.getElementById("toasts");

function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) handle(element, event);
  });
}

// Toasts

export function toast(text, { error = false } = {}) {
  const note = document.createElement("p");
  note.className = error ? "toast error" : "toast";
  note.textContent = text;
  [...toasts.children].find((other) => other.textContent === text)?.remove();
  toasts.append(note);
  present(note);
}

function present(note) {
  // Shown anew each time, which lifts it above any open dialog.
  toasts.togglePopover(false);
  toasts.togglePopover(true);
  setTimeout(() => note.remove(), note.matches(".error") ? 12_000 : 5_000);
}

[...toasts.children].forEach(present);
on("click", ".toast", (note) => note.remove());
document.addEventListener("toast", (event) => toast(event.detail.value));

// Failed htmx requests

document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  // A form that comes back with its own errors in it.
  if (detail.xhr.status === 422 && contentType(detail.xhr).startsWith("text/html")) {
    Object.assign(detail, { shouldSwap: true, isError: false });
  }
});

document.addEventListener("htmx:responseError", ({ detail: { xhr, elt } }) => {
  const form = elt.closest("form");
  const slot = form?.querySelector(".form-error");
  const problem = explain(xhr);
  if (!slot) return toast(problem, { error: true });

  const [, name, cause] = problem.match(/^([\w.]+): (.*)/s) ?? [];
  const field = name && form.querySelector(`[name="${name}"]`);
  const label = field?.labels?.[0]?.firstChild.textContent.trim();
  slot.textContent = label ? `${label}: ${cause}` : problem;
  field?.setAttribute("aria-invalid", "true");
  field?.focus();
});

on("htmx:beforeRequest", "form", (form) => {
  form.querySelector(".form-error")?.replaceChildren();
  form.querySelectorAll("[aria-invalid]").forEach((field) => field.removeAttribute("aria-invalid"));
});

document.addEventListener("htmx:sendError", () => toast("The server cannot be reached.", { error: true }));

function contentType(xhr) {
  return xhr.getResponseHeader("Content-Type") ?? "";
}

function explain(xhr) {
  if (contentType(xhr).startsWith("text/plain") && xhr.responseText) return xhr.responseText;
  if (contentType(xhr).startsWith("application/json")) return JSON.parse(xhr.responseText).error.message;
  return `The server answered ${xhr.status}.`;
}

// Dialogs and menus

function ask(question, proceed) {
  const dialog = document.getElementById("confirm");
  document.getElementById("confirm-question").textContent = question;
  dialog.returnValue = "";
  dialog.addEventListener("close", () => dialog.returnValue && proceed(), { once: true });
  dialog.showModal();
}

document.addEventListener("htmx:confirm", (event) => {
  if (!event.detail.question) return;
  event.preventDefault();
  ask(event.detail.question, () => event.detail.issueRequest(true));
});

on("click", "[data-open]", (button) => document.getElementById(button.dataset.open).showModal());
on("click", "[data-close]", (button) => button.closest("dialog").close());
on("mousedown", "dialog", (dialog, event) => event.target === dialog && dialog.close());
on("htmx:afterSwap", "dialog:not([open])", (dialog) => dialog.showModal());

document.addEventListener("click", ({ target }) => {
  for (const menu of document.querySelectorAll(".menu[open]")) {
    if (!menu.contains(target) || target.closest("a, button")) menu.open = false;
  }
});

on("keydown", ".menu[open]", (menu, event) => {
  if (event.key !== "Escape") return;
  menu.open = false;
  menu.querySelector("summary").focus();
});

// Small conveniences

on("change", "form[data-autosubmit]", (form) => form.requestSubmit());

on("click", "[data-copy]", async (button) => {
  const source = document.getElementById(button.dataset.copy);
  // Browsers offer the clipboard only on HTTPS and loopback.
  if (!navigator.clipboard) return getSelection().selectAllChildren(source);
  await navigator.clipboard.writeText(source.value ?? source.textContent);
  toast("Copied.");
});

on("click", "[data-theme-toggle]", () => {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const wanted = (root.dataset.theme ?? system) === "dark" ? "light" : "dark";
  // Going back to the system's theme means following it again.
  if (wanted === system) {
    delete root.dataset.theme;
    localStorage.removeItem("theme");
  } else {
    root.dataset.theme = localStorage.theme = wanted;
  }
  document.dispatchEvent(new Event("themechange"));
});

document.addEventListener("keydown", (event) => {
  const search = document.querySelector("main input[type=search]");
  if (event.key !== "/" || !search || event.target.closest("input, textarea, select")) return;
  event.preventDefault();
  search.focus();
});

// A table that scrolls must be reachable by keyboard.
function markScrollers() {
  for (const box of document.querySelectorAll(".table:not([tabindex]), pre:not([tabindex])")) {
    if (box.scrollWidth > box.clientWidth || box.scrollHeight > box.clientHeight) box.tabIndex = 0;
  }
}

new ResizeObserver(markScrollers).observe(document.getElementById("main"));
for (const current of document.querySelectorAll(":is(.sidebar nav, .tabs) > [aria-current]")) {
  current.parentElement.scrollLeft = current.offsetLeft - innerWidth / 3;
}
