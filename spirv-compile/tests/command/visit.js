// Uses the page as a reader would, and leaves what it saw in its place, for `page.rs` to judge.
(async () => {
  const shown = () => document.querySelector("section:not([hidden])");
  const all = (selector) => [...shown().querySelectorAll(selector)];
  const texts = (selector) => all(selector).map((element) => element.textContent.trim());
  const holding = (selector, text) => all(selector).find((element) => element.textContent.includes(text));
  const send = (type, target, part = 0.5) => {
    const { left, width } = target.getBoundingClientRect();
    target.dispatchEvent(new PointerEvent(type, { bubbles: true, cancelable: true, clientX: left + width * part }));
  };
  const isInSight = (element) => {
    const [box, view] = [element, element.closest(".scroll")].map((it) => it.getBoundingClientRect());
    return view.top <= box.top && box.bottom <= view.bottom;
  };
  const seen = {
    title: document.title,
    heading: texts("h1")[0],
    files: texts(".file h3"),
    source: texts(".file code"),
    scripts: document.scripts.length,
    foreign: document.querySelectorAll("img, [onerror], [src], link, iframe").length,
    requests: performance.getEntriesByType("resource").length,
    backgrounds: ["light", "dark"].map((scheme) => {
      document.documentElement.style.colorScheme = scheme;
      return getComputedStyle(document.body).backgroundColor;
    }),
  };

  if (holding(".file p", "sin(")) {
    send("pointermove", holding(".block p", "image_store"));
    seen.hoveredLine = texts(".file .hovered code");
    send("click", holding(".file p", "sin("));
    seen.pickedMnemonics = texts(".block .picked b");
    seen.pickedIsInSight = isInSight(all(".current")[0]);

    const node = all(".graph a").at(-1);
    send("click", node);
    seen.lastBlockEnd = texts(".block .picked b").at(-1);
    seen.blockIsInSight = isInSight(all(".current")[0]);

    send("click", all(".labels button")[0]);
    seen.peak = [texts(".labels button")[0], `peak ${texts(".current u")[0]}`];
    send("pointermove", all(".plot")[0], 0.9999);
    seen.plotEnd = all("output")[0].value;
    send("click", all(".holders button")[0]);
    seen.heaviestLine = texts(".file .picked code");

    const row = holding(".block p", "v_sin");
    const operand = new Range();
    operand.setStart(row.querySelector("b").nextSibling, 1);
    operand.setEnd(operand.startContainer, 3);
    row.dispatchEvent(new PointerEvent("click", { bubbles: true, clientX: operand.getBoundingClientRect().left + 1 }));
    seen.highlightedOperands = CSS.highlights.get("register").size;

    const changed = new Promise((resolve) => addEventListener("hashchange", resolve));
    document.querySelectorAll("nav a")[1].click();
    await changed;
    seen.secondHeading = texts("h1")[0];
  }
  // A comment is written out as it is, without escapes.
  document.body.replaceChildren(new Comment(`seen:${JSON.stringify(seen)}`));
})().catch((error) => document.body.replaceChildren(error.stack));
