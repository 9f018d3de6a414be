import { expect, test } from 'vitest';
import { pageWith } from './page-of.js';

test('reads nested items, and each kind of value', () => {
  const page = pageWith(`<div itemscope itemtype="https://schema.org/Product" itemid=/p/7 itemref="maker nowhere">
    <b itemprop="name alternateName"> Big <i>lamp</i></b><img itemprop=image src=a.jpg><link itemprop=image href=b.jpg>
    <time itemprop=releaseDate datetime=2024-05-14>May</time><data itemprop=sku value=7>seven</data>
    <div itemprop=offers itemscope itemtype="https://schema.org/Offer">
      <span itemprop=price content=19.99>$19.99</span><meta itemprop=priceCurrency content=USD></div>
    <p itemscope><i itemprop=__proto__>apart</i></p><template><i itemprop=hidden>x</i></template></div>
    <p id=maker itemprop=brand>Mill</p>`);
  const [product, apart, ...others] = page.microdata();
  expect(product).toEqual({
    '@context': 'https://schema.org',
    '@type': 'Product',
    '@id': 'https://shop.test/p/7',
    name: 'Big lamp',
    alternateName: 'Big lamp',
    image: ['https://shop.test/lamps/a.jpg', 'https://shop.test/lamps/b.jpg'],
    releaseDate: '2024-05-14',
    sku: '7',
    offers: { '@type': 'Offer', price: '19.99', priceCurrency: 'USD' },
    brand: 'Mill',
  });
  expect([Object.entries(apart), others]).toEqual([[['__proto__', 'apart']], []]);
});

test('ends a cycle of references', () => {
  const page = pageWith(`<p itemscope itemref=a></p><p id=a itemprop=a itemscope itemref=b></p>
    <p id=b itemprop=b itemscope itemref=a><i itemprop=n>1</i></p>`);
  expect(page.microdata()).toEqual([{ a: { b: { n: '1' } } }]);
});

test('refuses what is too deep, or multiplies without end', () => {
  expect(() => pageWith(`<div itemscope>${'<div itemprop=a itemscope>'.repeat(300)}`).microdata()).toThrow(
    '256 levels',
  );
  const doubling = `<div itemscope>${'<div itemprop="a b" itemscope>'.repeat(40)}`;
  expect(() => pageWith(doubling).microdata()).toThrow('more than 32,000,000 characters');
});
