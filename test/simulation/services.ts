import { type Behaviour, type ServiceOptions, SWITCHES, type Switches } from '../../sandbox/index.ts';
import type { Dice } from './dice.ts';

export const alarmName = 'errors';
export const hookName = 'smoke-test';

export function drawSwitches(dice: Dice): Partial<Switches> {
  const drawn = Object.entries(SWITCHES).filter(() => dice.chance(0.5));
  return Object.fromEntries(drawn.map(([name, values]) => [name, dice.pick<unknown>(values)]));
}

export function drawService(dice: Dice, service: string): ServiceOptions {
  const kind = dice.weighted({ rolling: 11, codeDeploy: 6, shifting: 3 });
  const common = {
    service,
    desiredCount: dice.pick([1, 1, 2, 2, 2, 3, 4, 7]),
    containerHealthCheck: dice.chance(0.25),
    shortArn: dice.chance(0.05),
  };
  if (kind === 'codeDeploy') return { ...common, ...drawCodeDeploy(dice, service) };
  const guards: Partial<ServiceOptions> = {
    breaker: dice.pick([false, false, true, true, { rollback: false }]),
    ...(dice.chance(0.15) && { alarms: { alarmNames: [alarmName], rollback: dice.chance(0.7) } }),
  };
  return { ...common, ...(kind === 'rolling' ? drawRolling(dice, guards) : drawShifting(dice, guards)) };
}

function drawRolling(dice: Dice, guards: Partial<ServiceOptions>): Partial<ServiceOptions> {
  const special = dice.weighted({ none: 16, classic: 1, daemon: 1, idle: 1, early: 1 });
  if (special === 'classic') return { loadBalancer: 'classic' };
  if (special === 'daemon') return { ...guards, daemon: true };
  const [minimumHealthyPercent, maximumPercent] = dice.pick([
    [100, 200],
    [100, 200],
    [50, 200],
    [0, 100],
  ]);
  const sourceServiceRevisionCleanup = dice.pick(['BLOCKING', 'DEFERRED']);
  return {
    ...guards,
    ...(special === 'idle' && { desiredCount: 0 }),
    loadBalancer: dice.chance(0.6) && { drainSeconds: dice.pick([5, 30, 120]) },
    deploymentConfiguration: {
      minimumHealthyPercent,
      maximumPercent,
      ...(special === 'early' && {
        earlySuccessCriteria: { enable: true, healthyPercent: 50, sourceServiceRevisionCleanup },
      }),
    },
  };
}

function drawShifting(dice: Dice, guards: Partial<ServiceOptions>): Partial<ServiceOptions> {
  const strategy = dice.pick(['BLUE_GREEN', 'LINEAR', 'CANARY']);
  const hook = {
    hookTargetArn: `arn:aws:lambda:us-east-1:111122223333:function:${hookName}`,
    roleArn: 'arn:aws:iam::111122223333:role/hooks',
    lifecycleStages: [dice.pick(['POST_SCALE_UP', 'POST_PRODUCTION_TRAFFIC_SHIFT'])],
  };
  return {
    ...guards,
    strategy,
    deploymentConfiguration: {
      bakeTimeInMinutes: dice.pick([0, 1, 1, 10]),
      ...(strategy === 'LINEAR' && { linearConfiguration: { stepPercent: 50, stepBakeTimeInMinutes: 1 } }),
      ...(strategy === 'CANARY' && { canaryConfiguration: { canaryBakeTimeInMinutes: dice.pick([1, 1, 10]) } }),
      ...(dice.chance(0.3) && { lifecycleHooks: [hook] }),
    },
  };
}

function drawCodeDeploy(dice: Dice, service: string): Partial<ServiceOptions> {
  const routing = dice.weighted({ ECSAllAtOnce: 7, ECSCanary10Percent5Minutes: 2, ECSLinear10PercentEvery1Minutes: 1 });
  return {
    controller: 'CODE_DEPLOY',
    deploymentGroup: {
      deploymentConfig: `CodeDeployDefault.${routing}`,
      terminationWaitMinutes: dice.pick([0, 0, 1, 2, 10]),
      autoRollback: dice.chance(0.7),
      deployedBefore: dice.chance(0.5),
      ...(dice.chance(0.2) && { application: 'by-hand', name: `${service}-by-hand` }),
      ...(dice.chance(0.15) && { alarms: [alarmName] }),
      ...(dice.chance(0.25) && {
        deployedBefore: true,
        hooks: { [dice.pick(['AfterInstall', 'AfterAllowTraffic'])]: hookName },
      }),
    },
  };
}

export interface Image {
  behaviour: Behaviour;
  /** Left alone, it becomes healthy in time and loses at most two tasks. */
  sound: boolean;
}

export function drawImage(dice: Dice): Image {
  if (dice.chance(0.5)) {
    const behaviour = dice.pick<Behaviour>([
      'healthy',
      'healthy',
      'healthy',
      { kind: 'slow', seconds: dice.between(30, 200) },
      { kind: 'slow-start', seconds: dice.between(10, 50) },
      { kind: 'flaky', failing: dice.between(1, 2) },
    ]);
    return { behaviour, sound: true };
  }
  const behaviour = dice.pick<Behaviour>([
    'crashing',
    { kind: 'crashing', afterSeconds: dice.between(1, 150) },
    { kind: 'flaky', failing: dice.between(1, 2), of: 3 },
    'unhealthy',
    dice.pick(['exit-zero', 'out-of-memory', 'slow-start']),
    dice.pick(['missing', 'pull-denied', 'no-route', 'wrong-architecture', 'secret-missing', 'secret-denied']),
  ]);
  return { behaviour, sound: false };
}
