// Loaded with `node --require`. It prints the CPU time of the main thread alone, which Linux keeps for each thread.
const { readFileSync, writeSync } = require('node:fs');

process.on('exit', () => {
  const [nanoseconds] = readFileSync(`/proc/self/task/${process.pid}/schedstat`, 'utf8').split(' ');
  writeSync(2, `main thread: ${nanoseconds / 1e9}\n`);
});
