// What the chat page's scripts share.

export const $ = (id) => document.getElementById(id);
export const settings = JSON.parse($("composer").dataset.settings);
export const complain = (text) => ($("problem").textContent = text);
export const fromTemplate = (id) => $(id).content.firstElementChild.cloneNode(true);
export const scrollToEnd = () => ($("scroller").scrollTop = $("scroller").scrollHeight);

export function readableSize(bytes) {
  return bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

/** The session has ended. What is unsent stays saved, unless a sign-out has cleared it. */
export function leave() {
  document.body.hidden = true;
  location.replace("signin");
}
