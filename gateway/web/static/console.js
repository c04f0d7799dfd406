// The server renders and escapes everything. This script posts forms, and keeps the parts marked `data-live` current.
//
// On a form: `data-confirm` asks first, and `data-typing` applies its filters as one types. A button's own `formaction`
// and `data-confirm` come before its form's.

const $ = (id) => document.getElementById(id);
const csrf = { "X-CSRF-Token": document.querySelector("meta[name=csrf-token]").content };
const OFFLINE = "Gatehouse cannot be reached.";
const LIVE_MS = 3000, TYPING_MS = 200, TOAST_MS = 6000;

let toastTimer;

function toast(words, bad = false) {
  Object.assign($("toast"), { textContent: words, className: bad ? "bad" : "" });
  clearTimeout(toastTimer);
  if (!bad) toastTimer = setTimeout(() => ($("toast").textContent = ""), TOAST_MS);
}

// Live parts

const served = new Map([...document.querySelectorAll("[data-live]")].map((each) => [each.id, each.innerHTML]));
const FOCUSABLE = "a, button, summary, [tabindex]";
const identity = (element) => [element.id, element.href, element.ariaLabel, element.textContent].join();
let latestLook = 0;

/** Nothing moves under a button that is about to be pressed, nor from under a selection. */
function inUse(part) {
  const selection = getSelection();
  const pointedAt = matchMedia("(hover: hover)").matches && part.querySelector("form:hover");
  return pointedAt || (!selection.isCollapsed && part.contains(selection.anchorNode));
}

function replace(part, html) {
  const focused = part.contains(document.activeElement) && identity(document.activeElement);
  const opened = [...part.querySelectorAll("details[id][open]")].map((each) => each.id);
  part.innerHTML = html;
  for (const id of opened) $(id)?.setAttribute("open", "");
  if (!focused) return;
  const again = [...part.querySelectorAll(FOCUSABLE)].find((each) => identity(each) === focused);
  if (!again) part.tabIndex = -1;
  (again ?? part).focus({ preventScroll: true });
}

async function refresh(asked = true) {
  const look = ++latestLook;
  const response = await fetch(location.href).catch(() => null);
  if (response?.status === 401) return location.reload();
  const html = response?.status < 500 && (await response.text().catch(() => ""));
  if (!html) return toast(`${OFFLINE} Trying again.`, true);
  if ($("toast").textContent.endsWith("Trying again.")) toast("");
  if (look !== latestLook) return;
  for (const fresh of new DOMParser().parseFromString(html, "text/html").querySelectorAll("[data-live]")) {
    const part = $(fresh.id);
    if (!part || served.get(fresh.id) === fresh.innerHTML || (!asked && inUse(part))) continue;
    served.set(fresh.id, fresh.innerHTML);
    replace(part, fresh.innerHTML);
  }
}

async function keepLive() {
  if (!document.hidden && document.querySelector("main [data-live]")) await refresh(false);
  setTimeout(keepLive, LIVE_MS);
}

setTimeout(keepLive, LIVE_MS);

// Forms

const busy = new WeakSet();

async function post(form, button) {
  const question = button?.dataset.confirm ?? form.dataset.confirm;
  if (question && !confirm(question)) return;
  const body = new URLSearchParams(new FormData(form, button));
  const url = button?.getAttribute("formaction") ?? form.getAttribute("action");
  const response = await fetch(url, { method: "POST", headers: csrf, body }).catch(() => null);
  if (!response) return toast(`${OFFLINE} That may not have been done.`, true);
  if (response.status === 204 || response.status === 401) return location.reload();
  const answer = await response.json().catch(() => ({ cause: "That failed.", fix: "The log says why." }));
  toast(response.ok ? answer.said : `${answer.cause} ${answer.fix}`, !response.ok);
  await refresh();
}

function filter(form) {
  const given = [...new FormData(form)].filter(([, value]) => value);
  history.replaceState(null, "", location.pathname + (given.length ? `?${new URLSearchParams(given)}` : ""));
  refresh();
}

document.addEventListener("submit", async (event) => {
  const form = event.target;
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

// By the second click of a double click, the next item's button may be where the first one was.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("[data-live] button")) event.preventDefault();
});

let typingTimer;
document.addEventListener("input", ({ target: { form } }) => {
  if (!form?.hasAttribute("data-typing")) return;
  clearTimeout(typingTimer);
  typingTimer = setTimeout(filter, TYPING_MS, form);
});

// The frame

const showMenu = (open) => $("menu").setAttribute("aria-expanded", open);
$("menu").onclick = () => showMenu($("menu").getAttribute("aria-expanded") !== "true");
$("toast").onclick = () => toast("");
document.addEventListener("keydown", ({ key }) => key === "Escape" && (showMenu(false), toast("")));
