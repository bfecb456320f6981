"use strict";

/** Links a section's source, assembly, graph and plot. An instruction is known by its index. */
function link(section) {
  const one = (selector) => section.querySelector(selector);
  const all = (selector) => [...section.querySelectorAll(selector)];
  const [source, assembly, graph] = [".source", ".assembly", ".graph"].map((pane) => one(`${pane} .scroll`));
  const [plot, rows, blocks, nodes] = [one(".plot"), all(".block p"), all(".block"), all(".graph a")];
  const indices = new Map(rows.map((row, index) => [row, index]));
  const blockNumbers = new Map(blocks.map((block, number) => [block, number]));
  const blockOf = (index) => blockNumbers.get(rows[index].parentNode);
  const lines = new Map(all(".source [data-line]").map((line) => [line.dataset.line, line]));
  const ofLine = Map.groupBy(rows.keys(), (index) => rows[index].dataset.line);
  const ofBlock = Map.groupBy(rows.keys(), blockOf);
  const edges = all(".edge");
  const marked = { hovered: [], picked: [], current: [] };

  function setClass(name, elements) {
    marked[name].forEach((element) => element.classList.remove(name));
    marked[name] = [...new Set(elements)].filter(Boolean);
    marked[name].forEach((element) => element.classList.add(name));
  }

  /** Marks instructions in every pane. Edges are marked for the block in question, if any. */
  function mark(name, chosen, block) {
    const parts = (index) => [rows[index], lines.get(rows[index].dataset.line), nodes[blockOf(index)]];
    const touches = ({ dataset }) => +dataset.from === block || +dataset.to === block;
    setClass(name, [...chosen.flatMap(parts), ...edges.filter(touches)]);
    const starts = chosen.filter((index, at) => chosen[at - 1] !== index - 1);
    const ends = chosen.filter((index, at) => chosen[at + 1] !== index + 1);
    const bands = starts.map((start, at) => `M${start} 0H${ends[at] + 1}V1H${start}z`);
    one(`.overlay .${name}`).setAttribute("d", bands.join(""));
  }

  /** Scrolls one pane, where `scrollIntoView` would move the page too. */
  function reveal(pane, element) {
    if (!element) return;
    const [view, box] = [pane, element].map((it) => it.getBoundingClientRect());
    if (box.top < view.top + 24 || box.bottom > view.bottom - 24) {
      pane.scrollTop += box.top - view.top - view.height / 3;
    }
  }

  /** An instruction and the others of its line, a line's, or a block's. */
  function instruction(index) {
    const line = rows[index].dataset.line;
    return { index, chosen: line ? ofLine.get(line) : [index], block: blockOf(index) };
  }

  function subjectOf({ target, clientX }) {
    const [link, row] = [target.closest("a"), target.closest("p, button")];
    if (link) {
      const block = blockNumbers.get(document.getElementById(link.getAttribute("href").slice(1)));
      return { index: ofBlock.get(block)[0], chosen: ofBlock.get(block), block };
    }
    if (indices.has(row)) return instruction(indices.get(row));
    if (row?.dataset.line) {
      // Each click goes on to the line's next run of instructions.
      const chosen = ofLine.get(row.dataset.line);
      const current = lines.get(row.dataset.line).classList.contains("picked") ? indices.get(marked.current[0]) : -1;
      const next = chosen.find((index, at) => index > current && chosen[at - 1] !== index - 1);
      return { index: next ?? chosen[0], chosen };
    }
    if (target.dataset.instruction) return instruction(+target.dataset.instruction);
    if (!plot.contains(target)) return null;
    const { left, width } = plot.getBoundingClientRect();
    const index = Math.max(0, Math.min(rows.length - 1, Math.floor(((clientX - left) / width) * rows.length)));
    return instruction(index);
  }

  function pick({ index, chosen, block }, from) {
    mark("picked", chosen, block);
    setClass("current", [rows[index]]);
    reveal(assembly, rows[index]);
    const line = chosen.map((it) => lines.get(rows[it].dataset.line)).find(Boolean);
    if (!source.contains(from)) reveal(source, line);
    if (!graph.contains(from)) reveal(graph, nodes[blockOf(index)]);
  }

  function describe(index) {
    const [offset, , , sgprs, vgprs, code] = [...rows[index].children].map((cell) => cell.textContent);
    return `0x${offset} ${code.split(" ")[0]}: ${vgprs} VGPRs, ${sgprs} SGPRs`;
  }

  /** Shows in the plot and the graph what is in sight. It goes by sizes, to lay out no hidden block. */
  function showWindow() {
    const indexAt = (y) => {
      const number = Math.max(0, blocks.findLastIndex((block) => block.offsetTop - blocks[0].offsetTop <= y));
      const [block, members] = [blocks[number], ofBlock.get(number)];
      const part = (y - block.offsetTop + blocks[0].offsetTop) / block.offsetHeight;
      return members[0] + Math.min(1, part) * members.length;
    };
    const [first, last] = [0, assembly.clientHeight].map((y) => indexAt(assembly.scrollTop + y));
    one(".window").setAttribute("x", first);
    one(".window").setAttribute("width", last - first < rows.length ? last - first : 0);
    if (assembly.matches(":hover")) reveal(graph, nodes[blockOf(Math.floor((first + last) / 2))]);
  }

  section.addEventListener("pointermove", (event) => {
    const subject = subjectOf(event);
    mark("hovered", subject?.chosen ?? [], subject?.block);
    const isOnPlot = plot.contains(event.target);
    one("output").value = isOnPlot ? describe(subject.index) : "";
    if (isOnPlot && event.buttons) pick(subject, plot);
  });
  section.addEventListener("pointerleave", () => mark("hovered", []));
  section.addEventListener("click", (event) => {
    const subject = subjectOf(event);
    if (!subject || !getSelection().isCollapsed) return;
    event.preventDefault();
    highlightRegisters(rows, assembly.contains(event.target) ? registersAt(event) : null);
    pick(subject, event.target);
  });
  addEventListener("keydown", ({ key }) => {
    if (key !== "Escape") return;
    mark("picked", []);
    setClass("current", []);
    highlightRegisters(rows, null);
  });
  assembly.addEventListener("scroll", showWindow);
  new ResizeObserver(() => section.hidden || showWindow()).observe(assembly);
  reveal(source, one(".source [data-line]"));
}

