// What the console's scripts share: the line that says what has happened, also across a change of page.

export const $ = (id) => document.getElementById(id);
export const OFFLINE = "Gatehouse cannot be reached.";
const TOAST_MS = 8000;
let toastTimer;

export function toast(words, bad = false) {
  Object.assign($("toast"), { textContent: words, className: bad ? "bad" : "" });
  clearTimeout(toastTimer);
  if (!bad) toastTimer = setTimeout(() => ($("toast").textContent = ""), TOAST_MS);
}

/** Opens a page of the console, which says `said`, and gives the focus back to the button with this label. */
export function go(path, said, label = "") {
  sessionStorage.setItem("arrival", JSON.stringify({ said, label }));
  const url = `${document.querySelector(".side .brand").href}/${path}`;
  if (url === location.href) location.reload();
  else location.assign(url);
}

const arrival = JSON.parse(sessionStorage.getItem("arrival"));
sessionStorage.removeItem("arrival");
if (arrival) {
  toast(arrival.said);
  if (arrival.label) document.querySelector(`button[aria-label="${CSS.escape(arrival.label)}"]`)?.focus();
}
