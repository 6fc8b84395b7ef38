import { Random } from '../../sandbox/engine/random.ts';

/** Everything that a seed decides is drawn from here. */
export class Dice extends Random {
  pick<const T>(choices: readonly T[]): T {
    return choices[this.between(0, choices.length - 1)] as T;
  }

  /** A key, as often as its weight says. */
  weighted<Key extends string>(weights: Record<Key, number>): Key {
    const entries = Object.entries(weights) as [Key, number][];
    return this.pick(entries.flatMap(([key, weight]) => Array.from({ length: weight }, () => key)));
  }

  /** Up to `limit` seconds, and more often early, where the races are. */
  moment(limit: number): number {
    return Math.round(this.next() ** 2 * limit * 10) / 10;
  }

  /** For the draws made while the run goes on, so that their number does not change the story. */
  fork(): Dice {
    return new Dice(this.between(1, 2 ** 31));
  }
}
