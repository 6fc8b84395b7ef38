import type { ReleaseConfig } from '../../core/release/config.ts';
import type { ReleaseResult } from '../../core/release/result.ts';
import { listReleases, readRelease } from '../../functions/release/operator.ts';
import { sleep } from '../../sandbox/index.ts';
import { listed, type TestStack } from '../support/stack.ts';
import { until } from '../support/until.ts';
import { settle } from './crowd.ts';
import { install } from './hosts.ts';
import { judgeResults } from './judge-crowd.ts';
import { judgeStack } from './judge-stack.ts';
import { drawService } from './services.ts';
import type { Stage } from './stage.ts';
import { drawWeather } from './weather.ts';

const names = ['one', 'two', 'three'];

/** Two releases that go through the same services in opposite orders, started over each other. */
export async function overlappingReleases(stage: Stage): Promise<void> {
  const { dice, sandbox } = stage;
  for (const service of names) {
    const options = { ...drawService(dice, service), desiredCount: 1, image: `${sandbox.registry}/app:v1` };
    stage.note('service', options);
    stage.services.push(service);
    sandbox.createService(options);
  }
  const releases = [drawRelease(stage, 'forwards', names), drawRelease(stage, 'backwards', names.toReversed())];
  const services = names.map((service) => listed(service, { repositories: [{ name: 'app' }] }));
  const { intercept } = drawWeather(stage, { mayDeny: false });
  const stack = await install(stage, { services, releases }, { intercept });

  let last = { digest: '', healthy: false };
  let aborted = false;
  const count = dice.between(2, 3);
  for (let index = 0; index < count; index++) {
    const healthy = dice.chance(0.8);
    const { uri, digest } = sandbox.pushImage({
      repository: 'app',
      tag: `r${index}`,
      behaviour: healthy ? 'healthy' : 'crashing',
    });
    const release = dice.pick(releases).name;
    stage.note(`release ${release} of r${index}`, { healthy, digest });
    const execution = stack.stepFunctions.start('release', `run-${index}`, { release, image: uri });
    if (dice.chance(0.15)) {
      aborted = true;
      stage.after(30 + dice.moment(400), `run-${index} is aborted`, () => execution.abort());
    }
    last = { digest, healthy };
    await sleep(2 + dice.moment(400));
  }

  const allEnded = async () => {
    await settle(stack, names);
    return (await runsOf(stack, releases)).every((run) => run && 'outcome' in run);
  };
  await until(allEnded, { seconds: 86_400, every: 300 }).catch(() => stage.require(false, 'a release never ended'));
  const runs = (await runsOf(stack, releases)) as ReleaseResult[];
  stage.require(runs.length === count, 'a release was lost', runs.length);
  const results = await judgeStack(stage, stack, names);
  for (const service of names) {
    judgeResults(
      stage,
      service,
      results.filter((result) => result.service === service),
      true,
    );
  }
  judgeReleases(stage, runs, last.healthy && !aborted ? last.digest : undefined);
}

function drawRelease({ dice }: Stage, name: string, order: string[]): ReleaseConfig {
  const cut = dice.between(1, 2);
  const waves = [order.slice(0, cut), order.slice(cut)].map((services, index) => ({
    name: `wave-${index}`,
    services,
    ...(dice.chance(0.4) && { before: [{ command: ['migrate', name, `wave-${index}`] }] }),
  }));
  return { name, repositories: ['app'], rollback: dice.chance(0.6), waves };
}

async function runsOf(stack: TestStack, releases: ReleaseConfig[]) {
  const runs = [];
  for (const { name } of releases) {
    const { items } = await listReleases(stack, name, { limit: 10 });
    for (const { id } of items) runs.push(await readRelease(stack, name, id));
  }
  return runs;
}

function judgeReleases(stage: Stage, runs: ReleaseResult[], mustBeLive: string | undefined): void {
  const { sandbox } = stage;
  const imageOf = (arn: string) => sandbox.taskDefinition(arn).containerDefinitions?.[0]?.image;
  for (const { id, outcome, reason } of runs) {
    stage.note(`release result: ${id} ${outcome}`, reason.message);
    stage.outcomes.push(`release ${outcome}`);
    stage.require(reason.code !== 'INTERNAL_ERROR', 'Slipway itself failed', reason.message);
  }
  // Each run has an image of its own.
  const migrations = sandbox
    .oneOffTasks()
    .map(({ command, taskDefinition }) => `${command} ${imageOf(taskDefinition)}`);
  stage.require(new Set(migrations).size === migrations.length, 'a migration ran twice', migrations);
  for (const service of mustBeLive ? names : []) {
    const { digests } = sandbox.truth('default', service);
    stage.require(digests.app === mustBeLive, 'the last release is not live', [service, digests]);
  }
}
