// A textarea with line numbers, colours and marked mistakes. Its own text is invisible: a copy behind it is what shows.

const TOKEN = /(#.*)|('''[^]*?(?:'''|$(?![^]))|"""(?:\\[^]|[^])*?(?:"""|$(?![^]))|'[^'\n]*'?|"(?:\\.|[^"\n])*"?)|(^[ \t]*\[\[[\w. ]+\]\])/gm;
const KINDS = ["comment", "string", "header"];

export function element(tag, className, textContent = "") {
  return Object.assign(document.createElement(tag), { className, textContent });
}

function coloured(text) {
  const rows = [element("div", "")];
  const add = (words, kind) =>
    words.split("\n").forEach((piece, index) => {
      if (index) rows.push(element("div", ""));
      if (piece) rows.at(-1).append(kind ? element("span", kind, piece) : piece);
    });
  let done = 0;
  for (const found of text.matchAll(TOKEN)) {
    add(text.slice(done, found.index));
    add(found[0], KINDS[found.slice(1).findIndex(Boolean)]);
    done = found.index + found[0].length;
  }
  add(text.slice(done));
  return rows;
}

export class Editor {
  constructor(area, behind) {
    Object.assign(this, { area, behind });
    area.addEventListener("input", () => this.draw());
    this.draw();
  }

  get text() {
    return this.area.value;
  }

  draw(problems = []) {
    const rows = coloured(this.text);
    for (const { line, words } of problems) {
      const row = rows[Math.min(line, rows.length) - 1];
      if (!row || row.className) continue;
      row.className = "faulty";
      row.append(element("i", "", words));
    }
    this.behind.replaceChildren(...rows);
    this.area.setAttribute("aria-invalid", problems.length > 0);
  }

  select(start, end) {
    this.area.focus({ preventScroll: true });
    this.area.setSelectionRange(start, end);
    this.behind.children[this.text.slice(0, start).split("\n").length - 1]?.scrollIntoView({ block: "center" });
  }

  goTo(line) {
    const end = this.text.split("\n").slice(0, line).join("\n").length;
    this.select(end, end);
  }
}
