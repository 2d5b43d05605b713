// What every form shares: errors come into view, long text has line numbers, and files add up.
"use strict";

const make = (tag, properties) => Object.assign(document.createElement(tag), properties);

function unfold(element) {
  for (let fold = element.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
}

// Only the numbers in view are drawn, as a paste may have a million lines.
function numberLines(box) {
  const frame = make("div", { className: "numbered" });
  const gutter = make("pre", { ariaHidden: "true" });
  box.replaceWith(frame);
  frame.append(gutter, box);
  box.wrap = "off";
  let count;
  const draw = () => {
    const height = parseFloat(getComputedStyle(box).lineHeight);
    const first = Math.floor(box.scrollTop / height);
    const shown = Math.min(count - first, Math.ceil(box.clientHeight / height) + 1);
    gutter.textContent = `${Array.from({ length: shown }, (_, n) => first + n + 1).join("\n")}\n\n\n`;
    gutter.scrollTop = box.scrollTop - first * height;
  };
  const recount = () => {
    count = box.value.split("\n").length;
    draw();
  };
  box.addEventListener("scroll", draw);
  box.addEventListener("input", recount);
  box.form.addEventListener("draft:restored", recount);
  new ResizeObserver(recount).observe(box);
}

function selectLine(box, number) {
  const lines = box.value.split("\n");
  const start = lines.slice(0, number - 1).reduce((sum, line) => sum + line.length + 1, 0);
  box.rows = Math.max(box.rows, Math.min(lines.length, 14));
  box.focus({ preventScroll: true });
  box.setSelectionRange(start, start + (lines[number - 1]?.length ?? 0));
  box.scrollTop = (number - 0.5) * parseFloat(getComputedStyle(box).lineHeight) - box.clientHeight / 2;
  box.scrollIntoView({ block: "nearest" });
}

// A message about typed text starts with its line, which becomes a button that selects it.
function linkLine(item, form) {
  const [start, name, number] = item.textContent.match(/^(.*?:|Line )(\d+):/) ?? [];
  if (!start) return;
  const ofFile = fileBox(form, name.slice(0, -1));
  const isTyped = /^(pasted text:|edited YAML:|prices:|objects:|Line )$/.test(name);
  const box = ofFile ?? (isTyped && (item.closest(".field") ?? form).querySelector(".numbered textarea[name]"));
  if (!box) return;
  const button = make("button", { type: "button", className: "line", textContent: ofFile ? name + number : `Line ${number}` });
  button.addEventListener("click", () => selectLine(box, Number(number)));
  item.replaceChildren(button, item.textContent.slice(start.length - 1));
}

function showErrors(within) {
  const errors = [...within.querySelectorAll("form :is(ul.errorlist, .conflict, .refusal)")];
  if (!errors.length) return;
  const [first] = errors;
  const form = first.closest("form");
  errors.forEach(unfold);
  for (const item of form.querySelectorAll("ul.errorlist li")) linkLine(item, form);
  first.tabIndex = -1;
  const line = first.querySelector(".line");
  if (line) line.click();
  else (first.closest(".field")?.querySelector("input, select, textarea") ?? first).focus({ preventScroll: true });
  first.scrollIntoView({ block: line ? "nearest" : "center" });
}

// A file that is dropped or chosen joins the others, or takes the place of its namesake.
const chosenFiles = new WeakMap();

function chooseFiles(input, files) {
  const all = new DataTransfer();
  for (const file of files) all.items.add(file);
  input.files = all.files;
  chosenFiles.set(input, files);
  const zone = input.closest(".dropzone");
  const list = zone.querySelector(".chosen") ?? zone.appendChild(make("ul", { className: "chosen" }));
  list.replaceChildren();
  for (const box of input.form.querySelectorAll("[data-file]")) {
    if (!files.includes(fileOfBox.get(box))) box.closest(".field").remove();
  }
  for (const file of files) {
    const remove = make("button", { type: "button", className: "button small quiet", textContent: "Remove", ariaLabel: `Remove ${file.name}` });
    remove.addEventListener("click", () => {
      chooseFiles(input, files.filter((each) => each !== file));
      input.focus();
    });
    list.appendChild(make("li")).append(file.name, remove);
  }
}

// A refused file is corrected in a box of its own. Its text comes from the browser's copy, and
// the box has no name, so no draft keeps it.
const MOST_BYTES_IN_A_BOX = 2 ** 20;
const fileOfBox = new WeakMap();
const fileBox = (form, name) => [...form.querySelectorAll("[data-file]")].find((box) => box.dataset.file === name);

async function textToCorrect(file) {
  if (file.size >= MOST_BYTES_IN_A_BOX) return null;
  try {
    const text = new TextDecoder("utf-8", { fatal: true }).decode(await file.arrayBuffer());
    return /\0|\b(?:Secret|SecretList|stringData)\b|PRIVATE KEY/.test(text) ? null : text;
  } catch {
    return null;
  }
}

// Resolves to whether the file has a box. One that may hold a Secret is never shown.
async function openFile(input, file) {
  if (fileBox(input.form, file.name)) return true;
  const value = await textToCorrect(file);
  if (value === null) return false;
  const box = make("textarea", { id: `file-${Math.random()}`, value, rows: 14, spellcheck: false });
  box.dataset.file = file.name;
  fileOfBox.set(box, file);
  box.addEventListener("input", () => {
    const [before, after] = [fileOfBox.get(box), new File([box.value], file.name)];
    fileOfBox.set(box, after);
    chooseFiles(input, [...input.files].map((each) => (each === before ? after : each)));
  });
  const field = make("div", { className: "field" });
  const help = make("p", { className: "help", textContent: "This text is sent in place of the file. The file on your computer stays as it is." });
  field.append(make("label", { htmlFor: box.id, textContent: `Correct ${file.name}` }), box, help);
  input.closest(".dropzone").after(field);
  numberLines(box);
  return true;
}

document.addEventListener("change", ({ target: input }) => {
  if (!input.matches(".dropzone [type=file][multiple]")) return;
  const added = [...input.files];
  const names = new Set(added.map((file) => file.name));
  const earlier = (chosenFiles.get(input) ?? []).filter((file) => !names.has(file.name));
  chooseFiles(input, [...earlier, ...added]);
});

// The link to the other way to edit an object takes along what has been typed.
document.addEventListener("click", (event) => {
  const link = event.target.closest("a[data-switch]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  const form = document.querySelector("[name=held]").form;
  if (!form.dataset.unsaved) return;
  event.preventDefault();
  const button = make("button", { name: "switch", value: link.dataset.switch, formAction: link.href, formNoValidate: true, hidden: true });
  form.requestSubmit(form.appendChild(button));
  button.remove();
});

document.addEventListener("DOMContentLoaded", () => {
  for (const box of document.querySelectorAll("form[method=post i] textarea:not(.prose)")) {
    if (box.rows >= 4) numberLines(box);
  }
  // After the browser has put the page back where it was scrolled to.
  addEventListener("load", () => showErrors(document));
});
