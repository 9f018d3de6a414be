#!/usr/bin/env node
import module from 'node:module';

if (!process.features.require_module) {
  process.stderr.write(
    `crawlpipe: this is Node ${process.versions.node}. It needs 20.19 or later, or 22.12 or later.\n`,
  );
  process.exit(1);
}

const require = module.createRequire(import.meta.url);

// Node has this from version 22. It serves only modules that load after it, so the rest is loaded below.
(module as { enableCompileCache?(): unknown }).enableCompileCache?.();

// A reader that has gone is no reason for a stack trace. Sinks learn of it from their own writes.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});

const { runProgram } = require('./program.js') as typeof import('./program.js');
const { exitSoon, explainEarlyExit } = require('./exit.js') as typeof import('./exit.js');

(require('./tune-v8.js') as typeof import('./tune-v8.js')).tuneV8OnFirstConnect();
process.on('exit', explainEarlyExit);
exitSoon(await runProgram(process.argv.slice(2)));
