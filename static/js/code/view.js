// CodeMirror in place of a <textarea>. The textarea stays in the form, hidden, and always holds the same text.

import * as cm from "../../vendor/codemirror/codemirror.js";
import { colour, isYaml } from "./colours.js";
import { showHelp } from "./completion.js";

// CodeMirror would add a <style>, which the content security policy refuses. A constructed sheet is allowed, and its
// layer lets editor.css overrule it.
const sheet = new CSSStyleSheet();
document.adoptedStyleSheets = [...document.adoptedStyleSheets, sheet];
cm.StyleModule.mount = (_, modules) => sheet.replaceSync(`@layer codemirror { ${modules.map((module) => module.getRules()).join("\n")} }`);

const colouring = cm.EditorView.decorations.of(({ state, viewport }) => {
  const marks = [];
  const paint = (from, to, kind) => marks.push(cm.Decoration.mark({ class: kind }).range(from, to));
  colour(cm.syntaxTree(state), (from, to) => state.sliceDoc(from, to), paint, viewport);
  return cm.Decoration.set(marks);
});

// A new line is indented like the text of the one before, and further after a key that has no value yet.
const indenting = cm.indentService.of(({ state, simulatedBreak }, position) => {
  const line = state.doc.lineAt(position);
  const before = state.sliceDoc(line.from, simulatedBreak ?? position);
  const opens = /(:|: [|>][+-]?|[{[])\s*$/.test(before);
  return before.match(opens || /: /.test(before) ? /^ *(- +)*/ : /^ */)[0].length + (opens ? 2 : 0);
});

// Tab indents only once the person works in the editor, so that tabbing through the page passes it. Escape undoes that.
const tabbing = cm.EditorView.domEventObservers({
  blur: (_, view) => view.setTabFocusMode(true),
  pointerdown: (_, view) => view.setTabFocusMode(false),
  keydown: ({ key }, view) => key === "Tab" || key === "Shift" || view.setTabFocusMode(key === "Escape"),
});

// Left to type over coloured text, Chromium tries to carry the colour on in an inline style, which the policy refuses.
function typeOverSelection({ inputType, data, isComposing }, view) {
  const { isCollapsed, anchorNode, anchorOffset, focusNode, focusOffset } = getSelection();
  if (inputType !== "insertText" || data === null || isComposing || isCollapsed) return false;
  const [from, to] = [view.posAtDOM(anchorNode, anchorOffset), view.posAtDOM(focusNode, focusOffset)].sort((a, b) => a - b);
  const insert = view.state.toText(data);
  view.dispatch({ changes: { from, to, insert }, selection: { anchor: from + insert.length }, userEvent: "input.type", scrollIntoView: true });
  return true;
}

// Enter after a word that is written out begins a new line, although the list still shows the word.
function acceptUnlessWritten(view) {
  const { head } = view.state.selection.main;
  const chosen = cm.selectedCompletion(view.state)?.apply;
  return view.state.sliceDoc(Math.max(head - (chosen?.length ?? 0), 0), head) !== chosen && cm.acceptCompletion(view);
}

const keys = cm.keymap.of([
  { key: "Escape", run: (view) => void view.dispatch({ effects: cm.closeHoverTooltips }) },
  { key: "Enter", run: acceptUnlessWritten },
  ...cm.completionKeymap.filter(({ key }) => key !== "Enter"),
  { key: "Tab", run: (view) => cm.acceptCompletion(view) || cm.indentMore(view), shift: cm.indentLess },
  { key: "F1", run: showHelp },
  { key: "F8", run: cm.nextDiagnostic },
  ...cm.searchKeymap,
  ...cm.historyKeymap,
  ...cm.defaultKeymap,
]);

export const COMMANDS = { search: cm.openSearchPanel, suggest: cm.startCompletion, help: showHelp };

export function replaceArea(area, name, assistance) {
  const attributes = { "aria-label": area.ariaLabel, "aria-describedby": area.getAttribute("aria-describedby"), tabindex: "0" };
  const view = new cm.EditorView({
    doc: area.value,
    parent: area.parentElement,
    extensions: [
      isYaml(name, area.value) ? [cm.yamlLanguage, colouring, assistance] : [],
      [cm.lintGutter(), cm.lineNumbers(), cm.highlightActiveLineGutter(), cm.highlightSpecialChars(), cm.bracketMatching()],
      [cm.history(), cm.search({ top: true }), indenting, tabbing, keys],
      area.placeholder ? cm.placeholder(area.placeholder) : [],
      cm.EditorView.contentAttributes.of(attributes),
      cm.EditorView.domEventHandlers({
        beforeinput: typeOverSelection,
        drop: (event) => event.dataTransfer.files.length > 0, // they are uploaded
      }),
      cm.EditorView.updateListener.of(({ docChanged, state }) => {
        if (!docChanged || area.value === state.doc.toString()) return;
        area.value = state.doc.toString();
        area.dispatchEvent(new Event("input", { bubbles: true }));
      }),
    ],
  });
  // A script may set the textarea and fire `input`, and the browser fills it in again after Back.
  const follow = () => {
    if (area.value !== view.state.doc.toString()) view.dispatch({ changes: { from: 0, to: view.state.doc.length, insert: area.value } });
  };
  area.addEventListener("input", follow);
  addEventListener("pageshow", follow);
  for (const type of ["input", "change"]) view.dom.addEventListener(type, (event) => event.stopPropagation()); // as in the search field
  view.setTabFocusMode(true);
  Object.assign(area, { hidden: true, ariaLabel: null });
  return view;
}

// Each problem is {line, severity, message}. One without a line is not shown.
export function showProblems(view, problems) {
  const { doc } = view.state;
  const diagnostics = problems.filter(({ line }) => line > 0).map(({ line, ...problem }) => {
    const { from, to, text } = doc.line(Math.min(line, doc.lines));
    return { ...problem, from: from + Math.max(text.search(/\S/), 0), to };
  });
  view.dispatch(cm.setDiagnostics(view.state, diagnostics));
}

export function showLine(view, line) {
  const { to } = view.state.doc.line(Math.min(Math.max(line, 1), view.state.doc.lines));
  view.dispatch({ selection: { anchor: to }, effects: cm.EditorView.scrollIntoView(view.state.doc.lineAt(to).from, { y: "nearest", yMargin: 100 }) });
}
