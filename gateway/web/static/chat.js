// The server renders and escapes every message. This script places them, and posts what a person types or records.

const $ = (id) => document.getElementById(id);
const csrf = { "X-CSRF-Token": document.querySelector("meta[name=csrf-token]").content };
const complain = (text) => ($("problem").textContent = text);
const OFFLINE = "Gatehouse cannot be reached. Trying again.";

// Following the conversation

const shown = new Map();
let events;

function show({ order, changed, working, draft }) {
  const scroller = $("scroller");
  const atEnd = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 80;
  const first = !shown.size;
  for (const [id, { element }] of shown) {
    if (!order.includes(id)) {
      element.remove();
      shown.delete(id);
    }
  }
  for (const id of order) {
    const html = changed[id], old = shown.get(id);
    if (!html || html === old?.html) continue;
    const element = Object.assign(document.createElement("template"), { innerHTML: html }).content.firstElementChild;
    const details = element.querySelector("details");
    if (details) details.open = old?.element.querySelector("details")?.open;
    old ? old.element.replaceWith(element) : $("messages").append(element);
    shown.set(id, { element, html });
    // A screen reader is told the outcome, and not the whole exchange again.
    if (!first) $("spoken").textContent = [...element.querySelectorAll(".ending, .replies")].map((each) => each.textContent).join(" ");
  }
  $("welcome").hidden = order.length > 0;
  $("draft").innerHTML = draft;
  $("draft").hidden = !draft;
  if ($("working").textContent !== working) $("working").textContent = working;
  if (atEnd && order.length) scroller.scrollTop = scroller.scrollHeight;
}

function follow() {
  events?.close();
  if (document.hidden) return; // a browser has only six connections for all its tabs
  events = new EventSource("web/events");
  events.onmessage = (event) => show(JSON.parse(event.data));
  events.onopen = () => $("problem").textContent === OFFLINE && complain("");
  events.onerror = async () => {
    complain(OFFLINE);
    if (events.readyState !== EventSource.CLOSED) return;
    const response = await fetch("./", { method: "HEAD" }).catch(() => null);
    response?.status === 401 ? location.assign("signin") : setTimeout(follow, 2000);
  };
}

document.addEventListener("visibilitychange", follow);
follow();

// Posting

let posting = Promise.resolve();

/** In order. Every try carries the same key, so a message whose answer was lost is not taken twice. */
function post(body, headers) {
  const key = crypto.getRandomValues(new Uint32Array(4)).join("-");
  const request = { method: "POST", body, headers: { ...csrf, ...headers, "Idempotency-Key": key } };
  return (posting = posting.then(async () => {
    complain("");
    for (const seconds of [1, 2, 4, 8, 0]) {
      const response = await fetch("web/messages?wait=0", request).catch(() => null);
      const report = await response?.json().catch(() => null);
      if (report?.id) {
        complain("");
        $("scroller").scrollTop = $("scroller").scrollHeight;
        return !(report.status === "dropped" && response.status === 413);
      }
      if (report && response.status < 500) return complain(`${report.cause} ${report.fix}`), false;
      complain(seconds ? OFFLINE : "That may not have arrived. Check that Gatehouse is running, and send it again.");
      await new Promise((resolve) => setTimeout(resolve, seconds * 1000));
    }
    return false;
  }));
}

function write(text) {
  $("text").value = text;
  fit();
}

function fit() {
  $("text").style.height = "auto";
  $("text").style.height = `${$("text").scrollHeight}px`;
}

async function sendText(text) {
  if (!text.trim()) return;
  write("");
  $("text").focus();
  if (!(await post(text, { "Content-Type": "text/plain" }))) write([text, $("text").value].filter(Boolean).join("\n"));
}

function sendFiles(files) {
  for (const file of files) {
    post(file, { "Content-Type": file.type || "application/octet-stream", "File-Name": encodeURIComponent(file.name) });
  }
}

$("composer").onsubmit = (event) => {
  event.preventDefault();
  recorder ? stopRecording(true) : sendText($("text").value);
};
$("text").oninput = fit;
$("text").onkeydown = (event) => {
  // Safari ends a composition before it reports the Enter that ended it, with key code 229.
  if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === 229) return;
  event.preventDefault();
  $("composer").requestSubmit();
};
for (const example of document.querySelectorAll(".example")) example.onclick = () => sendText(example.textContent);
$("pick").onclick = () => $("file").click();
$("file").onchange = () => {
  sendFiles([...$("file").files]);
  $("file").value = "";
};
for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dropping", type === "dragover");
    if (type === "drop") sendFiles([...event.dataTransfer.files]);
  });
}
$("sign-out").onclick = () => fetch("signout", { method: "POST", headers: csrf }).then(() => location.assign("signin"));

// Recording

let recorder, clock;

function showRecording(on) {
  for (const id of ["recording", "discard"]) $(id).hidden = !on;
  for (const id of ["pick", "text", "record"]) $(id).hidden = on;
  (on ? document.querySelector("#composer .primary") : $("text")).focus();
}

async function startRecording() {
  if (!navigator.mediaDevices) return complain("A browser records only on localhost or over HTTPS. Send an audio file.");
  $("record").disabled = true;
  const stream = await navigator.mediaDevices.getUserMedia({ audio: true }).catch(() => null);
  $("record").disabled = false;
  if (!stream) return complain("The microphone could not be used. Allow it for this page, or send an audio file.");
  const began = Date.now();
  const tick = () => ($("elapsed").textContent = new Date(Date.now() - began).toISOString().slice(14, 19));
  recorder = new MediaRecorder(stream, { audioBitsPerSecond: 48_000 });
  recorder.ondataavailable = ({ data }) => post(data, { "Content-Type": data.type || "audio/*" });
  recorder.onstop = () => {
    stream.getTracks().forEach((track) => track.stop());
    clearInterval(clock);
    recorder = null;
    showRecording(false);
  };
  recorder.start();
  clock = setInterval(tick, 250);
  tick();
  complain("");
  showRecording(true);
}

function stopRecording(send) {
  if (!send) recorder.ondataavailable = null;
  recorder.stop();
}

$("record").onclick = startRecording;
$("discard").onclick = () => stopRecording(false);
document.addEventListener("keydown", (event) => event.key === "Escape" && recorder && stopRecording(false));
