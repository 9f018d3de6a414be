import { expect, test } from 'vitest';
import { KINDS, outputOf } from '../sinks/kinds.js';
import { command } from '../support/command.js';
import { scratch } from '../support/scratch.js';
import { brief, catalogue, shop } from './shop.js';

const DATABASES = KINDS.filter((kind) => /^\w+$|sqlite/.test(kind));

test.each(DATABASES)('%s stays a mirror of the site, with what was removed marked', async (kind) => {
  const site = await shop(catalogue({ apple: 1, pear: 1, plum: 1 }));
  const { target, read } = await outputOf(kind);
  const fields = ['--each', 'p', '--field', 'sku=::attr(data-sku)', '--field', 'price=::attr(data-price)'];
  const args = ['crawl', site.url(), ...fields, '--job', scratch()('job'), '--recrawl', '--key', 'sku', '-o', target];
  async function round(prices: Record<string, number>) {
    Object.assign(site.pages, catalogue(prices));
    expect(await command(args)).toMatchObject({ code: 0 });
    return read();
  }
  await round({ apple: 1, pear: 1, plum: 1 });
  const second = await round({ apple: 2, pear: 1, fig: 1 });
  expect(brief(second)).toEqual(['added fig 1', 'added pear 1', 'changed apple 2', 'removed plum 1']);
  const { _previous } = second.find(({ sku }) => sku === 'apple');
  expect(typeof _previous === 'string' ? JSON.parse(_previous) : _previous).toEqual({ price: '1' });

  const third = await round({ pear: 1, fig: 1, plum: 3 });
  expect(brief(third)).toEqual(['added fig 1', 'added pear 1', 'added plum 3', 'removed apple 2']);
  expect(third.filter((row) => row._previous !== undefined)).toEqual([]);
});
