import { sleep } from '../../sandbox/index.ts';

/** Returns the first truthy value of `condition`. */
export async function until<T>(condition: () => T | Promise<T>, { seconds = 3600, every = 1 } = {}) {
  const deadline = Date.now() + seconds * 1000;
  for (;;) {
    const value = await condition();
    if (value) return value;
    if (Date.now() >= deadline) throw new Error(`Still not true after ${seconds} s: ${condition}`);
    await sleep(every);
  }
}
