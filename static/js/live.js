// Keeps #live up to date. The server answers 204 while the version is the one that the page has.

import { toast } from "./page.js";

const OWNED_BY_THE_READER = new Set(["open", "checked", "value", "selected"]);
let lost = false;

Idiomorph.defaults.callbacks.beforeAttributeUpdated = (name, element) =>
  !OWNED_BY_THE_READER.has(name) || element.matches("progress");
Idiomorph.defaults.callbacks.beforeNodeMorphed = (node) => !node.matches?.("[data-settled]");

async function refresh() {
  const live = document.getElementById("live");
  if (!live) return;
  if (!document.hidden) {
    const request = { source: live, target: live, select: "#live", swap: "morph", headers: { "X-Version": live.dataset.version } };
    const answered = await htmx.ajax("GET", location.pathname + location.search, request).then(() => true, () => false);
    if (answered === lost) toast(answered ? "Connected again" : "Anneal does not answer. This page may be out of date.", { stay: !answered });
    lost = !answered;
  }
  schedule();
}

function schedule() {
  setTimeout(refresh, document.querySelector("#live .status.busy") && !lost ? 500 : 2000);
}

schedule();
