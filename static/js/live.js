// Keeps #live up to date. The server answers 204 while the version is the one that the page has.

import { toast } from "./page.js";

// What the reader has set, and an update must leave alone.
const READERS = { open: "details", checked: "input", selected: "option", value: "textarea, input:not([type=hidden], [type=checkbox])" };
let lost = false;
// Seconds. The server asks for more when many pages are open.
let pause = Number(document.getElementById("live")?.dataset.pause ?? 0);

Idiomorph.defaults.callbacks.beforeAttributeUpdated = (name, element) => !(name in READERS && element.matches(READERS[name]));
Idiomorph.defaults.callbacks.beforeNodeMorphed = (node) => !node.matches?.("[data-settled]");

document.addEventListener("htmx:afterRequest", ({ detail }) => {
  pause = Number(detail.xhr.getResponseHeader("X-Pause") ?? pause);
});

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
  const usual = document.querySelector("#live .status.busy") && !lost ? 500 : 2000;
  setTimeout(refresh, Math.max(usual, 1000 * pause));
}

schedule();
