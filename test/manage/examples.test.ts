import { beforeAll, expect, it } from 'vitest';
import { buildLambdas } from '../../scripts/build-lambdas.ts';
import { until } from '../support/index.ts';
import { inAccount } from './account.ts';

beforeAll(buildLambdas);

it.each([
  ['rolling', 'web', '1.0.0'],
  ['blue-green', 'shop', 'release-1'],
])('the %s example is created on its stand-in, and a push replaces that', async (example, repository, tag) => {
  const { app } = await import(`../../examples/${example}/app.ts`);
  const { stacks } = app.synth();

  await inAccount(async ({ sandbox, driver, settingsOf }) => {
    for (const { stackName, template } of stacks) {
      expect(await driver.deploy(stackName, template)).toMatchObject({ status: 'CREATE_COMPLETE' });
    }
    const [, cluster, service] = driver.physicalIds(stacks.at(-1).stackName, 'AWS::ECS::Service')[0].split('/');
    const liveTag = () => {
      const { live } = sandbox.truth(cluster, service);
      return live && settingsOf(live).tag;
    };
    expect(liveTag()).toBe('stable');

    sandbox.pushImage({ repository, tag });
    await until(() => liveTag() === tag, { every: 30 });
  });
});
