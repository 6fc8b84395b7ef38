import { describe, expect, it } from 'vitest';
import { sleep } from '../../sandbox/index.ts';
import { simulate, trace, until } from './harness.ts';

const entries = (service) =>
  service.deployments.map(({ status, rolloutState }) => `${status} ${rolloutState}`).join(', ');
const messages = (service) => service.events.map(({ message }) => message).join('\n');

describe('a rolling deployment', () => {
  it('looks stable for a moment before it completes', () =>
    simulate(async ({ create, revise, update, read, truth }) => {
      create({ loadBalancer: true });
      const taskDefinition = revise();
      const reply = await update({ taskDefinition });
      expect(reply).toMatchObject({
        taskDefinition,
        deployments: [{ desiredCount: 0, runningCount: 0 }, { runningCount: 2 }],
      });
      expect(
        await trace(
          async () => entries(await read()),
          () => truth().settled,
        ),
      ).toEqual(['PRIMARY IN_PROGRESS, ACTIVE COMPLETED', 'PRIMARY IN_PROGRESS', 'PRIMARY COMPLETED']);
      const { live, deployments } = truth();
      expect(live).toBe(taskDefinition);
      expect(deployments[1]).toMatchObject({ id: reply.deployments[0].id, principal: 'sandbox', state: 'SUCCEEDED' });
      expect(deployments[1].endedAt - deployments[1].servingAt).toBeGreaterThanOrEqual(30_000);
      expect((await read()).events[0].message).toBe('(service web) has reached a steady state.');
    }));

  it.each([
    [100, 200, 4, 8],
    [50, 100, 2, 4],
    [100, 125, 4, 5],
    [0, 100, 0, 4],
  ])('keeps within %i and %i percent', (minimumHealthyPercent, maximumPercent, fewest, most) =>
    simulate(async ({ create, revise, update, read, truth }) => {
      create({ desiredCount: 4, deploymentConfiguration: { minimumHealthyPercent, maximumPercent } });
      await update({ taskDefinition: revise() });
      const serving = [];
      const sizes = await trace(
        async () => {
          serving.push(truth().serving.reduce((sum, { tasks }) => sum + tasks, 0));
          const { runningCount, pendingCount } = await read();
          return runningCount + pendingCount;
        },
        () => truth().settled,
        5,
      );
      expect([Math.min(...serving), Math.max(...sizes)]).toEqual([fewest, most]);
    }),
  );

  it('hangs, and says why, when neither a start nor a stop fits', () =>
    simulate(async ({ create, revise, update, read, truth }) => {
      create({ deploymentConfiguration: { maximumPercent: 100 } });
      await update({ taskDefinition: revise() });
      await sleep(3600);
      expect(truth().settled).toBe(false);
      expect(messages(await read())).toContain('because of the service deployment configuration');
    }));

  it('waits for capacity, and goes on when there is some', () =>
    simulate(async ({ sandbox, create, revise, update, details, truth, settle }) => {
      create();
      sandbox.setCapacity('default', 0);
      const taskDefinition = revise();
      await update({ taskDefinition });
      await sleep(600);
      expect(details('ECS Service Action')).toMatchObject([{ eventName: 'SERVICE_TASK_PLACEMENT_FAILURE' }]);
      sandbox.setCapacity('default', undefined);
      await settle();
      expect(truth().live).toBe(taskDefinition);
    }));

  it('starts nothing for the same revision, and a new deployment at every force', () =>
    simulate(async ({ create, update }) => {
      const { taskDefinitionArn } = create();
      expect((await update({ taskDefinition: taskDefinitionArn, desiredCount: 3 })).deployments).toHaveLength(1);
      await update({ forceNewDeployment: true });
      expect((await update({ forceNewDeployment: true })).deployments).toHaveLength(3);
    }));

  it('is replaced by a later one without ever being FAILED', () =>
    simulate(async ({ sandbox, create, revise, update, details, truth, settle, serviceDeployment }) => {
      create();
      const ours = await update({ taskDefinition: revise() });
      await sleep(30);
      const theirs = sandbox.deploy('default', 'web', { taskDefinition: revise() });
      await settle();
      expect(truth().live).toBe(theirs.taskDefinitionArn);
      expect(truth().deployments[1]).toMatchObject({ state: 'SUPERSEDED', endedBy: 'rival' });
      expect((await serviceDeployment(ours.currentServiceDeployment)).status).toBe('STOPPED');
      expect(details('ECS Deployment State Change').map(({ eventType }) => eventType)).not.toContain('ERROR');
    }));

  it('refuses a sixth deployment while protected tasks keep five open', () =>
    simulate(async ({ sandbox, create, update, read }) => {
      create({ desiredCount: 1, deploymentConfiguration: { maximumPercent: 1000 } });
      for (let open = 1; open < 5; open++) {
        sandbox.protectTasks('default', 'web', true);
        await update({ forceNewDeployment: true });
        await sleep(120);
      }
      expect(messages(await read())).toContain('tasks under protection');
      await expect(update({ forceNewDeployment: true })).rejects.toThrow('5 active deployments exist');
    }));

  it('pins a tag to the digest that the first task found', () =>
    simulate(async ({ sandbox, create, update, truth, settle }) => {
      const { digest } = create();
      const moved = sandbox.pushImage({ repository: 'web', tag: 'v1' });
      sandbox.scale('default', 'web', 4);
      await sleep(120);
      expect(truth().serving).toMatchObject([{ digests: { app: digest }, tasks: 4 }]);
      await update({ forceNewDeployment: true });
      await settle();
      expect(truth().digests).toEqual({ app: moved.digest });
    }));

  it('replaces an old task from its own revision, and does not blame the new one for Spot', () =>
    simulate(async ({ sandbox, create, revise, update, truth }) => {
      const { taskDefinitionArn } = create();
      await update({ taskDefinition: revise('slow') });
      await sleep(20);
      expect(sandbox.interruptSpot('default', 'web')).toHaveLength(1);
      await sleep(100);
      expect(truth().serving).toMatchObject([{ taskDefinition: taskDefinitionArn, tasks: 2 }]);
      expect(truth().deployments.flatMap(({ failedTasks }) => failedTasks)).toEqual([]);
    }));

  it.each([
    ['a daemon', { daemon: true }, 'COMPLETED'],
    ['a Classic Load Balancer', { loadBalancer: 'classic' }, undefined],
    ['no tasks', { desiredCount: 0 }, 'COMPLETED'],
    ['a short ARN', { shortArn: true }, 'COMPLETED'],
  ])('completes with %s', (_name, options, rolloutState) =>
    simulate(async ({ create, revise, update, read, settle }) => {
      create(options);
      const taskDefinition = revise();
      await update({ taskDefinition });
      await settle();
      expect((await read()).deployments.map((entry) => [entry.taskDefinition, entry.rolloutState])).toEqual([
        [taskDefinition, rolloutState],
      ]);
    }),
  );

  it('completes early, with old tasks still running, when its criteria allow', () =>
    simulate(async ({ create, revise, update, read, settle }) => {
      const earlySuccessCriteria = { enable: true, healthyPercent: 50, sourceServiceRevisionCleanup: 'DEFERRED' };
      create({
        desiredCount: 4,
        loadBalancer: true,
        deploymentConfiguration: { minimumHealthyPercent: 50, maximumPercent: 100, earlySuccessCriteria },
      });
      await update({ taskDefinition: revise() });
      await settle();
      expect(entries(await read())).toBe('PRIMARY COMPLETED, ACTIVE COMPLETED');
    }));

  it('changes capacity only with force, and goes back only to its first launch type', () =>
    simulate(async ({ create, update }) => {
      create();
      const capacityProviderStrategy = [{ capacityProvider: 'FARGATE_SPOT', weight: 1 }];
      await expect(update({ capacityProviderStrategy })).rejects.toThrow('you must force a new deployment');
      expect((await update({ capacityProviderStrategy, forceNewDeployment: true })).launchType).toBeUndefined();
      expect((await update({ capacityProviderStrategy: [], forceNewDeployment: true })).launchType).toBe('FARGATE');
    }));

  it('ends when the service is deleted', () =>
    simulate(async ({ sandbox, create, revise, update, read, truth }) => {
      create();
      await update({ taskDefinition: revise() });
      await sleep(20);
      sandbox.deleteService('default', 'web');
      await until(async () => (await read()).status === 'INACTIVE');
      expect(truth()).toMatchObject({ live: null, deployments: [{}, { state: 'DELETED' }] });
      await expect(update({ desiredCount: 1 })).rejects.toMatchObject({ name: 'ServiceNotActiveException' });
    }));
});

