import { openStore } from '#src/stores/open';
import { describe } from 'vitest';
import { hasRedis, redisJobs } from '../../support/redis.js';
import { storeContract } from '../store-contract.js';

describe.runIf(hasRedis())('on a real server', () => {
  const nextJob = redisJobs();
  storeContract('Redis', {
    durable: true,
    async newJob() {
      const job = await nextJob();
      return (options) => openStore(job, options);
    },
  });
});
