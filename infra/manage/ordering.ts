import { type CfnResource, type IResolvable, Lazy, Stack } from 'aws-cdk-lib';
import { CfnDeploymentGroup } from 'aws-cdk-lib/aws-codedeploy';
import type { BaseService, CfnService } from 'aws-cdk-lib/aws-ecs';
import type { IConstruct } from 'constructs';

type Rendering = { _toCloudFormation(): unknown };

/** The resource's properties as the template will have them. No public member includes the overrides. */
export function renderedProperties(resource: CfnResource): IResolvable {
  return Lazy.uncachedAny({
    produce: (context) => {
      const { Resources } = Stack.of(context.scope).resolve((resource as unknown as Rendering)._toCloudFormation());
      return Object.values<{ Properties: unknown }>(Resources)[0]?.Properties;
    },
  });
}

/** What the service waits for without referring to it, such as its listener. */
export function dependenciesOf(service: BaseService): IConstruct[] {
  const resource = service.node.defaultChild as CfnService;
  return [...service.node.dependencies, ...resource.node.dependencies, ...resource.obtainDependencies()];
}

export function deploymentGroupsOf(service: BaseService): CfnDeploymentGroup[] {
  const stack = Stack.of(service);
  const names = [service.serviceName, (service.node.defaultChild as CfnService).serviceName].map((name) =>
    JSON.stringify(stack.resolve(name)),
  );
  const deploys = (group: CfnDeploymentGroup) =>
    stack
      .resolve(group.ecsServices ?? [])
      .some(({ serviceName }: { serviceName: unknown }) => names.includes(JSON.stringify(serviceName)));
  return stack.node
    .findAll()
    .filter((node) => node instanceof CfnDeploymentGroup)
    .filter((group) => Stack.of(group) === stack && deploys(group));
}
