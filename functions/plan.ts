import type { Service } from '@aws-sdk/client-ecs';
import type { ListedService } from '../core/catalog.ts';
import { formatDuration, milliseconds, minute } from '../core/duration.ts';
import { keys } from '../core/items.ts';
import { park } from '../core/queue.ts';
import { reason } from '../core/reasons.ts';
import { ended, inPhase, type TargetedRecord } from '../core/record.ts';
import { Refusal } from '../core/refusal.ts';
import { shortName } from '../core/service.ts';
import { asOf, liveRevision, timeOf } from '../core/verdict/ecs-service.ts';
import { stalenessBoundMs } from '../core/verdict/limits.ts';
import { announce } from './flow/announce.ts';
import { changeQueue } from './flow/operator.ts';
import { type Planned, planDeploy } from './flow/plan-deploy.ts';
import { planWatch } from './flow/plan-watch.ts';
import { requireService } from './flow/read-service.ts';
import { findRollbackTarget } from './flow/rollback-target.ts';
import { codeDeployStanding, ecsStanding, planFor, type Standing } from './flow/standing.ts';
import { type StepPorts, step, type Turn } from './flow/step.ts';
import { NotYet } from './flow/step-errors.ts';
import { eventTopics, subscribe } from './flow/subscriptions.ts';
import type { Ports } from './ports.ts';

type PlanPorts = StepPorts & Pick<Ports, 'config' | 'ecs' | 'codeDeploy' | 'ecr' | 'notifier' | 'waker'>;

const defaultApprovalTimeout = '24h';

/** Reads the service, checks the request against it and decides what to change. It writes nothing to AWS. */
export function createPlan(ports: PlanPorts) {
  return step(ports, async (turn) => {
    const { target } = turn.deploy;
    const [listed, state, { service, controller }] = await Promise.all([
      ports.config.find(target),
      turn.store.get(keys.service(target)),
      // In the stack, names come from the config, and a caller has no business learning the others.
      requireService(ports, target, !ports.config.enforced),
    ]);
    const { asOf: knownAsOf = 0, at = 0 } = state?.lastRead ?? {};
    if (asOf(service) < knownAsOf && Date.now() - at <= stalenessBoundMs) {
      throw new NotYet('ECS does not show the last deploy yet.');
    }
    turn.deploy = { ...turn.deploy, controller, live: liveRevision(service) };

    const standing = await standingOf(ports, turn, service, listed);
    const isWatch = turn.deploy.action === 'watch';
    const planned = isWatch
      ? { deploy: await planWatch(ports, turn, standing) }
      : await planChange(ports, turn, standing, listed);
    if (planned.deploy.verdict) return planned.deploy;
    await subscribe(turn.store, planned.deploy, eventTopics(planned.deploy).slice(1));
    return throughGates(ports, turn, planned, listed);
  });
}

function standingOf(ports: PlanPorts, turn: Turn, service: Service, listed: ListedService | undefined) {
  if (turn.deploy.controller === 'ECS') return ecsStanding(ports, turn, service);
  const firstSet = service.taskSets?.find(({ id }) => id === turn.deploy.origin.deploymentId);
  if (firstSet) {
    // A service that is being created has no deployment group yet.
    const current = {
      id: firstSet.id ?? '',
      taskDefinition: firstSet.taskDefinition ?? '',
      createdAt: timeOf(firstSet.createdAt),
    };
    return { service, current, state: 'rolling-out' } satisfies Standing;
  }
  const { application, deploymentGroup } = { ...listed?.defaults?.codeDeploy, ...turn.request.codeDeploy };
  return codeDeployStanding(ports, turn, service, { application, deploymentGroup });
}