/** The registers that some operands name, and where in the text. */
function registersIn(text) {
  const pattern = /\b(?:([sv])(?:(\d+)\b|\[(\d+):(\d+)\])|(vcc|exec|m0)(?:_lo|_hi)?\b)/g;
  return [...text.matchAll(pattern)].map(({ 0: name, 1: bank, 2: only, 3: first, 4: last, 5: special, index }) => ({
    bank: bank ?? special,
    first: +(only ?? first ?? 0),
    last: +(only ?? last ?? 0),
    start: index,
    end: index + name.length,
  }));
}

const operandsOf = (row) => row.querySelector("b").nextSibling;

function rangeOf(text, { start, end }) {
  const range = new Range();
  range.setStart(text, start);
  range.setEnd(text, end);
  return range;
}

function registersAt({ target, clientX }) {
  const text = operandsOf(target.closest("p"));
  return registersIn(text.data).find((registers) => {
    const { left, right } = rangeOf(text, registers).getBoundingClientRect();
    return left <= clientX && clientX <= right;
  });
}

/** Highlights every operand that overlaps these registers. */
function highlightRegisters(rows, wanted) {
  if (!CSS.highlights) return;
  const highlight = new Highlight();
  const overlaps = ({ bank, first, last }) => bank === wanted.bank && first <= wanted.last && wanted.first <= last;
  for (const text of wanted ? rows.map(operandsOf) : []) {
    for (const { start, end } of registersIn(text.data).filter(overlaps)) {
      highlight.add(new StaticRange({ startContainer: text, startOffset: start, endContainer: text, endOffset: end }));
    }
  }
  CSS.highlights.set("register", highlight);
}

const sections = [...document.querySelectorAll("section")];
const linked = new Set();

/** Shows only the section that the address names, or the first. */
function show() {
  const shown = document.getElementById(location.hash.slice(1))?.closest("section") ?? sections[0];
  const entries = document.querySelectorAll("nav tbody tr");
  sections.forEach((section, number) => {
    section.hidden = section !== shown;
    entries[number]?.classList.toggle("picked", section === shown);
  });
  if (shown && !linked.has(shown)) link(shown);
  linked.add(shown);
}

document.body.classList.add("scripted");
addEventListener("hashchange", show);
show();
