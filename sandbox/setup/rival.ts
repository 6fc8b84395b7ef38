import type { RegisterTaskDefinitionRequest } from '@aws-sdk/client-ecs';
import { parseImage } from '../ecr/pull.ts';
import type { Service } from '../ecs/service.ts';
import { updateService } from '../ecs/service-changes.ts';
import type { Definition } from '../ecs/task-definitions.ts';
import { deployThroughGroup } from './deployment-group.ts';
import { mainContainer } from './service.ts';

export interface DeployOptions {
  /** Goes to the containers of the same repository, else to the main one, in a new revision. */
  image?: string;
  taskDefinition?: string;
  force?: boolean;
  principal?: string;
}

function withImage(service: Service, base: Definition, image: string, principal: string): Definition {
  const { region } = service.cluster;
  const repositoryOf = (reference: string) => parseImage(region.engine, reference).name;
  const matching = base.containers.filter((container) => repositoryOf(container.image) === repositoryOf(image));
  const changed = matching.length > 0 ? matching : [mainContainer(base.containers)];
  const { deregisteredAt: _deregisteredAt, ...body } = base.body;
  const request: RegisterTaskDefinitionRequest = {
    ...body,
    family: body.family,
    containerDefinitions: base.containers.map((container) =>
      changed.includes(container) ? { ...container, image } : container,
    ),
    tags: base.tags.length > 0 ? base.tags : undefined,
  };
  return region.taskDefinitions.register(request, region.arn('iam', `user/${principal}`));
}

/** Someone else's deploy, with whichever controller the service has. Throws what AWS would. */
export function deployAsRival(service: Service, { image, taskDefinition, force, principal = 'rival' }: DeployOptions) {
  const base = service.cluster.region.taskDefinitions.get(taskDefinition ?? service.primary?.revision.definition.arn);
  const { arn: taskDefinitionArn } = image ? withImage(service, base, image, principal) : base;
  if (service.controller === 'CODE_DEPLOY') {
    return { deploymentId: deployThroughGroup(service, taskDefinitionArn, principal), taskDefinitionArn };
  }
  updateService(
    service,
    { service: service.name, taskDefinition: taskDefinitionArn, forceNewDeployment: force },
    principal,
  );
  return { deploymentId: service.primary?.id ?? '', taskDefinitionArn };
}
