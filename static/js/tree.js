// Folds the resource tree, and folds it the same way again after each live update.

import { on } from "./page.js";

const folded = new Set();

function fold() {
  let closed = null;
  for (const row of document.querySelectorAll(".tree tbody tr")) {
    const path = row.dataset.path;
    row.hidden = closed !== null && path.startsWith(closed);
    if (!row.hidden) closed = folded.has(path) ? `${path}/` : null;
    row.querySelector("button.fold")?.setAttribute("aria-expanded", !folded.has(path));
  }
}

on("click", "button.fold", (button) => {
  const path = button.closest("tr").dataset.path;
  if (!folded.delete(path)) folded.add(path);
  fold();
});
document.addEventListener("htmx:afterSwap", fold);
