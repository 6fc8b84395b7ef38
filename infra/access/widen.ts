import { Token } from 'aws-cdk-lib';

/** An ARN in two parts. Only the name is ever widened: the stem keeps the account, the region and the type. */
export interface Named {
  stem: string;
  name: string;
}

export interface Widening {
  /** How many patterns a list may have. */
  limit: number;
  /** How many characters of each name must stay. */
  keep?: number;
}

/**
 * The narrowest patterns that cover a list and number at most `limit`: names that begin alike become their common
 * beginning and a `*`. Where `keep` or the stems make that impossible, it returns the fewest that it may.
 */
export function widen(list: readonly Named[], { limit, keep = 0 }: Widening): Named[] {
  let length = list.reduce((longest, { name }) => Math.max(longest, name.length), 0);
  let groups = groupByBeginning(list, length);
  while (groups.length > limit && length > keep) groups = groupByBeginning(list, --length);
  return groups.map(({ stem, names }) => ({ stem, name: cover([...names]) }));
}

function groupByBeginning(list: readonly Named[], length: number): { stem: string; names: Set<string> }[] {
  const groups = new Map<string, { stem: string; names: Set<string> }>();
  for (const { stem, name } of list) {
    // Half a token is no token.
    const key = `${stem}\n${name.includes('$') && Token.isUnresolved(name) ? name : name.slice(0, length)}`;
    const group = groups.get(key) ?? { stem, names: new Set() };
    group.names.add(name);
    groups.set(key, group);
  }
  return [...groups.values()];
}

function cover(names: string[]): string {
  const [first = '', last = first] = [names.sort().at(0), names.at(-1)];
  if (first === last) return first;
  let shared = 0;
  while (first[shared] === last[shared]) shared++;
  return `${first.slice(0, shared).replace(/\*$/, '')}*`;
}
