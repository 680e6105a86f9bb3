// Finishes a page in the browser: wide things on a phone, anchors, and the %pip line.

// On a phone a figure keeps a size at which its text can be read, and scrolls.
function frameFigure(image) {
  const frame = Object.assign(document.createElement("div"), { className: "kk-figure" });
  frame.style.setProperty("--width", `${image.getAttribute("width")}px`);
  const button = Object.assign(document.createElement("button"), { className: "kk-fit" });
  const label = () => {
    const isWhole = frame.classList.contains("kk-whole");
    button.textContent = isWhole ? "Enlarge" : "Swipe for more, or show it whole";
  };
  button.addEventListener("click", () => {
    frame.classList.toggle("kk-whole");
    label();
  });
  label();
  image.replaceWith(frame, button);
  frame.append(image);
}

// What is still wider than its column scrolls, and course.css fades the cut edge.
function markOverflow(article) {
  const inline = [...article.querySelectorAll("mjx-container:not([display])")];
  const column = "p, li, dd, td, th, legend, label, div";
  const isCut = (box) => box.firstChild.offsetWidth > box.closest(column).clientWidth;
  // All are measured before any is changed, or each would lay the page out again.
  const cut = inline.map(isCut);
  inline.forEach((box, i) => box.classList.toggle("kk-scrolls", cut[i]));

  const scrollers = ".kk-scrolls, .kk-figure, div.math, pre, .pst-scrollable-table-container";
  const boxes = [...article.querySelectorAll(`${scrollers}, .text_html:has(table)`)];
  const sides = boxes.map(hiddenSides);
  boxes.forEach((box, i) => (box.dataset.more = sides[i]));
}

function hiddenSides({ scrollLeft, scrollWidth, clientWidth }) {
  const hiddenRight = scrollWidth - clientWidth - scrollLeft;
  return [scrollLeft > 2 && "left", hiddenRight > 2 && "right"].filter(Boolean).join(" ");
}

document.addEventListener("DOMContentLoaded", async () => {
  const article = document.querySelector("article.bd-article");
  if (!article) return;
  // Only the reader's browser knows the site's address.
  const site = new URL("..", document.querySelector("script[src*='_static/page.js']").src).href;
  for (const line of article.querySelectorAll(".kk-pip pre"))
    line.textContent = line.textContent.replace("https://THIS-SITE/", site);
  article.querySelectorAll(".cell_output img[width]").forEach(frameFigure);

  let hasMoved = performance.getEntriesByType("navigation")[0]?.type !== "navigate";
  for (const type of ["wheel", "pointerdown", "keydown"])
    addEventListener(type, () => (hasMoved = true), { once: true, passive: true });
  await window.mathsIsSet;
  new ResizeObserver(() => requestAnimationFrame(() => markOverflow(article))).observe(article);
  const onScroll = ({ target }) => (target.dataset.more = hiddenSides(target));
  article.addEventListener("scroll", onScroll, { capture: true });
  // Setting the maths has moved the place that the link was for.
  if (!hasMoved) document.querySelector(":target")?.scrollIntoView({ behavior: "instant" });
});
