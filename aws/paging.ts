/** Follows `nextToken` until there is none or `limit` items have come. */
export async function allPages<Item>(
  page: (nextToken: string | undefined) => Promise<[items: Item[] | undefined, nextToken: string | undefined]>,
  limit = Number.POSITIVE_INFINITY,
): Promise<Item[]> {
  const all: Item[] = [];
  let token: string | undefined;
  do {
    const [items, next] = await page(token);
    all.push(...(items ?? []));
    token = next;
  } while (token && all.length < limit);
  return all;
}

/** One batch at a time, to spare the account's shared rate limit. */
export async function inBatches<Input, Output>(
  inputs: readonly Input[],
  size: number,
  call: (batch: Input[]) => Promise<Output[] | undefined>,
): Promise<Output[]> {
  const all: Output[] = [];
  for (let start = 0; start < inputs.length; start += size) {
    all.push(...((await call(inputs.slice(start, start + size))) ?? []));
  }
  return all;
}
