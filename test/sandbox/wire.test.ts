import { ECS } from '@aws-sdk/client-ecs';
import { SFN } from '@aws-sdk/client-sfn';
import { describe, expect, it } from 'vitest';
import { withSimulatedTime } from '../../sandbox/clock.ts';
import { faults, Sandbox, sleep } from '../../sandbox/index.ts';
import { simulate, until } from './harness.ts';

describe('the wire', () => {
  it('reports what is missing inside a 200, and refuses what it does not model', () =>
    simulate(async ({ ecs, create }) => {
      create();
      expect(await ecs.describeServices({ services: ['web', 'typo'] })).toMatchObject({
        services: [{}],
        failures: [{ reason: 'MISSING' }],
      });
      await expect(ecs.describeServices({ cluster: 'typo', services: ['web'] })).rejects.toMatchObject({
        name: 'ClusterNotFoundException',
      });
      await expect(ecs.describeServices({ services: Array(11).fill('web') })).rejects.toThrow('at most 10');
      await expect(ecs.listTasks({ serviceName: 'web', startedBy: 'x' })).rejects.toThrow('only filter');
      await expect(ecs.listAttributes({ targetType: 'container-instance' })).rejects.toMatchObject({
        name: 'UnknownOperationException',
      });
    }));

  it('serves loopback on a faster real clock, and breaks the socket for a lost reply', async () => {
    const sandbox = new Sandbox({ speed: 1000 });
    try {
      const { endpoint } = await sandbox.listen();
      sandbox.createService({ service: 'web' });
      sandbox.addFault(faults.loseReply({ operation: 'UpdateService' }));
      const ecs = new ECS({
        endpoint,
        region: sandbox.region,
        credentials: sandbox.credentials({ principal: 'ci' }),
        maxAttempts: 1,
      });
      await expect(ecs.updateService({ service: 'web', forceNewDeployment: true })).rejects.toMatchObject({
        code: 'ECONNRESET',
      });
      await until(() => sandbox.truth('default', 'web').settled, 0.02);
      expect(sandbox.truth('default', 'web').deployments[1]).toMatchObject({ principal: 'ci', state: 'SUCCEEDED' });
      expect((await fetch(endpoint)).status).toBe(403);
    } finally {
      sandbox.close();
    }
  });

  it('passes a mounted service its caller, through the same log and faults', () =>
    simulate(async ({ sandbox, client }) => {
      sandbox.mount('states', async ({ caller }) => ({
        statusCode: 200,
        body: JSON.stringify({ nextToken: caller.principal }),
      }));
      sandbox.addFault(faults.throttle({ service: 'states', times: 1 }));
      const sfn = client(SFN, { principal: 'ci' });
      await expect(sfn.listStateMachines({})).rejects.toMatchObject({ name: 'ThrottlingException' });
      expect((await sfn.listStateMachines({})).nextToken).toBe('ci');
      expect(sandbox.calls.map(({ operation, tookEffect }) => [operation, tookEffect])).toEqual([
        ['ListStateMachines', false],
        ['ListStateMachines', true],
      ]);
    }));
});

describe('faults', () => {
  it("lets the SDK's own retry deploy twice after a lost reply", () =>
    simulate(async ({ sandbox, create, truth }) => {
      create();
      sandbox.addFault(faults.loseReply({ times: 1 }));
      await new ECS(sandbox.clientConfig()).updateService({ service: 'web', forceNewDeployment: true });
      expect(sandbox.writes().map(({ error }) => error)).toEqual(['ECONNRESET', undefined]);
      expect(truth().deployments.map(({ state }) => state)).toEqual(['SUCCEEDED', 'SUPERSEDED', 'IN_PROGRESS']);
    }));

  it('lets a stale read follow a fresh one', () =>
    simulate(async ({ sandbox, create, revise, update, read }) => {
      const { taskDefinitionArn } = create();
      sandbox.addFault(faults.stale(30, { operation: 'DescribeServices', skip: 1 }));
      await update({ taskDefinition: revise() });
      await sleep(20);
      expect((await read()).deployments).toHaveLength(2);
      const stale = await read();
      expect(stale).toMatchObject({ taskDefinition: taskDefinitionArn, deployments: [{ rolloutState: 'COMPLETED' }] });
      expect(stale.events[0].message).toContain('steady state');
    }));

  it('denies iam:PassRole only where a role is passed', () =>
    simulate(async ({ sandbox, ecs, create, update }) => {
      create();
      sandbox.addFault(faults.deny({ action: 'iam:PassRole' }));
      await update({ desiredCount: 1 });
      await expect(ecs.registerTaskDefinition(sandbox.taskDefinition('web'))).rejects.toThrow(
        'is not authorized to perform: iam:PassRole on resource: arn:aws:iam::111122223333:role/web-task',
      );
    }));

  it('fails for a while, then recovers', () =>
    simulate(async ({ sandbox, create, read }) => {
      create();
      sandbox.addFault(faults.serverError({ forSeconds: 60 }));
      await expect(read()).rejects.toMatchObject({ name: 'ServerException', $metadata: { httpStatusCode: 500 } });
      await sleep(60);
      expect((await read()).status).toBe('ACTIVE');
    }));

  it('allows 20 registrations at once, then one a second', () =>
    simulate(
      async ({ ecs }) => {
        const definition = { family: 'job', containerDefinitions: [{ name: 'app', image: 'busybox', memory: 64 }] };
        const admitted = async () => {
          const results = await Promise.allSettled(
            Array.from({ length: 25 }, () => ecs.registerTaskDefinition(definition)),
          );
          return results.filter(({ status }) => status === 'fulfilled').length;
        };
        expect(await admitted()).toBe(20);
        await sleep(3);
        expect(await admitted()).toBe(3);
      },
      { rateLimits: true },
    ));

  it('delays, loses and repeats events', () =>
    simulate(async ({ sandbox }) => {
      const heard = [];
      sandbox.onEvent(() => heard.push('lost'), { loss: 1 });
      sandbox.onEvent(() => heard.push('late'), { delaySeconds: 5 });
      sandbox.onEvent(() => heard.push('twice'), { duplication: 1 });
      sandbox.pushImage({ repository: 'web', tag: 'v1' });
      await sleep(6);
      expect(heard).toEqual(['twice', 'twice', 'late']);
    }));
});

describe('simulated time', () => {
  it('replays a seed exactly', async () => {
    const run = (seed) =>
      simulate(
        async ({ create, revise, update, settle, events }) => {
          create({ breaker: true, loadBalancer: true });
          await update({ taskDefinition: revise('crashing') });
          await settle();
          return JSON.stringify(events);
        },
        { seed },
      );
    const first = await run(7);
    expect(await run(7)).toBe(first);
    expect(await run(8)).not.toBe(first);
  });

  it('fails on a deadlock, and past its limit', async () => {
    await expect(withSimulatedTime(() => new Promise(() => {}))).rejects.toThrow('Deadlock');
    await expect(withSimulatedTime(() => sleep(61), { limitSeconds: 60 })).rejects.toThrow('60 simulated seconds');
  });
});
