import type * as Ecs from '@aws-sdk/client-ecs';
import type { BehaviourKind } from '../ecr/behaviour.ts';
import { newTargetGroup } from '../neighbours/load-balancing.ts';
import type { Service } from './service.ts';
import { placementOf } from './service-rules.ts';
import { Task, type TaskSpec } from './task.ts';
import type { Definition } from './task-definitions.ts';
import type { DeploymentTruth } from './truth.ts';

/** The settings that belong to a revision: changing one starts a deployment. */
export const REVISION_SETTINGS = [
  'networkConfiguration',
  'platformVersion',
  'loadBalancers',
  'serviceRegistries',
  'serviceConnectConfiguration',
  'volumeConfigurations',
  'vpcLatticeConfigurations',
] as const;

export type RevisionSettings = Pick<
  Ecs.CreateServiceRequest,
  (typeof REVISION_SETTINGS)[number] | 'launchType' | 'capacityProviderStrategy'
>;

export interface Revision {
  definition: Definition;
  settings: RevisionSettings;
}

const REPLACEMENT_SECONDS = 10;
const FIRST_BACK_OFF_SECONDS = 30;
const LONGEST_BACK_OFF_SECONDS = 900;

/** The tasks of one service revision: an entry of `deployments[]`, or a task set. */
export class Fleet {
  readonly service: Service;
  readonly revision: Revision;
  readonly id: string;
  readonly revisionArn: string;
  readonly createdAt: Date;
  /** Those not yet STOPPED, oldest first. */
  readonly tasks = new Set<Task>();
  /** Digests by container name, as the first task found them. */
  readonly pinned = new Map<string, string>();
  record: DeploymentTruth | undefined;
  updatedAt: Date;
  desired = 0;
  rolloutState: Ecs.DeploymentRolloutState = 'IN_PROGRESS';
  rolloutStateReason: string;
  /** The breaker's count, which is not a total. */
  failedTasks = 0;
  /** It has completed once, so its lost tasks are replaced even while it is on its way out. */
  proven = false;
  /** Side by side with another fleet: whether it is kept at full size, and its percent of the traffic. */
  wanted = true;
  traffic = 0;
  testTraffic = 0;
  /** The load balancer does not check its tasks until it has traffic. */
  checksDeferred = false;
  /** The CodeDeploy deployment that made it. */
  externalId: string | undefined;
  private readonly balancer: TaskSpec['balancer'];
  private paused = false;
  private launchFailures = 0;
  private hadHealthyTask = false;
  private unplaceable = false;

  constructor(service: Service, revision: Revision) {
    const { region } = service.cluster;
    const { random, timeline } = region.engine;
    const digits = random.digits(19);
    this.service = service;
    this.revision = revision;
    this.id = `ecs-svc/${digits}`;
    this.revisionArn = region.arn('ecs', `service-revision/${service.cluster.name}/${service.name}/${digits}`);
    this.createdAt = timeline.date();
    this.updatedAt = this.createdAt;
    this.rolloutStateReason = `ECS deployment ${this.id} in progress.`;
    const { targetGroupArn, loadBalancerName, containerPort: port = 80 } = revision.settings.loadBalancers?.[0] ?? {};
    if (targetGroupArn) this.balancer = { group: region.targetGroups.at(targetGroupArn), port };
    else if (loadBalancerName) this.balancer = { group: newTargetGroup('', loadBalancerName), port };
    service.revisions.set(this.revisionArn, this);
  }

  /** Those that have not been told to stop. */
  active(): Task[] {
    return [...this.tasks].filter((task) => !task.stopping);
  }

  count(test: (task: Task) => boolean): number {
    let count = 0;
    for (const task of this.tasks) if (test(task)) count++;
    return count;
  }

  healthyCount(): number {
    return this.count((task) => task.healthy);
  }

  counts(): { runningCount: number; pendingCount: number } {
    return {
      runningCount: this.count((task) => task.running),
      pendingCount: this.count((task) => !task.running && !task.stopping),
    };
  }

  /** Returns how many it started: fewer while backing off or out of capacity. */
  launch(count: number): number {
    if (count <= 0 || this.paused || this.rolloutState === 'FAILED') return 0;
    const { service } = this;
    const { cluster } = service;
    const byExternalId = cluster.region.engine.switches.taskSetStartedBy === 'external-id';
    const spec: TaskSpec = {
      cluster,
      service,
      fleet: this,
      definition: this.revision.definition,
      group: `service:${service.name}`,
      startedBy: (byExternalId && this.externalId) || this.id,
      balancer: this.balancer,
      ...placementOf(this.revision.settings),
    };
    const started: Task[] = [];
    while (started.length < count && cluster.reserve(service)) started.push(new Task(spec));
    for (const task of started) {
      this.tasks.add(task);
      service.tasks.add(task);
    }
    if (started.length > 0) service.say(`has started ${started.length} tasks: ${mention(started)}.`);
    if (started.length < count && !this.unplaceable) this.reportNoCapacity(spec.launchType);
    this.unplaceable = started.length < count;
    return started.length;
  }

