// The Rules page. It posts for itself, since the console's forms reload a page that has been signed out, and that would
// lose what was typed.

import { Editor, element } from "./editor.js";

const $ = (id) => document.getElementById(id);
const editor = new Editor($("rules"), $("lines"));
const TYPING_MS = 200;
const KEPT = "What you typed is still here.";
const NEW_RULE = `[[gates.rules]]
name = "NAME"
when = 'text.matches(r"(?i)airdrop")'
action = "drop"
examples = [
  { text = "Free AIRDROP" },
  { text = "hello", matches = false },
]
`;

/** The saved rules that the editor's text began as. */
let base = editor.text;
let csrf = document.querySelector("meta[name=csrf-token]").content;
let busy = false, checking = false, checkAgain = false, timer;
const unsaved = () => editor.text !== base;

async function post(step, fields, retry = true) {
  const url = $("workbench").dataset.url;
  const request = { method: "POST", headers: { "X-CSRF-Token": csrf }, body: new URLSearchParams(fields) };
  const response = await fetch(`${url}/${step}`, request).catch(() => null);
  if (!response) return { failure: `Gatehouse cannot be reached. ${KEPT}` };
  if (response.status === 401) return { failure: `You are signed out. Sign in again in another tab. ${KEPT}` };
  if (response.status === 403 && retry) {
    // A new sign-in has another token.
    const html = await fetch(url).then((page) => page.text(), () => "");
    csrf = new DOMParser().parseFromString(html, "text/html").querySelector("meta[name=csrf-token]")?.content ?? csrf;
    return post(step, fields, false);
  }
  const answer = await response.json().catch(() => ({ cause: "That failed.", fix: "The log says why." }));
  return answer.cause ? { failure: `${answer.cause} ${answer.fix}` } : { ...answer, status: response.status };
}

function showParts({ parts = {} }) {
  for (const [id, html] of Object.entries(parts)) if ($(id)) $(id).innerHTML = html;
}

const say = (words) => $("result").replaceChildren(element("p", "notice drop", words));

function showProblems(problems) {
  editor.draw(problems);
  $("problems").replaceChildren(
    ...problems.map(({ line, words }) => {
      const item = element("li", "", words);
      if (line) item.prepend(Object.assign(element("button", "", `Line ${line}`), { onclick: () => editor.goTo(line) }));
      return item;
    }),
  );
}

/** One request at a time, however fast one types. */
async function check() {
  if ((checkAgain = checking)) return;
  checking = true;
  const fields = { rules: editor.text };
  for (const each of $("sample").querySelectorAll("[name]:not([type=checkbox]), :checked[name]")) fields[each.name] = each.value;
  const answer = await post("check", fields);
  checking = false;
  if (checkAgain) return check();
  if (fields.rules !== editor.text) return;
  showProblems(answer.problems ?? [{ words: answer.failure }]);
  showParts(answer);
  if (!answer.parts) $("trial").replaceChildren(element("small", "", "No verdict until the editor's problems are mended."));
}

function changed() {
  $("unsaved").textContent = unsaved() ? "Not saved" : "";
  $("preview").classList.add("stale");
  checkSoon();
}

function checkSoon() {
  clearTimeout(timer);
  timer = setTimeout(check, TYPING_MS);
}

/** The text stays still meanwhile, since the answer may replace it. */
async function act(button, step) {
  if (busy) return;
  busy = editor.area.readOnly = true;
  button.setAttribute("aria-busy", "true");
  $("result").replaceChildren();
  const answer = await post(step, { rules: button.dataset.step ? base : editor.text, base });
  busy = editor.area.readOnly = false;
  button.removeAttribute("aria-busy");
  if (answer.failure) return say(answer.failure);
  if (answer.problems.length && button.dataset.step) {
    return say(`That version does not fit the configuration now: ${answer.problems.map((each) => each.words).join("; ")}`);
  }
  showProblems(answer.problems);
  if (answer.problems.length) return answer.problems[0].line && editor.goTo(answer.problems[0].line);
  showParts(answer);
  if (step === "preview") {
    $("preview").classList.remove("stale");
    $("preview").focus({ preventScroll: true });
    return $("preview").scrollIntoView({ block: "nearest" });
  }
  base = answer.base;
  if (answer.status === 409) editor.type(answer.rules);
  editor.set(answer.rules);
  $("preview").replaceChildren();
  if (document.activeElement === document.body) $("history").focus({ preventScroll: true });
  $("result").scrollIntoView({ block: "nearest" });
  changed();
}

$("save").onclick = () => act($("save"), "save");
$("show-preview").onclick = () => act($("show-preview"), "preview");

$("add").onclick = () => {
  let number = 1;
  while (editor.text.includes(`"rule-${number}"`)) number++;
  const end = editor.text.trimEnd().length, name = `rule-${number}`;
  editor.type((end ? "\n\n" : "") + NEW_RULE.replace("NAME", name), end);
  const start = editor.text.lastIndexOf(name);
  editor.select(start, start + name.length);
};

$("history").onclick = ({ target }) => {
  if (!target.dataset.step) return;
  if (!unsaved() || confirm("This discards the changes that you have not saved.")) act(target, target.dataset.step);
};

$("history").addEventListener("toggle", async ({ target }) => {
  if (!target.open) return;
  const answer = await post(`${target.dataset.number}/compare`, {});
  if (answer.failure) target.lastElementChild.replaceChildren(element("small", "drop", answer.failure));
  showParts(answer);
}, true);

editor.area.addEventListener("input", () => {
  $("result").querySelector(".good")?.remove();
  changed();
});
$("sample").addEventListener("input", checkSoon);

document.addEventListener("keydown", (event) => {
  if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  $("save").click();
});
addEventListener("beforeunload", (event) => unsaved() && event.preventDefault());
check();
