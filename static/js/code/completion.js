// Completion and help in CodeMirror, for what `vocabulary.js` says may be written.

import { activateHover, autocompletion, hoverTooltip } from "../../vendor/codemirror/codemirror.js";
import { choicesOf } from "../choices.js";
import { mapAt, placeAt } from "./outline.js";
import { vocabularyAt } from "./vocabulary.js";

const WORD = /^[\w:./@-]*$/;
const NEEDS_NO_QUOTES = /^(?!(true|false|yes|no|on|off|null)$)([a-z_][\w./@-]*([ :]{1,2}[\w./@-]+)*|\d{4}-\d\d-\d\d)$/i;
let [asked, declared] = [null, null];

// Asks once. If no answer comes, there are no suggestions this time, and the next use asks again.
function loadDeclarations() {
  const address = document.querySelector("[data-declarations]").dataset.declarations;
  asked ??= fetch(address).then(async (response) => (declared = response.ok ? await response.json() : await Promise.reject()));
  return asked.catch(() => (asked = null));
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

// `draft` gives {file, files} as they are now.
export function assistance(draft) {
  function vocabulary(place) {
    const { file, files } = draft();
    return declared ? vocabularyAt(place, file, files, declared) : {};
  }

  async function inCloudAt(place) {
    const { kind } = place.isValue ? vocabulary(place) : {};
    const names = kind ? await choicesOf(kind) : null;
    return (names ?? []).map((label) => ({ label, type: "value", detail: kind.replaceAll("_", " ") }));
  }

  function choicesAt(place) {
    const { keys, functions, values } = vocabulary(place);
    const present = mapAt(place.data, ...place.way);
    const list = (entries, type) => Object.entries(entries ?? {}).map(([label, entry]) => ({ ...entry, label, type }));
    const fields = list(keys, "key").filter(({ label }) => label !== "*" && !(label in present));
    const calls = Object.keys(present).length ? [] : list(functions, "key").map((call) => ({ ...call, boost: -2, isFunction: true }));
    return [...(place.isKey ? [...fields, ...calls] : []), ...(place.isValue ? list(values, "value") : [])];
  }

  async function complete({ state, pos, explicit }, offeredAt) {
    const justBefore = state.sliceDoc(Math.max(pos - 2, 0), pos);
    if (!explicit && !/[\w:./@-]$|[:,] $|\[$/.test(justBefore)) return null;
    const place = placeAt(state.doc, pos);
    if (!place) return null;
    await loadDeclarations();
    const typed = state.sliceDoc(place.from, pos);
    // A list's item is more often a plain word than a function, so a loose match must not get in its way.
    const wanted = ({ label, isFunction }) => explicit || !isFunction || !place.listed || (typed.length > 2 && label.startsWith(typed));
    const isJson = /^\s*\{/.test(state.sliceDoc(0, 100));
    const options = (await offeredAt(place)).filter(wanted).map((choice) => ({
      ...choice,
      apply: spelling(choice, place, isJson),
      boost: choice.boost ?? Number(choice.detail?.endsWith("required") ?? 0),
      info: choice.doc || choice.notes ? help : undefined,
    }));
    return { from: place.from, to: place.to, options, validFor: place.listed ? undefined : WORD };
  }

  function explain({ state }, position) {
    const place = placeAt(state.doc, position);
    const choice = place && choicesAt(place).find(({ label }) => label === state.sliceDoc(place.from, place.to));
    if (!choice?.doc && !choice?.detail) return null;
    return { pos: place.from, end: place.to, create: () => ({ dom: Object.assign(help(choice), { role: "status" }) }) };
  }

  // The cloud is a source of its own, so that a slow one holds up nothing else.
  const override = [choicesAt, inCloudAt].map((offeredAt) => (context) => complete(context, offeredAt));
  return [
    autocompletion({ override, icons: false, defaultKeymap: false, activateOnCompletion: ({ apply }) => apply.endsWith(": ") }),
    hoverTooltip((view, position) => (declared ? explain(view, position) : loadDeclarations().then(() => explain(view, position))), { hideOnChange: true }),
  ];
}

// Shows the help and the problems for the word at the cursor, until the cursor moves.
// It waits for the declarations first, since CodeMirror drops an awaited tooltip when another one opens.
export function showHelp(view) {
  loadDeclarations().then(() => {
    const { head } = view.state.selection.main;
    const side = /\w/.test(view.state.sliceDoc(head, head + 1)) ? 1 : -1;
    activateHover(view, head, side, { until: (change) => change.docChanged || Boolean(change.selection) });
  });
  return true;
}
