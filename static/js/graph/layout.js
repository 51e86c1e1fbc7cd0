// Places what is unfolded. Each level is laid out alone, and is then one box in the level around it.

import { Graph, layout } from "../../vendor/dagre/dagre.esm.js";

const CARD = { width: 256, height: 66 };
const HEAD = 38;
const PADDING = 14;
const GAP = 14;
const ARROW = 8;
const SHAPE = 2.2; // the width for each unit of height that packing aims at
const MOST_RANKED = 600; // more can overflow dagre's stack, so they go in a grid, where only the chosen one has lines
const MOST_REMEMBERED = 500;
const remembered = new Map(); // the members of a group have one shape, and a live update seldom changes any

// Returns a box for each node in sight, in reading order, and the lines between them.
export function arrange(root, isOpen) {
  const whole = measure(root, isOpen);
  const drawing = { boxes: new Map(), lines: [], width: whole.width + 2 * PADDING, height: whole.height + 2 * PADDING };
  settle(whole, PADDING, PADDING, drawing);
  return drawing;
}

function measure(level, isOpen) {
  const joined = components(level.members).flatMap((members) => (members.length > MOST_RANKED ? members.map((one) => [one]) : [members]));
  const parts = joined.map((members) => {
    const boxes = members.map((node) => boxOf(node, isOpen));
    return boxes.length > 1 ? ranked(boxes) : { ...boxes[0], boxes, lines: [] };
  });
  return pack(parts.sort((one, other) => (other.boxes.length > 1) - (one.boxes.length > 1)));
}

function boxOf(node, isOpen) {
  if (!node.members.length || !isOpen(node)) return { node, x: 0, y: 0, ...CARD };
  const inside = measure(node, isOpen);
  return { node, inside, x: 0, y: 0, width: inside.width + 2 * PADDING, height: inside.height + HEAD + PADDING };
}

function components(members) {
  const leaders = new Map(members.map((node) => [node, node]));
  const leader = (node) => {
    while (leaders.get(node) !== node) {
      leaders.set(node, leaders.get(leaders.get(node)));
      node = leaders.get(node);
    }
    return node;
  };
  for (const node of members) for (const need of node.after) leaders.set(leader(node), leader(need));
  return [...Map.groupBy(members, leader).values()];
}

function ranked(boxes) {
  const places = new Map(boxes.map((box, n) => [box.node, n]));
  const edges = boxes.flatMap((box, n) => [...box.node.after].map((need) => [places.get(need), n]));
  const { width, height, corners, routes } = solve(boxes.map((box) => [box.width, box.height]), edges);
  const lines = edges.map(([from, to], n) => ({ from: boxes[from].node, to: boxes[to].node, points: routes[n] }));
  const placed = boxes.map((box, n) => ({ ...box, ...corners[n] }));
  return { width, height, lines, boxes: placed.sort((a, b) => a.y - b.y || a.x - b.x) };
}

function solve(sizes, edges) {
  const shape = JSON.stringify([sizes, edges]);
  if (!remembered.has(shape)) {
    if (remembered.size > MOST_REMEMBERED) remembered.clear();
    const graph = new Graph().setGraph({ nodesep: GAP + 4, edgesep: 12, ranksep: 44 });
    sizes.forEach(([width, height], n) => graph.setNode(`${n}`, { width, height }));
    for (const [from, to] of edges) graph.setEdge(`${from}`, `${to}`, {});
    layout(graph);
    remembered.set(shape, routed(graph, sizes.map((size, n) => graph.node(`${n}`)), edges));
  }
  return remembered.get(shape);
}

// A line falls straight through each rank and turns only between ranks, so it never passes behind a box.
function routed(graph, nodes, edges) {
  const ranks = [...Map.groupBy(nodes, (node) => node.y)].sort(([one], [other]) => one - other).map(([y, members]) => {
    const half = Math.max(...members.map((node) => node.height)) / 2;
    return { y, top: y - half, bottom: y + half };
  });
  const rankAt = new Map(ranks.map((rank) => [rank.y, rank]));
  const port = (node, toward) => node.x + Math.max(-0.4, Math.min(0.4, (toward - node.x) / 1500)) * node.width;
  const routes = edges.map(([from, to]) => {
    const [start, end] = [nodes[from], nodes[to]];
    const through = graph.edge(`${from}`, `${to}`).points.slice(1, -1).filter((point) => rankAt.has(point.y));
    const [x, { top, bottom }] = [port(start, (through[0] ?? end).x), rankAt.get(start.y)];
    const falls = through.flatMap((point) => [rankAt.get(point.y).top, rankAt.get(point.y).bottom].map((y) => ({ x: point.x, y })));
    const tip = { x: port(end, (through.at(-1) ?? start).x), y: rankAt.get(end.y).top };
    return [{ x, y: top + start.height }, { x, y: bottom }, ...falls, { ...tip, y: tip.y - ARROW }, tip];
  });
  const corners = nodes.map((node) => ({ x: node.x - node.width / 2, y: rankAt.get(node.y).top }));
  return { ...graph.graph(), corners, routes };
}

// In rows. Short parts are piled up beside a tall one.
function pack(parts) {
  const area = parts.reduce((total, part) => total + (part.width + GAP) * (part.height + GAP), 0);
  const limit = Math.max(Math.sqrt(area * SHAPE), Math.min(parts.length, 3) * (CARD.width + GAP), ...parts.map((part) => part.width));
  const whole = { parts, width: 0, height: 0 };
  let [top, left, right, bottom] = [0, 0, -GAP, Infinity];
  for (const part of parts) {
    if (bottom + GAP + part.height <= whole.height && left + part.width <= right) part.y = bottom + GAP;
    else if (right < 0 || right + GAP + part.width <= limit) [left, right, part.y] = [right + GAP, right + GAP + part.width, top];
    else [left, right, top, part.y] = [0, part.width, whole.height + GAP, whole.height + GAP];
    [part.x, bottom] = [left, part.y + part.height];
    [whole.width, whole.height] = [Math.max(whole.width, right), Math.max(whole.height, bottom)];
  }
  return whole;
}

function settle(level, left, top, drawing) {
  for (const part of level.parts) {
    const moved = (point) => ({ ...point, x: left + part.x + point.x, y: top + part.y + point.y });
    for (const line of part.lines) drawing.lines.push({ ...line, points: line.points.map(moved) });
    for (const box of part.boxes.map(moved)) {
      drawing.boxes.set(box.node, box);
      if (box.inside) settle(box.inside, box.x + PADDING, box.y + HEAD, drawing);
    }
  }
}
