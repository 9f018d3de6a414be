// Lets `npm start`, `npm test` and the like be the first command in a fresh clone.
import { execSync } from 'node:child_process';
import { existsSync } from 'node:fs';

// npm writes the first file when an install is complete; the compiler shows that it took development dependencies.
const isInstalled = existsSync('node_modules/.package-lock.json') && existsSync('node_modules/typescript');
if (!isInstalled) execSync('npm ci --include=dev --no-audit --no-fund', { stdio: 'inherit' });
