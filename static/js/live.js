// Keeps #live up to date. The server answers 204 while the version is the one that the page has.

import { toast } from "./page.js";

// What the reader has set, and an update must leave alone.
const READERS = { open: "details", checked: "input", selected: "option", value: "textarea, input:not([type=hidden], [type=checkbox])" };
// A page waits this many times as long as its last refresh took, up to ten seconds. Without that, 50 open pages
// make every page several times slower and take processor time from operations.
const BACKOFF = 30;
let lost = false;

Idiomorph.defaults.callbacks.beforeAttributeUpdated = (name, element) => !(name in READERS && element.matches(READERS[name]));
Idiomorph.defaults.callbacks.beforeNodeMorphed = (node) => !node.matches?.("[data-settled]");

async function refresh() {
  const live = document.getElementById("live");
  if (!live) return;
  const began = performance.now();
  if (!document.hidden) {
    const request = { source: live, target: live, select: "#live", swap: "morph", headers: { "X-Version": live.dataset.version } };
    const answered = await htmx.ajax("GET", location.pathname + location.search, request).then(() => true, () => false);
    if (answered === lost) toast(answered ? "Connected again" : "Anneal does not answer. This page may be out of date.", { stay: !answered });
    lost = !answered;
  }
  schedule(performance.now() - began);
}

function schedule(took = 0) {
  const usual = document.querySelector("#live .status.busy") && !lost ? 500 : 2000;
  setTimeout(refresh, Math.max(usual, Math.min(BACKOFF * took, 10_000)));
}

schedule();
