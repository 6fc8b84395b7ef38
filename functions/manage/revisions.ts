import { type Described, findTaskDefinition, registerTaskDefinition } from '../../aws/ecs-task-definitions.ts';
import { isSameDefinition } from '../../core/manage/service-state.ts';
import type { Context } from './context.ts';

/** For a revision that must exist: one that ECS does not show yet is an error, which the step's retries ride out. */
export async function readRevision({ ecs }: Context, arn: string): Promise<Described> {
  const found = await findTaskDefinition(ecs, arn);
  if (!found) throw new Error(`ECS does not show the task definition ${arn}.`);
  return found;
}

/** What the service's bare family resolves to. */
export const newestRevision = ({ ecs, settings }: Context) => findTaskDefinition(ecs, settings.family);

/** Makes the bare family resolve to this revision, or to a copy of it. */
export async function makeNewest(context: Context, arn: string): Promise<void> {
  const [{ definition }, newest] = await Promise.all([readRevision(context, arn), newestRevision(context)]);
  if (newest && isSameDefinition(definition, newest.definition)) return;
  await registerTaskDefinition(context.ecs, { ...definition, family: context.settings.family });
}
