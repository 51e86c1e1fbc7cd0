// Turns the server's list of resources into a tree whose edges join siblings.

const CROWDED = 16; // a level with more members than this has its like members bundled
const SMALLEST_BUNDLE = 5;

export function* around(node) {
  for (let above = node.parent; above?.parent; above = above.parent) yield above;
}

export const shortType = (node) => node.type.split(/::|\//).at(-1);

export function build(rows) {
  const root = { key: "", members: [] };
  const nodes = new Map([["", root]]);
  for (const row of rows) {
    const cut = row.path.lastIndexOf("/");
    const parent = nodes.get(row.path.slice(0, Math.max(cut, 0))) ?? root;
    const node = { ...row, key: row.path, name: row.path.slice(cut + 1), parent, members: [], users: [] };
    parent.members.push(node);
    nodes.set(node.key, node);
  }
  const resources = [...nodes.values()].slice(1);
  for (const node of resources) {
    node.needs = (node.needs ?? []).map((path) => nodes.get(path)).filter(Boolean);
    for (const need of node.needs) need.users.push(node);
  }
  const levels = [...nodes.values()];
  lift(resources, levels);
  const bundles = levels.flatMap(bundle);
  lift(resources, [...levels, ...bundles]);
  for (const made of bundles) nodes.set(made.key, made);
  sum(root);
  return { root, nodes, resources };
}

const ails = (node) => Boolean(node.troubled) || node.members.some(ails);

// An edge between levels joins the two siblings that hold its ends.
function lift(resources, all) {
  for (const node of all) node.after = new Set();
  for (const node of resources) {
    const ours = [node, ...around(node)].reverse();
    for (const need of node.needs) {
      const theirs = [need, ...around(need)].reverse();
      const split = ours.findIndex((one, n) => one !== theirs[n]);
      if (theirs[split]) ours[split].after.add(theirs[split]);
    }
  }
}

// Members of one type and one rank never need each other, so they can stand as one. Those in trouble stand apart.
function bundle(level) {
  if (level.members.length <= CROWDED) return [];
  const ranks = new Map();
  const rank = (node) => {
    if (!ranks.has(node)) {
      ranks.set(node, 0); // edges from different revisions can form a cycle
      ranks.set(node, Math.max(-1, ...[...node.after].map(rank)) + 1);
    }
    return ranks.get(node);
  };
  const alike = Map.groupBy(level.members, (node) => `${level.key}//${rank(node)} ${node.type} ${ails(node)}`);
  if (alike.size === 1) return [];
  const bundles = [];
  level.members = [...alike].flatMap(([key, members]) => {
    if (members.length < SMALLEST_BUNDLE) return members;
    const { type } = members[0];
    const made = { key, type, name: `${members.length} × ${shortType(members[0])}`, parent: level, members, needs: [], users: [] };
    for (const member of members) member.parent = made;
    bundles.push(made);
    return [made];
  });
  return bundles;
}

// A container fails because its members do, so it counts as a problem only if none of them does.
function sum(node) {
  Object.assign(node, { size: 0, problems: 0, running: 0 });
  for (const member of node.members) {
    sum(member);
    node.size += member.size || 1;
    node.problems += member.problems + Number(member.problem);
    node.running += member.members.length ? member.running : Number(member.status[0] === "busy");
  }
  node.problem = Boolean(node.troubled) && !node.problems;
}
