// Keeps what is unsent in the browser, for each person apart. Where a browser refuses, it lasts only as long as the page.

import { settings } from "./chat-page.js";

const NAME = `gatehouse-${settings.storage}`;
const FILES = "composer";
let forgotten = false;

const database = new Promise((resolve, reject) => {
  const request = indexedDB.open(NAME);
  request.onupgradeneeded = () => request.result.createObjectStore("unsent");
  request.onsuccess = () => resolve(request.result);
  request.onerror = reject;
}).catch(() => null);

/** Resolves to the request's result once it is committed, or to undefined. */
async function transact(ask) {
  try {
    const transaction = (await database).transaction("unsent", "readwrite");
    const request = ask(transaction.objectStore("unsent"));
    return await new Promise((resolve, reject) => {
      transaction.oncomplete = () => resolve(request.result);
      transaction.onabort = reject;
    });
  } catch {
    return undefined;
  }
}

// Text goes to localStorage, whose writes are done before a reload can begin.
function withLocalStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

const put = (key, value) => (forgotten ? undefined : transact((store) => store.put(value, key)));

export const text = () => withLocalStorage((storage) => storage.getItem(NAME)) ?? "";
export const keepText = (words) =>
  withLocalStorage((storage) => (words && !forgotten ? storage.setItem(NAME, words) : storage.removeItem(NAME)));
export const files = async () => (await transact((store) => store.get(FILES))) ?? [];
export const keepFiles = (chosen) => put(FILES, chosen);
export const keep = (message) => put(message.key, message);
export const drop = (message) => transact((store) => store.delete(message.key));

/** Oldest first, since a key begins with the time. */
export const messages = async () => ((await transact((store) => store.getAll())) ?? []).filter((each) => each.key);

export async function forgetAll() {
  forgotten = true;
  keepText("");
  await transact((store) => store.clear());
}
