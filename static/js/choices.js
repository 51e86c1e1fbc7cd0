// Asks what the project's cloud has of one kind, such as "image" or "flavor".

const ASK_AGAIN = 500; // milliseconds, while the cloud has not answered
const KEPT = 15_000;
const asked = new Map();

async function ask(kind) {
  const address = document.querySelector("[data-choices]").dataset.choices.replace(/KIND$/, kind);
  for (;;) {
    const answer = await fetch(address, { redirect: "manual" });
    const { state, names } = answer.ok ? await answer.json() : {};
    if (state !== "waiting") return state === "ready" ? names : null;
    await new Promise((resume) => setTimeout(resume, ASK_AGAIN));
  }
}

// Resolves to the names, or to null if the cloud cannot be asked. That may take as long as the cloud does.
export function choicesOf(kind) {
  if (!asked.has(kind)) {
    const answer = ask(kind).catch(() => null);
    asked.set(kind, answer);
    answer.then((names) => setTimeout(() => asked.delete(kind), names ? KEPT : 0));
  }
  return asked.get(kind);
}
