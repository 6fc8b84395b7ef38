import type * as Ecs from '@aws-sdk/client-ecs';
import { type BehaviourKind, type Conduct, HEALTHY } from '../ecr/behaviour.ts';
import { pull } from '../ecr/pull.ts';
import type { Engine } from '../engine/engine.ts';
import { History } from '../engine/history.ts';
import type { Cancel } from '../engine/timeline.ts';
import type { TargetGroup } from '../neighbours/load-balancing.ts';
import type { Cluster } from './cluster.ts';
import type { Fleet } from './fleet.ts';
import type { Service } from './service.ts';
import type { Container, Definition } from './task-definitions.ts';
import { type Exit, exitOf, startFailure } from './task-failures.ts';
import { TaskHealth } from './task-health.ts';
import { announceTask, type TaskState } from './task-view.ts';

export interface TaskSpec {
  cluster: Cluster;
  definition: Definition;
  group: string;
  startedBy: string | undefined;
  launchType: Ecs.LaunchType;
  capacityProviderName?: string | undefined;
  platformVersion?: string | undefined;
  subnet?: string | undefined;
  service?: Service;
  fleet?: Fleet;
  balancer?: { group: TargetGroup; port: number } | undefined;
  overrides?: Ecs.TaskOverride | undefined;
  tags?: Ecs.Tag[] | undefined;
  /** A one-off task's own work, in place of the image's server. */
  job?: { container: Container; exit: Exit };
}

export interface Stop {
  stopCode: Ecs.TaskStopCode;
  stoppedReason: string;
  /** Given when the task's own revision is at fault. */
  cause?: BehaviourKind;
}

/** One task, from PROVISIONING to STOPPED. */
export class Task {
  readonly spec: TaskSpec;
  readonly id: string;
  readonly arn: string;
  readonly address: string;
  readonly history: History<TaskState>;
  readonly health: TaskHealth;
  state: TaskState;
  /** Scale-in protection. */
  protected = false;
  private readonly engine: Engine;
  private timers: Cancel[] = [];

  constructor(spec: TaskSpec) {
    const { cluster } = spec;
    this.spec = spec;
    this.engine = cluster.region.engine;
    const { random, timeline } = this.engine;
    this.id = random.hex(32);
    this.arn = cluster.region.arn('ecs', `task/${cluster.name}/${this.id}`);
    this.address = `10.${random.between(0, 255)}.${random.between(0, 255)}.${random.between(4, 254)}`;
    this.history = new History(timeline);
    this.health = new TaskHealth(this);
    this.state = {
      lastStatus: 'PROVISIONING',
      desiredStatus: 'RUNNING',
      healthStatus: 'UNKNOWN',
      createdAt: timeline.date(),
      version: 0,
      digests: {},
      exits: {},
    };
    cluster.tasks.set(this.id, this);
    this.update({});
    this.later(random.between(6, 10), () => this.pullImages());
  }

  get stopping(): boolean {
    return this.state.desiredStatus === 'STOPPED';
  }

  get running(): boolean {
    return this.state.lastStatus === 'RUNNING';
  }

  get healthy(): boolean {
    return this.running && this.health.healthy;
  }

  /** Cancelled when the task begins to stop. */
  later(seconds: number, action: () => void): void {
    if (seconds < Infinity) this.timers.push(this.engine.timeline.after(seconds, action));
  }

  update(change: Partial<TaskState>): void {
    this.state = { ...this.state, ...change, version: this.state.version + 1, updatedAt: this.now() };
    this.history.record(this.state);
    announceTask(this);
    this.spec.service?.touch();
  }

  healthChanged(): void {
    if (this.healthy) this.spec.fleet?.taskProvedItself();
    this.spec.service?.touch();
  }

  graceSecondsLeft(): number {
    const { timeline } = this.engine;
    const ran = (timeline.now() - (this.state.startedAt?.getTime() ?? 0)) / timeline.span(1);
    return Math.max(0, (this.spec.service?.settings.healthCheckGracePeriodSeconds ?? 0) - ran);
  }

  /** Makes a running container take up a new behaviour. */
  strike(container: Container, conduct: Conduct): void {
    if (!this.running) return;
    const exit = exitOf(conduct);
    if (exit) this.later(exit.afterSeconds, () => this.exit(container, exit, conduct.kind));
    else if (conduct.kind === 'unhealthy') this.health.sicken(conduct);
  }

  /** A container ends. If it is essential, the others are stopped after it. */
  exit(container: Container, { exitCode, reason, logs }: Exit, cause: BehaviourKind): void {
    if (this.stopping) return;
    this.log(container, logs);
    const exits = { ...this.state.exits, [container.name]: { exitCode, reason } };
    if (container.essential === false) {
      this.update({ exits });
      return;
    }
    this.state = { ...this.state, exits, executionStoppedAt: this.now() };
    this.stop({ stopCode: 'EssentialContainerExited', stoppedReason: 'Essential container in task exited', cause });
  }

