import { expect } from 'vitest';
import { die, faults, sleep } from '../support/index.ts';
import { create, deregister, inStack, register, revision, situation, succeeded, update } from './situation.ts';

const basicRole = (t) =>
  t.sandbox.addFault(
    faults.deny({ if: ({ service, operation }) => service === 'ecr' || /ServiceDeployment/.test(operation) }),
  );
const stopsFirst = { deploymentConfiguration: { minimumHealthyPercent: 0, maximumPercent: 100 } };

situation("our own deployment, which a stale look for it has missed, is not taken for a rival's", async (t) => {
  t.service();
  t.sandbox.addFault(faults.latency(4, { operation: register }));
  t.sandbox.addFault(faults.loseReply({ operation: update, times: 1 }));
  t.sandbox.addFault(
    faults.stale(20, { if: () => t.writes().includes(update), operation: 'DescribeServices', times: 1 }),
  );
  t.check(await t.deploy({ image: t.push() }), succeeded);
});

situation('a lost CreateDeployment that an alarm ends at once is not sent again', async (t) => {
  t.service({ controller: 'CODE_DEPLOY', deploymentGroup: { alarms: ['errors'] } });
  t.sandbox.addFault(({ operation }) => {
    if (operation === create) t.sandbox.setAlarm('errors', 'ALARM');
    if (operation === create) return { loseReply: true };
    return operation === 'ListDeployments' ? { staleSeconds: 30, latencySeconds: 9 } : undefined;
  });
  const wrote = [register, create, deregister];
  t.check(await t.deploy({ image: t.push() }), { outcome: 'ROLLED_BACK', code: 'ALARM_FIRED', live: 1, wrote });
});

situation("a rival's blue/green deployment that a stale read does not show yet is built on", async (t) => {
  t.service({ controller: 'CODE_DEPLOY' });
  t.sandbox.deploy('default', 'web', { image: t.push('healthy', { tag: 'rival' }) });
  t.sandbox.addFault(faults.stale(30, { operation: 'DescribeServices' }));
  const result = await t.deploy({ image: t.push() });
  expect([result.outcome, result.taskDefinition.previous]).toEqual(['SUCCEEDED', revision(2)]);
});

situation('without ECR, a tag that has moved to an image that cannot start is not rolled back to', async (t) => {
  const { digest } = t.service();
  basicRole(t);
  const result = await t.deploy({ image: t.push('secret-denied', { tag: 'v1' }), force: true });
  expect([result.outcome, t.truth().digests]).toEqual(['ROLLED_BACK', { app: digest }]);
});

situation("without the service's history, the way back is found among its stopped tasks", async (t) => {
  t.service({ ...stopsFirst, alarms: ['errors'] });
  basicRole(t);
  t.sandbox.deploy('default', 'web', { image: t.push('healthy', { tag: 'rival' }) });
  await sleep(90);
  const result = await t.deploy({ image: t.push('crashing') });
  expect([result.outcome, t.truth().live]).toEqual(['ROLLED_BACK', revision(1)]);
});

situation('a service that is deleted just as it is rolled back', async (t) => {
  t.service();
  basicRole(t);
  t.sandbox.addFault(({ operation, input }) => {
    if (operation === update && input.taskDefinition === revision(1)) t.sandbox.deleteService('default', 'web');
  });
  const { outcome, reason, taskDefinition } = await t.deploy({ image: t.push('crashing') });
  expect([outcome, reason.code, taskDefinition.live]).toEqual(['FAILED', 'SERVICE_DELETED', null]);
});

const recoveryFails = die('recover', 'before', { times: Infinity });
inStack(
  'the time in which no execution was looking does not count as being unable to see',
  async (t) => {
    t.service();
    const run = t.slipway.start({ service: 'web', image: t.push(), timeout: '5m' });
    await sleep(10);
    run.abort();
    await sleep(900);
    t.sandbox.addFault(faults.throttle({ operation: 'DescribeServices', forSeconds: 20 }));
    await t.slipway.sweep();
    t.check(await run.result(), succeeded);
  },
  { intercept: recoveryFails },
);

const inWaves = { desiredCount: 10, loadBalancer: true, deploymentConfiguration: { maximumPercent: 120 } };

inStack('stopped tasks are seldom listed while the service accounts for every task that it started', async (t) => {
  t.service(inWaves);
  t.check(await t.deploy({ image: t.push({ kind: 'slow-start', seconds: 30 }) }), succeeded);
  const made = (name) => t.sandbox.calls.filter(({ operation }) => operation === name).length;
  expect(made('ListTasks')).toBeLessThan(made('DescribeServices') / 2);
});
