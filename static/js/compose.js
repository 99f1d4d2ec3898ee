// New batch: keeps the plan in step with the form, and sends a chosen file only when the server lacks it.

const form = document.getElementById("compose");
const fields = form.elements;
const byId = (id) => document.getElementById(id);
const problem = form.querySelector(".form-error");
const progress = form.querySelector("#attached progress");

const TYPING_PAUSE = 250;

let upload = null; // { file, token, sent }
let edits = 0;
let timer;

function on(type, selector, handle) {
  form.addEventListener(type, (event) => {
    const element = event.target.closest(selector);
    if (element) handle(element, event);
  });
}

// The plan

function refresh(delay = 0) {
  edits += 1;
  setBusy(true);
  clearTimeout(timer);
  timer = setTimeout(() => htmx.trigger(form, "refresh"), delay);
}

function setBusy(busy) {
  byId("plan").ariaBusy = busy;
  allowStarting(!busy);
}

function allowStarting(allowed) {
  form.querySelectorAll(".starts button").forEach((button) => (button.disabled = !allowed));
}

on("input", "[name]:is(input, textarea, select)", (field) => {
  if (field.name === "answer_value") fields.dial.value = "";
  if (field.name === "name" && !byId("problem")) return; // it changes nothing in the plan
  refresh(field.matches("select, [type=checkbox]") ? 0 : TYPING_PAUSE);
});

form.addEventListener("htmx:configRequest", ({ detail }) => {
  Object.assign(detail, { edits, upload });
  // Signing in again in another tab changes the token.
  detail.headers["X-CSRFToken"] = csrfToken();
  if (!upload) return;
  detail.formData.delete("text");
  detail.formData.set("upload", upload.token);
  if (!upload.sent) detail.formData.set("file", upload.file);
});

on("htmx:beforeRequest", ".starts button", () => setBusy(true));

form.addEventListener("htmx:beforeOnLoad", (event) => {
  const { xhr, requestConfig } = event.detail;
  if (requestConfig.upload && xhr.status === 200) requestConfig.upload.sent = true;
  if (xhr.status !== 401) return;
  // Going to the sign-in page would lose what has been typed.
  event.preventDefault();
  problem.textContent = "You are signed out. Sign in in another tab, then try again.";
  offerRetry();
});

// An answer to an older state of the form is of no use: another is on its way.
form.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (detail.requestConfig.edits !== edits) detail.shouldSwap = false;
});

form.addEventListener("htmx:afterSwap", ({ target }) => {
  if (target.id !== "plan") return;
  setBusy(false);
  describeStop();
  byId("announcement").textContent = target.querySelector("[data-announce]")?.textContent ?? "";
  const field = fields[byId("problem")?.dataset.field.match(/^\w*/)[0]];
  if (field instanceof Element) {
    field.ariaInvalid = true;
    reveal(field);
  }
});

form.addEventListener("htmx:sendError", offerRetry);
form.addEventListener("htmx:responseError", offerRetry);

// The plan on show may be out of date, so nothing can be started from it.
function offerRetry() {
  byId("plan").ariaBusy = false;
  byId("plan").replaceChildren(byId("no-answer").content.cloneNode(true));
}

on("click", "#retry", () => refresh());

function reveal(field) {
  const fold = field.closest(".fold");
  if (fold) fold.open = true;
}

// Choices among what the server offered. They are kept in the form, which outlives the plan.

function choose({ dataset, value }) {
  fields[dataset.set].value = value;
  if (dataset.set === "dial") fields.answer_value.value = "";
  refresh();
}

on("click", "button[data-set]", choose);
on("change", "select[data-set]", choose);

const currentStop = () => byId("stops").options[byId("frontier").value].dataset;

function describeStop() {
  if (byId("frontier")) byId("frontier").ariaValueText = currentStop().text;
}

on("input", "#frontier", () => {
  describeStop();
  byId("stop").textContent = currentStop().text;
});

