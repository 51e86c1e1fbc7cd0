// Completion and help in CodeMirror, for what `vocabulary.js` says may be written.

import { activateHover, autocompletion, hoverTooltip } from "../../vendor/codemirror/codemirror.js";
import { mapAt, placeAt } from "./outline.js";
import { vocabularyAt } from "./vocabulary.js";

const WORD = /^[\w:./@-]*$/;
const NEEDS_NO_QUOTES = /^(?!(true|false|yes|no|on|off|null)$)([a-z_][\w./@-]*([ :]{1,2}[\w./@-]+)*|\d{4}-\d\d-\d\d)$/i;
const answers = new Map();

// Asks once. If no answer comes, there are no suggestions this time, and the next use asks again.
function fetched(address) {
  if (!answers.has(address)) answers.set(address, fetch(address).then((response) => (response.ok ? response.json() : Promise.reject())));
  return answers.get(address).catch(() => void answers.delete(address));
}

function help({ label, detail, doc, notes = [] }) {
  const element = (tag, className, textContent) => Object.assign(document.createElement(tag), { className, textContent });
  const box = element("div", "explanation", "");
  box.append(element("strong", "mono", label), " ", element("span", "muted", detail ?? ""));
  if (doc) box.append(element("p", "", doc));
  box.append(...notes.map((note) => element("p", "muted", note)));
  return box;
}

// Returns the text that a choice puts in the word's place.
function spelling({ label, type, nests, literal }, { quoted, before, after }, isJson) {
  const word = quoted || literal || (!isJson && NEEDS_NO_QUOTES.test(label)) ? label : JSON.stringify(label);
  if (quoted && !after.startsWith(before.at(-1))) return word + before.at(-1) + (type === "key" ? ": " : "");
  if (type !== "key" || quoted || /^\s*:/.test(after)) return word;
  return word + (nests && !isJson && !/[{[]/.test(before) ? ":" : ": ");
}

// `draft` gives {file, files} as they are now, and `addresses` has the routes that answer.
export function assistance(draft, addresses) {
  async function choicesAt(place) {
    const declared = await fetched(addresses.declarations);
    if (!declared) return [];
    const { file, files } = draft();
    const { keys, functions, values } = vocabularyAt(place, file, files, declared);
    const present = mapAt(place.data, ...place.way);
    const list = (entries, type) => Object.entries(entries ?? {}).map(([label, entry]) => ({ ...entry, label, type }));
    const fields = list(keys, "key").filter(({ label }) => label !== "*" && !(label in present));
    const calls = Object.keys(present).length ? [] : list(functions, "key").map((call) => ({ ...call, boost: -2, isFunction: true }));
    return [...(place.isKey ? [...fields, ...calls] : []), ...(place.isValue ? list(values, "value") : [])];
  }

  async function complete({ state, pos, explicit }) {
    const justBefore = state.sliceDoc(Math.max(pos - 2, 0), pos);
    if (!explicit && !/[\w:./@-]$|[:,] $|\[$/.test(justBefore)) return null;
    const place = placeAt(state.doc, pos);
    if (!place) return null;
    const typed = state.sliceDoc(place.from, pos);
    // A list's item is more often a plain word than a function, so a loose match must not get in its way.
    const wanted = ({ label, isFunction }) => explicit || !isFunction || !place.listed || (typed.length > 2 && label.startsWith(typed));
    const isJson = /^\s*\{/.test(state.sliceDoc(0, 100));
    const options = (await choicesAt(place)).filter(wanted).map((choice) => ({
      ...choice,
      apply: spelling(choice, place, isJson),
      boost: choice.boost ?? Number(choice.detail?.endsWith("required") ?? 0),
      info: choice.doc || choice.notes ? help : undefined,
    }));
    return { from: place.from, to: place.to, options, validFor: place.listed ? undefined : WORD };
  }

  async function explain({ state }, position) {
    const place = placeAt(state.doc, position);
    const choice = place && (await choicesAt(place)).find(({ label }) => label === state.sliceDoc(place.from, place.to));
    if (!choice?.doc && !choice?.detail) return null;
    return { pos: place.from, end: place.to, create: () => ({ dom: Object.assign(help(choice), { role: "status" }) }) };
  }

  return [
    autocompletion({ override: [complete], icons: false, defaultKeymap: false, activateOnCompletion: ({ apply }) => apply.endsWith(": ") }),
    hoverTooltip(explain, { hideOnChange: true }),
  ];
}

// Shows the help and the problems for the word at the cursor, until the cursor moves.
export function showHelp(view) {
  const { head } = view.state.selection.main;
  const side = /\w/.test(view.state.sliceDoc(head, head + 1)) ? 1 : -1;
  activateHover(view, head, side, { until: (change) => change.docChanged || Boolean(change.selection) });
  return true;
}
