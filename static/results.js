// The side panel, and moving through tiles and heat maps from the keyboard.
"use strict";

const panel = document.getElementById("panel");
const panelBody = document.getElementById("panel-body");
let opener;

function select(link) {
  opener?.classList.remove("selected");
  opener = link;
  link?.classList.add("selected");
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[data-panel], [data-panel] a");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  if (!panel.contains(link)) select(link);
  htmx.ajax("GET", link.href, { source: panelBody, target: panelBody });
});

panel.addEventListener("close", () => {
  opener?.focus();
  select(undefined);
  panelBody.replaceChildren(); // which also ends its polling
});

// Tab may leave the panel, which makes way if it covers the new stop.
document.addEventListener("focusin", ({ target }) => {
  if (!panel.open || panel.contains(target) || !target.matches(":focus-visible")) return;
  const { left, width } = target.getBoundingClientRect();
  if (left + width / 2 < panel.offsetLeft) return;
  select(undefined);
  panel.close();
});

document.addEventListener("htmx:afterSwap", (event) => {
  if (event.target === panelBody) {
    document.getElementById("panel-page").href = event.detail.xhr.responseURL;
    panel.show();
    panel.scrollTop = 0;
    panelBody.focus({ preventScroll: true });
  } else if (["found", "run"].includes(event.target.id)) {
    const news = event.target.querySelector("[data-announce], .answer h2, [role=alert]");
    document.getElementById("news").textContent = news?.textContent ?? "";
    keepGrouping();
  }
});

// The links around the grid are not swapped with it, so they learn its new grouping here.
function keepGrouping() {
  const by = document.querySelector(".filters [name=by]")?.value;
  if (by === undefined) return;
  for (const link of document.querySelectorAll("#run a[href^='?']:not(#found a)")) {
    const query = new URLSearchParams(link.search);
    if (by) query.set("by", by);
    else query.delete("by");
    link.setAttribute("href", `?${query}`);
  }
}

// The link to the rest of a list leads to its end. Its start is what one was reading.
addEventListener("load", () => document.querySelector(".rest:target")?.parentElement.scrollIntoView());

// A button that loads cards is replaced by them, so the first of them takes its focus.
document.addEventListener("htmx:beforeSwap", (event) => {
  if (!event.target.matches(".more")) return;
  const list = event.target.parentElement;
  const first = list.children.length - 1;
  const focusFirst = () => list.children[first].querySelector("a")?.focus({ preventScroll: true });
  list.addEventListener("htmx:afterSettle", focusFirst, { once: true });
});

// Filters that are not set stay out of the URL.
document.addEventListener("htmx:configRequest", (event) => {
  if (!event.target.matches(".filters")) return;
  for (const [name, value] of [...event.detail.formData]) {
    if (value === "") event.detail.formData.delete(name);
  }
});

// A [data-arrows] group is one stop for Tab, however many links it holds.
document.addEventListener("htmx:load", (event) => {
  for (const link of event.target.querySelectorAll("[data-arrows] > a + a")) link.tabIndex = -1;
});

function inNextRow(link, step) {
  const middle = link.offsetLeft + link.offsetWidth / 2;
  const distance = (other) => Math.abs(other.offsetLeft + other.offsetWidth / 2 - middle);
  let other = link;
  while (other && other.offsetTop === link.offsetTop) other = other[step];
  while (other?.[step]?.offsetTop === other?.offsetTop && other && distance(other[step]) < distance(other)) {
    other = other[step];
  }
  return other;
}

const MOVES = {
  ArrowLeft: (link) => link.previousElementSibling,
  ArrowRight: (link) => link.nextElementSibling,
  ArrowUp: (link) => inNextRow(link, "previousElementSibling"),
  ArrowDown: (link) => inNextRow(link, "nextElementSibling"),
  Home: (link) => link.parentElement.firstElementChild,
  End: (link) => link.parentElement.lastElementChild,
};

document.addEventListener("keydown", (event) => {
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  const link = event.target;
  if (event.key === "Escape") {
    panel.close();
  } else if (event.key === "/" && !link.matches("input, select, textarea")) {
    event.preventDefault();
    document.querySelector("input[type=search]")?.focus();
  } else if (event.key in MOVES && link.matches("[data-arrows] > a")) {
    event.preventDefault();
    const next = MOVES[event.key](link);
    if (!next) return;
    for (const stop of link.parentElement.querySelectorAll("a:not([tabindex='-1'])")) stop.tabIndex = -1;
    next.tabIndex = 0;
    next.focus();
  }
});
