// The editor's form: uploads, the use of each file, and parameters. The files' texts are in code/files.js.

import "./code/files.js";
import { on } from "./page.js";

const form = document.getElementById("draft");

function upload(input) {
  form.elements.paths.value = [...input.files].map((file) => file.webkitRelativePath || file.name).join("\n");
  if (input.files.length) form.requestSubmit(document.getElementById("upload"));
}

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
  area.dispatchEvent(new Event("input", { bubbles: true }));
});

on("change", "[name=upload]", upload);
on("dragover", "#sheet", (_, event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
on("drop", "#sheet", (sheet, event) => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  upload(Object.assign(sheet.querySelector("[name=upload]"), { files: event.dataTransfer.files }));
});
