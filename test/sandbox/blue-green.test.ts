import { describe, expect, it } from 'vitest';
import { sleep } from '../../sandbox/index.ts';
import { simulate, trace, until } from './harness.ts';

describe("ECS's own blue/green", () => {
  it('goes through the stages, and bakes with all traffic on green', () =>
    simulate(async ({ create, revise, update, truth, serviceDeployment }) => {
      create({ strategy: 'BLUE_GREEN', deploymentConfiguration: { bakeTimeInMinutes: 1 } });
      const taskDefinition = revise();
      const { currentServiceDeployment: arn } = await update({ taskDefinition });
      const stage = async () => (await serviceDeployment(arn)).lifecycleStage;
      expect(await trace(stage, () => truth().settled)).toEqual([
        'PRE_SCALE_UP',
        'SCALE_UP',
        'POST_SCALE_UP',
        'TEST_TRAFFIC_SHIFT',
        'POST_TEST_TRAFFIC_SHIFT',
        'PRE_PRODUCTION_TRAFFIC_SHIFT',
        'PRODUCTION_TRAFFIC_SHIFT',
        'POST_PRODUCTION_TRAFFIC_SHIFT',
        'BAKE_TIME',
        'CLEAN_UP',
      ]);
      const { servingAt, endedAt } = truth().deployments[1];
      expect(endedAt - servingAt).toBeGreaterThan(60_000);
      expect(truth().live).toBe(taskDefinition);
    }));

  it.each([
    ['LINEAR', { linearConfiguration: { stepPercent: 40, stepBakeTimeInMinutes: 1 } }, [0, 40, 80, 100]],
    ['CANARY', {}, [0, 5, 100]],
  ])('shifts %s traffic in steps', (strategy, deploymentConfiguration, weights) =>
    simulate(async ({ create, revise, update, truth, serviceDeployment }) => {
      create({ strategy, deploymentConfiguration });
      const { currentServiceDeployment: arn } = await update({ taskDefinition: revise() });
      const weight = async () => (await serviceDeployment(arn)).targetServiceRevision.requestedProductionTrafficWeight;
      expect(await trace(weight, () => truth().settled, 30)).toEqual(weights);
    }),
  );

  it('rolls back when a Lambda hook fails', () =>
    simulate(async ({ sandbox, create, revise, update, truth, settle, serviceDeployment }) => {
      const lifecycleHooks = [{ hookTargetArn: 'smoke', lifecycleStages: ['POST_PRODUCTION_TRAFFIC_SHIFT'] }];
      const { taskDefinitionArn } = create({ strategy: 'BLUE_GREEN', deploymentConfiguration: { lifecycleHooks } });
      sandbox.setHook('smoke', 'fail');
      const { currentServiceDeployment } = await update({ taskDefinition: revise() });
      await settle();
      expect(await serviceDeployment(currentServiceDeployment)).toMatchObject({
        status: 'ROLLBACK_SUCCESSFUL',
        statusReason: 'Service deployment rolled back because POST_PRODUCTION_TRAFFIC_SHIFT lifecycle hook(s) failed.',
      });
      expect(truth().live).toBe(taskDefinitionArn);
    }));

  it.each([
    ['CONTINUE', 'SUCCEEDED', 'SUCCEEDED'],
    ['ROLLBACK', 'FAILED', 'ROLLED_BACK'],
    ['nothing', 'TIMED_OUT', 'ROLLED_BACK'],
  ])('pauses for a hook that is told %s', (action, hookStatus, state) =>
    simulate(async ({ ecs, create, revise, update, truth, settle, serviceDeployment }) => {
      const lifecycleHooks = [{ targetType: 'PAUSE', lifecycleStages: ['POST_SCALE_UP'] }];
      create({ strategy: 'BLUE_GREEN', deploymentConfiguration: { lifecycleHooks } });
      const { currentServiceDeployment: serviceDeploymentArn } = await update({ taskDefinition: revise() });
      const hook = async () => (await serviceDeployment(serviceDeploymentArn)).lifecycleHookDetails[0];
      const { hookId, status } = await until(hook, 30);
      expect(status).toBe('AWAITING_ACTION');
      if (action === 'nothing') await sleep(86_400);
      else await ecs.continueServiceDeployment({ serviceDeploymentArn, hookId, action });
      await settle();
      expect([(await hook()).status, truth().deployments[1].state]).toEqual([hookStatus, state]);
    }),
  );
});
