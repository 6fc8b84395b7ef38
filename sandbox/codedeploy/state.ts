import type * as Cd from '@aws-sdk/client-codedeploy';
import { sha256 } from '../ecr/manifests.ts';
import type { Switches } from '../switches.ts';
import { AwsError } from '../wire/errors.ts';
import type { Deployment } from './deployment.ts';

export interface Application {
  info: Cd.ApplicationInfo & { applicationName: string };
  groups: Map<string, Group>;
  /** AppSpec text, by its SHA-256. */
  revisions: Map<string, string>;
}

export interface Group {
  application: Application;
  info: Cd.DeploymentGroupInfo & { deploymentGroupName: string };
  cluster: string;
  service: string;
  /** Oldest first. */
  deployments: Deployment[];
}

const PREFIX = 'CodeDeployDefault.';
const linear = (linearInterval: number): Cd.TrafficRoutingConfig => ({
  type: 'TimeBasedLinear',
  timeBasedLinear: { linearPercentage: 10, linearInterval },
});
const canary = (canaryInterval: number): Cd.TrafficRoutingConfig => ({
  type: 'TimeBasedCanary',
  timeBasedCanary: { canaryPercentage: 10, canaryInterval },
});

export const ALL_AT_ONCE = `${PREFIX}ECSAllAtOnce`;

/** One account's CodeDeploy in one region. */
export class CodeDeploy {
  readonly applications = new Map<string, Application>();
  readonly deployments = new Map<string, Deployment>();
  /** By `cluster:service`. A service has at most one. */
  readonly groupsByService = new Map<string, Group>();
  readonly configs = new Map<string, Cd.TrafficRoutingConfig>([
    [ALL_AT_ONCE, { type: 'AllAtOnce' }],
    [`${PREFIX}ECSLinear10PercentEvery1Minutes`, linear(1)],
    [`${PREFIX}ECSLinear10PercentEvery3Minutes`, linear(3)],
    [`${PREFIX}ECSCanary10Percent5Minutes`, canary(5)],
    [`${PREFIX}ECSCanary10Percent15Minutes`, canary(15)],
  ]);

  application(name: string | undefined): Application {
    if (!name) throw new AwsError('ApplicationNameRequiredException', 'Application name is missing');
    const application = this.applications.get(name);
    if (!application) throw new AwsError('ApplicationDoesNotExistException', `No application found for name: ${name}`);
    return application;
  }

  group(applicationName: string | undefined, name: string | undefined): Group {
    const { groups } = this.application(applicationName);
    if (!name) throw new AwsError('DeploymentGroupNameRequiredException', 'Deployment Group name is missing');
    const group = groups.get(name);
    if (!group)
      throw new AwsError('DeploymentGroupDoesNotExistException', `No Deployment Group found for name: ${name}`);
    return group;
  }

  deployment(id: string | undefined): Deployment {
    if (!id) throw new AwsError('DeploymentIdRequiredException', 'Deployment id is missing');
    if (!/^d-[A-Z0-9]+$/.test(id))
      throw new AwsError('InvalidDeploymentIdException', `Specified DeploymentId is not in the valid format: ${id}`);
    const deployment = this.deployments.get(id);
    if (!deployment) throw noSuchDeployment(id);
    return deployment;
  }

  config(name: string | undefined): Cd.TrafficRoutingConfig {
    const config = this.configs.get(name ?? '');
    if (!config)
      throw new AwsError(
        'DeploymentConfigDoesNotExistException',
        `No deployment configuration found for name: ${name}`,
      );
    return config;
  }
}

export const noSuchDeployment = (id: string) =>
  new AwsError('DeploymentDoesNotExistException', `The deployment ${id} could not be found`);

/** How a deployment or a group refers to an AppSpec. */
export function revisionLocation(content: string, { appSpecInDeployment: form }: Switches): Cd.RevisionLocation {
  const hash = { sha256: sha256(content) };
  if (form === 'hash-as-string') return { revisionType: 'String', string: hash };
  return { revisionType: 'AppSpecContent', appSpecContent: form === 'content' ? { content, ...hash } : hash };
}