describe('the circuit breaker', () => {
  it('rolls back to the old id, and ends exactly as it began', () =>
    simulate(async ({ create, revise, update, read, details, truth, settle, serviceDeployment }) => {
      const { taskDefinitionArn } = create({ breaker: true, loadBalancer: true });
      const reply = await update({ taskDefinition: revise('crashing') });
      const [bad, good] = reply.deployments.map(({ id }) => id);
      await settle();
      expect(await read()).toMatchObject({
        taskDefinition: taskDefinitionArn,
        deployments: [{ id: good, rolloutState: 'COMPLETED' }],
      });
      expect(
        details('ECS Deployment State Change').map(({ eventName, deploymentId }) => [eventName, deploymentId]),
      ).toEqual([
        ['SERVICE_DEPLOYMENT_IN_PROGRESS', bad],
        ['SERVICE_DEPLOYMENT_FAILED', bad],
        ['SERVICE_DEPLOYMENT_IN_PROGRESS', good],
        ['SERVICE_DEPLOYMENT_COMPLETED', good],
      ]);
      expect(await serviceDeployment(reply.currentServiceDeployment)).toMatchObject({
        status: 'ROLLBACK_SUCCESSFUL',
        targetServiceRevision: { arn: expect.stringContaining(bad.slice('ecs-svc/'.length)) },
        deploymentCircuitBreaker: { status: 'TRIGGERED', threshold: 3 },
      });
      expect(truth().deployments[1]).toMatchObject({ state: 'ROLLED_BACK', endedBy: 'circuit-breaker' });
    }));

  it('leaves the deployment PRIMARY and FAILED when rollback is off', () =>
    simulate(async ({ create, revise, update, read, truth, serviceDeployment }) => {
      const { taskDefinitionArn } = create({ breaker: { rollback: false } });
      const reply = await update({ taskDefinition: revise('missing') });
      await sleep(1800);
      expect(entries(await read())).toBe('PRIMARY FAILED, ACTIVE COMPLETED');
      expect((await serviceDeployment(reply.currentServiceDeployment)).status).toBe('STOPPED');
      expect(truth().live).toBe(taskDefinitionArn);
    }));

  it.each([
    [true, 'IN_PROGRESS'],
    [false, 'ROLLED_BACK'],
  ])('with the blind spot %s, leaves an unchecked crash loop %s', (breakerBlindSpot, state) =>
    simulate(
      async ({ create, revise, update, truth }) => {
        create({ breaker: true });
        await update({ taskDefinition: revise('crashing') });
        await sleep(900);
        expect(truth().deployments[1].state).toBe(state);
      },
      { switches: { breakerBlindSpot } },
    ),
  );

  it.each([
    [25, undefined, 13],
    [1, undefined, 3],
    [2, { type: 'COUNT', value: 7 }, 7],
    [4, { type: 'UNBOUNDED_PERCENT', value: 25 }, 1],
  ])('for %i tasks and %o has the threshold %i', (desiredCount, thresholdConfiguration, threshold) =>
    simulate(async ({ create, read, serviceDeployment }) => {
      create({ desiredCount, breaker: { thresholdConfiguration } });
      expect(
        (await serviceDeployment((await read()).currentServiceDeployment)).deploymentCircuitBreaker.threshold,
      ).toBe(threshold);
    }),
  );

  it('fails the rollback when the earlier revision no longer starts', () =>
    simulate(async ({ sandbox, create, revise, update, truth, settle }) => {
      const { image } = create({
        breaker: true,
        deploymentConfiguration: { minimumHealthyPercent: 0, maximumPercent: 100 },
      });
      sandbox.setBehaviour(image, 'secret-missing');
      await update({ taskDefinition: revise('missing') });
      await settle();
      expect(truth()).toMatchObject({ live: null, deployments: [{}, { state: 'ROLLBACK_FAILED' }] });
    }));

  it('has nowhere to go on a first deployment', () =>
    simulate(async ({ sandbox, create, read, truth, settle }) => {
      create({ breaker: true, steady: false, image: `${sandbox.registry}/web:v1-pull-denied` });
      await settle();
      expect(entries(await read())).toBe('PRIMARY FAILED');
      expect(truth().deployments).toMatchObject([{ state: 'FAILED' }]);
    }));
});

