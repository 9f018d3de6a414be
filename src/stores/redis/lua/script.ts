import { BASICS } from './basics.js';
import { BORROWING } from './borrowing.js';
import { HOSTS } from './hosts.js';
import { LEASING } from './leasing.js';
import { LIFECYCLE } from './lifecycle.js';
import { MAIN } from './main.js';
import { NOTES } from './notes.js';
import { QUEUE } from './queue.js';
import { BIT_KEYS, SEEN } from './seen.js';
import { SETTLING } from './settling.js';
import { WORKERS } from './workers.js';

/** All the keys of a job. They are few and fixed, so a call declares each one, as a cluster needs to move them. */
export const KEY_NAMES = [
  'job', // string: JSON with the format, the run, the counts and the clock
  'queue', // sorted set: the lines of waiting requests
  'delayed', // sorted set: lines, by when they join the queue
  'suspects', // list: lines that workers died with
  'leases', // hash: place to worker and line
  'downloads', // set: the slots of hosts that are taken, a lease's going by its place
  'borrowed', // hash: slot that no lease stands for, to its worker and host
  'admitted', // hash: place to the items reserved for it
  'failed', // list: JSON of requests that failed for good
  'hosts', // hash: host to its pace and slots
  'ready', // sorted set: hosts that can start a download
  'resting', // sorted set: hosts, by when they can
  'paused', // set: hosts that were given a long pause
  'seen', // set: the marks of an exact seen set
  'claims', // hash: redirect target or unique value to the request that claimed it
  'remembered', // hash: key to the first value that it was given
  'notes', // hash: name to text
  'noteVersions', // sorted set: names, by their last change
  'workers', // sorted set: workers, by when their leases end
  'calls', // hash: each worker's last call number and reply
  'owners', // hash: output file to the last worker that had it
  'pages', // hash: a recrawl's history of each page
  'links', // hash: and of its links
  'items', // hash: and of each item
  ...Array.from({ length: BIT_KEYS }, (_, index) => `bits${index}`), // strings: a lossy seen set; these come last
];

const KEYS = `local key = { ${KEY_NAMES.map((name, index) => `${name} = KEYS[${index + 1}]`).join(', ')} }`;

/** The one script that works on a job. Each piece uses only those before it. */
export const SCRIPT = [
  KEYS,
  BASICS,
  HOSTS,
  BORROWING,
  QUEUE,
  SEEN,
  NOTES,
  LEASING,
  SETTLING,
  WORKERS,
  LIFECYCLE,
  MAIN,
].join('\n');
