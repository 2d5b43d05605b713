// The pool designer. The form's fields are the truth: the pickers only read and write them.
"use strict";

const form = document.getElementById("design");
const field = (name) => form.elements[name];
const words = (name) => field(name).value.split(/[\s,]+/).filter(Boolean);
const lines = (name) => field(name).value.split("\n").map((line) => line.trim()).filter(Boolean);
const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
const nodes = [...document.querySelectorAll("#picker [role=group] > button")];
const SHAPE = ["cpu", "memory", "gpu", "pods"];

// The verdict. Each edit takes a new number, and only the latest one's answer is shown.
let latestEdit = 0;
let workingOn = "";

async function refreshVerdict({ allFaults = false } = {}) {
  if (!form.dataset.verdict) return;
  const edit = ++latestEdit;
  document.getElementById("verdict").ariaBusy = "true";
  for (await pause(300); edit === latestEdit; await pause(200)) {
    const body = new FormData(form);
    body.set("after", workingOn);
    if (allFaults) body.set("all", "faults");
    // With its token in a header, it does not count as a sending of the form.
    const headers = { "X-CSRFToken": body.get("csrfmiddlewaretoken") };
    body.delete("csrfmiddlewaretoken");
    const response = await fetch(form.dataset.verdict, { method: "POST", headers, body }).catch(() => null);
    const text = await response?.text();
    if (response?.status === 202) workingOn = text;
    else if (edit !== latestEdit) return;
    else if (response?.redirected) return toast("Your sign-in has ended. Reload to sign in: what you typed is kept.");
    else if (response?.ok) return showVerdict(text);
    else return toast("The verdict is out of date: the server did not answer.");
  }
}

function showVerdict(html) {
  const answer = new DOMParser().parseFromString(html, "text/html");
  const taken = new Set(JSON.parse(answer.getElementById("taken")?.textContent ?? "[]"));
  const shape = answer.querySelector(".new-node")?.dataset ?? {};
  for (const node of nodes) node.classList.toggle("taken", taken.has(node.value));
  for (const name of SHAPE) field(name).placeholder = shape[name] ?? "";
  showFaults(JSON.parse(answer.getElementById("faults")?.textContent ?? "{}"));
  for (const part of answer.querySelectorAll("[data-for]")) {
    document.getElementById(part.dataset.for).replaceChildren(...part.childNodes);
  }
  document.getElementById("verdict").ariaBusy = "false";
}

// Each fault stands under its field, as it does after a save that was refused.
function showFaults(faults) {
  for (const list of form.querySelectorAll(".field .errorlist")) list.remove();
  for (const input of form.querySelectorAll("[aria-invalid]")) input.ariaInvalid = null;
  for (const [name, causes] of Object.entries(faults)) {
    if (!field(name)) continue;
    field(name).ariaInvalid = "true";
    field(name).after(Object.assign(document.createElement("p"), { className: "errorlist", textContent: causes.join(" ") }));
  }
}

// What follows from the name is filled in until it is edited.
function defaultsOf(name) {
  const value = name.toLowerCase().replace(/[^a-z0-9]+/g, "-").slice(0, 63).replace(/^-|-$/g, "");
  const namespaces = [...(field("name").list?.options ?? [])].map((option) => option.value);
  return {
    labels: value && `pool=${value}`,
    taints: value && `pool=${value}:NoSchedule`,
    members: namespaces.includes(name) ? `namespace:${name}` : "",
  };
}

let lastName = form && field("name").value;
let named = Boolean(lastName);

function followName() {
  const [before, now] = [defaultsOf(lastName), defaultsOf(field("name").value)];
  if (named && field("members").value) delete now.members; // a pool that is renamed keeps them
  for (const name in now) if (field(name).value === before[name]) field(name).value = now[name];
  lastName = field("name").value;
}

function press(buttons, values) {
  const chosen = new Set(values);
  for (const button of buttons) {
    const pressed = String(chosen.has(button.value));
    if (button.ariaPressed !== pressed) button.ariaPressed = pressed;
  }
}

function showPicks() {
  press(nodes, words("existing_nodes"));
  if (field("role")) press(form.querySelectorAll("#choices button"), lines(field("role").value));
}

function edited() {
  showPicks();
  refreshVerdict();
}

function toggled(values, changed, on) {
  const all = new Set(values);
  for (const value of changed) all[on ? "add" : "delete"](value);
  return [...all];
}

