import type { GetLogEventsRequest } from '@aws-sdk/client-cloudwatch-logs';
import { AwsError, invalidParameter } from '../wire/errors.ts';
import type { Operations } from '../wire/types.ts';

export class Logs {
  readonly groups = new Map<string, Map<string, { timestamp: number; message: string }[]>>();

  write(groupName: string, streamName: string, timestamp: number, lines: string[]): void {
    const group = this.groups.get(groupName) ?? new Map();
    this.groups.set(groupName, group);
    group.set(streamName, [...(group.get(streamName) ?? []), ...lines.map((message) => ({ timestamp, message }))]);
  }
}

export const logOperations = {
  /** Reads from the tail unless told otherwise. The end is a token that repeats, never an absent one. */
  GetLogEvents(input: GetLogEventsRequest, { region }) {
    const { logStreamName = '', startTime = 0, endTime = Infinity, limit = 10_000, nextToken } = input;
    const name = input.logGroupName ?? input.logGroupIdentifier?.split(':log-group:').at(-1) ?? '';
    const group = region.logs.groups.get(name);
    if (!group) throw new AwsError('ResourceNotFoundException', 'The specified log group does not exist.');
    const all = group.get(logStreamName)?.filter(({ timestamp }) => timestamp >= startTime && timestamp < endTime);
    if (!all) throw new AwsError('ResourceNotFoundException', 'The specified log stream does not exist.');

    const token = nextToken ?? (input.startFromHead ? 'f/0' : `b/${all.length}`);
    const [, direction, position] = /^([fb])\/(\d+)$/.exec(token) ?? [];
    if (!direction) throw invalidParameter('The specified nextToken is invalid.');
    const from = direction === 'f' ? Number(position) : Math.max(0, Number(position) - limit);
    const to = direction === 'f' ? Math.min(all.length, from + limit) : Number(position);
    const events = all.slice(from, to).map((event) => ({ ...event, ingestionTime: event.timestamp }));
    return { events, nextForwardToken: `f/${to}`, nextBackwardToken: `b/${from}` };
  },
} satisfies Operations;
