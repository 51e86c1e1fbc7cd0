// Puts boxes and lines on the page. A card that has not changed is left alone, so it keeps the focus.

import { around, shortType } from "./model.js";

const SVG = "http://www.w3.org/2000/svg";
const { resource, icons } = document.getElementById("graph").dataset;
const shelf = document.getElementById("graph-nodes");
const wires = document.getElementById("graph-lines");
const shortcuts = document.getElementById("graph-shortcuts");
const cards = new Map();

export function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children.filter(Boolean));
  return made;
}

function shape(tag, attributes) {
  const made = document.createElementNS(SVG, tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return made;
}

function icon(name) {
  const svg = shape("svg", { class: `icon icon-${name}`, "aria-hidden": true });
  svg.append(shape("use", { href: `${icons}#${name}` }));
  return svg;
}

const counted = (count, word) => `${count} ${word}${count === 1 ? "" : "s"}`;

function badges(node, open) {
  const shown = [node.status, node.health];
  if (node.problems && !open) shown.push(["bad", "triangle-alert", counted(node.problems, "problem")]);
  else if (!node.path && !open) shown.push(node.running ? ["busy", "loader-circle", `${node.running} running`] : ["idle", "check", "No problems"]);
  return shown.filter(Boolean);
}

function toneOf(node) {
  if (!node.problem) return node.problems ? "bad holds-trouble" : "";
  return node.health?.[0] === "warn" ? "warn troubled" : "bad troubled";
}

function kindOf(node, open) {
  if (open) return node.path ? shortType(node) : node.type;
  return node.size && node.path ? `${shortType(node)} · ${counted(node.size, "resource")}` : node.type;
}

function fill(card, node, open) {
  const name = element(node.path ? "a" : "span", "node-name", node.name);
  if (node.path) Object.assign(name, { href: `${resource}?path=${encodeURIComponent(node.path)}`, ariaLabel: node.path });
  const fold = node.members.length && element("button", "fold", icon("chevron-down"));
  if (fold) Object.assign(fold, { type: "button", ariaExpanded: open, ariaLabel: `Members of ${node.path ?? node.name}` });
  const kind = element("span", "node-type", kindOf(node, open));
  const state = badges(node, open).map(([tone, picture, word]) => element("span", `status ${tone}`, icon(picture), word));
  const focused = card.contains(document.activeElement) && document.activeElement.localName;
  card.replaceChildren(fold || icon(node.icon), name, kind, element("span", "node-state", ...state));
  if (focused) card.querySelector(focused)?.focus({ preventScroll: true });
}

export const cardOf = (node) => cards.get(node.key);

export function draw(drawing) {
  const wanted = new Set([...drawing.boxes.keys()].map((node) => node.key));
  for (const [key, card] of cards) if (!wanted.has(key) && cards.delete(key)) card.remove();
  let next = shelf.firstChild;
  for (const [node, box] of drawing.boxes) {
    if (!cards.has(node.key)) cards.set(node.key, element("div", ""));
    const [card, open] = [cardOf(node), Boolean(box.inside)];
    const says = JSON.stringify([node.name, node.type, node.size, open, badges(node, open)]);
    if (card.says !== says) fill(Object.assign(card, { says }), node, open);
    card.dataset.key = node.key;
    card.className = `node ${node.members.length ? (open ? "open" : "folded") : ""} ${toneOf(node)}`;
    Object.assign(card.style, { left: `${box.x}px`, top: `${box.y}px`, width: `${box.width}px`, height: `${box.height}px` });
    if (card === next) next = next.nextSibling;
    else shelf.insertBefore(card, next);
  }
  for (const line of drawing.lines) line.path = shape("path", { d: curve(line.points) });
  wires.replaceChildren(...drawing.lines.map((line) => line.path));
}

function curve(points) {
  const bends = points.slice(1).map(({ x, y }, n) => {
    const middle = (points[n].y + y) / 2;
    return `C${points[n].x} ${middle} ${x} ${middle} ${x} ${y}`;
  });
  return `M${points[0].x} ${points[0].y}${bends.join("")}`;
}

function shortcut(from, to) {
  const tip = { x: to.x + to.width * 0.8, y: to.y };
  return shape("path", { class: "lit", d: curve([{ x: from.x + from.width * 0.9, y: from.y + from.height }, { ...tip, y: tip.y - 8 }, tip]) });
}

// Lights a node with its own edges, also those that the layout draws only between the boxes around their ends.
export function light(drawing, chosen, matches) {
  const inSight = (node) => [node, ...around(node)].find((one) => drawing.boxes.has(one));
  const found = new Set(matches.map(inSight));
  const centre = chosen && inSight(chosen);
  const needs = new Set(chosen?.path ? chosen.needs.map(inSight) : chosen?.after);
  const users = new Set(chosen?.path ? chosen.users.map(inSight) : chosen?.parent.members.filter((one) => one.after.has(chosen)));
  for (const node of drawing.boxes.keys()) {
    const { classList } = cardOf(node);
    classList.toggle("chosen", node === centre);
    classList.toggle("near", node !== centre && (needs.has(node) || users.has(node)));
    classList.toggle("found", found.has(node));
  }
  for (const { from, to, path } of drawing.lines) {
    path.classList.toggle("lit", (to === centre && needs.delete(from)) || (from === centre && users.delete(to)));
  }
  const others = (ends) => [...ends].filter((end) => end !== centre && drawing.boxes.has(end)).map((end) => drawing.boxes.get(end));
  const box = drawing.boxes.get(centre);
  shortcuts.replaceChildren(...others(needs).map((need) => shortcut(need, box)), ...others(users).map((user) => shortcut(box, user)));
}
