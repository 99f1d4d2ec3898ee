// Picking models: to compare, which outlasts a search or a page turn, and to add from a provider's list.

const tray = document.getElementById("tray");
const compared = new Set(JSON.parse(sessionStorage.compared ?? "[]"));

function showCompared() {
  if (!tray) return;
  sessionStorage.compared = JSON.stringify([...compared]);
  for (const box of document.querySelectorAll("[data-compare]")) box.checked = compared.has(box.dataset.compare);
  tray.hidden = !compared.size;
  tray.querySelector("span").textContent = `${compared.size} picked`;
  tray.querySelector("a").search = new URLSearchParams([...compared].map((name) => ["name", name]));
}

tray?.querySelector("button").addEventListener("click", () => {
  compared.clear();
  showCompared();
});
document.addEventListener("htmx:afterSwap", showCompared);
showCompared();

function narrow(form, search) {
  const words = search.toLowerCase().split(/\s+/);
  for (const row of form.querySelectorAll(".offers tbody tr")) {
    const text = row.querySelector("th").textContent.toLowerCase();
    row.hidden = !words.every((word) => text.includes(word));
  }
  form.querySelector("[data-pick-all]").checked = false;
}

document.addEventListener("input", ({ target }) => {
  const { form } = target;
  if (target.matches("[data-compare]")) {
    compared[target.checked ? "add" : "delete"](target.dataset.compare);
    showCompared();
  } else if (target.matches("[data-narrow]")) {
    narrow(form, target.value);
  } else if (target.closest(".offers")) {
    if (target.matches("[data-pick-all]")) {
      for (const box of form.querySelectorAll("tr:not([hidden]) [name=add]")) box.checked = target.checked;
    }
    form.querySelector("[data-picked]").textContent = `${new FormData(form).getAll("add").length} picked`;
  } else if (!target.matches("[data-consent]")) {
    // Consent was given for the host that the form named then.
    form?.querySelector("[data-outcome]")?.replaceChildren();
  }
});

// Enter in the search box must not apply the sync.
document.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && event.target.matches("[data-narrow]")) event.preventDefault();
});