  /** The scheduler's routine stop. Protected tasks stay. */
  retire(tasks: Task[]): void {
    const stoppable = tasks.filter((task) => !task.protected);
    if (stoppable.length === 0) return;
    const running = stoppable.filter((task) => task.running);
    const stoppedReason = `Scaling activity initiated by (deployment ${this.id})`;
    for (const task of stoppable) task.stop({ stopCode: 'ServiceSchedulerInitiated', stoppedReason });
    if (running.length > 0) this.service.say(`has stopped ${running.length} running tasks: ${mention(running)}.`);
    if (running.length < stoppable.length)
      this.service.say(`stopped ${stoppable.length - running.length} pending tasks.`);
  }

  /** Stops whatever is beyond `desired`, the unhealthy first. */
  trim(): void {
    const active = this.active();
    if (active.length <= this.desired) return;
    const stoppable = leastUsefulFirst(active.filter((task) => !task.protected));
    this.retire(stoppable.slice(0, active.length - this.desired));
  }

  /** Starts nothing for a while. */
  pause(seconds: number): void {
    if (this.paused) return;
    this.paused = true;
    this.service.timeline.after(seconds, () => {
      this.paused = false;
      this.service.touch();
    });
  }

  pin(digests: Record<string, string>): void {
    if (this.service.controller !== 'ECS') return;
    for (const { name, versionConsistency } of this.revision.definition.containers) {
      const digest = digests[name];
      if (digest && versionConsistency !== 'disabled') this.pinned.set(name, digest);
    }
  }

  setTraffic(percent: number): void {
    this.traffic = percent;
    if (percent > 0 && this.checksDeferred) {
      this.checksDeferred = false;
      for (const task of this.tasks) if (task.running) task.health.begin('load-balancer');
    }
    this.service.touch();
  }

  setRolloutState(state: Ecs.DeploymentRolloutState, reason: string): void {
    this.rolloutState = state;
    this.rolloutStateReason = reason;
    this.updatedAt = this.service.timeline.date();
    this.service.announceDeployment(this);
  }

  taskReachedRunning(task: Task): void {
    this.launchFailures = 0;
    if (this.isInBlindSpot(task)) this.taskProvedItself();
  }

  taskProvedItself(): void {
    if (this.rolloutState === 'FAILED') return;
    this.hadHealthyTask = true;
    if (this.service.configuration.deploymentCircuitBreaker?.resetOnHealthyTask !== false) this.failedTasks = 0;
  }

  /** Makes it count failures afresh, as the target of a rollback. */
  revive(): void {
    this.failedTasks = 0;
    this.hadHealthyTask = false;
    this.wanted = true;
  }

  taskFailed(task: Task, cause: BehaviourKind): void {
    const { service } = this;
    this.record?.failedTasks.push({ taskArn: task.arn, at: service.timeline.now(), cause });
    if (task.state.startedAt) this.pause(REPLACEMENT_SECONDS);
    else this.backOff();
    const resets = service.configuration.deploymentCircuitBreaker?.resetOnHealthyTask !== false;
    const stoppedCounting =
      resets && this.hadHealthyTask && service.switches.failedTasksAfterHealthy === 'stops-counting';
    if (this.rolloutState !== 'IN_PROGRESS' || stoppedCounting || this.isInBlindSpot(task)) return;
    this.failedTasks++;
    service.rollout?.countFailure(this);
  }

  private isInBlindSpot(task: Task): boolean {
    return (
      this.service.switches.breakerBlindSpot && task.state.startedAt !== undefined && task.health.checks.length === 0
    );
  }

  /** Only tasks that never reach RUNNING are relaunched ever more slowly. */
  private backOff(): void {
    const perRound = Math.max(1, this.desired);
    const round = Math.floor(this.launchFailures++ / perRound);
    this.pause(Math.min(LONGEST_BACK_OFF_SECONDS, FIRST_BACK_OFF_SECONDS * 2 ** round));
    if (this.launchFailures !== 3 * perRound) return;
    this.service.say(
      'is unable to consistently start tasks successfully. For more information, see the Troubleshooting section.',
    );
    this.service.announceAction('WARN', 'SERVICE_TASK_START_IMPAIRED');
  }

  private reportNoCapacity(launchType: string): void {
    const onFargate = launchType === 'FARGATE';
    this.service.say(
      onFargate
        ? 'was unable to place a task. Reason: Capacity is unavailable at this time. Please try again later or in a different availability zone.'
        : 'was unable to place a task because no container instance met all of its requirements. The closest matching (container-instance 0) has insufficient memory available.',
    );
    this.service.announceAction(
      'ERROR',
      'SERVICE_TASK_PLACEMENT_FAILURE',
      onFargate ? 'RESOURCE:FARGATE' : 'RESOURCE:MEMORY',
    );
  }
}

const mention = (tasks: Task[]) => tasks.map(({ id }) => `(task ${id})`).join(' ');

export const leastUsefulFirst = (tasks: Task[]) => tasks.toSorted((a, b) => Number(a.healthy) - Number(b.healthy));
