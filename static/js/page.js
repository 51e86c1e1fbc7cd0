// What every page does: copying, menus, the theme, relative times and ticking many rows.

const UNITS = [["d", 86400], ["h", 3600], ["min", 60]];
let toastTimer;

export function on(type, selector, react) {
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) react(element, event);
  });
}

export function toast(text, { stay = false } = {}) {
  const element = document.getElementById("toast");
  element.textContent = text;
  clearTimeout(toastTimer);
  if (!stay) toastTimer = setTimeout(() => (element.textContent = ""), 1800);
}

function closeMenus(except) {
  for (const menu of document.querySelectorAll("details.menu[open]")) if (!menu.contains(except)) menu.open = false;
}

function retime() {
  for (const time of document.querySelectorAll("time[data-ago]")) {
    const seconds = (Date.now() - Date.parse(time.dateTime)) / 1000;
    const unit = UNITS.find(([, length]) => seconds >= length);
    const text = unit ? `${Math.floor(seconds / unit[1])} ${unit[0]} ago` : "just now";
    if (time.textContent !== text) time.textContent = text;
  }
}

on("click", "[data-copy]", async (button) => {
  try {
    await navigator.clipboard.writeText(button.dataset.copy);
    toast("Copied");
  } catch {
    prompt("Copy this:", button.dataset.copy); // a page that came over plain HTTP has no clipboard
  }
});

on("click", "[data-switch-theme]", () => {
  const root = document.documentElement;
  const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = dark ? "light" : "dark";
  document.cookie = `theme=${root.dataset.theme}; path=/; max-age=31536000; samesite=lax`;
});

on("change", "[data-tick-all]", (all) => {
  for (const box of all.closest("table").querySelectorAll("tbody input[type=checkbox]")) box.checked = all.checked;
});

on("change", "[data-submit]", (field) => field.form.requestSubmit());

// A second click while the first is on its way would ask twice.
on("submit", "form[method=post]", (form, event) => {
  if (form.hasAttribute("aria-busy")) event.preventDefault();
  form.setAttribute("aria-busy", "true");
});
addEventListener("pageshow", () => {
  for (const form of document.querySelectorAll("form[aria-busy]")) form.removeAttribute("aria-busy");
});

document.addEventListener("click", (event) => closeMenus(event.target));
document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") {
    event.target.closest("details.menu[open]")?.querySelector("summary").focus();
    closeMenus(null);
  }
  const search = document.querySelector("input[type=search]");
  if (event.key === "/" && search && !event.target.matches("input, textarea, select, [contenteditable]")) {
    event.preventDefault();
    search.focus();
  }
});

for (const current of document.querySelectorAll(":is(.tabs, .nav) > [aria-current]")) {
  current.parentElement.scrollLeft = current.offsetLeft - innerWidth / 3;
}
setInterval(retime, 20_000);
