// Behaviour that every page shares. Pages opt in with classes and data attributes.
"use strict";

const root = document.documentElement;
if (localStorage.theme) root.dataset.theme = localStorage.theme;

function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  localStorage.theme = root.dataset.theme = (root.dataset.theme ?? system) === "dark" ? "light" : "dark";
}

let toastTimer;
function toast(text) {
  const box = document.getElementById("toast");
  box.textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (box.textContent = ""), 4000);
}

async function copyText(block) {
  // Browsers offer the clipboard only over HTTPS and on loopback.
  if (navigator.clipboard) {
    await navigator.clipboard.writeText(block.textContent.trim());
    toast("Copied");
  } else {
    getSelection().selectAllChildren(block);
    toast("Selected: press Ctrl+C to copy");
  }
}

function addCopyButtons() {
  for (const block of document.querySelectorAll(":not(.copyable) > pre.copy")) {
    const frame = Object.assign(document.createElement("div"), { className: "copyable" });
    const button = Object.assign(document.createElement("button"), {
      type: "button",
      className: "button small",
      textContent: "Copy",
    });
    button.addEventListener("click", () => copyText(block));
    block.replaceWith(frame);
    frame.append(block, button);
  }
}

document.addEventListener("htmx:load", addCopyButtons);

// What scrolls is a stop for Tab, so that the arrow keys can move it.
const scrollers = new ResizeObserver((entries) => {
  for (const { target } of entries) {
    if (target.scrollWidth > target.clientWidth || target.scrollHeight > target.clientHeight) target.tabIndex = 0;
    else target.removeAttribute("tabindex");
  }
});
document.addEventListener("htmx:load", () => {
  scrollers.disconnect();
  for (const each of document.querySelectorAll(".scrolls, pre:not([aria-hidden]), :is(.detail, .document) table")) scrollers.observe(each);
});

document.addEventListener("htmx:sendError", () => toast("The server cannot be reached."));
document.addEventListener("htmx:responseError", (event) =>
  toast(event.detail.xhr.getResponseHeader("Outage") ?? `The server answered with error ${event.detail.xhr.status}.`),
);

function closeMenusBut(inUse) {
  for (const menu of document.querySelectorAll("details.menu[open]")) {
    if (!menu.contains(inUse)) menu.open = false;
  }
}

document.addEventListener("click", (event) => {
  if (event.target.closest("[data-switch-theme]")) switchTheme();
  closeMenusBut(event.target);
});

document.addEventListener("keydown", (event) => {
  if (event.key !== "Escape") return;
  for (const menu of document.querySelectorAll("details.menu[open]")) {
    if (menu.contains(event.target)) menu.querySelector("summary").focus();
    menu.open = false;
  }
});

// A menu that Tab has left would cover the next stops.
document.addEventListener("focusin", (event) => closeMenusBut(event.target));

document.addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm ?? event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

// A .dropzone hands the files that are dropped on it to the file input inside it.
for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    const zone = event.target.closest?.(".dropzone");
    if (!zone) return;
    event.preventDefault();
    zone.classList.toggle("over", type === "dragover");
    if (type === "drop") {
      const input = zone.querySelector("input[type=file]");
      input.files = event.dataTransfer.files;
      input.dispatchEvent(new Event("change", { bubbles: true }));
    }
  });
}
document.addEventListener("answered", (event) => {
  if (event.target.closest("[data-reload]")) location.replace(location.href);
});
