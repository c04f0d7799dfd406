// Keeps the parts marked `data-live` current, without ever moving a row (`data-row`, with an id) or a button unasked.
//
// A row that has left or changed keeps its place, with its buttons turned off. Whatever cannot be shown without moving
// something waits behind the button "Show the changes".

import { $, OFFLINE, toast } from "./page.js";

const LIVE_MS = 3000, SETTLE_MS = 500;
const FOCUSABLE = "a, button, summary, [tabindex]";
const ANCHORS = "main [data-row], main form[method=post] button";
const served = new WeakMap(), outlines = new WeakMap();
const identity = (element) => [element.id, element.href, element.ariaLabel, element.textContent].join();
const places = (elements) => elements.map((each) => Math.round(each.getBoundingClientRect().top + scrollY)).join();
let latestLook = 0, appearedAt = -Infinity;

/** A part's HTML with its rows emptied. */
function outline(part) {
  const copy = part.cloneNode(true);
  for (const row of copy.querySelectorAll("[data-row]")) row.replaceChildren();
  return copy.innerHTML;
}

function remember(part) {
  outlines.set(part, outline(part));
  for (const each of [part, ...part.querySelectorAll("[data-row]")]) served.set(each, each.innerHTML);
}

export function markDone(row, words) {
  if (row.dataset.done) return;
  if (row.contains(document.activeElement)) Object.assign(row, { tabIndex: -1 }).focus({ preventScroll: true });
  row.dataset.done = words;
  for (const each of row.querySelectorAll("button")) each.disabled = true;
}

function inUse(element) {
  const selection = getSelection();
  const typedIn = [...element.querySelectorAll("textarea")].some((each) => each.value !== each.defaultValue);
  return typedIn || (!selection.isCollapsed && element.contains(selection.anchorNode));
}

/** Unless `asked`, it is taken back if anything else moves. Returns whether it stands. */
function replace(element, html, asked) {
  if (!asked && inUse(element)) return false;
  const active = document.activeElement;
  const anchors = [...document.querySelectorAll(ANCHORS)].filter((each) => each !== element && !element.contains(each));
  const before = places(anchors);
  const old = [...element.childNodes];
  const hadFocus = element.contains(active);
  const opened = [...element.querySelectorAll("details[id][open]")].map((each) => each.id);
  element.innerHTML = html;
  remember(element);
  for (const id of opened) $(id)?.setAttribute("open", "");
  const stands = asked || places(anchors) === before;
  if (!stands) {
    element.replaceChildren(...old);
    served.delete(element);
  } else if (!asked && element.querySelector("button")) appearedAt = performance.now();
  if (hadFocus) {
    const again = [...element.querySelectorAll(FOCUSABLE)].find((each) => identity(each) === identity(active));
    (again ?? Object.assign(element, { tabIndex: -1 })).focus({ preventScroll: true });
  }
  return stands;
}

/** Returns whether the part now shows all that the server does. */
function update(part, fresh, asked) {
  if (served.get(part) === fresh.innerHTML && !(asked && part.querySelector("[data-done]"))) return true;
  const rows = [...part.querySelectorAll("[data-row]")];
  if (asked || !rows.length) return replace(part, fresh.innerHTML, asked);
  const freshRows = new Map([...fresh.querySelectorAll("[data-row]")].map((each) => [each.id, each]));
  let isCurrent = outlines.get(part) === outline(fresh);
  for (const row of rows) {
    const html = freshRows.get(row.id)?.innerHTML;
    if (html === served.get(row) && !row.dataset.done) continue;
    const hasButtons = row.querySelector("button");
    if (hasButtons) markDone(row, html ? "Changed" : "No longer waits");
    if (hasButtons || !html || !replace(row, html, false)) isCurrent = false;
  }
  return isCurrent;
}

export async function refresh(asked) {
  const look = ++latestLook;
  const response = await fetch(location.href).catch(() => null);
  if (response?.status === 401) return $("draft") ? toast("You are signed out. Sign in again in another tab.", true) : location.reload();
  const html = response?.status < 500 && (await response.text().catch(() => ""));
  if (!html) return toast(`${OFFLINE} This page is out of date. Trying again.`, true);
  if ($("toast").textContent.endsWith("Trying again.")) toast("");
  if (look !== latestLook) return;
  const page = new DOMParser().parseFromString(html, "text/html");
  if (!response.ok) return toast(page.querySelector("main .empty b")?.textContent ?? "That did not work.", true);
  const results = [...page.querySelectorAll("[data-live]")].map((each) => !$(each.id) || update($(each.id), each, asked));
  $("changes").hidden = results.every(Boolean);
  lookFurther();
}

/** A search reads a bounded number of messages for each request, so it goes on until it has something to show. */
function lookFurther() {
  const further = document.querySelector("a[data-further]");
  if (!further) return;
  history.replaceState(null, "", further.href);
  refresh(true);
}

let asking = false;
async function keepLive() {
  if (!document.hidden && !asking) await refresh(false);
  setTimeout(keepLive, LIVE_MS);
}

$("changes").onclick = async () => {
  asking = true;
  await refresh(true);
  asking = false;
  appearedAt = performance.now();
  $("main").focus({ preventScroll: true });
};

// A finger that was already on its way down has not read the button that has just appeared under it.
document.addEventListener("click", (event) => {
  const isSudden = event.detail > 1 || (event.detail && performance.now() - appearedAt < SETTLE_MS);
  if (!isSudden || !event.target.closest("[data-live] form button")) return;
  event.preventDefault();
  if (event.detail === 1) toast("That had only just appeared, so nothing was done. Read it, and press again.");
});

document.querySelectorAll("[data-live]").forEach(remember);
if (document.querySelector("main [data-live]")) setTimeout(keepLive, LIVE_MS);
lookFurther();
