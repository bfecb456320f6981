/** The table of shaders, sorted and filtered. Only the rows near those in sight are in the document. */
class Table {
  static ROW_HEIGHT = 20;
  static SPARE_ROWS = 100;

  constructor(nav, onPick) {
    const one = (selector) => nav.querySelector(selector);
    [this.view, this.body, this.filter, this.count] = [".rows", "tbody", "input", "output"].map(one);
    this.headings = [...nav.querySelectorAll("th")];
    this.rows = [...this.body.rows];
    this.body.replaceChildren();
    this.body.hidden = this.filter.hidden = false;
    // The history keeps these over a reload.
    this.order = history.state?.order ?? null;
    this.filter.value = history.state?.filter ?? "";

    this.filter.addEventListener("input", () => this.arrange());
    this.view.addEventListener("scroll", () => this.draw());
    new ResizeObserver(() => this.draw()).observe(this.view);
    this.view.addEventListener("click", (event) => {
      const [heading, row] = ["th", "tbody tr"].map((it) => event.target.closest(it));
      event.preventDefault();
      if (heading) this.sortBy(heading);
      if (row) onPick(this.rows.indexOf(row));
    });
    this.view.addEventListener("keydown", (event) => {
      const next = moved(event.key, this.shown.indexOf(this.picked), this.shown.length);
      if (next === undefined) return;
      event.preventDefault();
      this.view.focus();
      onPick(this.rows.indexOf(this.shown[next]));
    });
    this.arrange();
  }

  get state() {
    return { order: this.order, filter: this.filter.value };
  }

  /** The largest number comes first, and a second click turns the order round. */
  sortBy({ cellIndex: column, classList }) {
    const sign = this.order?.column === column ? -this.order.sign : classList.contains("number") ? -1 : 1;
    this.order = { column, sign };
    this.arrange();
  }

  arrange() {
    const words = this.filter.value.toLowerCase().split(/\s+/).filter(Boolean);
    const textOf = (row) => (row.words ??= Array.from(row.cells, (cell) => cell.textContent).join(" ").toLowerCase());
    this.shown = this.rows.filter((row) => words.every((word) => textOf(row).includes(word)));
    const { column, sign } = this.order ?? {};
    if (this.headings[column]) {
      const isNumber = this.headings[column].classList.contains("number");
      const keyOf = ({ dataset, textContent }) => (isNumber ? parseFloat(dataset.n ?? textContent) || 0 : textContent);
      const compare = isNumber ? (a, b) => a - b : new Intl.Collator().compare;
      const keyed = this.shown.map((row) => [keyOf(row.cells[column]), row]);
      this.shown = keyed.sort(([a], [b]) => sign * compare(a, b)).map(([, row]) => row);
    }
    this.headings.forEach((it, at) => (it.ariaSort = at !== column ? null : sign > 0 ? "ascending" : "descending"));
    this.count.value = `${words.length ? `${this.shown.length} of ` : ""}${this.rows.length} shaders`;
    history.replaceState(this.state, "");
    this.drawn = null;
    this.scrollTo(0);
  }

  scrollTo(top) {
    this.draw(top);
    this.view.scrollTop = top;
  }

  draw(top = this.view.scrollTop) {
    const { ROW_HEIGHT, SPARE_ROWS } = Table;
    const step = (pixels) => Math.floor(pixels / ROW_HEIGHT / SPARE_ROWS);
    const first = clamp((step(top) - 1) * SPARE_ROWS, 0, this.shown.length);
    const end = Math.min((step(top + this.view.clientHeight) + 2) * SPARE_ROWS, this.shown.length);
    if (this.drawn === `${first} ${end}`) return;
    this.drawn = `${first} ${end}`;
    this.body.replaceChildren(...this.shown.slice(first, end));
    this.body.parentNode.style.margin = `${first * ROW_HEIGHT}px 0 ${(this.shown.length - end) * ROW_HEIGHT}px`;
  }

  pick(number) {
    this.picked?.classList.remove("picked");
    this.picked = this.rows[number];
    this.picked.classList.add("picked");
    const top = this.shown.indexOf(this.picked) * Table.ROW_HEIGHT;
    // The headings cover one row.
    const room = this.view.clientHeight - 2 * Table.ROW_HEIGHT;
    if (top >= 0) this.scrollTo(clamp(this.view.scrollTop, top - room, top));
  }
}

const sections = [...document.querySelectorAll("section")];
const nav = document.querySelector("nav");
const parsed = new Promise((resolve) => addEventListener("DOMContentLoaded", resolve));

async function unpack({ textContent }) {
  const bytes = Uint8Array.from(atob(textContent), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate-raw"))).text();
}

/** A section that the page holds packed or not at all, under a heading like the first one's. */
async function sectionOf(row) {
  const [file, ...others] = Array.from(row.cells, (cell) => cell.textContent);
  const heading = sections[0].querySelector("h1").cloneNode(true);
  const texts = [file.slice(0, file.lastIndexOf("/") + 1), file.slice(file.lastIndexOf("/") + 1), ...others];
  [...heading.children].forEach((part, index) => (part.textContent = texts[index]));
  // The packs come after this script, so that the table is there before they are read.
  await parsed;
  const [section, pack] = [document.createElement("section"), document.getElementById(`p${row.dataset.pack}`)];
  section.innerHTML = pack ? await unpack(pack) : document.getElementById("left-out").innerHTML;
  section.prepend(heading);
  return section;
}

/** Shows only the section that the address names, or the first. */
async function show() {
  const named = +location.hash.match(/^#s(\d+)$/)?.[1];
  const number = named < (table?.rows.length ?? 1) ? named : 0;
  table?.pick(number);
  const section = sections[number] ?? (table && (await sectionOf(table.picked)));
  // Another row may have been picked meanwhile.
  if (!section || (table && table.picked !== table.rows[number])) return;
  for (const other of document.querySelectorAll("section")) {
    if (sections.includes(other)) other.hidden = other !== section;
    else other.remove();
  }
  if (!section.isConnected) sections.at(-1).after(section);
  if (table) document.title = `${table.picked.cells[0].textContent} · spirv-compile`;
  if (!section.takeKey && section.querySelector(".panes")) link(section);
}

document.body.classList.add("scripted");
// With their ids, the browser would scroll the table out of sight.
sections.forEach((section) => section.removeAttribute("id"));
const table = nav && new Table(nav, (number) => {
  history.pushState(table.state, "", `#s${number}`);
  show();
});
addEventListener("hashchange", show);
addEventListener("keydown", (event) => document.querySelector("section:not([hidden])")?.takeKey?.(event));
show();
