import { createRequire } from 'node:module';

// Parts that many crawls need and others do not. `require` loads a graph of modules faster than `import()`, which
// makes several trips to the thread pool for each file.

const require = createRequire(import.meta.url);

export const pipelines = (): typeof import('../../pipelines/index.js') => require('../../pipelines/index.js');
export const jiti = (): typeof import('jiti') => require('jiti');
