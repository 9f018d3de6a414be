const SCRIPT = /<(?:\/script[\t\n\f\r />]|!--)/gi;
const COMMENTED_SCRIPT = /-->|<\/?script[\t\n\f\r />]/gi;
const END_TAGS = new Map<string, RegExp>();

/** Where the end tag of a `<script>`, `<title>` or the like starts; the end of `source` if there is none. */
export function rawTextEnd(source: string, from: number, name: string): number {
  if (name === 'script') return scriptEnd(source, from);
  let endTag = END_TAGS.get(name);
  if (endTag === undefined) END_TAGS.set(name, (endTag = new RegExp(`</${name}[\\t\\n\\f\\r />]`, 'gi')));
  endTag.lastIndex = from;
  return endTag.exec(source)?.index ?? source.length;
}

/** Between `<!--` and `-->`, a script may write another script, whose end tag is not its own. */
function scriptEnd(source: string, from: number): number {
  let pattern = SCRIPT;
  let inInnerScript = false;
  for (let at = from; ;) {
    pattern.lastIndex = at;
    const match = pattern.exec(source);
    if (match === null) return source.length;
    const sign = match[0][1];
    if (sign === '/' && !inInnerScript) return match.index;
    if (sign === '!') pattern = COMMENTED_SCRIPT;
    if (sign === '-') pattern = SCRIPT;
    inInnerScript = sign === 's' || sign === 'S';
    // The dashes of `<!--` may also be those of `-->`.
    at = match.index + 2;
  }
}
