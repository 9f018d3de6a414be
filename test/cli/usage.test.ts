import { readdirSync, readFileSync } from 'node:fs';
import { CRAWL_FLAGS } from '#src/cli/flags/crawl-flags';
import { runProgram } from '#src/cli/program';
import { expect, onTestFinished, test, vi } from 'vitest';
import { command } from '../support/command.js';
import { manual } from '../support/manual.js';
import { page, serve } from '../support/site.js';
import { folder, spiderFile } from './support.js';

test.each([
  [['--allow', '('], /--allow: Invalid regular expression/],
  [['--each', 'a['], /--each 'a\[': .*character 3/],
  [['--field', 'title'], /--field: "title" is not name=CSS/],
  [['--field', 'title=xpath://h1['], /--field 'title=xpath:\/\/h1\['/],
  [['--field', 'title=//h1'], /Write title=xpath:\/\/h1/],
  [['--max-pages', '0'], /--max-pages: "0" is not a whole number from 1/],
  [['--max-depth', '1.5'], /--max-depth: "1.5"/],
  [['--retries', ''], /--retries: ""/],
  [['--order', 'random'], /not one of bfs, dfs/],
  [['--thumb', 'small=10'], /name=WxH/],
  [['-H', 'Authorization Bearer secret'], /--header: write a header as 'Name: value'/],
  [['-H', 'X-Key: secret\r\nHost: other'], /--header: .*on one line/],
  [['-a', 'secret'], /name=value/],
  [['--ca', 'package.json'], /holds no certificate/],
  [['--max-item', '3'], /unknown option '--max-item'\. Did you mean --max-items\?/],
  [['--token=secret'], /unknown option '--token'/],
  [['-i', 'a.txt', '-i', 'b.txt'], /--input is given twice/],
  [['-', '-i', 'b.txt'], /not from both/],
  [['--each', 'h2', '--each', 'h3'], /--each is given twice/],
  [['--job'], /--job.*missing/],
  [['--append', '--overwrite'], /cannot be used with/],
])('%j is refused as it is read', async (flags, message) => {
  const write = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  onTestFinished(() => write.mockRestore());
  expect(await runProgram(['crawl', 'http://127.0.0.1:1/', ...flags])).toBe(2);
  const stderr = write.mock.calls.map(([text]) => text).join('');
  expect(stderr).toMatch(message);
  expect(stderr).toMatch(/^crawlpipe: [^\n]+\n$/);
  expect(stderr).not.toContain('secret');
});

const FILES = {
  'good.mjs': spiderFile('parse: () => ({})'),
  'syntax.ts': 'const a: number = 1;\nconst b = {;\n',
  'throws.ts': 'interface Unused {}\n\nthrow new RangeError("no key");\n',
  'nothing.js': 'export const answer = 42;\n',
  'typo.ts': spiderFile('startUrl: []'),
  'address.mjs': spiderFile("startUrls: ['blog.example']"),
  'needs.ts': "import missing from 'not-installed';\nexport default missing;\n",
  'bad.config.mjs': 'export default { perhost: 1 };\n',
  'urls.csv': 'name,price\nlamp,3\n',
  'taken.jsonl': '{}\n',
};

test.each([
  [[], /Give a URL or a spider/],
  [['blog.example'], /Did you mean https:\/\/blog\.example\?/],
  [['URL', 'ftp://127.0.0.1/'], /not an http/],
  [['nobody'], /no spider "nobody"/],
  [['absent.ts'], /no file absent\.ts/],
  [['syntax.ts'], /syntax\.ts:2: .*Unexpected token/],
  [['throws.ts'], /throws\.ts:3: RangeError: no key/],
  [['nothing.js'], /export default defineSpider/],
  [['typo.ts'], /typo\.ts:2: .*Did you mean "startUrls"/],
  [['address.mjs'], /address\.mjs: "blog\.example" is not/],
  [['needs.ts'], /needs "not-installed"/],
  [['good.mjs', 'URL', '--each', 'p'], /--each is for a crawl without a spider/],
  [['URL', '--config', 'bad.config.mjs'], /bad\.config\.mjs: .*Did you mean "perHost"/],
  [['-i', 'absent.txt'], /absent\.txt/],
  [['-i', 'urls.csv', '--url-column', 'link'], /urls\.csv/],
  [['URL', '-o', 'out.xyz'], /format/],
  [['URL', '--report', 'taken.jsonl/report.html'], /not a folder/],
  [['URL', '--failures', 'new.jsonl'], /-o and --failures both name new\.jsonl/],
  [['URL', '-o', 'stats.json:jsonl'], /-o and --stats both name stats\.json/],
  [['URL', '--proxy', 'gopher://127.0.0.1:1'], /proxy/],
  [['URL', '--encoding', 'klingon'], /klingon/],
  [['URL', '--again'], /--again needs --job/],
])('crawl %j is refused before anything is fetched or written', async (args, message) => {
  const site = await serve({ '/': page('home') });
  const { cwd } = folder(FILES);
  const given = args.map((arg) => (arg === 'URL' ? site.url() : arg));
  const { code, stdout, stderr } = await command(['crawl', ...given, '-o', 'new.jsonl', '--stats', 'stats.json'], {
    cwd,
  });
  expect(stderr).toMatch(message);
  expect(stderr).toMatch(/^crawlpipe: [^\n]+\n$/);
  expect({ code, stdout, requests: site.log }).toEqual({ code: 2, stdout: '', requests: [] });
  expect(readdirSync(cwd).toSorted()).toEqual(Object.keys(FILES).toSorted());
});

test("a refused output leaves the last run's records as they are", async () => {
  const site = await serve({ '/': page('home') });
  const files = { 'out.jsonl': '{}\n', 'stats.json': 'earlier', 'failed.jsonl': 'earlier' };
  const { cwd, text } = folder(files);
  const args = ['crawl', site.url(), '-o', 'out.jsonl', '--stats', 'stats.json', '--failures', 'failed.jsonl'];
  expect(await command(args, { cwd })).toMatchObject({ code: 1, stderr: expect.stringContaining('--overwrite') });
  expect(Object.keys(files).map(text)).toEqual(Object.values(files));
});

test('help has examples, and no command is wrong usage', async () => {
  const [help, version, none] = await Promise.all([command(['crawl', '--help']), command(['--version']), command([])]);
  expect(help).toMatchObject({ code: 0, stdout: expect.stringMatching(/Examples:[^]*Exit codes:/) });
  expect(version.stdout.trim()).toBe(JSON.parse(readFileSync('package.json', 'utf8')).version);
  expect(none).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining('Commands:') });
});

test('the reference has every flag of crawl', () => {
  const reference = [...manual].flatMap(([file, text]) => (file.startsWith('docs/reference/') ? text : [])).join('\n');
  const flags = Object.values(CRAWL_FLAGS).flatMap((group) => group.map(({ long }) => long));
  expect(flags.filter((flag) => !new RegExp(`\`${flag}[ \`]`).test(reference))).toEqual([]);
});
