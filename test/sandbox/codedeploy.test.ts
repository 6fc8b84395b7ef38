import { describe, expect, it } from 'vitest';
import { sleep } from '../../sandbox/index.ts';
import { simulate, trace, until } from './harness.ts';

const names = { applicationName: 'AppECS-default-web', deploymentGroupName: 'DgpECS-default-web' };

const appSpec = (taskDefinition, rest = '') => `version: 0.0
Resources:
  - TargetService:
      Type: AWS::ECS::Service
      Properties:
        TaskDefinition: ${taskDefinition}
        LoadBalancerInfo: { ContainerName: app, ContainerPort: 8080 }
${rest}`;

function withGroup({ switches, service, ...deploymentGroup }, body) {
  return simulate(
    (bench) => {
      const { codeDeploy } = bench;
      const blue = bench.create({ controller: 'CODE_DEPLOY', deploymentGroup, ...service }).taskDefinitionArn;
      const start = async (content) =>
        (
          await codeDeploy.createDeployment({
            ...names,
            revision: { revisionType: 'AppSpecContent', appSpecContent: { content } },
          })
        ).deploymentId;
      const info = async (deploymentId) => (await codeDeploy.getDeployment({ deploymentId })).deploymentInfo;
      const target = async (deploymentId) =>
        (await codeDeploy.getDeploymentTarget({ deploymentId, targetId: 'default:web' })).deploymentTarget.ecsTarget;
      return body({ ...bench, blue, start, info, target });
    },
    { switches },
  );
}

