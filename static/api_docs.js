// Gives Swagger UI the reader's theme, and the names, roles and focus that its markup lacks.
"use strict";

{
  const system = matchMedia("(prefers-color-scheme: dark)");
  const setTheme = () => document.documentElement.classList.toggle("dark-mode", localStorage.theme ? localStorage.theme === "dark" : system.matches);
  system.addEventListener("change", setTheme);
  setTheme();

  // By selector. An attribute that is null is removed.
  const ATTRIBUTES = {
    ".information-container": { role: "banner" },
    ".scheme-container": { role: "region", "aria-label": "Authorization" },
    ".responses-table": { role: null },
    ".opblock-tag, .models h4, .modal-ux h3": { "aria-level": "2" },
    ".opblock h4, .modal-ux h4": { "aria-level": "3" },
    ".opblock h5": { "aria-level": "4" },
    ".opblock-summary-control a": { href: null },
    ".opblock-control-arrow": { tabindex: "0" },
    ".body-param__text": { "aria-label": "Request body" },
    ".parameters :is(input, select)": { "aria-label": "Value" },
    "pre.microlight": { tabindex: "0" },
    ".modal-ux": { role: "dialog", "aria-modal": "true", "aria-label": "Authorize" },
    ".close-modal": { "aria-label": "Close" },
  };

  let dialog, opener;
  new MutationObserver(() => {
    for (const [selector, attributes] of Object.entries(ATTRIBUTES)) {
      for (const element of document.querySelectorAll(selector)) {
        for (const [name, value] of Object.entries(attributes)) {
          if (value === null) element.removeAttribute(name);
          else element.setAttribute(name, value);
        }
      }
    }
    const wasOpen = dialog;
    dialog = document.querySelector(".modal-ux");
    if (dialog && !wasOpen) dialog.querySelector("input, .auth-btn-wrapper button")?.focus();
    else if (wasOpen && !dialog) opener?.focus();
  }).observe(document.documentElement, { childList: true, subtree: true });

  const closeDialog = () => document.querySelector(".close-modal")?.click();
  document.addEventListener("keydown", (event) => event.key === "Escape" && closeDialog());
  // The dialog covers the page, so it goes when Tab leaves it.
  document.addEventListener("focusin", ({ target }) => {
    if (target.closest(".modal-ux")) return;
    opener = target;
    closeDialog();
  });
}
