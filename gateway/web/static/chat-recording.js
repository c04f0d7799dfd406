// Records a voice note.

import { $, complain } from "./chat-page.js";

let recorder, clock, onNote;

export const isRecording = () => Boolean(recorder);
export const whenRecorded = (callback) => (onNote = callback);

export function stopRecording(send) {
  if (!send) recorder.ondataavailable = null;
  recorder.stop();
}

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
  recorder.ondataavailable = ({ data }) => onNote(new File([data], "", { type: data.type || "audio/*" }));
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

$("record").onclick = startRecording;
$("discard").onclick = () => stopRecording(false);
document.addEventListener("keydown", (event) => event.key === "Escape" && recorder && stopRecording(false));
addEventListener("beforeunload", (event) => recorder && event.preventDefault());
