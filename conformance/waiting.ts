import { isTransient } from '../aws/errors.ts';

const lookEveryMs = 5000;

interface Patience {
  minutes?: number;
  signal?: AbortSignal;
}

/** Looks until `look` gives something truthy. A passing fault counts as a look that found nothing. */
export async function eventually<T>(
  what: string,
  look: () => Promise<T | undefined | false>,
  { minutes = 15, signal }: Patience = {},
): Promise<T> {
  const deadline = Date.now() + minutes * 60_000;
  for (;;) {
    signal?.throwIfAborted();
    const found = await look().catch((error: unknown) => (isTransient(error) ? undefined : Promise.reject(error)));
    if (found) return found;
    if (Date.now() >= deadline) throw new Error(`Waited ${minutes} minutes for ${what}.`);
    await new Promise((resolve) => setTimeout(resolve, lookEveryMs));
  }
}
