import { openStore } from '#src/stores/open';
import { scratch } from '../support/scratch.js';
import { storeContract } from './store-contract.js';

storeContract('disk', {
  durable: true,
  newJob() {
    const dir = scratch()('job');
    return (options) => openStore(dir, options);
  },
});
