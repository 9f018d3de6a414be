import { readdirSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished, test } from 'vitest';
import { serveDemo } from '../../demo/site.mjs';
import { parseLines, startNode } from '../support/command.js';
import { scratch } from '../support/scratch.js';

const START = fileURLToPath(new URL('../../demo/start.mjs', import.meta.url));

test('the script of npm start stores every article and cover, and can be run twice', async () => {
  const at = scratch();
  for (let turn = 0; turn < 2; turn++) {
    const { code, stdout, stderr } = await startNode([START], { cwd: at(), env: { MONGODB_URI: '', IMAGES_STORE: '' } })
      .ended;
    expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
    expect(stdout).toMatch(/output\/posts\.jsonl[^]*output\/images/);
    const posts = parseLines(readFileSync(at('output/posts.jsonl'), 'utf8'));
    expect(posts).toHaveLength(24);
    expect(posts).toContainEqual(expect.objectContaining({ title: '阳台上的小白菜', date: '2024年6月16日' }));
    const covers = readdirSync(at('output/images/full')).map((name) => `full/${name}`);
    expect(covers).toEqual(expect.arrayContaining(posts.map((post) => post.images[0].path)));
  }
});

test('the members’ page takes the form’s token and the right password', async () => {
  const demo = await serveDemo();
  onTestFinished(demo.close);
  const ask = (path: string, init = {}) => fetch(demo.url + path, { redirect: 'manual', ...init });
  const cookieOf = (response: Response) => ({ cookie: response.headers.getSetCookie()[0].split(';')[0] });
  const form = await ask('login');
  const token = /name="token" value="(.*?)"/.exec(await form.text())![1];
  const logIn = (fields: object) =>
    ask('login', {
      method: 'POST',
      headers: cookieOf(form),
      body: new URLSearchParams({ username: 'demo', password: 'demo', ...fields }),
    });

  expect((await ask('members')).headers.get('location')).toBe('/login');
  expect((await logIn({})).status).toBe(403);
  expect((await logIn({ token, password: 'wrong' })).status).toBe(403);
  expect((await ask('members', { headers: cookieOf(await logIn({ token })) })).status).toBe(200);
});
