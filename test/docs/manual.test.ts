import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Command } from 'commander';
import { expect, onTestFinished, test, vi } from 'vitest';
import { EXIT } from '#src/cli/exit';
import { EXAMPLES } from '#src/cli/help';
import { runProgram } from '#src/cli/program';
import { inOrder } from '../support/crawling.js';
import { blocksOf, manual } from '../support/manual.js';

const proseOf = (text: string) => text.replaceAll(/^```.*?^```/gms, '');

/** The arguments of each `crawlpipe` command in a script, as a shell would split them. */
function commandsIn(script: string): string[][] {
  const commands = script
    .replaceAll('\\\n', ' ')
    .matchAll(/(?:^|npx |\.bin\/|[$|&] |=\S+ )\s*crawlpipe ((?:'[^']*'|"[^"]*"|[^\n|&#<>;])+)/gm);
  return [...commands].map(([, line]) =>
    line.match(/(?:'[^']*'|"[^"]*"|\S)+/g).map((word) => word.replaceAll(/'([^']*)'|"([^"]*)"/g, '$1$2')),
  );
}

test('every command in the manual and in --help has flags and values that the parser takes', async () => {
  const action = Reflect.get(Command.prototype, 'action');
  vi.spyOn(Command.prototype, 'action').mockImplementation(function () {
    return action.call(this, () => {});
  });
  const stderr = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  vi.spyOn(process.stdout, 'write').mockReturnValue(true);
  onTestFinished(() => void vi.restoreAllMocks());

  const scripts = [...manual.values()].flatMap(blocksOf).filter(({ language }) => /^(sh|shell|)$/.test(language));
  const commands = [...scripts.map(({ code }) => code), ...Object.values(EXAMPLES)].flatMap(commandsIn);
  expect(commands.length).toBeGreaterThan(50);
  expect(await runProgram(['crawl', '--max-pages', 'many'])).toBe(EXIT.usage);
  const refused = [];
  for (const args of commands) {
    if ((await runProgram(args)) !== EXIT.ok) refused.push(`${args.join(' ')}: ${String(stderr.mock.lastCall[0])}`);
  }
  expect(refused).toEqual([]);
});

test('every link leads to a file, and to a heading in it', () => {
  const anchorsOf = (file: string) =>
    [...proseOf(manual.get(file) ?? '').matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
      heading
        .toLowerCase()
        .replaceAll(/[^\p{L}\p{N}_ -]/gu, '')
        .replaceAll(' ', '-'),
    );
  const broken = [...manual].flatMap(([file, text]) =>
    [...proseOf(text).matchAll(/\]\((?!\w+:)([^)#\s]*)(?:#([^)]+))?\)/g)]
      .filter(([, path, anchor]) => {
        const target = path === '' ? file : join(dirname(file), path);
        return !existsSync(target) || (anchor !== undefined && !anchorsOf(target).includes(anchor));
      })
      .map(([link]) => `${file}: ${link}`),
  );
  expect(broken).toEqual([]);
});

test('the README links to every page', () => {
  const readme = manual.get('README.md');
  expect([...manual.keys()].filter((file) => file !== 'README.md' && !readme.includes(`](${file})`))).toEqual([]);
});

test('the manual has at most 23,000 words', () => {
  expect([...manual.values()].join('\n').match(/\S+/g).length).toBeLessThanOrEqual(23_000);
});

/** The ways in which the source gives an error its code. */
const CODE_PATTERNS = [
  /(?:(?:Crawl|Page)Error|\bfailure)\(\s*'([\w-]+)'/g,
  /(?:toPageError|tryAgain)\(\w+, '([\w-]+)'/g,
  /\bcode: '([a-z-]+)'/g,
  /return \[\s*'(redis[\w-]*)'/g,
  /\[(?:\/\^.*\/|undefined), '([a-z-]+)', (?:'the |HEAD_)/g,
];

test('troubleshooting has each error code and exit code of the source once, and no other', () => {
  const source = ['src', 'pipelines']
    .flatMap((folder) => readdirSync(folder, { recursive: true, encoding: 'utf8' }).map((name) => join(folder, name)))
    .filter((file) => file.endsWith('.ts'))
    .map((file) => readFileSync(file, 'utf8').replaceAll(/\/\*\*.*?\*\//gs, ''))
    .join('\n');
  const codes = CODE_PATTERNS.flatMap((pattern) => [...source.matchAll(pattern)].map(([, code]) => code));
  const listed = manual
    .get('docs/troubleshooting.md')
    .match(/^\| `[^|]*/gm)
    .flatMap((cell) => cell.match(/[\w-]+/g))
    .filter((code) => !code.startsWith('http-'));
  expect(inOrder(listed)).toEqual(inOrder([...new Set(codes), ...Object.values(EXIT).map(String)]));
});
