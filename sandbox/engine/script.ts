import type { Cancel, Timeline } from './timeline.ts';

/** Seconds to sleep, or a condition to wait for. The `yield` gives false when the condition timed out. */
export type Wait = number | { until: () => boolean; timeoutSeconds?: number };
export type Steps<Result = void> = Generator<Wait, Result, boolean>;

/** Runs a long process, written as a generator, on the timeline. Conditions are looked at on `poke` only. */
export class Script {
  private readonly timeline: Timeline;
  private readonly afterStep: () => void;
  private steps: Steps | undefined;
  private condition: (() => boolean) | undefined;
  private cancelTimer: Cancel | undefined;

  constructor(timeline: Timeline, afterStep: () => void) {
    this.timeline = timeline;
    this.afterStep = afterStep;
  }

  /** Abandons whatever was running. May be called from inside a step. */
  run(steps: Steps): void {
    this.stop();
    this.steps = steps;
    this.resume(true);
  }

  stop(): void {
    this.clearWait();
    this.steps = undefined;
  }

  poke(): void {
    if (this.condition?.()) this.resume(true);
  }

  private clearWait(): void {
    this.cancelTimer?.();
    this.cancelTimer = undefined;
    this.condition = undefined;
  }

  private resume(met: boolean): void {
    const { steps } = this;
    if (!steps) return;
    this.clearWait();
    const step = steps.next(met);
    if (!step.done && this.steps === steps) this.wait(step.value);
    this.afterStep();
  }

  private wait(wait: Wait): void {
    if (typeof wait === 'number') {
      this.cancelTimer = this.timeline.after(wait, () => this.resume(true));
    } else if (wait.until()) {
      this.resume(true);
    } else {
      this.condition = wait.until;
      if (wait.timeoutSeconds === undefined) return;
      this.cancelTimer = this.timeline.after(wait.timeoutSeconds, () => this.resume(false));
    }
  }
}
