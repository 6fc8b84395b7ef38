import { constants } from 'node:os';

const signals = ['SIGINT', 'SIGTERM'] as const;

export class Interruption {
  /** As a shell reports a process that the signal ended. */
  readonly exitCode: number;

  constructor(signal: (typeof signals)[number]) {
    this.exitCode = 128 + constants.signals[signal];
  }
}

/** The work's result, or an Interruption as soon as Ctrl-C or a CI runner's SIGTERM arrives. */
export async function untilInterrupted<T>(work: () => Promise<T>): Promise<T | Interruption> {
  let interrupt: (signal: (typeof signals)[number]) => void = () => {};
  const interrupted = new Promise<Interruption>((resolve) => {
    interrupt = (signal) => resolve(new Interruption(signal));
  });
  for (const signal of signals) process.on(signal, interrupt);
  try {
    return await Promise.race([work(), interrupted]);
  } finally {
    for (const signal of signals) process.off(signal, interrupt);
  }
}
