import { lazyLoader } from '../model/lazy.js';

// What a page can do beyond selectors and links. A crawl loads only the parts that its callbacks use.

const onFirstUse = lazyLoader(import.meta.url);

export const article = onFirstUse<typeof import('../content/article/article.js')>('../content/article/article.js');
export const forms = onFirstUse<typeof import('../document/form.js')>('../document/form.js');
export const json = onFirstUse<typeof import('../content/json.js')>('../content/json.js');
export const jsonLd = onFirstUse<typeof import('../content/json-ld.js')>('../content/json-ld.js');
export const meta = onFirstUse<typeof import('../content/meta.js')>('../content/meta.js');
export const microdata = onFirstUse<typeof import('../content/microdata.js')>('../content/microdata.js');
export const scriptData = onFirstUse<typeof import('../content/script-data.js')>('../content/script-data.js');
export const table = onFirstUse<typeof import('../content/table.js')>('../content/table.js');
