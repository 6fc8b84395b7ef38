import { AwsError } from './errors.ts';

/** One page of a list, and the token for the next. */
export function page<T>(
  all: T[],
  token: string | undefined,
  size: number,
  errorName = 'InvalidParameterException',
): { items: T[]; nextToken: string | undefined } {
  const offset = token ? /^from:(\d+)$/.exec(Buffer.from(token, 'base64').toString())?.[1] : '0';
  if (offset === undefined) throw new AwsError(errorName, 'The next token is not valid.');
  const end = Number(offset) + size;
  const nextToken = end < all.length ? Buffer.from(`from:${end}`).toString('base64') : undefined;
  return { items: all.slice(Number(offset), end), nextToken };
}

/** Inputs are typed as the SDK's, where a timestamp is a Date, but on the wire it is epoch seconds. */
export function isWithin(time: number, after: Date | undefined, before: Date | undefined): boolean {
  return time >= Number(after ?? 0) * 1000 && time <= Number(before ?? Infinity) * 1000;
}
