import type * as Ecs from '@aws-sdk/client-ecs';
import type { Task } from './task.ts';

type Changing = 'healthStatus' | 'stopCode' | 'stoppedReason' | 'createdAt' | 'pullStartedAt' | 'pullStoppedAt';
type Times = 'startedAt' | 'stoppingAt' | 'executionStoppedAt' | 'stoppedAt';

export interface TaskState extends Pick<Ecs.Task, Changing | Times> {
  lastStatus:
    | 'PROVISIONING'
    | 'PENDING'
    | 'ACTIVATING'
    | 'RUNNING'
    | 'DEACTIVATING'
    | 'STOPPING'
    | 'DEPROVISIONING'
    | 'STOPPED';
  desiredStatus: 'RUNNING' | 'STOPPED';
  version: number;
  updatedAt?: Date;
  /** Both by container name. */
  digests: Record<string, string>;
  exits: Record<string, { exitCode: number; reason?: string | undefined }>;
}

function containerStatus(state: TaskState, name: string): string {
  if (state.exits[name] || state.lastStatus === 'DEPROVISIONING' || state.lastStatus === 'STOPPED') return 'STOPPED';
  return state.startedAt ? 'RUNNING' : 'PENDING';
}

export function describeTask(task: Task, state: TaskState): Ecs.Task {
  const { cluster, definition, subnet, ...spec } = task.spec;
  const { digests, exits, updatedAt: _updatedAt, ...shown } = state;
  const onInstance = spec.launchType !== 'FARGATE';
  // ECS lists containers in an order of its own.
  const containers = definition.containers.toReversed().map(
    ({ name, image, healthCheck }, index): Ecs.Container => ({
      containerArn: cluster.region.arn('ecs', `container/${cluster.name}/${task.id}/${index}`),
      taskArn: task.arn,
      name,
      image,
      imageDigest: digests[name],
      runtimeId: state.startedAt && `${task.id}-${index}`,
      lastStatus: containerStatus(state, name),
      healthStatus: healthCheck ? state.healthStatus : 'UNKNOWN',
      networkInterfaces: subnet ? [{ privateIpv4Address: task.address }] : [],
      ...exits[name],
    }),
  );
  const details = [
    { name: 'subnetId', value: subnet },
    { name: 'privateIPv4Address', value: task.address },
  ];
  return {
    taskArn: task.arn,
    clusterArn: cluster.arn,
    taskDefinitionArn: definition.arn,
    group: spec.group,
    startedBy: spec.startedBy,
    launchType: spec.launchType,
    capacityProviderName: spec.capacityProviderName,
    platformVersion: onInstance ? undefined : (spec.platformVersion ?? 'LATEST').replace('LATEST', '1.4.0'),
    containerInstanceArn: onInstance ? cluster.region.arn('ecs', `container-instance/${cluster.name}/0`) : undefined,
    availabilityZone: `${cluster.region.name}a`,
    cpu: definition.body.cpu,
    memory: definition.body.memory,
    overrides: spec.overrides ?? { containerOverrides: definition.containers.map(({ name }) => ({ name })) },
    attachments: subnet
      ? [{ type: 'ElasticNetworkInterface', status: state.stoppedAt ? 'DELETED' : 'ATTACHED', details }]
      : [],
    containers,
    ...shown,
  };
}

export function announceTask(task: Task): void {
  task.spec.cluster.region.announce({
    source: 'aws.ecs',
    detailType: 'ECS Task State Change',
    resources: [task.arn],
    detail: () => ({ ...describeTask(task, task.state), updatedAt: task.state.updatedAt }),
  });
}
