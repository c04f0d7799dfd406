// Checks, tries, previews and saves the form `#draft`. It posts for itself, since the console's forms reload a page that
// has been signed out, and that would lose what was typed.

import { Editor, element } from "./editor.js";
import { $, go } from "./page.js";

const TYPING_MS = 250;
const KEPT = "What you typed is still here.";
const draft = $("draft");
const editor = $("rules") && new Editor($("rules"), $("lines"));
const fieldsOf = (form) => (form ? [...new FormData(form)] : []);
const typed = () => JSON.stringify(fieldsOf(draft).filter(([name]) => !name.startsWith("choice:")));
const untouched = typed();
let csrf = document.querySelector("meta[name=csrf-token]").content;
let busy = false, leaving = false, checking = false, checkAgain = false, timer;

async function post(step, more = [], retry = true) {
  const url = $("workbench").dataset.url;
  const body = new URLSearchParams([["base", $("base").value], ...fieldsOf(draft), ...more]);
  const response = await fetch(`${url}/${step}`, { method: "POST", headers: { "X-CSRF-Token": csrf }, body }).catch(() => null);
  const failure = (words) => ({ problems: [{ words }] });
  if (!response) return failure(`Gatehouse cannot be reached. ${KEPT}`);
  if (response.status === 401) return failure(`You are signed out. Sign in again in another tab. ${KEPT}`);
  if (response.status === 403 && retry) {
    // A new sign-in has another token.
    const html = await fetch(url).then((page) => page.text(), () => "");
    csrf = new DOMParser().parseFromString(html, "text/html").querySelector("meta[name=csrf-token]")?.content ?? csrf;
    return post(step, more, false);
  }
  const answer = await response.json().catch(() => ({ cause: "That failed.", fix: "The log says why." }));
  return answer.cause ? failure(`${answer.cause} ${answer.fix}`) : answer;
}

function showParts({ parts = {} }) {
  for (const [id, html] of Object.entries(parts)) if ($(id)) $(id).innerHTML = html;
}

function showProblems(problems) {
  editor?.draw(problems);
  $("problems").replaceChildren(
    ...problems.map(({ line, words }) => {
      const item = element("li", "", words);
      const jump = Object.assign(element("button", "", `Line ${line}`), { type: "button", onclick: () => editor.goTo(line) });
      if (line && editor) item.prepend(jump);
      return item;
    }),
  );
}

/** One request at a time, however fast one types. */
async function check(more = []) {
  if ((checkAgain = checking)) return;
  checking = true;
  const answer = await post("check", [...fieldsOf($("sample")), ...more]);
  checking = false;
  if (checkAgain) return check();
  if (busy) return;
  showProblems(draft && !editor && typed() === untouched ? [] : answer.problems);
  showParts(answer);
  if (!answer.parts) $("trial").replaceChildren(element("small", "", "No verdict until the change is complete."));
}

function checkSoon() {
  clearTimeout(timer);
  timer = setTimeout(check, TYPING_MS);
}

async function act(button, step) {
  if (busy) return;
  busy = true;
  clearTimeout(timer);
  button.setAttribute("aria-busy", "true");
  const answer = await post(step, button.name ? [[button.name, "yes"]] : []);
  busy = false;
  button.removeAttribute("aria-busy");
  if (answer.go) return (leaving = true) && go(answer.go, answer.said);
  showProblems(answer.problems);
  if (answer.problems[0]?.line) editor?.goTo(answer.problems[0].line);
  showParts(answer);
  if (answer.parts?.conflicts) $("conflicts").querySelector("input").focus();
  if (answer.parts?.preview) {
    $("preview").classList.remove("stale");
    $("preview").focus({ preventScroll: true });
    $("preview").scrollIntoView({ block: "nearest" });
  }
}

/** A ready-made topic comes with the texts that it checks, and with its action. */
function followRecipe() {
  const { on, action } = draft.elements.recipe.selectedOptions[0].dataset;
  for (const each of draft.querySelectorAll("[name^='on:']")) each.checked = on.split(" ").includes(each.name.slice(3));
  draft.querySelector(`[name=action][value=${action}]`).checked = true;
}

draft?.addEventListener("input", ({ target }) => {
  if (!target.name || target.name.startsWith("choice:")) return;
  if (target.name === "recipe" || (target.name === "what" && target.value === "recipe")) followRecipe();
  $("conflicts").replaceChildren();
  $("unsaved").textContent = typed() === untouched ? "" : "Not saved";
  $("preview").classList.add("stale");
  checkSoon();
});
draft?.addEventListener("submit", (event) => {
  event.preventDefault();
  act($("save"), "save");
});
$("sample").addEventListener("input", checkSoon);
$("sample").addEventListener("submit", (event) => {
  event.preventDefault();
  check([["judge", "yes"]]);
});

$("workbench").addEventListener("click", ({ target }) => {
  if (target.dataset.step) act(target, target.dataset.step);
  if (!target.dataset.allow) return;
  const list = draft.elements.allow;
  list.value = `${list.value.trim()}\n${target.dataset.allow}`.trim();
  list.dispatchEvent(new Event("input", { bubbles: true }));
  $("sample-text").focus();
});

$("history")?.addEventListener("toggle", async ({ target }) => {
  if (!target.open) return;
  const answer = await post(`${target.dataset.number}/compare`);
  for (const { words } of answer.problems) target.lastElementChild.replaceChildren(element("small", "drop", words));
  showParts(answer);
}, true);

document.addEventListener("keydown", (event) => {
  if (!draft || event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  $("save").click();
});
addEventListener("beforeunload", (event) => !leaving && typed() !== untouched && event.preventDefault());
if (editor) check();
