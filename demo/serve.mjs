// `npm run demo`: serves the blog until Ctrl-C.
import { serveDemo } from './site.mjs';

const port = Number(process.env.PORT ?? 8780);
try {
  const { url } = await serveDemo({ port });
  console.log(`The demo blog is at ${url} (Ctrl-C stops it)`);
} catch (error) {
  console.error(`Cannot serve the demo: ${error.message}\nChoose another port: PORT=8781 npm run demo`);
  process.exitCode = 1;
}
