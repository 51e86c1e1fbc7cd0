// Draws each <pre data-code="FILE NAME"> as numbered, coloured lines, and points at the line in the address (#L12).

import { yamlLanguage } from "../../vendor/codemirror/codemirror.js";
import { colour, isYaml } from "./colours.js";

const span = (className, textContent = "") => Object.assign(document.createElement("span"), { className, textContent });

function linesOf(name, text) {
  const lines = document.createDocumentFragment();
  let done = 0;
  const write = (to, className) => {
    text.slice(done, to).split("\n").forEach((part, number) => {
      if (number) lines.append(span("line"));
      if (part) lines.lastChild.append(className ? span(className, part) : part);
    });
    done = to;
  };
  const paint = (from, to, className) => {
    write(from);
    write(to, className);
  };
  lines.append(span("line"));
  if (isYaml(name, text)) colour(yamlLanguage.parser.parse(text), (from, to) => text.slice(from, to), paint);
  write(text.length);
  return lines;
}

for (const pre of document.querySelectorAll("[data-code]")) {
  pre.replaceChildren(linesOf(pre.dataset.code, pre.textContent.replace(/\n$/, "")));
  pre.dataset.settled = "";
  const line = pre.children[Number(location.hash.slice(2)) - 1];
  line?.classList.add("pointed");
  line?.scrollIntoView({ block: "center" });
}
