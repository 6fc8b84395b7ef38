import type { Timeline } from './timeline.ts';

export const MAX_STALE_SECONDS = 120;

/** The recent values of something, for reads that lag. Recorded values must not change afterwards. */
export class History<T> {
  private readonly timeline: Timeline;
  private readonly entries: { at: number; value: T }[] = [];

  constructor(timeline: Timeline) {
    this.timeline = timeline;
  }

  record(value: T): void {
    const at = this.timeline.now();
    const last = this.entries.at(-1);
    if (last && last.at >= at) last.value = value;
    else this.entries.push({ at, value });
    const horizon = Date.now() - this.timeline.span(MAX_STALE_SECONDS);
    while ((this.entries[1]?.at ?? Infinity) < horizon) this.entries.shift();
  }

  /** Undefined when it did not exist yet. */
  asOf(time: number): T | undefined {
    return this.entries.findLast((entry) => entry.at <= time)?.value;
  }
}
