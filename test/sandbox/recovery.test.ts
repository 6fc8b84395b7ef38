import { expect, it } from 'vitest';
import { withSimulatedTime } from '../../sandbox/clock.ts';
import { Random } from '../../sandbox/engine/random.ts';
import { AwsError, BEHAVIOUR_KINDS, Sandbox, SWITCHES, sleep } from '../../sandbox/index.ts';

const SEEDS = Number(process.env.SANDBOX_SEEDS ?? 15);

const SERVICES = [
  {},
  { breaker: true, loadBalancer: true },
  { breaker: { rollback: false }, containerHealthCheck: true },
  { alarms: ['errors'], deploymentConfiguration: { minimumHealthyPercent: 50, maximumPercent: 100 }, desiredCount: 4 },
  { daemon: true, breaker: true },
  { strategy: 'BLUE_GREEN', breaker: true, alarms: ['errors'] },
  { strategy: 'CANARY', alarms: ['errors'] },
  { controller: 'CODE_DEPLOY', deploymentGroup: { alarms: ['errors'], terminationWaitMinutes: 5 } },
  {
    controller: 'CODE_DEPLOY',
    deploymentGroup: { deploymentConfig: 'ECSCanary10Percent5Minutes', alarms: ['errors'], autoRollback: false },
  },
];

/** Whether AWS would have accepted it. */
function tryDeploy(sandbox, image) {
  try {
    return sandbox.deploy('default', 'web', { image });
  } catch (error) {
    if (!(error instanceof AwsError) || !/active deployment/i.test(error.message)) throw error;
    return undefined;
  }
}

async function afterMayhem(seed) {
  const random = new Random(seed);
  const pick = (list) => list[random.between(0, list.length - 1)];
  const switches = Object.fromEntries(Object.entries(SWITCHES).map(([name, values]) => [name, pick(values)]));
  const sandbox = new Sandbox({ seed, switches });
  const push = (behaviour) => sandbox.pushImage({ repository: 'web', behaviour }).uri;
  sandbox.createService({ service: 'web', ...pick(SERVICES) });
  const mishaps = [
    () => tryDeploy(sandbox, push(pick(BEHAVIOUR_KINDS))),
    () => tryDeploy(sandbox, push('healthy')),
    () => sandbox.scale('default', 'web', random.between(2, 5)),
    () => sandbox.interruptSpot('default', 'web', { count: 2 }),
    () => sandbox.setAlarm('errors', pick(['ALARM', 'OK'])),
    () => sandbox.setCapacity('default', pick([0, 1, undefined])),
  ];
  for (let left = 8; left > 0; left--) {
    pick(mishaps)();
    await sleep(pick([0, 3, 30, 200]));
  }
  sandbox.setAlarm('errors', 'OK');
  sandbox.setCapacity('default', undefined);
  const image = push('healthy');
  let fix = tryDeploy(sandbox, image);
  for (; !fix; fix = tryDeploy(sandbox, image)) await sleep(300);
  await sleep(3600);
  const truth = sandbox.truth('default', 'web');
  sandbox.close();
  return { fix, truth };
}

it('lets a healthy deploy take over after any run of mishaps', async () => {
  for (let seed = 1; seed <= SEEDS; seed++) {
    const { fix, truth } = await withSimulatedTime(() => afterMayhem(seed), { limitSeconds: 20_000 });
    expect(truth, `seed ${seed}`).toMatchObject({
      settled: true,
      serving: [{ taskDefinition: fix.taskDefinitionArn, tasks: truth.desiredCount }],
    });
    expect(truth.deployments.at(-1), `seed ${seed}`).toMatchObject({ id: fix.deploymentId, state: 'SUCCEEDED' });
  }
});
