// Scrapy's parser adds no <tbody>, so queries that are ported from it often look for rows directly in a table.

const ROW_STEP = {
  css: /(?<!\bt(?:body|head|foot)\s*)>(?=\s*tr(?![\w-]))/gi,
  xpath: /(?<=^|(?<!\/|\bt(?:body|head|foot))\/)(?=tr(?![\w-]))/g,
};
const THROUGH_BODY = { css: '> tbody >', xpath: 'tbody/' };

/** The query with a `tbody` before each step to a child `tr`, if it has such a step. */
export function throughTbody(language: 'css' | 'xpath', query: string): string | undefined {
  if (!query.includes('tr')) return undefined;
  const mended = query.replaceAll(ROW_STEP[language], THROUGH_BODY[language]);
  return mended === query ? undefined : mended;
}
