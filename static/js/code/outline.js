// Reads a half-written YAML or JSON text: what it holds so far, and where in that the cursor is.

import { yamlLanguage } from "../../vendor/codemirror/codemirror.js";

const CURSOR = "\ue000"; // stands in for the word at the cursor
const VALUES = /^(Document|Anchored|Tagged|(Block|Flow)(Mapping|Sequence)|(Quoted|Block)?Literal)$/;
const CLOSERS = { "{": "}", "[": "]" };

// Returns the text's data. Every scalar is a string, and what cannot be read is left out.
export function outline(text) {
  const read = (parent) => {
    let node = parent?.firstChild;
    while (node && !VALUES.test(node.name)) node = node.nextSibling;
    if (!node) return undefined;
    if (node.name.endsWith("Sequence")) return node.getChildren("Item").map(read);
    if (node.name.endsWith("Mapping")) {
      const pairs = node.getChildren("Pair").map((pair) => [read(pair.getChild("Key")), read(pair)]);
      return Object.setPrototypeOf(Object.fromEntries(pairs.filter(([key]) => typeof key === "string")), null);
    }
    if (!node.name.endsWith("Literal")) return read(node);
    const written = text.slice(node.from, node.to);
    if (node.name === "BlockLiteral") return written.replace(/^.*/, "").trim();
    return node.name === "QuotedLiteral" ? written.slice(1, -1) : written;
  };
  return read(yamlLanguage.parser.parse(text).topNode);
}

// Returns the map in `data` that the keys lead to, or an empty one.
export function mapAt(data, ...way) {
  const found = dig(data, ...way);
  return found && typeof found === "object" && !Array.isArray(found) ? found : Object.create(null);
}

export function dig(data, ...way) {
  return way.reduce((inner, step) => (inner && typeof inner === "object" && Object.hasOwn(inner, step) ? inner[step] : undefined), data);
}

// Describes the word at a position, or returns null inside a comment or a longer text.
// `way` leads through `data` to the value that the word is, or to the map that it is a key of.
export function placeAt(doc, position) {
  const line = doc.lineAt(position);
  const [head, tail] = [line.text.slice(0, position - line.from), line.text.slice(position - line.from)];
  const from = position - head.slice(-300).match(/(?:\w[\w:./@-]*)?$/)[0].length;
  const to = position + tail.match(/^:?(?<=::)[\w./@-]*(?:::[\w./@-]+)*|^[\w./@-]*(?:::[\w./@-]+)*/)[0].length;
  const [before, after] = [line.text.slice(0, from - line.from), line.text.slice(to - line.from)];
  const data = outline(doc.sliceString(0, line.from) + finished(before, after) + doc.sliceString(line.to));
  const found = find(data, []);
  if (!found) return null;
  const listed = /^\s*(- +)+["']?$|\[[^\]{}:]*$/.test(before) && !/^["']?\s*:/.test(after); // an item, or the first key of one
  const quoted = /["']$/.test(before);
  return { ...found, isValue: !found.isKey || listed, isKey: found.isKey || listed, listed, data, from, to, before, after, quoted };
}

// Returns the cursor's line with the quote, the colon and the brackets that have not been typed yet.
function finished(before, after) {
  const quote = before.match(/["']$/)?.[0] ?? "";
  const rest = quote && after.startsWith(quote) ? after.slice(1) : after;
  const alone = /^\s*(- +)*["']?$/.test(before) && /^\s*(#.*)?$/.test(rest);
  const line = before + CURSOR + quote + (alone ? ": " : "") + rest;
  const open = [];
  for (const [bracket] of line.replace(/"(?:[^"\\]|\\.)*"|'[^']*'/g, "").matchAll(/[[\]{}]/g)) {
    if (bracket in CLOSERS) open.unshift(CLOSERS[bracket]);
    else open.shift();
  }
  return /[[{,]\s*$/.test(rest) ? line : line + open.join("");
}

function find(data, way) {
  if (data === CURSOR) return { way, isKey: false };
  if (!data || typeof data !== "object") return null;
  if (CURSOR in data) {
    delete data[CURSOR];
    return { way, isKey: true };
  }
  for (const [step, inner] of Array.isArray(data) ? data.entries() : Object.entries(data)) {
    const found = find(inner, [...way, step]);
    if (found) return found;
  }
  return null;
}
