import type { Document } from '../../document/document.js';
import { collapseSpace } from '../../document/readable-text.js';
import { typeOf } from '../../document/tree/names.js';

/** A formula's TeX source. It is empty for a drawing of a formula whose source stands elsewhere. */
export interface Formula {
  readonly tex: string;
  /** Whether it stands on a line of its own. */
  readonly isDisplay: boolean;
}

const [IMG, MATH, SCRIPT] = ['img', 'math', 'script'].map(typeOf);
/** What KaTeX, MathJax and MediaWiki put around a formula's several forms. */
const RENDERED = /(?:^|\s)(?:katex(?:-display)?|MathJax\w*|mwe-math-element)(?:\s|$)/;
const SOURCE = /(?:^|\s)(?:(?:ztext-)?math|arithmatex|(?:la)?tex)(?:\s|$)/;
const DELIMITED = /^(?:\\\((.*)\\\)|\\\[(.*)\\\]|\$\$(.*)\$\$|\$(.*)\$|(\\begin\{.*))$/;
const MAX_DEPTH = 64;
/** The TeX for MathML's layouts. `#1` is the first child. */
const LAYOUTS = new Map(
  Object.entries({
    mfrac: '\\frac{#1}{#2}',
    mroot: '\\sqrt[#2]{#1}',
    msub: '#1_{#2}',
    msup: '#1^{#2}',
    msubsup: '#1_{#2}^{#3}',
    munder: '\\underset{#2}{#1}',
    mover: '\\overset{#2}{#1}',
    munderover: '#1_{#2}^{#3}',
    semantics: '#1',
  }),
);

/** The formula that an element is, if it is one. */
export function formulaAt(document: Document, node: number, classes: string): Formula | undefined {
  const type = document.type(node);
  if (type === MATH) return fromMathml(document, node);
  if (type === SCRIPT) {
    const kind = document.attribute(node, 'type') ?? '';
    return kind.startsWith('math/tex') ? formula(document.text(node), kind.includes('display')) : undefined;
  }
  if (classes === '') return undefined;
  if (RENDERED.test(classes)) return fromRendered(document, node, classes);
  if (!SOURCE.test(classes)) return undefined;
  const source = document.attribute(node, type === IMG ? 'alt' : 'data-tex');
  if (source) return formula(source, false);
  if (document.end(node) !== node + 2) return undefined;
  const [, inline, bracketed, doubled, single, environment] = DELIMITED.exec(collapseSpace(document.text(node))) ?? [];
  const tex = inline ?? bracketed ?? doubled ?? single ?? environment;
  return tex === undefined ? undefined : formula(tex, (inline ?? single) === undefined);
}

function formula(tex: string, isDisplay: boolean): Formula {
  // A comment would swallow the rest of the formula, once that is on one line.
  return { tex: collapseSpace(tex.replaceAll(/(?<!\\)%.*(\n?)/g, (comment, end) => end || comment)), isDisplay };
}

function fromRendered(document: Document, node: number, classes: string): Formula {
  // MathJax 2 leaves the source in a script after its drawing.
  const hasScript = classes.includes('MathJax') && document.name(node) !== 'mjx-container';
  if (hasScript) return formula('', false);
  for (let inner = node + 1; inner < document.end(node); inner++) {
    if (document.type(inner) === MATH) return fromMathml(document, inner);
  }
  return formula(document.text(node), false);
}

function fromMathml(document: Document, math: number): Formula {
  const isDisplay = document.attribute(math, 'display') === 'block';
  for (let inner = math + 1; inner < document.end(math); inner++) {
    if (document.attribute(inner, 'encoding') === 'application/x-tex') return formula(document.text(inner), isDisplay);
  }
  return formula(document.attribute(math, 'alttext') ?? texOf(document, math, 0), isDisplay);
}

function texOf(document: Document, node: number, depth: number): string {
  const children = document.children(node).filter((child) => document.isElement(child));
  if (children.length === 0 || depth === MAX_DEPTH)
    return document
      .text(node)
      .trim()
      .replaceAll(/[{}%#&$]/g, '\\$&');
  const parts = children.map((child) => texOf(document, child, depth + 1));
  const name = document.name(node);
  if (name === 'msqrt') return `\\sqrt{${parts.join('')}}`;
  if (name === 'mtable') return `\\begin{matrix}${parts.join(' \\\\ ')}\\end{matrix}`;
  const layout = LAYOUTS.get(name);
  return layout?.replaceAll(/#(\d)/g, (_, place) => parts[place - 1] ?? '') ?? parts.join(name === 'mtr' ? ' & ' : '');
}
