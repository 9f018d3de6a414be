// Fits the weights of the main-text signals, and prints each set's text F1, cross-validated by site.
// To add a signal, give it the weights [0, 0] in weights.ts first.
// A quarter of the sites is held out of all of it, unless --all is given. labels.mjs has the format of the pages.
//   node bench/main-text/fit.mjs FOLDER [--all] [--write]
import { writeFileSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { judge } from '../../dist/src/content/main-text/judge.js';
import { Layout } from '../../dist/src/content/main-text/layout.js';
import { Odds } from '../../dist/src/content/main-text/odds.js';
import { kindOf } from '../../dist/src/content/main-text/page-kind.js';
import { mainTextOf } from '../../dist/src/content/main-text/select.js';
import { WEIGHTS } from '../../dist/src/content/main-text/weights.js';
import { declaredOf } from '../../dist/src/content/article/declared.js';
import { titleOf } from '../../dist/src/content/article/title.js';
import { outlineOf } from '../../dist/src/content/text/outline.js';
import { buildTree } from '../../dist/src/document/build.js';
import { Document } from '../../dist/src/document/document.js';
import { labelsOf, overlap, readPages } from './labels.mjs';

/** Draws each weight towards 0. */
const RIDGE = 0.15;
/** The sets with the most exact labels count for more. */
const TRUST = { news: 2, chinese: 1.5, types: 0.8 };
/** Each weight's table and name, by column. Those of the context come last, and only the second pass has them. */
const COLUMNS = Object.entries(WEIGHTS).flatMap(([table, weights]) =>
  Object.keys(weights).map((name) => [table, name]),
);
const FIRST_COLUMNS = COLUMNS.findIndex(([table]) => table === 'context');

/** Keeps each block's signals too, by column. */
class RecordedOdds extends Odds {
  rows = Array.from(this.first, () => new Float64Array(COLUMNS.length));

  add(weight, value) {
    super.add(weight, value);
    this.rows[this.index][weight.column] = value;
  }
}

function weightsOf(first, second) {
  const weights = { own: {}, hints: {}, context: {} };
  for (const [column, [table, name]] of COLUMNS.entries())
    weights[table][name] = Object.assign([first[column] ?? 0, second[column] ?? 0], { column });
  return weights;
}

function prepare(page) {
  const body = Buffer.from(page.html);
  const document = new Document(buildTree(body, 'utf-8', 'html'), body, { url: page.url });
  const [outline, declared] = [outlineOf(document, false), declaredOf(document)];
  const title = outline.blocks[titleOf(outline, declared).index];
  const layout = new Layout(outline, title, declared);
  const labels = labelsOf(
    page,
    layout.blocks.map(({ text }) => text),
  );
  // Every page counts about the same, and a block by its share of the page's true text.
  const trueSize = Buffer.byteLength(page.text ?? '') + 200;
  const falseSize = layout.blocks.reduce((sum, { size }, at) => sum + size * (1 - labels[at]), 0);
  const importance = layout.blocks.map(({ size }, at) => {
    if (at === layout.title || Number.isNaN(labels[at])) return 0;
    if (page.text === undefined) return 0.04;
    return ((TRUST[page.set] ?? 1) * (size + 30)) / Math.max(trueSize, labels[at] < 0.5 ? falseSize / 6 : 0);
  });
  return { ...page, outline, declared, title, layout, kind: kindOf(layout, declared), labels, importance };
}

/** One row for each labelled block: its signals, its hints and, in the second pass, its context. */
function rowsOf(pages, weights, width) {
  return pages.flatMap(({ layout, kind, labels, importance }) => {
    const odds = new RecordedOdds(layout.blocks.length);
    judge(layout, kind, weights, odds);
    return odds.rows.flatMap((row, at) => {
      if (importance[at] === 0) return [];
      const [values, used] = [row.subarray(0, width), []];
      for (let column = 0; column < width; column++) if (values[column] !== 0) used.push(column);
      return { values, used, label: labels[at], importance: importance[at] };
    });
  });
}

/** Logistic regression, by Newton's method. */
function regress(rows) {
  let weights = Array.from(rows[0].values, () => 0);
  const last = weights.length;
  for (let round = 0; round < 8; round++) {
    // The Hessian, with the gradient as its last column.
    const system = weights.map((weight, row) =>
      Object.assign(new Float64Array(last + 1), { [row]: RIDGE, [last]: RIDGE * weight }),
    );
    for (const { values, used, label, importance } of rows) {
      const chance = 1 / (1 + Math.exp(-used.reduce((sum, column) => sum + weights[column] * values[column], 0)));
      for (const row of used) {
        system[row][last] += importance * (chance - label) * values[row];
        const curve = importance * chance * (1 - chance) * values[row];
        for (const column of used) system[row][column] += curve * values[column];
      }
    }
    for (const [at, pivot] of system.entries()) {
      for (const row of system.filter((other) => other !== pivot)) {
        const times = row[at] / pivot[at];
        for (let column = at; column <= last; column++) row[column] -= times * pivot[column];
      }
    }
    weights = weights.map((weight, at) => weight - system[at][last] / system[at][at]);
  }
  return weights.map((weight) => Math.round(weight * 100) / 100);
}

function fit(pages) {
  const first = regress(rowsOf(pages, weightsOf([], []), FIRST_COLUMNS));
  return weightsOf(first, regress(rowsOf(pages, weightsOf(first, []), COLUMNS.length)));
}

const options = { all: { type: 'boolean' }, write: { type: 'boolean' } };
const { values: flags, positionals } = parseArgs({ options, allowPositionals: true });
const pages = readPages(positionals[0])
  .filter((page) => (page.text ?? page.with) !== undefined && (flags.all || !page.isHeldOut))
  .map(prepare);

const scores = {};
for (const fold of [0, 1, 2, 3]) {
  const weights = fit(pages.filter((page) => page.fold !== fold));
  for (const page of pages.filter((each) => each.fold === fold && each.text !== undefined)) {
    const { layout, kept } = mainTextOf(page.outline, page.declared, page.title, weights);
    const found = layout.blocks.filter((_, at) => kept[at]).map(({ text }) => text);
    (scores[page.set] ??= []).push(overlap(page.text, found.join('\n')));
  }
}
for (const [set, list] of Object.entries(scores))
  console.log(`${set}: ${(list.reduce((a, b) => a + b) / list.length).toFixed(3)} on ${list.length} pages`);

if (flags.write) {
  const tables = Object.entries(fit(pages)).map(([name, table]) => `${name}: {\n${JSON.stringify(table).slice(1)}`);
  const source = `// Written by bench/main-text/fit.mjs. A weight above 0 speaks for keeping a block.

export const WEIGHTS = {\n${tables.join(',')}} as const;`;
  writeFileSync(new URL('../../src/content/main-text/weights.ts', import.meta.url), source);
}
