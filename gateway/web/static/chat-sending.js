// Sends messages in order. Each is saved and shown until Gatehouse has it, and tried again for as long as it takes.

import { $, complain, fromTemplate, leave, readableSize, scrollToEnd, settings } from "./chat-page.js";
import * as saved from "./chat-storage.js";

const LONGEST_WAIT = 5;
const SILENCE_SECONDS = 60;
let csrfToken = document.querySelector("meta[name=csrf-token]").content;
let queue = Promise.resolve();
let takeBack;

export const hasUnsent = () => $("unsent").children.length > 0;

export function isTooLarge(file) {
  const isAudio = /^(audio|video)\//.test(file.type) || settings.audioSuffixes.some((each) => file.name.toLowerCase().endsWith(each));
  return file.size > settings.limits[isAudio ? "audio" : "file"];
}

/** Sends what an earlier visit left. `onRefusal` is given each message that was refused or taken back. */
export function resume(onRefusal) {
  takeBack = onRefusal;
  queue = saved.messages().then(async (messages) => {
    const shown = new Set([...$("unsent").children].map((each) => each.dataset.key));
    const left = messages.filter((each) => !shown.has(each.key)).map((each) => new Unsent(each));
    $("unsent").prepend(...left.map((each) => each.element));
    for (const each of left) await each.deliver();
  });
}

/** Resolves once the message is saved. */
export function send(text, files) {
  const unsent = new Unsent(newMessage(text, files));
  $("unsent").append(unsent.element);
  scrollToEnd();
  const kept = saved.keep(unsent.message);
  queue = queue.then(() => kept).then(() => unsent.deliver());
  return Promise.resolve(kept);
}

/** For a command that must not wait behind an upload, and would do harm if it arrived much later. */
export async function sendAtOnce(text) {
  const { report } = await post(newMessage(text, []), () => {});
  if (!report?.id) complain("That did not reach Gatehouse. Try again.");
}

function newMessage(text, files) {
  const key = [Date.now(), performance.now().toFixed(1).padStart(14, "0"), ...crypto.getRandomValues(new Uint32Array(3))].join("-");
  // Only the name and size of a file that is too large are sent, and so nothing more of it is saved.
  const kept = files.map((file) => (isTooLarge(file) ? { name: file.name, type: file.type, size: file.size } : file));
  return { key, text, files: kept };
}

class Unsent {
  constructor(message) {
    this.message = message;
    this.element = fromTemplate("unsent-message");
    this.element.dataset.key = message.key;
    this.cancelling = new AbortController();
    const names = message.files.map((file) => `${file.name || "Voice note"} · ${readableSize(file.size)}`);
    this.element.querySelector(".file").textContent = names.join("\n");
    this.element.querySelector(".unsent-words").textContent = message.text;
    this.element.querySelector("button").onclick = () => {
      this.cancelling.abort();
      this.end({ back: true });
    };
  }

  async deliver() {
    const { signal } = this.cancelling;
    for (let seconds = 0.5; !signal.aborted; seconds = Math.min(2 * seconds, LONGEST_WAIT)) {
      const { status, report } = await post(this.message, (event) => this.showProgress(event), signal);
      if (signal.aborted) return;
      if (status === 401) return leave();
      // What is too long or too fast is dropped without its text, so the only copy is this one.
      if (report?.id) return this.end({ back: status === 413 || status === 429 });
      if (status === 410) return this.end({ back: false }); // it arrived before, and has been erased since
      if (status >= 400 && status < 500 && status !== 408 && status !== 429) {
        complain(report ? `${report.cause} ${report.fix}` : `The message was refused on its way, with status ${status}.`);
        return this.end({ back: true });
      }
      if (!(await this.filesAreReadable())) {
        complain("A file has been changed or moved since it was attached. Remove it, and attach it again.");
        return this.end({ back: true });
      }
      this.element.querySelector("progress").hidden = true;
      this.say("Not sent yet. It is kept here, and goes when Gatehouse is back.");
      await new Promise((resolve) => setTimeout(resolve, seconds * 1000));
    }
  }

  /** A browser reports a file that it can no longer read as a failure of the network. */
  filesAreReadable() {
    const reads = this.message.files.filter((each) => each instanceof Blob).map((each) => each.slice(0, 1).arrayBuffer());
    return Promise.all(reads).then(() => true, () => false);
  }

  showProgress({ loaded, total }) {
    if (!this.message.files.length) return;
    Object.assign(this.element.querySelector("progress"), { hidden: false, max: total, value: loaded });
    this.say(`Uploading: ${Math.floor((100 * loaded) / total)}%`);
  }

  say(text) {
    this.element.querySelector(".state").textContent = text;
  }

  async end({ back }) {
    if (back) takeBack(this.message);
    this.element.remove();
    await saved.drop(this.message);
  }
}

/** Every try carries the same key, so a message whose answer was lost is not taken twice. */
async function post(message, onProgress, signal) {
  const answer = await request(message, onProgress, signal);
  return answer.status === 403 && (await renewToken()) ? request(message, onProgress, signal) : answer;
}

// Only XMLHttpRequest reports an upload's progress in every browser.
function request({ key, text, files }, onProgress, signal) {
  const form = new FormData();
  form.append("text", text);
  for (const file of files) {
    file instanceof Blob ? form.append("file", file, file.name) : form.append("too_large", JSON.stringify(file));
  }
  return new Promise((resolve) => {
    const xhr = new XMLHttpRequest();
    let silence;
    const heard = () => {
      clearTimeout(silence);
      silence = setTimeout(() => xhr.abort(), SILENCE_SECONDS * 1000);
    };
    xhr.open("POST", "web/messages?wait=0");
    xhr.responseType = "json";
    xhr.setRequestHeader("X-CSRF-Token", csrfToken);
    xhr.setRequestHeader("Idempotency-Key", key);
    xhr.setRequestHeader("Time-Zone", Intl.DateTimeFormat().resolvedOptions().timeZone);
    xhr.upload.onprogress = (event) => {
      heard();
      onProgress(event);
    };
    xhr.onloadend = () => {
      clearTimeout(silence);
      resolve({ status: xhr.status, report: xhr.response });
    };
    signal?.addEventListener("abort", () => xhr.abort());
    heard();
    xhr.send(form);
  });
}

/** After a new sign-in in another tab. If that was somebody else's, this page's messages are not theirs to send. */
async function renewToken() {
  const html = await fetch("./").then((response) => response.text()).catch(() => "");
  const page = new DOMParser().parseFromString(html, "text/html");
  if (JSON.parse(page.getElementById("composer")?.dataset.settings ?? "{}").storage !== settings.storage) return false;
  csrfToken = page.querySelector("meta[name=csrf-token]").content;
  return true;
}
