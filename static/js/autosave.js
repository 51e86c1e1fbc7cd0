// Saves the editor's draft on the server as it is typed, and holds on to the page while that cannot be done.

import { on } from "./page.js";

const PAUSE = 500; // milliseconds from a keystroke to its save
const RETRY = 4000;
const NO_ANSWER = { state: "failed", why: "Anneal does not answer." };

const form = document.getElementById("draft");
const panel = document.getElementById("saving");
const fields = form.elements;
let edits = 0;
let savedEdits = "unsaved" in panel.dataset ? -1 : 0;
let timer = null;
let request = null; // the save that is on its way

const unsaved = () => savedEdits < edits;

function show(state) {
  panel.dataset.state = state;
  for (const part of panel.querySelectorAll("[data-in]")) part.hidden = !part.dataset.in.split(" ").includes(state);
}

// Signing in again, in another tab, makes a new token.
function renewToken() {
  fields.csrfmiddlewaretoken.value = document.cookie.match(/(?:^|; )csrftoken=(\w+)/)?.[1] ?? fields.csrfmiddlewaretoken.value;
}

function body() {
  renewToken();
  const data = new FormData(form);
  data.delete("upload");
  data.set("do", "save");
  return data;
}

function answerOf({ status, responseURL, responseText }) {
  if (status === 200) return responseURL === form.action ? JSON.parse(responseText) : { state: "signed-out" };
  if (status === 403) return { state: "signed-out" };
  if (status === 404) return { state: "failed", why: "The stack is gone, or you are no longer in its project." };
  return status === 400 || status === 413 ? { state: "failed", why: "The draft is too large to save." } : NO_ANSWER;
}

function settle({ state, stamp, news, why }, sentEdits) {
  const kept = state === "saved" || state === "untouched";
  request = null;
  if (kept) [savedEdits, fields.stamp.value] = [sentEdits, stamp];
  if (state === "saved") history.replaceState(null, "", form.action); // Back then opens the draft, not its example
  if (why) panel.querySelector("[data-why]").textContent = why;
  if (news !== undefined) showNews(news);
  show(kept && unsaved() ? "saving" : state);
  if (unsaved() && state !== "elsewhere") timer ??= setTimeout(save, kept ? PAUSE : RETRY);
}

function showNews(text) {
  const notice = document.getElementById("news");
  const sentence = notice.querySelector("div");
  notice.hidden = !text;
  if (sentence.textContent !== text) sentence.textContent = text;
}

// `blocking` is for a click that leaves the page: only then can the click still be cancelled when the answer is known.
function save({ blocking = false } = {}) {
  clearTimeout(timer);
  timer = null;
  if (!unsaved() || (request && !blocking)) return;
  request?.abort();
  const [sent, sentEdits] = [(request = new XMLHttpRequest()), edits];
  sent.open("POST", form.action, !blocking);
  if (!blocking) sent.timeout = 60_000;
  sent.onload = () => settle(answerOf(sent), sentEdits);
  sent.onerror = sent.ontimeout = () => settle(NO_ANSWER, sentEdits);
  try {
    sent.send(body());
  } catch {
    sent.onerror();
  }
}

function edited(field) {
  if (field.type === "file") return;
  fields.edits.value = ++edits;
  if (["untouched", "resumed", "saved"].includes(panel.dataset.state)) show("saving");
  timer ??= setTimeout(save, PAUSE);
}

on("input", "#draft [name]", edited);
on("click", "a[href]:not([target])", () => save({ blocking: true }));
on("submit", "form:not(#draft)", () => save({ blocking: true }));

form.addEventListener("submit", (event) => {
  renewToken();
  if (event.submitter?.matches("[data-anyway]")) savedEdits = edits;
  save({ blocking: true });
  if (!unsaved()) return;
  event.preventDefault();
  event.stopPropagation();
  for (const upload of form.querySelectorAll("[type=file]")) upload.value = ""; // so that the same can be chosen again
  panel.querySelector("[role=alert]:not([hidden])").focus();
});

addEventListener("focus", () => save());
document.addEventListener("visibilitychange", () => save());
addEventListener("beforeunload", (event) => {
  if (!unsaved()) return;
  navigator.sendBeacon(form.action, body());
  event.preventDefault();
});
// A page that the browser kept whole may be older than the saved draft.
addEventListener("pageshow", ({ persisted }) => persisted && !unsaved() && location.reload());

history.replaceState(null, "", location.href); // Reload and Back then fetch the draft, and do not send a form again
