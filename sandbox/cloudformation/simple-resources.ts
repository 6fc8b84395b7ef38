import {
  type CodeDeployClient,
  CreateApplicationCommand,
  CreateDeploymentGroupCommand,
} from '@aws-sdk/client-codedeploy';
import {
  CreateClusterCommand,
  DeregisterTaskDefinitionCommand,
  type ECSClient,
  RegisterTaskDefinitionCommand,
} from '@aws-sdk/client-ecs';
import { type Physical, type Provider, toApiInput, type Work } from './provider.ts';

/** Only its creation reaches the sandbox. */
function createdOnce(create: (work: Work) => Promise<Physical>): Provider {
  return {
    async create(work) {
      await work.pause(2);
      return create(work);
    },
    update: (work, current) => work.pause(2).then(() => current),
    delete: (work) => work.pause(2),
  };
}

/** Any change registers a new revision, and the clean-up deregisters the old one. */
export function taskDefinitionProvider(ecs: ECSClient): Provider {
  return {
    ...createdOnce(async (work) => {
      const input = { Family: work.generatedName(), ...work.properties };
      const { taskDefinition } = await ecs.send(new RegisterTaskDefinitionCommand(toApiInput(input)));
      const arn = taskDefinition?.taskDefinitionArn ?? '';
      return { id: arn, attributes: { TaskDefinitionArn: arn } };
    }),
    replaces: () => true,
    async delete(_work, { id }) {
      await ecs.send(new DeregisterTaskDefinitionCommand({ taskDefinition: id }));
    },
  };
}

export function clusterProvider(ecs: ECSClient): Provider {
  return createdOnce(async (work) => {
    const clusterName = String(work.properties.ClusterName ?? work.generatedName());
    const { cluster } = await ecs.send(new CreateClusterCommand({ clusterName }));
    return { id: clusterName, attributes: { Arn: cluster?.clusterArn } };
  });
}

export function applicationProvider(codeDeploy: CodeDeployClient): Provider {
  return createdOnce(async (work) => {
    const id = String(work.properties.ApplicationName ?? work.generatedName(100));
    await codeDeploy.send(new CreateApplicationCommand(toApiInput({ ...work.properties, ApplicationName: id })));
    return { id, attributes: {} };
  });
}

export function deploymentGroupProvider(codeDeploy: CodeDeployClient): Provider {
  return createdOnce(async (work) => {
    const id = String(work.properties.DeploymentGroupName ?? work.generatedName(100));
    await codeDeploy.send(
      new CreateDeploymentGroupCommand(toApiInput({ ...work.properties, DeploymentGroupName: id })),
    );
    return { id, attributes: {} };
  });
}

/** Every other type gets an id and an ARN of the right shape, and does nothing. */
export function inertProvider({ account, region }: { account: string; region: string }): Provider {
  return createdOnce(async ({ type, properties, generatedName }) => {
    const [, service = '', kind = ''] = type.split('::');
    const given = properties[`${kind}Name`] ?? properties.Name;
    const name = String(given ?? generatedName(kind === 'TargetGroup' ? 32 : 64));
    const arnOf = (owner: string, resource: string) => `arn:aws:${owner}:${region}:${account}:${resource}`;
    const arns: Record<string, string> = {
      'AWS::IAM::Role': `arn:aws:iam::${account}:role${properties.Path ?? '/'}${name}`,
      'AWS::Lambda::Function': arnOf('lambda', `function:${name}`),
      'AWS::Logs::LogGroup': arnOf('logs', `log-group:${name}:*`),
    };
    if (service === 'ElasticLoadBalancingV2') {
      const arn = arnOf('elasticloadbalancing', `${kind.toLowerCase()}/${name}/0123456789abcdef`);
      return { id: arn, attributes: { [`${kind}Arn`]: arn, [`${kind}Name`]: name } };
    }
    const arn = arns[type] ?? arnOf(service.toLowerCase(), `${kind.toLowerCase()}/${name}`);
    return { id: name, attributes: { Arn: arn } };
  });
}
