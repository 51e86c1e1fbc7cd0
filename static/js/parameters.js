// The parameters' fields: choosing from what the cloud has, and keeping what is typed while the form is made again.

import { choicesOf } from "./choices.js";
import { on } from "./page.js";

const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
let typedSinceCheck = false;

// The lists stand outside the parameters, which each check of the template replaces.
on("focusin", "#parameters [data-kind]", async ({ dataset: { kind } }) => {
  const id = `choices-${kind}`;
  const list = document.getElementById(id) ?? document.body.appendChild(make("datalist", { id }));
  list.replaceChildren(...((await choicesOf(kind)) ?? []).map((value) => make("option", { value })));
});

on("click", ".picker > summary", async ({ parentElement: picker }) => {
  const items = picker.querySelector(".menu-items");
  const say = (textContent) => items.replaceChildren(make("p", { className: "help", role: "status", textContent }));
  say("Asking the cloud…");
  const names = await choicesOf(picker.dataset.kind);
  if (!names) say("The cloud does not answer. Type a name or an id.");
  else if (!names.length) say("The cloud has none.");
  else items.replaceChildren(...names.map((name) => make("button", { type: "button", textContent: name })));
});

on("click", ".picker button", (choice) => {
  const picker = choice.closest(".picker");
  const field = document.getElementById(picker.dataset.for);
  const others = "several" in picker.dataset ? field.value.split(",").filter((item) => item.trim()) : [];
  field.value = [...new Set([...others, choice.textContent])].join(",");
  field.dispatchEvent(new Event("input", { bubbles: true }));
  picker.open = false;
  field.focus();
});

// A check's answer knows only what was typed before it was sent. If it is behind, the check is made again.
on("input", "#parameters", () => (typedSinceCheck = true));
on("htmx:configRequest", "#sheet", () => (typedSinceCheck = false));
on("htmx:beforeSwap", "#sheet", (sheet, event) => {
  if (!typedSinceCheck) return;
  event.detail.shouldSwap = false;
  sheet.dispatchEvent(new Event("input"));
});
