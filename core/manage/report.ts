import { clip, type Reason } from '../reasons.ts';
import type { DeployResult } from '../result.ts';
import { shortName } from '../service.ts';

const logLines = 5;

export const isSuccess = ({ outcome }: DeployResult) => outcome === 'SUCCEEDED' || outcome === 'UNCHANGED';

export function describeReason({ code, message, hint }: Reason): string {
  return `${code}: ${clip(message, 600)} ${clip(hint, 300)}`;
}

/** One line for the stack's events, which is all that the person running `cdk deploy` sees. The cause comes first. */
export function describeResult(result: DeployResult): string {
  const { live } = result.taskDefinition;
  const logs = result.evidence.logs.slice(-logLines).map(({ message }) => clip(message, 160));
  return [
    describeReason(result.reason),
    `Deploy ${result.id} of ${result.service} ended ${result.outcome}${live ? `; ${shortName(live)} is live` : ''}.`,
    ...(logs.length > 0 ? [`Last log lines: ${logs.join(' | ')}`] : []),
  ].join(' ');
}

/** Whether the service may still have something of an ended deploy. */
export function leftItsMark({ outcome, deploymentId, taskDefinition }: DeployResult): boolean {
  if (outcome === 'SUCCEEDED') return true;
  return deploymentId !== null && outcome !== 'ROLLED_BACK' && taskDefinition.live !== taskDefinition.previous;
}
