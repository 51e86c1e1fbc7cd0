// Draws YAML as numbered, coloured lines. It reads each line alone, apart from knowing block scalars.

const TOKEN = /(?<comment>(?<!\S)#.*)|(?<key>(?:"[^"]*"|[\w.*/$-]+(?:::[\w.*-]+)*)(?=:(?:\s|$))|"[^"]*"(?=:))|(?<text>(?<!\w)(?:"(?:[^"\\]|\\.)*"|'[^']*'))|(?<number>(?<![^\s[,])(?:-?\d+(?:\.\d+)?|true|false|null)(?=\s*(?:$|[,\]}#])))/g;
const FUNCTION = /^"?(get_\w+|str_\w+|list_\w+|map_\w+|make_url|repeat|digest|resource_facade|yaql|if|equals|not|and|or|filter|contains|Ref|Fn::\w+)"?$/;
const LONGEST_COLOURED = 500;

function span(className, text) {
  return Object.assign(document.createElement("span"), { className, textContent: text });
}

function colour(line, text, inBlock) {
  line.replaceChildren();
  if (inBlock || text.length > LONGEST_COLOURED) return line.append(span(inBlock ? "text" : "", text));
  let end = 0;
  for (const match of text.matchAll(TOKEN)) {
    const kind = Object.keys(match.groups).find((name) => match.groups[name]);
    line.append(text.slice(end, match.index), span(kind === "key" && FUNCTION.test(match[0]) ? "function" : kind, match[0]));
    end = match.index + match[0].length;
  }
  line.append(text.slice(end));
}

// Only the lines between the first and the last that changed are drawn again.
export function draw(pre, text) {
  let block = null;
  const wanted = text.split("\n").map((line) => {
    const indent = line.search(/\S/);
    if (block !== null && indent >= 0 && indent <= block) block = null;
    const marked = (block === null ? " " : "|") + line;
    if (block === null && /[:-]\s+[|>][+-]?\s*$/.test(line)) block = indent;
    return marked;
  });
  const lines = [...pre.children];
  let [start, spare] = [0, 0];
  const shared = Math.min(lines.length, wanted.length);
  while (start < shared && lines[start].drawn === wanted[start]) start++;
  while (start + spare < shared && lines.at(-1 - spare).drawn === wanted.at(-1 - spare)) spare++;
  const fresh = document.createDocumentFragment();
  for (const drawn of wanted.slice(start, wanted.length - spare)) {
    const line = Object.assign(span("line", ""), { drawn });
    colour(line, drawn.slice(1), drawn[0] === "|");
    fresh.append(line);
  }
  for (const old of lines.slice(start, lines.length - spare)) old.remove();
  pre.insertBefore(fresh, spare ? lines.at(-spare) : null);
}

for (const pre of document.querySelectorAll("[data-code]")) {
  const text = pre.textContent.replace(/\n$/, "");
  pre.replaceChildren();
  pre.dataset.settled = "";
  draw(pre, text);
  const line = pre.children[Number(location.hash.slice(2)) - 1];
  line?.classList.add("pointed");
  line?.scrollIntoView({ block: "center" });
}
