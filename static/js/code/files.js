// The editor's files: a tab and a CodeMirror for each, with the problems that the server found in it.

import { on } from "../page.js";
import { assistance } from "./completion.js";
import { COMMANDS, replaceArea, showLine, showProblems } from "./view.js";

const sheet = document.getElementById("sheet");
const files = [...sheet.querySelectorAll(".file")];
const tabs = [...sheet.querySelectorAll("[data-open]")];
const views = new Map();
const part = (file, name) => file.querySelector(`[name=${name}]`);
const contents = (file) => ({ name: part(file, "file").value, use: part(file, "use").value, text: part(file, "text").value });

// A file gets its CodeMirror when it is first opened.
function viewOf(file) {
  const draft = () => ({ file: contents(file), files: files.map(contents) });
  if (!views.has(file)) views.set(file, replaceArea(part(file, "text"), part(file, "file").value, assistance(draft)));
  return views.get(file);
}

function markProblems() {
  const problems = [...document.querySelectorAll(".problem[data-file]")].map((problem) => ({
    file: problem.dataset.file,
    line: Number(problem.dataset.line),
    severity: problem.matches(".bad") ? "error" : "warning",
    message: problem.querySelector("[data-message]").textContent,
  }));
  files.forEach((file, number) => {
    const own = problems.filter((problem) => problem.file === part(file, "file").value);
    tabs[number].classList.toggle("faulty", own.some(({ severity }) => severity === "error"));
    if (!file.hidden) showProblems(viewOf(file), own);
  });
}

function open(chosen) {
  files.forEach((file, number) => {
    file.hidden = number !== chosen;
    tabs[number].ariaCurrent = number === chosen ? "true" : null;
  });
  markProblems();
}

function goTo({ file: name, line }, { focus }) {
  const number = files.findIndex((file) => part(file, "file").value === name);
  if (number < 0) return;
  open(number);
  showLine(viewOf(files[number]), Number(line) || 1);
  if (focus) viewOf(files[number]).focus();
}

on("input", "[name=file]", (name) => (tabs[files.indexOf(name.closest(".file"))].textContent = name.value || "unnamed"));
on("click", "[data-open]", (tab) => open(Number(tab.dataset.open)));
on("click", "[data-go]", (button) => goTo(button.closest(".problem").dataset, { focus: true }));
on("click", "[data-command]", (button) => {
  const view = viewOf(files.find((file) => !file.hidden));
  view.focus();
  COMMANDS[button.dataset.command](view);
});
document.addEventListener("htmx:afterRequest", markProblems);

markProblems();
const first = document.querySelector(".problem.bad");
if (first) goTo(first.dataset, { focus: false });
