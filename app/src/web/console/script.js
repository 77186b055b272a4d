// The console works without this script. It adds what only a browser can do.

/** @param {string} selector */
const all = (selector) => [...document.querySelectorAll(selector)].filter((found) => found instanceof HTMLElement);

// A reload must neither send a form again nor repeat its notice.
const address = document.querySelector("main")?.dataset.address;
if (address) history.replaceState(null, "", address + location.hash);

for (const field of all("[name=offset]")) field.setAttribute("value", String(-new Date().getTimezoneOffset()));

// The second click of a double click would abandon the first one's answer, which may hold a secret.
let sentAt = -Infinity;
let isUnsaved = all("#secret-value, .editor [aria-invalid]").length > 0;
addEventListener("submit", (event) => {
  if (!(event.target instanceof HTMLFormElement) || event.target.method !== "post") return;
  if (event.timeStamp - sentAt < 5000) return event.preventDefault();
  sentAt = event.timeStamp;
  if (event.target.closest(".editor")) isUnsaved = false;
});

for (const editor of all(".editor")) editor.addEventListener("input", () => (isUnsaved = true));
for (const way of all(".editor .actions a, .secret a")) way.addEventListener("click", () => (isUnsaved = false));
addEventListener("beforeunload", (event) => {
  if (isUnsaved) event.preventDefault();
  // Leaving may be called off, and the form that was sent with it.
  if (isUnsaved) sentAt = -Infinity;
});

// The back/forward cache keeps a page's memory, whatever its headers say.
addEventListener("pagehide", () => all(".secret").forEach((panel) => panel.remove()));
addEventListener("pageshow", (event) => event.persisted && location.reload());

for (const button of all("button.copy")) {
  const code = button.closest(".code, .secret-value")?.querySelector("code");
  if (!code) continue;
  button.hidden = false;
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(code.textContent);
      button.textContent = document.body.dataset.copied ?? "";
    } catch {
      getSelection()?.selectAllChildren(code);
      button.textContent = document.body.dataset.copyFailed ?? "";
    }
  });
}

addEventListener("keydown", (event) => {
  if (event.key !== "/" || (event.target instanceof Element && event.target.matches("input, textarea, select"))) return;
  event.preventDefault();
  all("#search")[0]?.focus();
});
