import assert from 'node:assert/strict';
import { runDirect } from '../../local/direct.ts';
import type { Check, Fixture, Scenario } from '../fixture.ts';
import { images } from '../setting.ts';

function deploy({ cluster, name, setting, signal }: Fixture, image: string) {
  const { region, clientConfig } = setting;
  return runDirect({ cluster, service: name, image }, { region, clientSettings: () => clientConfig, signal });
}

/** Asks the tasks, and not Slipway, what runs. */
function untilOnly(fixture: Fixture, taskDefinition: string | null) {
  return fixture.eventually(`only ${taskDefinition} to run`, async () => {
    const tasks = await fixture.tasks('RUNNING');
    return (
      tasks.length > 0 && tasks.every((it) => it.taskDefinitionArn === taskDefinition && it.lastStatus === 'RUNNING')
    );
  });
}

async function goodAndCrashing(fixture: Fixture, check: Check, controller: string): Promise<void> {
  await check(`Slipway deploys a good image with the ${controller} controller`, async () => {
    const { outcome, reason, taskDefinition, warnings } = await deploy(fixture, images.second);
    assert.equal(outcome, 'SUCCEEDED', `${outcome}: ${reason.message}`);
    assert.equal(taskDefinition.live, taskDefinition.requested);
    await untilOnly(fixture, taskDefinition.live);
    return warnings.join(' ');
  });
  await check(
    `Slipway rolls a crashing image back with the ${controller} controller, and names the cause`,
    async () => {
      const { outcome, reason, taskDefinition } = await deploy(fixture, images.crashing);
      assert.equal(`${outcome} ${reason.code}`, 'ROLLED_BACK CONTAINER_EXITED', `${outcome}: ${reason.message}`);
      assert.equal(taskDefinition.live, taskDefinition.previous);
      await untilOnly(fixture, taskDefinition.live);
      return reason.message;
    },
  );
}

export const rollingDeploys: Scenario = async (fixture, check) => {
  await fixture.createRolling();
  await goodAndCrashing(fixture, check, 'ECS');
};

export const blueGreenDeploys: Scenario = async (fixture, check) => {
  await fixture.createBlueGreen('blue-green-deploys');
  await goodAndCrashing(fixture, check, 'CODE_DEPLOY');
};
