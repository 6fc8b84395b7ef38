import type { Timeline } from '../engine/timeline.ts';
import type { Call } from './types.ts';

/** ECS's published token buckets. The operations of a row share one. */
const ROWS = [
  { burst: 20, perSecond: 1, operations: ['RegisterTaskDefinition', 'DeregisterTaskDefinition'] },
  { burst: 50, perSecond: 20, operations: ['DescribeTaskDefinition', 'ListTaskDefinitions'] },
  { burst: 50, perSecond: 5, operations: ['CreateService', 'UpdateService', 'DeleteService'] },
  { burst: 100, perSecond: 20, operations: ['DescribeServices', 'ListServices'] },
  { burst: 50, perSecond: 20, operations: ['DescribeServiceDeployments', 'ListServiceDeployments'] },
  { burst: 50, perSecond: 20, operations: ['DescribeServiceRevisions'] },
  { burst: 100, perSecond: 20, operations: ['DescribeTasks', 'ListTasks'] },
  { burst: 100, perSecond: 40, operations: ['RunTask', 'StopTask'] },
];

export class RateLimits {
  private readonly buckets = new Map<string, { tokens: number; at: number }>();
  private readonly timeline: Timeline;

  constructor(timeline: Timeline) {
    this.timeline = timeline;
  }

  /** Takes a token, if there is one. */
  admit({ service, operation, account, region }: Call): boolean {
    const row = service === 'ecs' && ROWS.find(({ operations }) => operations.includes(operation));
    if (!row) return true;
    const key = `${account}/${region}/${row.operations[0]}`;
    const now = this.timeline.now();
    const bucket = this.buckets.get(key) ?? { tokens: row.burst, at: now };
    const tokens = Math.min(row.burst, bucket.tokens + ((now - bucket.at) / this.timeline.span(1)) * row.perSecond);
    const admitted = tokens >= 1;
    this.buckets.set(key, { tokens: admitted ? tokens - 1 : tokens, at: now });
    return admitted;
  }
}
