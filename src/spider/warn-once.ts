import { type Logger, printable } from '../model/logger.js';

/** Topics may come from queries that a spider builds, so there may be any number. */
const MAX_TOPICS = 20;

const topicsByLogger = new WeakMap<Logger, Set<string>>();

/** A site repeats its faults on every page, and one warning is enough. */
export function warnOnce(log: Logger, topic: string, message: string): void {
  const topics = topicsByLogger.get(log) ?? new Set();
  if (topics.has(topic) || topics.size >= MAX_TOPICS) return;
  topicsByLogger.set(log, topics.add(topic));
  log.warn(printable(message));
}
