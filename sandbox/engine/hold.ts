/** Real work in flight. Simulated time stands still while there is any. These promises never reject. */
export const heldWork = new Set<Promise<unknown>>();

/** Keeps simulated time still until `work` settles, so `work` must not itself wait on a timer. */
export function hold<T>(work: Promise<T>): Promise<T> {
  const release = () => heldWork.delete(settled);
  const settled: Promise<unknown> = work.then(release, release);
  heldWork.add(settled);
  return work;
}

export function sleep(seconds: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, seconds * 1000));
}