  stop({ cause, ...why }: Stop): void {
    if (this.stopping) return;
    for (const cancel of this.timers) cancel();
    this.timers = [];
    const { balancer, fleet } = this.spec;
    const drains = this.running && balancer !== undefined;
    if (drains) this.health.drain();
    this.update({
      ...why,
      desiredStatus: 'STOPPED',
      stoppingAt: this.now(),
      lastStatus: drains ? 'DEACTIVATING' : 'STOPPING',
    });
    this.later((drains ? balancer.group.drainSeconds : 0) + 2, () => this.deprovision());
    if (cause) fleet?.taskFailed(this, cause);
  }

  private pullImages(): void {
    const { definition, fleet, cluster, subnet = '' } = this.spec;
    const cutOff = cluster.region.blockedSubnets.has(subnet);
    const architecture = definition.body.runtimePlatform?.cpuArchitecture === 'ARM64' ? 'arm64' : 'amd64';
    const digests: Record<string, string> = {};
    const conducts = new Map<Container, Conduct>();
    const drawn = new Map<string, Conduct>();
    for (const container of definition.containers) {
      const image = pull(this.engine, container.image, fleet?.pinned.get(container.name));
      const fits = image?.architectures?.includes(architecture) ?? true;
      let conduct: Conduct = { kind: image ? 'wrong-architecture' : 'missing' };
      if (image && fits) conduct = drawn.get(image.digest) ?? this.engine.behaviours.draw(image.digest);
      if (cutOff) conduct = { kind: 'no-route' };
      const failure = startFailure(conduct, container, definition, !fits && image?.isIndex ? architecture : undefined);
      if (failure || !image) {
        this.update({ lastStatus: 'PENDING', pullStartedAt: failure?.pulls ? this.now() : undefined });
        const stoppedReason = failure?.stoppedReason ?? 'CannotPullContainerError';
        this.later(failure?.seconds ?? 0, () =>
          this.stop({ stopCode: 'TaskFailedToStart', stoppedReason, cause: conduct.kind }),
        );
        return;
      }
      digests[container.name] = image.digest;
      drawn.set(image.digest, conduct);
      conducts.set(container, conduct);
    }
    fleet?.pin(digests);
    this.update({ lastStatus: 'PENDING', pullStartedAt: this.now() });
    const slow = [...conducts.values()].find(({ kind }) => kind === 'slow');
    this.later(slow ? (slow.seconds ?? 240) : this.engine.random.between(7, 11), () => {
      this.update({ lastStatus: this.spec.balancer ? 'ACTIVATING' : 'PENDING', pullStoppedAt: this.now(), digests });
      this.later(2, () => this.run(conducts));
    });
  }

  private run(conducts: Map<Container, Conduct>): void {
    const { fleet, job } = this.spec;
    this.update({ lastStatus: 'RUNNING', startedAt: this.now() });
    for (const [container, conduct] of conducts) {
      const cannotExecute = conduct.kind === 'wrong-architecture';
      this.log(container, cannotExecute ? [] : [`Starting ${container.name}`]);
      const exit = job && !cannotExecute ? (job.container === container ? job.exit : undefined) : exitOf(conduct);
      if (exit) this.later(exit.afterSeconds, () => this.exit(container, exit, conduct.kind));
    }
    const ailing = [...conducts].find(
      ([{ essential }, { kind }]) => essential !== false && (kind === 'unhealthy' || kind === 'slow-start'),
    );
    this.health.start(ailing?.[1] ?? HEALTHY, fleet?.checksDeferred ?? false);
    fleet?.taskReachedRunning(this);
  }

  private deprovision(): void {
    const { definition, balancer, cluster, fleet } = this.spec;
    const { startedAt, executionStoppedAt = this.now() } = this.state;
    // What is still running gets SIGTERM, and some sidecars only go at SIGKILL.
    const signalled = definition.containers.map(({ name }, index) => [name, { exitCode: index % 2 ? 137 : 143 }]);
    const exits = startedAt ? { ...Object.fromEntries(signalled), ...this.state.exits } : {};
    balancer?.group.targets.delete(this.address);
    this.update({ lastStatus: 'DEPROVISIONING', exits, executionStoppedAt });
    this.later(8, () => {
      this.update({ lastStatus: 'STOPPED', stoppedAt: this.now() });
      fleet?.tasks.delete(this);
      cluster.release(this);
    });
  }

  private log({ name, logConfiguration }: Container, lines: string[]): void {
    const {
      'awslogs-group': group,
      'awslogs-stream-prefix': prefix,
      'awslogs-region': region,
    } = logConfiguration?.options ?? {};
    if (logConfiguration?.logDriver !== 'awslogs' || !group) return;
    const home = this.spec.cluster.region;
    const stream = prefix ? `${prefix}/${name}/${this.id}` : this.id;
    this.engine.region(home.account, region ?? home.name).logs.write(group, stream, this.engine.timeline.now(), lines);
  }

  private now(): Date {
    return this.engine.timeline.date();
  }
}
