// Which parts of a YAML or JSON text get which colour. The editor and the listings share it.

import { highlightTree, tagHighlighter, tags } from "../../vendor/codemirror/codemirror.js";

const FUNCTIONS = new Set(document.querySelector("meta[name=functions]").content.split(" "));
const NUMBER = /^(-?\d+(\.\d+)?|true|false|null)$/;
const KINDS = tagHighlighter([
  { tag: tags.propertyName, class: "key" },
  { tag: tags.string, class: "text" },
  { tag: tags.comment, class: "comment" },
  { tag: tags.content, class: "plain" },
]);

// Calls paint(from, to, className) for each coloured part of a range, in order. read(from, to) gives its text.
export function colour(tree, read, paint, range = { from: 0, to: tree.length }) {
  const refine = (from, to, kind) => {
    if (kind === "key") return FUNCTIONS.has(read(from, to).replaceAll('"', "")) ? "function" : kind;
    if (kind !== "plain") return kind;
    if (tree.resolveInner(from, 1).name === "BlockLiteralContent") return "text";
    return NUMBER.test(read(from, to)) ? "number" : "";
  };
  highlightTree(tree, KINDS, (from, to, kind) => (kind = refine(from, to, kind)) && paint(from, to, kind), range.from, range.to);
}

// False for a file such as a script, which is left plain.
export function isYaml(name, text) {
  return !text.startsWith("#!") && !/\.(sh|py|ps1|txt|conf|ini|cfg|pem|pub|pp|sql|html)$/.test(name);
}
