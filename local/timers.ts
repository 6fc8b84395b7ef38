/** The longest delay that `setTimeout` takes. */
export const maxTimerSeconds = 2_147_483;

/** Timers that can all be cleared at once, so that nothing outlives its owner. */
export class Timers {
  readonly #pending = new Set<NodeJS.Timeout>();

  /** Returns the way to cancel it. */
  after(seconds: number, action: () => void): () => void {
    const timer = setTimeout(() => {
      this.#pending.delete(timer);
      action();
    }, seconds * 1000);
    this.#pending.add(timer);
    return () => {
      this.#pending.delete(timer);
      clearTimeout(timer);
    };
  }

  /** Never settles if the timers are cleared first. */
  sleep(seconds: number): Promise<void> {
    return new Promise((resolve) => this.after(seconds, resolve));
  }

  clear(): void {
    for (const timer of this.#pending) clearTimeout(timer);
    this.#pending.clear();
  }
}
