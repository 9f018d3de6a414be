import { WELL_KNOWN } from '#src/document/tree/names';

const THEMES = [
  'table tr td th tbody thead caption colgroup col form input b a p div script select',
  'a b i font nobr p div span li td table button object h1',
  'ul ol li dl dd dt p div h1 h2 form button span pre address ruby rt rb',
  'html head body title meta script style noscript template p br link textarea',
  'select option optgroup svg g path title math mi desc a style template td',
].map((theme) => theme.split(' '));
const ATTRIBUTES = [
  '',
  '',
  '',
  '',
  '/',
  ' a',
  ' id=x',
  ' ID="1" id=2',
  " b='>' c = d/",
  ' type=hidden',
  ' t="&amp;&copy=\r\n"',
  ' =a"=/ /',
  ' é=中',
];
const TEXTS = [
  'x',
  'y z',
  ' ',
  '\n',
  '\r\n',
  '\r',
  ' a',
  '&amp',
  '&#32;',
  '&#10;',
  '&nbsp;',
  '&not',
  'in;',
  '中',
  '1 < 2',
  '<!--c-->',
];
const ODD = [
  ...'< > <! <!- <!-- --> --!> <!--> <!---> <?x?> </ </> </3> <![CDATA[x]]> " \' \0 <é> <x-Y> </x-y>'.split(' '),
  '<!doctype html>',
  '<!DOCTYPE HTML PUBLIC "-//W3C//DTD HTML 4.01 Transitional//EN">',
  '</p a=">">',
];

/** Random markup. Each piece draws on a few related tags, so that they meet often enough to matter. */
export function tagSoup(random: (below: number) => number): string {
  const pick = <T>(list: readonly T[]) => list[random(list.length)]!;
  const theme = pick(THEMES);
  const name = () => (random(8) === 0 ? pick(WELL_KNOWN) : pick(theme));
  const opened: string[] = [];
  let markup = random(3) === 0 ? '<!doctype html>' : '';
  for (let count = random(30); count >= 0; count--) {
    const choice = random(40);
    if (choice < 18) {
      opened.push(name());
      markup += `<${random(10) === 0 ? opened.at(-1)!.toUpperCase() : opened.at(-1)}${pick(ATTRIBUTES)}>`;
    } else if (choice < 29)
      markup += `</${(choice < 23 ? opened.pop() : choice < 26 ? pick(opened) : undefined) ?? name()}>`;
    else markup += pick(choice < 39 ? TEXTS : ODD);
  }
  return markup;
}

/** `page` with a few pieces cut out, repeated elsewhere or replaced by soup. */
export function mutated(page: string, random: (below: number) => number): string {
  for (let count = random(4); count >= 0; count--) {
    const [at, from] = [random(page.length), random(page.length)];
    const inserted = ['', page.slice(from, from + random(80)), tagSoup(random).slice(0, 30)][random(3)];
    page = page.slice(0, at) + inserted + page.slice(at + random(3) * random(40));
  }
  return Buffer.from(page).toString();
}
