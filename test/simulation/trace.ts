import type { Call } from '../../sandbox/index.ts';
import type { Note, Stage } from './stage.ts';

/** What was drawn, what Slipway said and called, and what really happened, in order of time. */
export function traceOf(stage: Stage, startedAt: number, everyCall: boolean): string[] {
  const writes = new Set(stage.sandbox.writes());
  const calls = stage.sandbox.calls
    .filter((call) => everyCall || call.error || (writes.has(call) && ['ecs', 'codedeploy'].includes(call.service)))
    .map((call) => ({ at: call.time, text: describe(call) }));
  return [...stage.notes, ...calls, ...stage.services.flatMap((service) => truthNotes(stage, service))]
    .filter(({ at }) => at >= startedAt)
    .sort((a, b) => a.at - b.at)
    .map(({ at, text }) => `${((at - startedAt) / 1000).toFixed(1).padStart(8)}  ${shorten(text)}`);
}

function describe({ principal, operation, input, error, tookEffect }: Call): string {
  const subject = input.taskDefinition ?? input.deploymentId ?? input.family ?? '';
  const ending = error ? ` -> ${error}${tookEffect ? ', after it took effect' : ''}` : '';
  return `  ${principal}: ${operation} ${subject}${ending}`;
}

function truthNotes({ sandbox }: Stage, service: string): Note[] {
  const { deployments, serving } = sandbox.truth('default', service);
  const notes = deployments.flatMap((deployment) => {
    const { id, taskDefinition, principal, state, endedBy } = deployment;
    const moments: [number | undefined, string][] = [
      [deployment.createdAt, `created by ${principal}`],
      ...deployment.failedTasks.slice(0, 12).map(({ at, cause }): [number, string] => [at, `lost a task: ${cause}`]),
      [deployment.servingAt, 'serves alone'],
      [deployment.decidedAt, `decided by ${endedBy}`],
      [deployment.endedAt, `ended ${state}`],
    ];
    return moments.flatMap(([at, what]) => (at ? [{ at, text: `* ${taskDefinition} (${id}) ${what}` }] : []));
  });
  return [...notes, { at: Date.now(), text: `* ${service} is served by ${JSON.stringify(serving)}` }];
}

const shorten = (text: string) =>
  text
    .replace(/arn:aws:ecs:[\w:-]+task-definition\//g, '')
    .replace(/\d{12}\.dkr\.ecr\.[\w.-]+\//g, '')
    .replace(/(sha256:\w{6})\w+/g, '$1')
    .replace(/(ecs-svc\/\d{4})\d+/g, '$1');