describe('a CodeDeploy deployment', () => {
  it('shifts a canary, swaps the target groups and makes green PRIMARY', () =>
    withGroup(
      { deploymentConfig: 'ECSCanary10Percent5Minutes' },
      async ({ revise, start, target, read, truth, details }) => {
        const before = await read();
        expect(before.deployments).toBeUndefined();
        expect(before.taskSets[0].externalId).toBeUndefined();
        const green = revise();
        const id = await start(appSpec(green));
        await sleep(5);
        const weight = async () =>
          (await target(id)).taskSetsInfo.find(({ taskSetLabel }) => taskSetLabel === 'Green').trafficWeight;
        expect(await trace(weight, () => truth().settled, 10)).toEqual([0, 10, 100]);
        await sleep(60);
        const after = await read();
        expect(after).toMatchObject({ taskDefinition: green, taskSets: [{ status: 'PRIMARY', externalId: id }] });
        expect(after.loadBalancers[0].targetGroupArn).not.toBe(before.loadBalancers[0].targetGroupArn);
        expect(details('CodeDeploy Deployment State-change Notification').map(({ state }) => state)).toEqual([
          'START',
          'SUCCESS',
        ]);
      },
    ));

  it('holds its group through the termination wait, although its target has succeeded', () =>
    withGroup({ terminationWaitMinutes: 2880 }, async ({ codeDeploy, revise, start, info, target, settle }) => {
      const deploymentId = await start(appSpec(revise()));
      await sleep(86_400);
      expect((await target(deploymentId)).status).toBe('Succeeded');
      expect(await info(deploymentId)).toMatchObject({
        status: 'InProgress',
        instanceTerminationWaitTimeStarted: false,
      });
      await expect(start(appSpec('web:1'))).rejects.toThrow(`already has an active Deployment '${deploymentId}'`);
      await codeDeploy.continueDeployment({ deploymentId, deploymentWaitType: 'TERMINATION_WAIT' });
      await settle();
      expect((await info(deploymentId)).status).toBe('Succeeded');
    }));

  it('waits an hour for crashing tasks, then rolls back as a second deployment', () =>
    withGroup({}, async ({ blue, revise, start, info, truth }) => {
      const id = await start(appSpec(revise('crashing')));
      await sleep(3500);
      expect((await info(id)).status).toBe('InProgress');
      await sleep(200);
      const { status, errorInformation, rollbackInfo } = await info(id);
      expect([status, errorInformation.message]).toEqual(['Failed', expect.stringContaining('60 minutes')]);
      expect(await info(rollbackInfo.rollbackDeploymentId)).toMatchObject({
        status: 'Succeeded',
        creator: 'codeDeployRollback',
        rollbackInfo: { rollbackTriggeringDeploymentId: id },
      });
      expect(truth()).toMatchObject({ live: blue, deployments: [{}, { state: 'ROLLED_BACK' }, { rollbackOf: id }] });
    }));

  it('can succeed all at once with an app that fails its checks', () =>
    withGroup({}, async ({ revise, start, info, truth, settle }) => {
      const id = await start(appSpec(revise('unhealthy')));
      await settle();
      expect([(await info(id)).status, truth().live]).toEqual(['Succeeded', null]);
    }));

  it.each([
    [true, 'ROLLED_BACK'],
    [false, 'STOPPED'],
  ])('stopped in the termination wait with rollback %s ends %s', (autoRollbackEnabled, state) =>
    withGroup({ terminationWaitMinutes: 60 }, async ({ codeDeploy, blue, revise, start, truth, settle }) => {
      const green = revise();
      const deploymentId = await start(appSpec(green));
      await sleep(300);
      expect((await codeDeploy.stopDeployment({ deploymentId, autoRollbackEnabled })).status).toBe('Pending');
      await settle();
      const live = autoRollbackEnabled ? blue : green;
      expect(truth()).toMatchObject({ live, taskDefinition: live });
      expect(truth().deployments[1]).toMatchObject({ state, endedBy: 'sandbox' });
      await expect(codeDeploy.stopDeployment({ deploymentId })).rejects.toMatchObject({
        name: 'DeploymentAlreadyCompletedException',
      });
    }),
  );

  it('fails on a hook, with diagnostics', () =>
    withGroup({}, async ({ sandbox, blue, revise, start, info, target, truth, settle }) => {
      sandbox.setHook('smoke', 'fail');
      const id = await start(appSpec(revise(), 'Hooks:\n  - AfterAllowTraffic: smoke'));
      await settle();
      expect((await info(id)).errorInformation.code).toBe('HOOK_EXECUTION_FAILURE');
      expect((await target(id)).lifecycleEvents.at(-1)).toMatchObject({
        status: 'Failed',
        diagnostics: { scriptName: 'smoke' },
      });
      expect(truth().live).toBe(blue);
    }));

  it('is stopped by an alarm that was already firing', () =>
    withGroup({ alarms: ['errors'] }, async ({ sandbox, revise, start, info, settle }) => {
      sandbox.setAlarm('errors', 'ALARM');
      const id = await start(appSpec(revise()));
      await settle();
      expect(await info(id)).toMatchObject({ status: 'Stopped', errorInformation: { code: 'ALARM_ACTIVE' } });
    }));

  it('waits in Ready until it is continued, or stops', () =>
    withGroup({ readyWaitMinutes: 10 }, async ({ codeDeploy, revise, start, info, settle }) => {
      const deploymentId = await start(appSpec(revise()));
      const approve = () => codeDeploy.continueDeployment({ deploymentId, deploymentWaitType: 'READY_WAIT' });
      await expect(approve()).rejects.toMatchObject({ name: 'DeploymentIsNotInReadyStateException' });
      await until(async () => (await info(deploymentId)).status === 'Ready', 20);
      await approve();
      await settle();
      const ignored = await start(appSpec(revise()));
      await settle();
      expect([(await info(deploymentId)).status, (await info(ignored)).status]).toEqual(['Succeeded', 'Stopped']);
    }));

  it('loses the platform version and the capacity strategy that its AppSpec leaves out', () => {
    const service = {
      platformVersion: '1.3.0',
      capacityProviderStrategy: [{ capacityProvider: 'FARGATE_SPOT', weight: 1 }],
    };
    return withGroup({ service }, async ({ revise, start, read, settle }) => {
      await start(appSpec(revise()));
      await settle();
      expect(await read()).toMatchObject({ platformVersion: 'LATEST', launchType: 'FARGATE' });
    });
  });

  it('accepts a bad AppSpec, and fails on it later', () =>
    withGroup({}, async ({ start, info, settle }) => {
      const id = await start('Resources: []');
      await settle();
      expect((await info(id)).errorInformation.code).toBe('INVALID_REVISION');
    }));

  it('gives the last AppSpec only through GetApplicationRevision', () =>
    withGroup({ hooks: { BeforeInstall: 'prepare' } }, async ({ codeDeploy, read, info }) => {
      const { revision } = await info((await read()).taskSets[0].externalId);
      expect(revision.appSpecContent.content).toBeUndefined();
      const stored = await codeDeploy.getApplicationRevision({ applicationName: names.applicationName, revision });
      expect(JSON.parse(stored.revision.appSpecContent.content).Hooks).toEqual([{ BeforeInstall: 'prepare' }]);
    }));

  it('is the only way to change the task definition', () =>
    withGroup({}, async ({ revise, update }) => {
      await expect(update({ taskDefinition: revise() })).rejects.toThrow(
        'Use AWS CodeDeploy to trigger a new deployment',
      );
      expect((await update({ desiredCount: 3 })).desiredCount).toBe(3);
    }));

  it('pages applications, and limits batches', () =>
    withGroup({}, async ({ sandbox, codeDeploy }) => {
      for (let decoy = 0; decoy < 120; decoy++) sandbox.createDeploymentGroup({ service: `other-${decoy}` });
      const first = await codeDeploy.listApplications({});
      const second = await codeDeploy.listApplications({ nextToken: first.nextToken });
      expect([first.applications.length, second.applications.length, second.nextToken]).toEqual([100, 21, undefined]);
      const applicationNames = [...first.applications, ...second.applications];
      await expect(codeDeploy.batchGetApplications({ applicationNames })).rejects.toMatchObject({
        name: 'BatchLimitExceededException',
      });
    }));
});