async function planChange(ports: PlanPorts, turn: Turn, standing: Standing, listed?: ListedService): Promise<Planned> {
  const { action, origin } = turn.deploy;
  const { current, busy } = standing;
  if (origin.onlyIfLive && !busy && current.taskDefinition !== origin.onlyIfLive) {
    const message = `Someone has deployed ${shortName(current.taskDefinition)} since.`;
    return { deploy: ended(turn.deploy, 'SUPERSEDED', reason('SUPERSEDED_BY_DEPLOYMENT', message), Date.now()) };
  }
  if (action === 'rollback' && !turn.deploy.restoring) {
    turn.deploy = { ...turn.deploy, restoring: await findRollbackTarget(ports, turn, standing) };
  }
  if (busy && turn.request.dryRun) turn.warnings.push(`${busy}, so this deploy would wait.`);
  else if (busy && action !== 'run') return { deploy: whileBusy(turn, standing, busy) };

  try {
    return await planDeploy(ports, turn, standing, listed);
  } catch (error) {
    const isOnItsWay = origin.awaitImage && error instanceof Refusal && error.reason.code === 'IMAGE_NOT_FOUND';
    if (!isOnItsWay || Date.now() - turn.deploy.phaseSince >= turn.deploy.settings.timeoutMs) throw error;
    return { deploy: { ...turn.deploy, next: 'wait', message: `Waiting for replication. ${error.message}` } };
  }
}

function whileBusy({ deploy: before, request }: Turn, standing: Standing, busy: string): TargetedRecord {
  const now = Date.now();
  const { activeId, service } = standing;
  const deploy = { ...before, plan: planFor(standing, now) };
  const { onlyIfLive } = deploy.origin;
  const isUrgent = request.replace || (deploy.action === 'rollback' && (onlyIfLive ?? deploy.live) === deploy.live);
  if (isUrgent && activeId && (deploy.displacing?.id !== activeId || !deploy.displacing.done)) {
    const hasShifted = service.taskSets?.some((set) => set.status === 'PRIMARY' && set.externalId === activeId);
    const by = hasShifted && deploy.action !== 'rollback' ? 'end-wait' : 'stop';
    // Once a rollback has stopped something, what is in the way is the undoing that it asked for.
    if (deploy.displacing?.by !== 'stop' || !deploy.displacing.done) {
      return {
        ...deploy,
        displacing: { id: activeId, by },
        next: 'continue',
        message: `Ending deployment ${activeId}.`,
      };
    }
  }
  const limitMs = deploy.settings.timeoutMs + (deploy.plan.group?.terminationWaitMinutes ?? 0) * minute;
  const waitedMs = now - deploy.phaseSince;
  if (waitedMs < limitMs) {
    return { ...deploy, next: waitedMs > 30 * minute ? 'long-wait' : 'wait', message: `Waiting, because ${busy}.` };
  }
  return ended(deploy, 'TIMED_OUT', reason('SERVICE_BUSY', `After ${formatDuration(waitedMs)}, ${busy}.`), now);
}

async function throughGates(
  ports: PlanPorts,
  turn: Turn,
  planned: Planned,
  listed?: ListedService,
): Promise<TargetedRecord> {
  const { deploy, digest } = planned;
  const { origin, action } = deploy;
  const now = Date.now();
  if (digest && turn.request.dryRun) return ended(deploy, 'UNCHANGED', reason('DRY_RUN'), now);

  const needsApproval = digest && listed?.approval && action !== 'rollback' && !origin.skip?.includes('approval');
  if (needsApproval && !turn.item.decisions?.some(({ question, approved }) => approved && question === digest)) {
    if (origin.via === 'direct')
      throw new Refusal('NEEDS_STACK', 'The config asks for an approval, which needs the stack.');
    if (origin.cannotWait) throw new Refusal('GATE_CLOSED', `Deploys to ${deploy.target.name} need an approval.`);
    const question = { key: digest, expiresAt: now + milliseconds(listed.approval?.timeout ?? defaultApprovalTimeout) };
    const message = turn.item.decisions?.length
      ? 'The diff has changed. Waiting for approval again.'
      : 'Waiting for approval.';
    await changeQueue(ports, deploy.target, deploy.id, (state) => park(state, deploy.id));
    // Poll announces it, once the question is stored and can be answered.
    return { ...inPhase(deploy, 'approval', now), question, message, next: 'pause', pauseSeconds: 1 };
  }
  if (deploy.announced || (!digest && !deploy.rollout)) return deploy;
  await announce(ports, turn, 'Deploy Started', deploy);
  return { ...deploy, announced: true };
}