on("change", "#frontier", () => {
  fields.dial.value = "";
  fields.answer_value.value = currentStop().answerValue;
  refresh();
});

// Files

function attach(file) {
  if (file.size > Number(form.dataset.mostBytes)) {
    problem.textContent = `${file.name} is ${size(file.size)}; a batch may be ${size(form.dataset.mostBytes)}. Split it.`;
    return;
  }
  detach();
  upload = { file, token: crypto.getRandomValues(new Uint32Array(4)).join("-"), sent: false };
  byId("attached-name").textContent = file.name;
  byId("attached-size").textContent = size(file.size);
  showAttached(true);
}

function detach() {
  htmx.trigger(form, "htmx:abort");
  discard();
  upload = null;
  fields.copy.value = fields.prompt_column.value = fields.sheet.value = "";
  byId("source").replaceChildren();
  showAttached(false);
  refresh();
}

function discard() {
  if (!upload?.sent) return;
  upload.sent = false;
  navigator.sendBeacon(form.dataset.discard, new URLSearchParams({ upload: upload.token, csrfmiddlewaretoken: csrfToken() }));
}

function showAttached(attached) {
  byId("attached").hidden = !attached;
  byId("typed").hidden = attached;
}

function size(bytes) {
  return bytes < 2 ** 20 ? `${Math.ceil(bytes / 2 ** 10)} KB` : `${Math.ceil(bytes / 2 ** 20)} MB`;
}

function csrfToken() {
  return document.cookie.match(/(?:^|; )csrftoken=(\w+)/)?.[1] ?? "";
}

on("click", "#choose-file", () => byId("file").click());
on("change", "#file", (input) => {
  if (input.files.length) attach(input.files[0]);
  input.value = ""; // so that the same file can be chosen again once it is mended
});
on("click", "#detach", () => {
  detach();
  fields.text.focus();
});
addEventListener("pagehide", discard);

form.addEventListener("file-needed", ({ target }) => {
  if (upload) upload.sent = false;
  if (target === form) return refresh();
  setTimeout(() => {
    setBusy(false);
    target.click();
  });
});

form.addEventListener("htmx:xhr:progress", ({ detail: { loaded, total } }) => {
  Object.assign(progress, { max: total || 1, value: loaded, hidden: !upload || upload.sent || loaded >= total });
});

const carriesFiles = (event) => event.dataTransfer?.types.includes("Files");
document.addEventListener("dragover", (event) => {
  if (!carriesFiles(event)) return;
  event.preventDefault();
  form.classList.add("dropping");
});
document.addEventListener("dragleave", (event) => event.relatedTarget || form.classList.remove("dropping"));
document.addEventListener("drop", (event) => {
  if (!carriesFiles(event)) return;
  event.preventDefault();
  form.classList.remove("dropping");
  const { files } = event.dataTransfer;
  if (files.length === 1) attach(files[0]);
  else problem.textContent = "Drop one file at a time.";
});

// The template and its outputs

on("click", "[data-insert]", (button) => {
  const { template } = fields;
  reveal(template);
  template.focus();
  template.setRangeText(`{${button.dataset.insert}}`, template.selectionStart, template.selectionEnd, "end");
  refresh();
});

on("click", "#add-output", () => {
  byId("outputs").append(byId("blank-output").content.cloneNode(true));
  byId("outputs").lastElementChild.querySelector("input").focus();
});

on("click", "[data-remove-output]", (button) => {
  button.closest(".output").remove();
  byId("add-output").focus();
  refresh();
});

// A copy, the sample, or what the browser has put back after Back.
addEventListener("pageshow", () => {
  const filled = [...form.querySelectorAll(".fold :is(input, textarea, select)")].filter((field) =>
    field.type === "checkbox" ? field.checked : (field.selectedIndex ?? field.value),
  );
  filled.forEach(reveal);
  if (upload || fields.copy.value || fields.text.value) refresh();
});
