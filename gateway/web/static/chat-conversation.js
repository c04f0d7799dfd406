// Follows the conversation. What is on the page is changed in place, so that a selection in it survives.

import { $, leave, scrollToEnd, settings } from "./chat-page.js";

const narrow = matchMedia("(max-width: 48rem)");
const shown = new Map();
let events;
let hasShown = false;

const parse = (html) => Object.assign(document.createElement("template"), { innerHTML: html }).content;
const idsShown = () => [...shown.keys()].sort((a, b) => a - b);

/** Makes the children of `old` like those of `fresh`, keeping the nodes that they share. */
function patch(old, fresh) {
  const wanted = [...fresh.childNodes];
  while (old.childNodes.length > wanted.length) old.lastChild.remove();
  wanted.forEach((next, index) => {
    const node = old.childNodes[index];
    if (!node) old.append(next);
    else if (node.nodeName !== next.nodeName) node.replaceWith(next);
    else if (node.nodeType !== Node.TEXT_NODE) patchElement(node, next);
    else if (node.data !== next.data) {
      let same = 0;
      while (same < node.length && node.data[same] === next.data[same]) same += 1;
      node.replaceData(same, node.length, next.data.slice(same));
    }
  });
}

function patchElement(old, fresh) {
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    if (name === "open" || old.getAttribute(name) === fresh.getAttribute(name)) continue;
    fresh.hasAttribute(name) ? old.setAttribute(name, fresh.getAttribute(name)) : old.removeAttribute(name);
  }
  patch(old, fresh);
}

function place(id, html) {
  const fresh = parse(html).firstElementChild;
  if (!fresh) return;
  if (shown.has(id)) return patchElement(shown.get(id), fresh);
  fresh.querySelector(".fold")?.toggleAttribute("open", !narrow.matches);
  const next = idsShown().find((each) => each > id);
  $("messages").insertBefore(fresh, shown.get(next) ?? null);
  shown.set(id, fresh);
}

/** Gives the draft's own nodes to the finished answer, with whatever is selected in them. */
function handOverDraft(answer) {
  const selection = getSelection();
  const { anchorNode, anchorOffset, focusNode, focusOffset } = selection;
  if (!answer || selection.isCollapsed || !$("draft").contains(anchorNode) || !$("draft").contains(focusNode)) return;
  const finished = answer.cloneNode(true);
  answer.replaceChildren(...$("draft").childNodes);
  if (answer.contains(anchorNode) && answer.contains(focusNode)) {
    selection.setBaseAndExtent(anchorNode, anchorOffset, focusNode, focusOffset);
  }
  patch(answer, finished);
}

function show({ person, order, more, changed, answering, working, draft }) {
  if (person !== settings.storage) return location.reload(); // somebody else has signed in, in another tab
  const scroller = $("scroller");
  const atEnd = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 80;
  // Messages from before the latest stay, unless there would be a gap between them and those.
  const keepsOlder = more && shown.has(order[0]);
  for (const [id, element] of shown) {
    if (order.includes(id) || (keepsOlder && id < order[0])) continue;
    element.remove();
    shown.delete(id);
  }
  if (!keepsOlder || idsShown()[0] === order[0]) $("older").hidden = !more;
  for (const id of order.filter((each) => changed[each])) {
    const before = shown.get(id)?.querySelectorAll(".answer").length ?? 0;
    place(id, changed[id]);
    handOverDraft(shown.get(id)?.querySelectorAll(".answer")[before]);
    // A screen reader is told the outcome, and not the whole exchange again.
    const outcome = [...(shown.get(id)?.querySelectorAll(".ending, .replies") ?? [])];
    if (hasShown) $("spoken").textContent = outcome.map((each) => each.textContent).join(" ");
  }
  hasShown = true;
  $("welcome").hidden = order.length > 0;
  // The answer grows under its own question, above whatever has been written since.
  const question = shown.get(answering);
  if (question && question.nextElementSibling !== $("live")) question.after($("live"));
  $("live").hidden = !working && !draft;
  patch($("draft"), parse(draft));
  $("draft").hidden = !draft;
  $("stop").hidden = !working;
  if ($("working").textContent !== working) $("working").textContent = working;
  if (atEnd && order.length && getSelection().isCollapsed) scrollToEnd();
}

async function showOlder() {
  if ($("older").disabled || $("older").hidden) return;
  $("older").disabled = true;
  const [oldest] = idsShown();
  const page = await fetch(`web/older?before=${oldest}`).then((response) => response.json()).catch(() => null);
  $("older").disabled = false;
  if (!page?.messages || idsShown()[0] !== oldest) return;
  const top = shown.get(oldest).getBoundingClientRect().top;
  for (const [id, html] of Object.entries(page.messages)) place(Number(id), html);
  $("older").hidden = !page.more;
  $("scroller").scrollTop += shown.get(oldest).getBoundingClientRect().top - top;
}

export function follow() {
  events?.close();
  if (document.hidden) return; // a browser has only six connections for all its tabs
  events = new EventSource("web/events");
  events.onmessage = (event) => show(JSON.parse(event.data));
  events.addEventListener("signed-out", leave);
  events.onopen = () => ($("offline").hidden = true);
  events.onerror = async () => {
    $("offline").hidden = false;
    if (events.readyState !== EventSource.CLOSED) return;
    const response = await fetch("./", { method: "HEAD" }).catch(() => null);
    response?.status === 401 ? leave() : setTimeout(follow, 2000);
  };
}

document.addEventListener("visibilitychange", follow);
$("older").onclick = showOlder;
$("scroller").addEventListener("scroll", () => $("scroller").scrollTop < 200 && showOlder());
