import { expect, test } from 'vitest';
import { pageWith } from './page-of.js';

const rowsOf = (rows: string, options?) => pageWith(`<div id=t><table>${rows}</table></div>`).table('#t', options);

test('fills in spans, and joins the rows of a header', () => {
  const rows = rowsOf(`<thead><tr><th rowspan=2>Name<th colspan=2>Price<tr><td>net<td>gross</thead>
    <tfoot><tr><td>All<td colspan=99>9</tfoot>
    <tbody><tr><th rowspan=0>Lamp<td>1<td rowspan=9>2<tr><td>3</tbody><tbody><tr><td>Desk</tbody>`);
  expect(rows.map(Object.values)).toEqual([
    ['Lamp', '1', '2'],
    ['Lamp', '3', '2'],
    ['Desk', '', ''],
    ['All', '9', '9'],
  ]);
  expect(Object.keys(rows[0])).toEqual(['Name', 'Price net', 'Price gross']);
});

test.each([
  '<tr><th>Name<th>Price<tr><td>Lamp<td>$5',
  '<caption>Stock</caption><tr><th colspan=2>Stock<tr><td><td><tr><th>Name<th>Price<tr><td>Lamp<td>$5<tr><th>Name<th>Price',
  '<tr><td><b>Name</b><td><strong>Price</strong><tr><td>Lamp<td>$5',
  '<tr><td>Name<td>Price<tr><td>Lamp<td>$5',
  '<tr><th>Name<th>Price<tr><td>Lamp<td><table><tr><td>$5</table>',
])('finds the header of %s', (rows) => expect(rowsOf(rows)).toEqual([{ Name: 'Lamp', Price: '$5' }]));

test('numbers the columns that have no name of their own', () => {
  expect(rowsOf('<tr><th>Colour<td>red<tr><th>Size<td>9')).toEqual([
    { column_1: 'Colour', column_2: 'red' },
    { column_1: 'Size', column_2: '9' },
  ]);
  const [row] = rowsOf('<tr><th>a<th>a<th><th>__proto__<tr><td>1<td>2<td>3<td>4<td>5');
  expect(Object.keys(row)).toEqual(['a', 'a_2', 'column_3', '__proto__', 'column_5']);
  expect(rowsOf('<tr><td>Name<tr><td>Lamp', { headerRows: 1 })).toEqual([{ Name: 'Lamp' }]);
});

test('gives no rows without a table, and refuses endless spans', () => {
  expect(pageWith('<p>none').table('table')).toEqual([]);
  expect(() => rowsOf(`<tr>${'<td colspan=1000 rowspan=0>x'.repeat(9)}${'<tr>'.repeat(999)}`)).toThrow(
    '2,000,000 cells',
  );
});
