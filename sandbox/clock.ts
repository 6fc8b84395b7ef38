import { setImmediate as nextTurn } from 'node:timers/promises';
import FakeTimers from '@sinonjs/fake-timers';
import { heldWork } from './engine/hold.ts';
import { Random } from './engine/random.ts';

export { hold, sleep } from './engine/hold.ts';

export interface SimulatedTimeOptions {
  /** Seeds `Math.random`, which the SDK's retry jitter uses. */
  seed?: number;
  now?: number | Date;
  limitSeconds?: number;
}

const realSetTimeout = globalThis.setTimeout;
const realClearTimeout = globalThis.clearTimeout;
const realPause = (ms: number) => new Promise((resolve) => realSetTimeout(resolve, ms));
/** Real milliseconds with no timer and no held work, after which nothing is going to happen. */
const DEADLOCK_MS = 1000;

/** The SDK reads its config files on a client's first call, and simulated hours must not pass meanwhile. */
const isReadingFiles = () => process.getActiveResourcesInfo().some((kind) => /^FSReq|CloseReq$/.test(kind));

const LONGEST_HOLD_MS = 60_000;

/** Waits for the oldest held work, or for the run to finish without it. */
function someHeldWork(finished: Promise<void>): Promise<void> {
  return new Promise((resolve, reject) => {
    const stuck = () => reject(new Error('Deadlock: held work has not settled. Is it waiting on a timer?'));
    const watchdog = realSetTimeout(stuck, LONGEST_HOLD_MS);
    const [oldest] = heldWork;
    void Promise.race([oldest, finished]).then(() => {
      realClearTimeout(watchdog);
      resolve();
    });
  });
}

/** Runs `body` on a clock that jumps to the next timer whenever there is nothing else to do. */
export async function withSimulatedTime<T>(body: () => Promise<T>, options: SimulatedTimeOptions = {}): Promise<T> {
  const { seed = 1, now = Date.UTC(2026, 0, 5, 9), limitSeconds = 7 * 86_400 } = options;
  const clock = FakeTimers.install({
    now,
    toFake: ['setTimeout', 'clearTimeout', 'Date'],
    shouldClearNativeTimers: true,
  });
  const limit = clock.now + limitSeconds * 1000;
  const realRandom = Math.random;
  const random = new Random(seed);
  Math.random = () => random.next();
  try {
    let ended = false;
    const result = (async () => body())();
    const end = () => {
      ended = true;
    };
    const finished = result.then(end, end);
    let idleSince: number | undefined;
    for (await nextTurn(); !ended; await nextTurn()) {
      if (heldWork.size > 0) {
        await someHeldWork(finished);
        idleSince = undefined;
      } else if (isReadingFiles()) {
        await realPause(1);
      } else if (clock.countTimers() > 0) {
        idleSince = undefined;
        clock.next();
        if (clock.now > limit) throw new Error(`Still running after ${limitSeconds} simulated seconds.`);
      } else {
        idleSince ??= performance.now();
        if (performance.now() - idleSince > DEADLOCK_MS) throw new Error('Deadlock: still waiting, with no timer set.');
        await realPause(1);
      }
    }
    return await result;
  } finally {
    heldWork.clear();
    Math.random = realRandom;
    clock.uninstall();
  }
}