function pickNodes(buttons, on) {
  const names = buttons.map((node) => node.value);
  field("existing_nodes").value = toggled(words("existing_nodes"), names, on).join(", ");
  edited();
}

let lastPicked;

function pickNode(node, range) {
  const ends = [node, (range && lastPicked) || node].map((each) => nodes.indexOf(each));
  const between = nodes.slice(Math.min(...ends), Math.max(...ends) + 1);
  pickNodes(between.filter((each) => !each.hidden), node.ariaPressed !== "true");
  lastPicked = node;
}

function pickEntry(button) {
  const role = field("role").value;
  field(role).value = toggled(lines(role), [button.value], button.ariaPressed !== "true").join("\n");
  edited();
}

function editLabel(label) {
  const [box, key] = [field("node_labels"), label.slice(0, label.indexOf("=") + 1)];
  box.value = [...lines("node_labels").filter((line) => !line.startsWith(key)), label].join("\n");
  box.focus();
  box.setSelectionRange(box.value.length - label.length + key.length, box.value.length);
}

function findNodes(text) {
  for (const node of nodes) node.hidden = !node.title.toLowerCase().includes(text.trim().toLowerCase());
  for (const group of form.querySelectorAll("#picker > section")) {
    group.hidden = !group.querySelector("[role=group] > :not([hidden])");
  }
  setTabStops();
}

// A group of buttons is one stop for Tab, and the arrows move inside it.
const shownIn = (group) => [...group.querySelectorAll(":scope > button:not([hidden])")];

function setTabStops(within = form) {
  for (const group of within.querySelectorAll("[role=group]")) {
    shownIn(group).forEach((button, index) => (button.tabIndex = index ? -1 : 0));
  }
}

function move(event) {
  const buttons = shownIn(event.target.parentElement);
  const at = buttons.indexOf(event.target);
  const row = buttons.findIndex((button) => button.offsetTop > buttons[0].offsetTop);
  const down = row < 0 ? 1 : row;
  const places = { ArrowLeft: at - 1, ArrowRight: at + 1, ArrowUp: at - down, ArrowDown: at + down };
  const next = buttons[{ ...places, Home: 0, End: buttons.length - 1 }[event.key]];
  if (!next) return;
  event.preventDefault();
  event.target.tabIndex = -1;
  next.tabIndex = 0;
  next.focus();
}

// A shape suggests one node. A range takes that back, or no pool would start from zero.
function suggestCount(input) {
  const prefix = input.closest("[data-prefix]")?.dataset.prefix;
  if (prefix === undefined) return;
  const [name, count] = [input.name.slice(prefix.length), field(`${prefix}count`)];
  const sized = count.value || field(`${prefix}maximum`).value || !input.closest(".spare") && field(`${prefix}group`);
  if (name === "count") delete count.dataset.suggested;
  else if (name === "maximum" && input.value && count.dataset.suggested) count.value = "";
  else if (["instance_type", "like", "cpu", "memory"].includes(name) && input.value && !sized) {
    count.value = count.dataset.suggested = 1;
  }
}

function onInput({ target }) {
  if (target.id === "find-node") return findNodes(target.value);
  if (["role", "find"].includes(target.name)) return showPicks();
  if (target.name === "name") followName();
  suggestCount(target);
  edited();
}

function onClick(event) {
  const button = event.target.closest("button");
  if (!button) return;
  if (button.matches("#picker [role=group] > *")) pickNode(button, event.shiftKey);
  else if (button.matches("[data-pick-all]")) pickNodes(shownIn(button.parentElement.nextElementSibling), true);
  else if (button.matches("[data-pick-none]")) pickNodes(nodes, false);
  else if (button.matches("#choices *")) pickEntry(button);
  else if (button.matches("[data-edit-label]")) editLabel(button.value);
  else if (button.matches("[data-all-faults]")) refreshVerdict({ allFaults: true });
}

if (form) {
  form.addEventListener("input", onInput);
  form.addEventListener("click", onClick);
  field("name").addEventListener("change", () => (named = Boolean(lastName)));
  form.addEventListener("draft:restored", () => {
    lastName = field("name").value;
    named = Boolean(lastName);
    edited();
  });
  form.addEventListener("keydown", (event) => {
    if (event.target.matches("[role=group] > button")) move(event);
    if (event.key === "Enter" && event.target.matches("[type=search]")) event.preventDefault();
  });
  form.addEventListener("htmx:afterSwap", (event) => {
    setTabStops(event.target.parentElement);
    showPicks();
  });
  setTabStops();
  edited();
  if (!lastName) field("name").focus();
}
