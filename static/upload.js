// Sends a form's files from a script, to show how far they have been sent and then read.
"use strict";

function showUpload(form, text, share) {
  const bar = form.querySelector("[data-upload-bar]");
  bar.hidden = !text;
  if (share === undefined) bar.removeAttribute("value");
  else bar.value = share;
  const percent = share === undefined ? "…" : ` ${Math.floor(100 * share)}%`;
  form.querySelector("[data-upload-status]").textContent = text && text + percent;
  for (const button of form.querySelectorAll("button")) button.disabled = Boolean(text);
}

async function followReading(form, request, id) {
  const address = form.querySelector("[data-upload-bar]").dataset.uploadBar.replace(/0[0-]{35}/, id);
  showUpload(form, "Reading");
  while (request.readyState !== XMLHttpRequest.DONE) {
    const { read } = await fetch(address).then((answer) => answer.json()).catch(() => ({}));
    if (request.readyState === XMLHttpRequest.DONE) return;
    if (read === 1) showUpload(form, "Checking and saving");
    else if (read) showUpload(form, "Reading", read);
    await new Promise((resolve) => setTimeout(resolve, 400));
  }
}

function causeOf(request) {
  if (!request.status) return "The server cannot be reached, or a file changed after it was chosen.";
  return request.getResponseHeader("Outage") ?? request.response?.querySelector(".empty p")?.textContent ?? `The server answered with error ${request.status}.`;
}

async function handBackFiles(form, notice) {
  const input = form.querySelector(".dropzone [type=file][multiple]");
  const said = [...notice.querySelectorAll("li")].map((item) => item.textContent);
  for (const file of [...(input?.files ?? [])].reverse()) {
    if (!said.some((text) => text.startsWith(`${file.name}:`)) || (await openFile(input, file))) continue;
    const why = "it may hold a Secret, or is large or not plain text";
    notice.append(make("p", { textContent: `${file.name} is not shown here, as ${why}. Correct the file, and choose it again.` }));
  }
}

// Only the messages are replaced, so the files stay chosen.
async function showRefusal(form, request) {
  showUpload(form, "");
  for (const old of form.querySelectorAll("[role=alert]")) old.remove();
  const answer = request.response;
  const notice = make("div", { className: "refusal", role: "alert" });
  const faults = answer?.querySelectorAll("[data-upload] :is(.errorlist, .as-typed)") ?? [];
  if (faults.length) notice.append(make("b", { textContent: "Nothing was saved." }), ...faults);
  else if (answer?.querySelector(".sign-in")) {
    const link = make("a", { href: request.responseURL, target: "_blank", textContent: "Sign in, in a new tab" });
    notice.appendChild(make("p", { className: "notice error" })).append("Your sign-in has ended. ", link, ", and then send this again.");
  } else notice.append(make("p", { className: "notice error", textContent: causeOf(request) }));
  await handBackFiles(form, notice);
  const named = fileBox(form, notice.querySelector("li")?.textContent.match(/^(.*?):\d+:/)?.[1]);
  const typed = form.querySelector(".numbered textarea[name]");
  if (named) named.closest(".field").after(notice);
  else if (typed?.value) typed.parentElement.after(notice);
  else form.querySelector(".dropzone").after(notice);
  showErrors(form);
  form.dispatchEvent(new Event("form:refused", { bubbles: true }));
}

// A sign-in since the page was opened has changed the token. The refusal has one that fits.
function renewToken(form, request) {
  const token = request.response?.querySelector("[data-renewed-token]")?.dataset.renewedToken;
  if (token) form.elements.csrfmiddlewaretoken.value = token;
  return token;
}

let renewed = false;

function sendUpload(form, submitter) {
  const mayRenew = !renewed;
  const hex = [...crypto.getRandomValues(new Uint8Array(16))].map((byte) => byte.toString(16).padStart(2, "0")).join("");
  const request = new XMLHttpRequest();
  const body = new FormData(form, submitter);
  request.open("POST", form.action);
  request.responseType = "document";
  request.setRequestHeader("Upload-Id", hex);
  request.upload.onprogress = ({ loaded, total }) => showUpload(form, "Sending", loaded / total);
  request.upload.onload = () => followReading(form, request, hex.replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-"));
  request.onloadend = () => {
    if (request.status === 204) location.assign(request.getResponseHeader("Location"));
    else if (mayRenew && renewToken(form, request)) {
      showUpload(form, "");
      renewed = true;
      form.requestSubmit(submitter);
    } else showRefusal(form, request);
  };
  showUpload(form, "Sending", 0);
  renewed = false;
  request.send(body);
}

document.addEventListener("submit", (event) => {
  if (!event.target.matches("[data-upload]")) return;
  event.preventDefault();
  sendUpload(event.target, event.submitter);
});

// The Back button restores a page as it was left.
addEventListener("pageshow", () => {
  for (const form of document.querySelectorAll("[data-upload]")) showUpload(form, "");
});
