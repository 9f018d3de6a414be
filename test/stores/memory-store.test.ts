import { openStore } from '#src/stores/open';
import { storeContract } from './store-contract.js';

storeContract('memory', { durable: false, newJob: () => (options) => openStore(undefined, options) });