describe('alarms and stopping', () => {
  it('rolls back on an alarm during the bake, when the old tasks are gone', () =>
    simulate(async ({ sandbox, create, revise, update, read, truth, settle }) => {
      const { taskDefinitionArn } = create({ alarms: ['errors'] });
      await update({ taskDefinition: revise() });
      await until(async () => (await read()).deployments.length === 1);
      sandbox.setAlarm('errors', 'ALARM');
      await settle();
      expect(truth()).toMatchObject({
        live: taskDefinitionArn,
        deployments: [{}, { state: 'ROLLED_BACK', endedBy: 'alarm' }],
      });
    }));

  it('ignores an alarm that was already firing', () =>
    simulate(async ({ sandbox, create, revise, update, truth, settle }) => {
      create({ alarms: ['errors'] });
      sandbox.setAlarm('errors', 'ALARM');
      await update({ taskDefinition: revise() });
      await settle();
      expect(truth().deployments[1].state).toBe('SUCCEEDED');
    }));

  it('rolls back on request with no breaker, but only while unfinished', () =>
    simulate(async ({ ecs, create, revise, update, truth, settle }) => {
      create();
      const { currentServiceDeployment: serviceDeploymentArn } = await update({ taskDefinition: revise('crashing') });
      await sleep(60);
      await ecs.stopServiceDeployment({ serviceDeploymentArn, stopType: 'ROLLBACK' });
      await settle();
      expect(truth().deployments[1]).toMatchObject({ state: 'ROLLED_BACK', endedBy: 'sandbox' });
      await expect(ecs.stopServiceDeployment({ serviceDeploymentArn })).rejects.toMatchObject({
        name: 'ConflictException',
      });
    }));
});
