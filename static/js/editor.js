// The editor: a plain textarea, made transparent over its coloured copy.

import { draw } from "./code.js";
import { on } from "./page.js";

const form = document.getElementById("draft");
const files = [...form.querySelectorAll(".file")];
const tabs = [...form.querySelectorAll("[data-open]")];
const part = (file, name) => file.querySelector(`[name=${name}]`);
let tabLeaves = false;

function redraw() {
  const problems = [...document.querySelectorAll(".problem[data-file]")];
  files.forEach((file, number) => {
    const own = problems.filter((problem) => problem.dataset.file === part(file, "file").value);
    tabs[number].classList.toggle("faulty", own.some((problem) => problem.matches(".bad")));
    if (file.hidden) return;
    const pre = file.querySelector("pre");
    draw(pre, part(file, "text").value);
    for (const line of pre.querySelectorAll("[data-problem]")) {
      line.className = "line";
      delete line.dataset.problem;
    }
    for (const problem of own.reverse()) {
      const line = pre.children[problem.dataset.line - 1];
      if (!line) continue;
      line.className = `line ${problem.matches(".bad") ? "bad" : "warn"}`;
      line.dataset.problem = problem.querySelector("[data-message]").textContent;
    }
    follow(part(file, "text"));
  });
}

function follow(area) {
  area.previousElementSibling.scrollTo(area.scrollLeft, area.scrollTop);
}

function open(chosen) {
  files.forEach((file, number) => {
    file.hidden = number !== chosen;
    tabs[number].ariaCurrent = number === chosen ? "true" : null;
  });
  redraw();
}

function goTo({ file: name, line }, { focus }) {
  const number = files.findIndex((file) => part(file, "file").value === name);
  if (number < 0) return;
  open(number);
  const area = part(files[number], "text");
  const before = area.value.split("\n").slice(0, Math.max(line, 1)).join("\n").length;
  area.setSelectionRange(before, before);
  if (focus) area.focus();
  area.scrollTo(0, (line - 6) * parseFloat(getComputedStyle(area).lineHeight));
}

function upload(input) {
  form.elements.paths.value = [...input.files].map((file) => file.webkitRelativePath || file.name).join("\n");
  if (input.files.length) form.requestSubmit(document.getElementById("upload"));
}

// execCommand is the only way to type that leaves Undo working.
function type(event, text) {
  event.preventDefault();
  document.execCommand("insertText", false, text);
}

on("keydown", ".editor textarea", (area, event) => {
  const plain = !(event.shiftKey || event.ctrlKey || event.metaKey || event.altKey || event.isComposing);
  const line = area.value.slice(0, area.selectionStart).split("\n").at(-1);
  if (event.key === "Tab" && plain && !tabLeaves && area.selectionStart === area.selectionEnd) type(event, "  ");
  if (event.key === "Enter" && plain) type(event, `\n${line.match(/^ */)[0]}${line.endsWith(":") ? "  " : ""}`);
  tabLeaves = event.key === "Escape";
});

on("change", "[name=use]", (chosen) => {
  for (const other of form.querySelectorAll("[name=use]")) {
    if (other !== chosen && other.value === "template" && chosen.value === "template") other.value = "file";
  }
});

// A field with one line would turn a certificate's line breaks into spaces, so it gives way to one with several.
on("paste", "#parameters input", (input, event) => {
  const text = event.clipboardData.getData("text");
  if (!text.trim().includes("\n")) return;
  event.preventDefault();
  const area = Object.assign(document.createElement("textarea"), { rows: 3, spellcheck: false, value: input.value });
  for (const name of ["id", "name", "placeholder", "aria-describedby"]) area.setAttribute(name, input.getAttribute(name));
  area.className = input.type === "password" ? "mono concealed" : "mono";
  area.setRangeText(text, input.selectionStart, input.selectionEnd, "end");
  input.replaceWith(area);
  area.focus();
});

on("input", ".editor textarea", redraw);
on("input", "[name=file]", (name) => (tabs[files.indexOf(name.closest(".file"))].textContent = name.value || "unnamed"));
on("click", "[data-open]", (tab) => open(Number(tab.dataset.open)));
on("click", "[data-go]", (button) => goTo(button.closest(".problem").dataset, { focus: true }));
on("change", "[name=upload]", upload);
on("dragover", "#sheet", (_, event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
on("drop", "#sheet", (sheet, event) => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  upload(Object.assign(sheet.querySelector("[name=upload]"), { files: event.dataTransfer.files }));
});
form.addEventListener("scroll", (event) => event.target.matches(".editor textarea") && follow(event.target), true);
document.addEventListener("htmx:afterRequest", redraw);
addEventListener("pageshow", redraw);

redraw();
const first = document.querySelector(".problem.bad");
if (first) goTo(first.dataset, { focus: false });
