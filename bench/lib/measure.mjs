import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { inWork } from './paths.mjs';

const TIME = '/usr/bin/time';

/** Without the settings that would send a crawler's requests, or its items, somewhere else. */
const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/_proxy$|^(IMAGES|FILES)_STORE$/i.test(name)),
);

/** Runs a command to its end, and gives the wall time, CPU time and peak memory of the whole process. */
export async function measure(command) {
  if (!existsSync(TIME)) throw new Error('GNU time is missing. Install it: apt-get install time');
  const report = inWork(`usage-${process.pid}.txt`);
  const started = performance.now();
  const child = spawn(TIME, ['-f', '%U %S %M', '-o', report, ...command], { env, stdio: ['ignore', 'ignore', 'pipe'] });
  const [stderr, [code]] = await Promise.all([text(child.stderr), once(child, 'close')]);
  const seconds = (performance.now() - started) / 1000;
  const [user, system, peakKib] = readFileSync(report, 'utf8').split(' ').map(Number);
  rmSync(report);
  if (code !== 0) throw new Error(`${command.slice(0, 3).join(' ')} ended with ${code}:\n${stderr.slice(-2000)}`);
  return { seconds, cpuSeconds: user + system, peakMb: (peakKib * 1024) / 1e6, stderr };
}

/** The middle one of some results by wall time; of two, the slower. */
export const median = (results) => results.toSorted((a, b) => a.seconds - b.seconds)[results.length >> 1];

export async function repeat(times, action) {
  const results = [];
  while (results.length < times) results.push(await action());
  return results;
}
