import type * as Cd from '@aws-sdk/client-codedeploy';
import { sha256 } from '../ecr/manifests.ts';
import type { Region } from '../engine/region.ts';
import { AwsError } from '../wire/errors.ts';
import { isWithin, page } from '../wire/paging.ts';
import type { Context, Operations } from '../wire/types.ts';
import { readAppSpec } from './appspec.ts';
import { Deployment } from './deployment.ts';
import type { DeploymentView } from './deployment-view.ts';
import { checkBatch } from './group-api.ts';
import { type Group, noSuchDeployment } from './state.ts';

function contentOf(group: Group, revision: Cd.RevisionLocation | undefined): string {
  if (!revision) throw new AwsError('RevisionRequiredException', 'RevisionLocation must be specified');
  const given = revision.appSpecContent ?? revision.string;
  const content = given?.content ?? group.application.revisions.get(given?.sha256 ?? '');
  if (!content)
    throw new AwsError(
      'InvalidRevisionException',
      'The revision must hold an AppSpec. The sandbox has no S3 or GitHub.',
    );
  if (given?.sha256 && given.sha256 !== sha256(content)) {
    throw new AwsError('InvalidRevisionException', 'The SHA256 hash does not match the content of the revision.');
  }
  return content;
}

/** Empty for an AppSpec that will fail the deployment once it starts. */
function taskDefinitionIn(region: Region, content: string): string {
  try {
    const named = readAppSpec(content).properties.taskdefinition;
    return region.taskDefinitions.find(named)?.arn ?? named;
  } catch (error) {
    if (region.engine.switches.badAppSpec === 'refused') throw error;
    return '';
  }
}

/** There is no idempotency token: a repeated call meets the first one's deployment. */
export function createDeployment(region: Region, input: Cd.CreateDeploymentInput, principal: string): Deployment {
  const group = region.codeDeploy.group(input.applicationName, input.deploymentGroupName);
  const content = contentOf(group, input.revision);
  if (input.deploymentConfigName) region.codeDeploy.config(input.deploymentConfigName);
  const taskDefinition = taskDefinitionIn(region, content);
  const last = group.deployments.at(-1);
  if (last?.open && (!last.request.rollbackOf || region.engine.switches.rollbackHoldsGroup)) {
    throw new AwsError(
      'DeploymentLimitExceededException',
      `The Deployment Group '${group.info.deploymentGroupName}' already has an active Deployment '${last.id}'`,
    );
  }
  if (last?.open) last.finishRollbackNow();
  group.application.revisions.set(sha256(content), content);
  return new Deployment(region, group, { ...input, content, taskDefinition, principal });
}

function viewOf(id: string | undefined, { region, asOf }: Context): DeploymentView {
  const deployment = region.codeDeploy.deployment(id);
  const view = deployment.history.asOf(asOf);
  if (!view) throw noSuchDeployment(deployment.id);
  return view;
}

function stillOpen(region: Region, id: string | undefined): Deployment {
  const deployment = region.codeDeploy.deployment(id);
  if (!deployment.open)
    throw new AwsError('DeploymentAlreadyCompletedException', `Deployment ${id} has already completed.`);
  return deployment;
}

function targetOf(
  deploymentId: string | undefined,
  targetId: string | undefined,
  context: Context,
): Cd.DeploymentTarget {
  const { info, target } = viewOf(deploymentId, context);
  if (info.status === 'Created')
    throw new AwsError('DeploymentNotStartedException', `The deployment ${deploymentId} has not started.`);
  if (targetId !== target.targetId) {
    throw new AwsError(
      'DeploymentTargetDoesNotExistException',
      `The target ${targetId} does not exist in ${deploymentId}.`,
    );
  }
  return { deploymentTargetType: 'ECSTarget', ecsTarget: target };
}

export const deploymentOperations = {
  CreateDeployment: (input: Cd.CreateDeploymentInput, { region, caller }) => ({
    deploymentId: createDeployment(region, input, caller.principal).id,
  }),

  GetDeployment: ({ deploymentId }: Cd.GetDeploymentInput, context) => ({
    deploymentInfo: viewOf(deploymentId, context).info,
  }),

  BatchGetDeployments: ({ deploymentIds }: Cd.BatchGetDeploymentsInput, { region, asOf }) => ({
    deploymentsInfo: checkBatch(deploymentIds, 25, 'DeploymentIdRequiredException').flatMap(
      (id) => region.codeDeploy.deployments.get(id)?.history.asOf(asOf)?.info ?? [],
    ),
  }),

  /** Newest first. An application and a group go together, or not at all. */
  ListDeployments(input: Cd.ListDeploymentsInput, { region, asOf }) {
    const { applicationName, deploymentGroupName, includeOnlyStatuses: statuses, createTimeRange: range } = input;
    const { codeDeploy } = region;
    const all =
      applicationName || deploymentGroupName
        ? codeDeploy.group(applicationName, deploymentGroupName).deployments
        : [...codeDeploy.deployments.values()];
    const ids = all
      .flatMap(({ history }) => history.asOf(asOf)?.info ?? [])
      .filter(({ status }) => !statuses?.length || statuses.some((wanted) => wanted === status))
      .filter(({ createTime }) => isWithin(Number(createTime), range?.start, range?.end))
      .map(({ deploymentId }) => deploymentId);
    const { items, nextToken } = page(ids.reverse(), input.nextToken, 100, 'InvalidNextTokenException');
    return { deployments: items, nextToken };
  },

  ListDeploymentTargets: ({ deploymentId }: Cd.ListDeploymentTargetsInput, context) => ({
    targetIds: [viewOf(deploymentId, context).target.targetId],
  }),

  GetDeploymentTarget: ({ deploymentId, targetId }: Cd.GetDeploymentTargetInput, context) => ({
    deploymentTarget: targetOf(deploymentId, targetId, context),
  }),

  StopDeployment({ deploymentId, autoRollbackEnabled }: Cd.StopDeploymentInput, { region, caller }) {
    stillOpen(region, deploymentId).requestStop(caller.principal, autoRollbackEnabled);
    return { status: 'Pending', statusMessage: 'Stopping Deployment.' };
  },

  ContinueDeployment({ deploymentId, deploymentWaitType = 'READY_WAIT' }: Cd.ContinueDeploymentInput, { region }) {
    const deployment = stillOpen(region, deploymentId);
    if (deployment.waitingFor !== deploymentWaitType) {
      const name =
        deploymentWaitType === 'READY_WAIT'
          ? 'DeploymentIsNotInReadyStateException'
          : 'InvalidDeploymentStatusException';
      throw new AwsError(name, `The deployment ${deploymentId} is not in ${deploymentWaitType}.`);
    }
    deployment.endWait();
  },

  GetApplicationRevision({ applicationName, revision }: Cd.GetApplicationRevisionInput, { region }) {
    const { revisions } = region.codeDeploy.application(applicationName);
    if (!revision) throw new AwsError('RevisionRequiredException', 'RevisionLocation must be specified');
    const given = revision.appSpecContent ?? revision.string;
    const hash = given?.sha256 ?? sha256(given?.content ?? '');
    const content = revisions.get(hash);
    if (!content) throw new AwsError('RevisionDoesNotExistException', 'The revision does not exist.');
    const member = revision.appSpecContent ? 'appSpecContent' : 'string';
    return {
      applicationName,
      revision: { revisionType: revision.revisionType, [member]: { content, sha256: hash } },
      revisionInfo: {},
    };
  },
} satisfies Operations;
