// The server renders and escapes everything. This script posts forms, and applies filters as one types.
//
// On a form: `data-confirm` asks first, `data-typing` marks filters, and `data-own` is left to the browser or to another
// script. A button's own `formaction` and `data-confirm` come before its form's.

import { markDone, refresh } from "./live.js";
import { $, go, OFFLINE, toast } from "./page.js";

const csrf = { "X-CSRF-Token": document.querySelector("meta[name=csrf-token]").content };
const TYPING_MS = 200;
const busy = new WeakSet();

async function post(form, button, confirmed = false) {
  const question = button?.dataset.confirm ?? form.dataset.confirm;
  if (question && !confirmed && !confirm(question)) return;
  const body = new URLSearchParams(new FormData(form, button));
  if (confirmed) body.set("confirmed", "yes");
  const url = button?.getAttribute("formaction") ?? form.getAttribute("action");
  const response = await fetch(url, { method: "POST", headers: csrf, body }).catch(() => null);
  if (!response) return toast(`${OFFLINE} That may not have been done.`, true);
  if (response.status === 204 || response.status === 401) return location.reload();
  const answer = await response.json().catch(() => ({ cause: "That failed.", fix: "The log says why." }));
  if (answer.confirm) return confirm(answer.confirm) && post(form, button, true);
  if (answer.go) return go(answer.go, answer.said, button?.ariaLabel);
  toast(response.ok ? answer.said : `${answer.cause} ${answer.fix}`, !response.ok);
  const row = form.closest("[data-row]");
  if (row && response.ok) markDone(row, "Done");
  await refresh(!row);
}

function filter(form) {
  const given = [...new FormData(form)].filter(([, value]) => value);
  history.replaceState(null, "", location.pathname + (given.length ? `?${new URLSearchParams(given)}` : ""));
  return refresh(true);
}

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (form.hasAttribute("data-own")) return;
  event.preventDefault();
  if (busy.has(form)) return;
  busy.add(form);
  event.submitter?.setAttribute("aria-busy", "true");
  try {
    await (form.method === "post" ? post(form, event.submitter) : filter(form));
  } finally {
    busy.delete(form);
    event.submitter?.removeAttribute("aria-busy");
  }
});

let typingTimer;
document.addEventListener("input", ({ target }) => {
  if (target.hasAttribute("data-narrows")) {
    const typed = target.value.trim().toLowerCase();
    for (const each of target.nextElementSibling.children) each.hidden = !each.textContent.toLowerCase().includes(typed);
  } else if (target.form?.hasAttribute("data-typing")) {
    clearTimeout(typingTimer);
    typingTimer = setTimeout(filter, TYPING_MS, target.form);
  }
});

// Selecting words in a message offers them as the value that should have been hidden.
document.addEventListener("selectionchange", () => {
  const selection = getSelection();
  const words = selection.toString().trim();
  if (words && $("missed-value") && selection.anchorNode?.parentElement?.closest(".text")) $("missed-value").value = words;
});

const showMenu = (open) => $("menu").setAttribute("aria-expanded", open);
$("menu").onclick = () => showMenu($("menu").getAttribute("aria-expanded") !== "true");
$("toast").onclick = () => toast("");
document.addEventListener("keydown", ({ key }) => key === "Escape" && (showMenu(false), toast("")));
