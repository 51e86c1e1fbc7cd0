// Heat's clients send a template as JSON on one line, which nobody can edit.

const TOKEN = /("(?:[^"\\]|\\.)*"|\{\s*\}|\[\s*\])|([{[])|([}\]])|(,)|(:)|\s+/g;

export function isOneLineOfJson(text) {
  try {
    return /^\{.+\}$/.test(text.trim()) && Boolean(JSON.parse(text));
  } catch {
    return false;
  }
}

// Changes only the spaces between tokens. To parse the text and write it again would round large numbers.
export function indented(text) {
  if (!isOneLineOfJson(text)) return text;
  let depth = 0;
  const newLine = (step) => `\n${"  ".repeat((depth += step))}`;
  return text.replace(TOKEN, (_, whole, opening, closing, comma, colon) => {
    if (opening) return opening + newLine(1);
    if (closing) return newLine(-1) + closing;
    if (comma) return comma + newLine(0);
    return colon ? ": " : (whole ?? "");
  });
}
