import { execFile } from 'node:child_process';
import { existsSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { findProgram } from './servers.ts';

const CACHE = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'crawlpipe');

export const GET_MICROMAMBA = 'install micromamba (and, on Arm, qemu-user-static)';

let lastInstall: Promise<unknown> = Promise.resolve();

/** The folder of a conda-forge environment, which is installed on first use. */
export function condaFolder(name: string, ...args: string[]): Promise<string | undefined> {
  // They share one cache of packages.
  return (lastInstall = lastInstall.then(() => install(join(CACHE, name), args)));
}

async function install(folder: string, args: string[]): Promise<string | undefined> {
  const complete = join(folder, 'complete');
  if (existsSync(complete)) return folder;
  const micromamba = findProgram('micromamba');
  if (!micromamba) return undefined;
  process.stderr.write(`Installing ${folder} for the tests\n`);
  try {
    await promisify(execFile)(micromamba, ['create', '-qy', '-p', folder, '-c', 'conda-forge', ...args], {
      env: { ...process.env, CONDA_OVERRIDE_GLIBC: '2.28' },
    });
  } catch (error) {
    process.stderr.write(`${(error as Error).message}\n`);
    return undefined;
  }
  writeFileSync(complete, '');
  return folder;
}

/** The command line of a program: the one on PATH, else conda-forge's x86-64 build, which other processors emulate. */
export async function findX64Program(program: string, name: string, spec: string): Promise<string[] | undefined> {
  const onPath = findProgram(program);
  if (onPath) return [onPath];
  const isNative = process.arch === 'x64';
  const qemu = findProgram('qemu-x86_64-static', 'qemu-x86_64');
  if (process.platform !== 'linux' || !(isNative || qemu)) return undefined;
  const folder = await condaFolder(
    name,
    '--platform',
    'linux-64',
    spec,
    ...(isNative ? [] : ['sysroot_linux-64=2.28']),
  );
  if (!folder) return undefined;
  const emulator = isNative ? [] : [qemu!, '-cpu', 'max', '-L', join(folder, 'x86_64-conda-linux-gnu', 'sysroot')];
  return [...emulator, join(folder, 'bin', program)];
}
