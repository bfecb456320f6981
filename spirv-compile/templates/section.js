"use strict";

const range = (first, end) => Array.from({ length: end - first }, (_, index) => first + index);
const clamp = (value, least, most) => Math.max(least, Math.min(most, value));

/** Where a key leads in a list of this length, if it moves at all. */
function moved(key, at, length) {
  const to = { ArrowUp: at - 1, ArrowDown: at + 1, PageUp: at - 10, PageDown: at + 10, Home: 0, End: length - 1 }[key];
  return to === undefined || length === 0 ? undefined : clamp(to, 0, length - 1);
}

/** Links a section's source, assembly, graph and plot. An instruction is known by its index. */
function link(section) {
  const one = (selector) => section.querySelector(selector);
  const all = (selector) => [...section.querySelectorAll(selector)];
  const [source, assembly, graph] = [".source", ".assembly", ".graph"].map((pane) => one(`${pane} .scroll`));
  const [plot, rows, blocks, nodes] = [one(".plot"), all(".block p"), all(".block"), all(".graph a")];
  const [edges, frames, sourceRows] = [all(".edge"), all(".graph .loop"), all(".source [data-line]")];
  const indices = new Map(rows.map((row, index) => [row, index]));
  const blockNumbers = new Map(blocks.map((block, number) => [block, number]));
  const blockOf = (index) => blockNumbers.get(rows[index].parentNode);
  const lines = new Map(sourceRows.map((line) => [line.dataset.line, line]));
  const ofLine = Map.groupBy(rows.keys(), (index) => rows[index].dataset.line);
  const ofBlock = Map.groupBy(rows.keys(), blockOf);
  const cells = (index) => [...rows[index].firstChild.children].map((cell) => cell.textContent);
  const marked = { hovered: [], picked: [], current: [] };
  let picked = null;
  let pressedAt = null;

  function setClass(name, elements) {
    marked[name].forEach((element) => element.classList.remove(name));
    marked[name] = [...new Set(elements)].filter(Boolean);
    marked[name].forEach((element) => element.classList.add(name));
  }

  /** Marks instructions in every pane. Edges are marked for the block in question, if any. */
  function mark(name, subject) {
    const { chosen = [], block, frame } = subject ?? {};
    const parts = (index) => [rows[index], lines.get(rows[index].dataset.line), nodes[blockOf(index)]];
    const touches = ({ dataset }) => +dataset.from === block || +dataset.to === block;
    setClass(name, [...chosen.flatMap(parts), ...edges.filter(touches), frame]);
    const starts = chosen.filter((index, at) => chosen[at - 1] !== index - 1);
    const ends = chosen.filter((index, at) => chosen[at + 1] !== index + 1);
    const bands = starts.map((start, at) => `M${start} 0H${ends[at] + 1}V1H${start}z`);
    one(`.overlay .${name}`).setAttribute("d", bands.join(""));
  }

  /** Scrolls one pane, within the part of it that the window shows. */
  function reveal(pane, element) {
    if (!element) return;
    const [view, box] = [pane, element].map((it) => it.getBoundingClientRect());
    const height = clamp(innerHeight - view.top, 100, pane.clientHeight);
    if (box.top < view.top + 24 || box.bottom > view.top + height - 24) {
      pane.scrollTop += box.top - view.top - height / 3;
    }
  }

  // What can be picked: an instruction with the others of its line, a line, a block or a loop.
  function instruction(index) {
    const line = rows[index].dataset.line;
    return { index, chosen: line ? ofLine.get(line) : [index], block: blockOf(index) };
  }

  /** Each time it goes on to the line's next run of instructions. */
  function line(row) {
    const chosen = ofLine.get(row.dataset.line);
    const current = picked?.chosen === chosen ? picked.index : -1;
    const next = chosen.find((index, at) => index > current && chosen[at - 1] !== index - 1);
    return { index: next ?? chosen[0], chosen };
  }

  const block = (number) => ({ index: ofBlock.get(number)[0], chosen: ofBlock.get(number), block: number });
  const loop = (frame) => frame && { index: +frame.dataset.first, chosen: range(+frame.dataset.first, +frame.dataset.end), frame };
  /** From the outermost in. */
  const loopsAround = (index) => frames.filter(({ dataset }) => +dataset.first <= index && index < +dataset.end);

  function linked({ dataset }) {
    return dataset.block ? block(+dataset.block) : instruction(+dataset.instruction);
  }

  function subjectOf({ target, clientX }) {
    const [link, row] = [target.closest("[data-block], [data-instruction]"), target.closest("p")];
    if (link) return linked(link);
    if (frames.includes(target)) return loop(target);
    if (target.matches(".tag.loop")) return loop(loopsAround(block(blockNumbers.get(target.closest(".block"))).index).at(-1));
    if (indices.has(row)) return instruction(indices.get(row));
    if (row?.dataset.line) return line(row);
    if (!plot.contains(target)) return null;
    const { left, width } = plot.getBoundingClientRect();
    return instruction(clamp(Math.floor(((clientX - left) / width) * rows.length), 0, rows.length - 1));
  }

  function pick(subject, from) {
    picked = subject;
    mark("picked", subject);
    setClass("current", [rows[subject?.index]]);
    one("output").value = describe(subject);
    if (!subject) return;
    const { index, chosen } = subject;
    reveal(assembly, rows[index]);
    if (!source.contains(from)) reveal(source, chosen.map((it) => lines.get(rows[it].dataset.line)).find(Boolean));
    if (!graph.contains(from)) reveal(graph, nodes[blockOf(index)]);
  }

  function describe(subject) {
    if (!subject) return "";
    if (subject.frame) {
      const figures = subject.chosen.map(cells);
      const cycles = figures.reduce((sum, cell) => sum + parseInt(cell[2]), 0);
      const vgprs = figures.reduce((most, cell) => Math.max(most, cell[4]), 0);
      return `loop: ${figures.length} instructions, ${cycles} cycles to issue, up to ${vgprs} VGPRs`;
    }
    const [offset, , , sgprs, vgprs] = cells(subject.index);
    return `0x${offset} ${rows[subject.index].querySelector("b").textContent}: ${vgprs} VGPRs, ${sgprs} SGPRs`;
  }

  function subjectOfKey({ key, target }) {
    const index = picked?.index ?? -1;
    if (key.toLowerCase() === "l") {
      const around = loopsAround(index);
      return loop(around.at(around.includes(picked?.frame) ? around.indexOf(picked.frame) - 1 : -1));
    }
    if (target === source) {
      const row = lines.get(rows[index]?.dataset.line);
      const next = key === "Enter" ? row : sourceRows[moved(key, sourceRows.indexOf(row), sourceRows.length)];
      return next && line(next);
    }
    if (target !== assembly) return null;
    const [link, next] = [rows[index]?.querySelector("a"), moved(key, index, rows.length)];
    return key === "Enter" ? link && linked(link) : next !== undefined && instruction(next);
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

  /** In a low window the panes lie below its edge. */
  function showPanes() {
    const { top, bottom } = assembly.getBoundingClientRect();
    if (rows[picked.index].getBoundingClientRect().bottom > innerHeight - 40) scrollBy(0, Math.min(top, bottom + 8 - innerHeight));
  }

  section.addEventListener("pointerdown", (event) => (pressedAt = event));
  section.addEventListener("pointermove", (event) => {
    const subject = subjectOf(event);
    mark("hovered", subject);
    const isOnPlot = plot.contains(event.target);
    if (isOnPlot && event.buttons) pick(subject, plot);
    one("output").value = describe(isOnPlot ? subject : picked);
  });
  section.addEventListener("pointerleave", () => mark("hovered", null));
  section.addEventListener("click", (event) => {
    const [subject, row] = [subjectOf(event), event.target.closest("p")];
    const isDrag = pressedAt && Math.hypot(event.clientX - pressedAt.clientX, event.clientY - pressedAt.clientY) > 4;
    pressedAt = null;
    // Dragging over rows selects their text.
    if (!subject || (row && isDrag)) return;
    highlightRegisters(rows, indices.has(row) ? registersAt(event) : null);
    pick(subject, event.target);
    showPanes();
  });
  // Only the section that is shown takes keys, and one that is dropped leaves no listener behind.
  section.takeKey = (event) => {
    if (event.target.matches?.("input") || event.ctrlKey || event.metaKey || event.altKey) return;
    const subject = subjectOfKey(event);
    if (!subject && event.key !== "Escape") return;
    event.preventDefault();
    highlightRegisters(rows, null);
    pick(subject || null, null);
    if (subject) showPanes();
  };
  assembly.addEventListener("scroll", showWindow);
  new ResizeObserver(() => section.checkVisibility() && showWindow()).observe(assembly);
  all(".splitter").forEach(makeDraggable);
  reveal(source, sourceRows[0]);
  if (one(".dearest button")) pick(linked(one(".dearest button")), null);
}

/** Lets a splitter share out the width of the panes on its two sides. */
function makeDraggable(splitter) {
  const LEAST_WIDTH = 60;
  const move = (pixels) => {
    const panes = [...splitter.parentNode.querySelectorAll(".pane")];
    const widths = panes.map((pane) => pane.offsetWidth);
    const left = panes.indexOf(splitter.previousElementSibling);
    const shift = clamp(pixels, LEAST_WIDTH - widths[left], widths[left + 1] - LEAST_WIDTH);
    widths[left] += shift;
    widths[left + 1] -= shift;
    panes.forEach((pane, index) => (pane.style.cssText += `;flex:${widths[index]} 1 0;min-width:0`));
  };
  splitter.addEventListener("pointerdown", (event) => {
    event.preventDefault();
    splitter.setPointerCapture(event.pointerId);
  });
  splitter.addEventListener("pointermove", ({ pointerId, clientX }) => {
    const { left, width } = splitter.getBoundingClientRect();
    if (splitter.hasPointerCapture(pointerId)) move(clientX - left - width / 2);
  });
  splitter.addEventListener("keydown", ({ key }) => {
    const pixels = { ArrowLeft: -40, ArrowRight: 40 }[key];
    if (pixels) move(pixels);
  });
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

