// The chat page: its composer and its sign-out. The server renders and escapes every stored message.

import { follow } from "./chat-conversation.js";
import { $, complain, fromTemplate, readableSize, settings } from "./chat-page.js";
import { isRecording, stopRecording, whenRecorded } from "./chat-recording.js";
import { hasUnsent, isTooLarge, resume, send, sendAtOnce } from "./chat-sending.js";
import * as saved from "./chat-storage.js";

let files = [];

function write(text) {
  $("text").value = text;
  changed();
}

function changed() {
  saved.keepText($("text").value);
  $("text").style.height = "auto";
  $("text").style.height = `${$("text").scrollHeight}px`;
}

function setFiles(chosen) {
  files = chosen;
  saved.keepFiles(files.filter((file) => !isTooLarge(file)));
  $("attached").replaceChildren(...files.map(chipFor));
}

function chipFor(file) {
  const chip = fromTemplate("attached-file");
  const name = file.name || "Voice note";
  chip.querySelector(".name").textContent = name;
  chip.querySelector(".size").textContent = readableSize(file.size) + (isTooLarge(file) ? ", too large to be read" : "");
  chip.classList.toggle("problem", isTooLarge(file));
  chip.querySelector("button").ariaLabel = `Remove ${name}`;
  chip.querySelector("button").onclick = () => setFiles(files.filter((each) => each !== file));
  return chip;
}

function attach(more) {
  const room = Math.max(settings.maxFiles - files.length, 0);
  const left = more.slice(room).map((file) => file.name);
  complain(left.length ? `A message takes ${settings.maxFiles} files. Send these with the next one: ${left.join(", ")}` : "");
  setFiles([...files, ...more.slice(0, room)]);
  $("text").focus();
}

/** Puts a message that was refused back, ahead of whatever has been written since. */
function takeBack(message) {
  write([message.text, $("text").value].filter(Boolean).join("\n"));
  setFiles([...message.files, ...files]);
}

function submit() {
  const text = $("text").value;
  if (!text.trim() && !files.length) return;
  const upload = files.reduce((sum, file) => sum + (isTooLarge(file) ? 0 : file.size), new Blob([text]).size);
  // A browser takes a refusal in the middle of an upload for an outage, and the message would be tried for ever.
  if (upload > 0.99 * settings.limits.form) {
    return complain(`One message takes at most ${readableSize(settings.limits.form)}. Remove a file, and send it afterwards.`);
  }
  complain("");
  const sent = files;
  // The composer is emptied at once, but its saved copy only when the message has been saved in its place.
  $("text").value = "";
  files = [];
  $("attached").replaceChildren();
  $("text").focus();
  send(text, sent).then(() => {
    changed();
    setFiles(files);
  });
}

$("composer").onsubmit = (event) => {
  event.preventDefault();
  isRecording() ? stopRecording(true) : submit();
};
$("text").oninput = changed;
$("text").onkeydown = (event) => {
  // Safari ends a composition before it reports the Enter that ended it, with key code 229.
  if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === 229) return;
  event.preventDefault();
  $("composer").requestSubmit();
};
for (const example of document.querySelectorAll(".example")) example.onclick = () => send(example.textContent, []);
$("stop").onclick = () => sendAtOnce("/stop");
$("pick").onclick = () => $("file").click();
$("file").onchange = () => {
  attach([...$("file").files]);
  $("file").value = "";
};
document.addEventListener("paste", (event) => {
  // Cells copied from a spreadsheet come with a picture of themselves, and their text is what is meant.
  const { files: pasted, types } = event.clipboardData;
  if (!pasted.length || (types.includes("text/html") && types.includes("text/plain"))) return;
  event.preventDefault();
  attach([...pasted]);
});
for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dropping", type === "dragover");
    if (type === "drop") attach([...event.dataTransfer.files]);
  });
}
whenRecorded((note) => {
  files = [...files, note];
  submit();
});

$("sign-out").onclick = async () => {
  if (hasUnsent() && !confirm("Some messages have not been sent. Sign out and discard them?")) return;
  const response = await fetch("signout", { method: "POST" }).catch(() => null);
  if (!response?.ok) return complain("You are still signed in, because Gatehouse cannot be reached. Try again.");
  await saved.forgetAll();
  location.replace("signin");
};
// Going back after a sign-out must not show the conversation from the browser's memory.
addEventListener("pageshow", (event) => event.persisted && location.reload());

write(saved.text() + $("text").value);
follow();
resume(takeBack);
saved.files().then((kept) => kept.length && setFiles([...kept, ...files]));
