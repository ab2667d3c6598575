// Keys, and parts that keep themselves up to date. Every page also works without this.
"use strict";

const POLL_MS = 2000;

function grade(mark) {
  const open = [...document.querySelectorAll(".criterion")];
  const unanswered = () => open.find((row) => !row.querySelector(":checked"));
  const row = document.activeElement.closest(".criterion") ?? unanswered();
  if (!row) return;
  row.querySelector(`[value=${mark}]`).checked = true;
  const next = open[open.indexOf(row) + 1] ?? unanswered();
  (next?.querySelector("input") ?? document.querySelector("#save")).focus();
}

document.addEventListener("keydown", (event) => {
  // A key that is held down must not answer for the items that follow.
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat || event.isComposing) return;
  const field = event.target.closest("textarea, select, input:not([type=radio], [type=checkbox])");
  if (field) {
    // Enter would press the form's first button, which is an answer.
    if (field.closest(".dock") && ["Enter", "Escape"].includes(event.key)) {
      event.preventDefault();
      field.blur();
    }
    return;
  }
  const key = event.key.toLowerCase();
  if (document.querySelector(".criterion") && (key === "p" || key === "f")) {
    return grade(key === "p" ? "pass" : "fail");
  }
  const control = [...document.querySelectorAll("[aria-keyshortcuts]")].find(
    (each) => each.getAttribute("aria-keyshortcuts").toLowerCase() === key,
  );
  if (!control) return;
  event.preventDefault();
  if (control.matches(".switch :checked")) control.closest(".switch").querySelector("input").click();
  else if (control.matches("input:not([type=radio])")) control.focus();
  else control.click();
});

// Files over the limit are refused before they are sent.
document.addEventListener("change", ({ target }) => {
  if (!target.dataset.maxBytes) return;
  const size = [...target.files].reduce((sum, file) => sum + file.size, 0);
  const { maxBytes, maxFiles, tooLarge } = target.dataset;
  const tooMany = target.files.length > maxFiles ? `There are over ${maxFiles} files. Choose fewer.` : "";
  target.setCustomValidity(size > maxBytes ? tooLarge : tooMany);
  target.reportValidity();
});

// A second press, while the first is on its way, would be a second label or decision.
let sent = false;
document.addEventListener("submit", (event) => {
  if (event.target.method !== "post") return;
  if (sent) event.preventDefault();
  sent = true;
  setTimeout(() => (sent = false), 5000);
});
window.addEventListener("pageshow", () => (sent = false));

// A note outlives a sign-out or a lost connection. It goes once its item is labelled.
const note = document.querySelector(".dock [name=note]");
// The pairs of a confirmation share one address, so that page names its item.
const draft = `note ${document.querySelector("[data-item]")?.dataset.item ?? location.pathname}`;
if (note) {
  note.value = sessionStorage.getItem(draft) ?? note.value;
  note.addEventListener("input", () => sessionStorage.setItem(draft, note.value));
} else {
  sessionStorage.removeItem(draft);
}

function replaceKeepingFocus(old, fresh) {
  const identity = (each) => each.getAttribute("href") ?? each.textContent;
  const focused = old.contains(document.activeElement) ? identity(document.activeElement) : null;
  old.replaceChildren(...fresh.childNodes);
  const same = [...old.querySelectorAll("a, button")].find((each) => identity(each) === focused);
  same?.focus({ preventScroll: true });
}

// The server marks `main` as live for as long as there is more to come.
async function refresh() {
  const shown = document.querySelector("main[data-live]");
  if (!shown) return;
  const offline = document.querySelector("#offline");
  try {
    if (document.hidden) return;
    const response = await fetch(location.href, { headers: { accept: "text/html" } });
    if (response.redirected) return location.assign(response.url);
    if (!response.ok) throw new Error(response.statusText);
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    const fresh = page.querySelector("main");
    offline.hidden = true;
    if (fresh.dataset.live !== shown.dataset.live) return location.reload();
    for (const part of fresh.querySelectorAll("[data-updates]")) {
      const old = document.getElementById(part.id);
      if (old && !old.isEqualNode(part)) replaceKeepingFocus(old, part);
    }
  } catch {
    offline.hidden = false;
  } finally {
    setTimeout(refresh, POLL_MS);
  }
}
setTimeout(refresh, POLL_MS / 2);
