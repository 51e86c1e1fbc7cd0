// The graph tab: what is open, what is chosen and what was found. All of it outlives a live update.

import { on } from "../page.js";
import { cardOf, draw, element, light } from "./drawing.js";
import { arrange } from "./layout.js";
import { around, build } from "./model.js";
import * as viewport from "./viewport.js";

const SMALL = 40; // a stack of at most so many resources begins unfolded
const MOST_OPENED = 8; // problems to which the way is opened
const MOST_NAMED = 6;
const READABLE = 0.8;
const STEPS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const ZOOMS = { "+": 1.25, "=": 1.25, "-": 0.8 };

const part = (name) => document.getElementById(`graph-${name}`);
const search = document.getElementById("search");
const returned = performance.getEntriesByType("navigation")[0].type !== "navigate"; // by Back, or a reload
const saved = returned ? JSON.parse(sessionStorage.getItem(location.pathname)) : null;
const folds = new Map(saved?.folds); // key -> whether it is open, once that has been decided
let [text, graph, drawing, pinned, pointed, lastView] = [];

const isOpen = (node) => folds.get(node.key) ?? graph.resources.length <= SMALL;
const problems = () => graph.resources.filter((node) => node.problem);
const nodeAt = (target) => graph.nodes.get(target.closest(".node")?.dataset.key);

function matches() {
  const sought = search.value.trim().toLowerCase();
  if (!sought) return [];
  const found = graph.resources.filter((node) => `${node.path} ${node.type} ${node.id ?? ""}`.toLowerCase().includes(sought));
  const exact = (node) => node.path.toLowerCase() === sought || node.name.toLowerCase() === sought;
  return found.sort((one, other) => exact(other) - exact(one));
}

function load() {
  if (text === part("data").dataset.nodes) return;
  text = part("data").dataset.nodes;
  graph = build(JSON.parse(text));
  for (const node of graph.nodes.values()) {
    // A bundle that forms while somebody watches must not hide what they were looking at.
    if (!node.path && node.parent && !folds.has(node.key) && node.members.some(cardOf)) folds.set(node.key, true);
  }
  for (const node of problems().slice(0, MOST_OPENED)) {
    for (const above of around(node)) if (!folds.has(above.key)) folds.set(above.key, true);
  }
  part("trouble").hidden = !graph.root.problems;
  part("trouble").querySelector(".count").textContent = graph.root.problems;
  part("empty").hidden = graph.resources.length > 0;
  viewport.frame.hidden = !graph.resources.length;
  render();
}

function render() {
  drawing = arrange(graph.root, isOpen);
  viewport.resize(drawing);
  draw(drawing);
  highlight();
}

function highlight() {
  const chosen = graph.nodes.get(pointed ?? pinned);
  const found = matches();
  const place = found.indexOf(graph.nodes.get(pinned)) + 1;
  light(drawing, chosen, found);
  part("found").value = search.value.trim() && (place ? `${place} of ${found.length}` : `${found.length} found`);
  part("hint").hidden = Boolean(chosen);
  const about = element("span", "", ...(chosen ? describe(chosen) : []));
  if (about.textContent !== part("about").textContent) part("about").replaceChildren(about);
}

function describe(node) {
  const list = (label, nodes) => {
    const names = nodes.slice(0, MOST_NAMED).map((one) => (one.parent === node.parent ? one.name : one.path)).join(", ");
    return nodes.length && element("span", "muted", ` ${label} ${names}${nodes.length > MOST_NAMED ? ` and ${nodes.length - MOST_NAMED} more` : ""}.`);
  };
  const note = node.note && element("span", "graph-note", ` ${node.note}`);
  return [element("strong", "", node.path ?? node.name), list("Needs", node.needs), list("Needed by", node.users), note];
}

function goToNext(nodes, after = pinned) {
  const node = nodes[(nodes.findIndex((one) => one.key === after) + 1) % nodes.length];
  [pinned, pointed] = [node?.key, undefined];
  for (const above of node ? around(node) : []) folds.set(above.key, true);
  render();
  if (node) viewport.centre(drawing.boxes.get(node), READABLE);
}

// The nearest card in that direction. Left and right keep to the row if they can.
function neighbour(node, [across, down]) {
  const from = drawing.boxes.get(node);
  const distance = (box) => {
    const [x, y] = [box.x - from.x, box.y - from.y];
    return x * across + y * down > 20 ? Math.abs(x) * (across ? 1 : 0.7) + Math.abs(y) * (down ? 1 : 6) : Infinity;
  };
  return [...drawing.boxes.values()].reduce((best, box) => (distance(box) < distance(best) ? box : best), from).node;
}

function point(node) {
  if (pointed === node?.key) return;
  pointed = node?.key;
  highlight();
}

on("click", ".node .fold", (button) => {
  const node = nodeAt(button);
  folds.set(node.key, !isOpen(node));
  viewport.holding(cardOf(node), render);
});
on("click", "[data-open-all]", (button) => {
  for (const node of graph.nodes.values()) if (node.members.length) folds.set(node.key, button.dataset.openAll === "true");
  render();
  viewport.fit(READABLE);
});
on("click", "[data-zoom]", (button) => viewport.zoom(Number(button.dataset.zoom)));
on("click", "#graph-fit", () => viewport.fit());
on("click", "#graph-trouble", () => goToNext(problems()));
on("input", "#search", () => {
  history.replaceState(null, "", search.value ? `?q=${encodeURIComponent(search.value)}` : location.pathname);
  goToNext(matches(), null);
});
on("submit", "#graph-search", (form, event) => {
  event.preventDefault();
  goToNext(matches());
});
on("pointermove", "#graph-window", (frame, event) => point(event.target.matches(".open") ? undefined : nodeAt(event.target)));
on("focusin", "#graph", (section, event) => point(nodeAt(event.target)));
viewport.frame.addEventListener("pointerleave", () => point(nodeAt(document.activeElement)));
on("keydown", "#graph-window", (frame, event) => {
  const node = nodeAt(event.target);
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (node && STEPS[event.key]) cardOf(neighbour(node, STEPS[event.key])).querySelector("button, a").focus();
  else if (ZOOMS[event.key]) viewport.zoom(ZOOMS[event.key]);
  else if (event.key === "0") viewport.fit();
  else return;
  event.preventDefault();
});

// A morph may move the card within the page, which resets its scrolling.
document.addEventListener("htmx:beforeSwap", () => (lastView = viewport.view()));
document.addEventListener("htmx:afterSwap", () => {
  load();
  viewport.restore(lastView);
});
addEventListener("pagehide", () => sessionStorage.setItem(location.pathname, JSON.stringify({ folds: [...folds], view: viewport.view() })));

load();
if (saved) viewport.restore(saved.view);
else {
  viewport.fit(READABLE);
  const first = search.value.trim() ? matches() : problems();
  if (first.length) goToNext(first);
  else if (drawing.boxes.size) viewport.centre(drawing.boxes.values().next().value, READABLE);
}
