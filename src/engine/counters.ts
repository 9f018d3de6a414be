import { addCount, addCounts, type Counts } from '../model/stats.js';

/** Counts that belong to no page, until a commit takes them along. */
export class Counters {
  unsaved: Counts = {};

  readonly add = (name: string, amount?: number): void => addCount(this.unsaved, name, amount);

  take(): Counts {
    const { unsaved } = this;
    this.unsaved = {};
    return unsaved;
  }

  /** `saved` with these added. */
  over(saved: Readonly<Counts> | undefined): Counts {
    const counts = { ...saved };
    addCounts(counts, this.unsaved);
    return counts;
  }
}
