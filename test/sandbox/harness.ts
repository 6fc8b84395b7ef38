import { CodeDeploy } from '@aws-sdk/client-codedeploy';
import { ECS } from '@aws-sdk/client-ecs';
import { withSimulatedTime } from '../../sandbox/clock.ts';
import { Sandbox, sleep } from '../../sandbox/index.ts';

function benchFor(sandbox) {
  const client = (Client, identity = {}) => new Client({ ...sandbox.clientConfig(identity), maxAttempts: 1 });
  const ecs = client(ECS);
  const events = [];
  sandbox.onEvent((event) => events.push(event));
  let pushes = 1;

  /** Registers the service's definition with a new image, and returns the ARN. */
  const revise = (behaviour = 'healthy', push = {}) => {
    const { uri } = sandbox.pushImage({ repository: 'web', tag: `v${++pushes}`, behaviour, ...push });
    const base = sandbox.taskDefinition('web:1');
    const containerDefinitions = base.containerDefinitions.map((each) =>
      each.name === 'app' ? { ...each, image: uri } : each,
    );
    return sandbox.registerTaskDefinition({ ...base, containerDefinitions });
  };
  const truth = () => sandbox.truth('default', 'web');

  return {
    sandbox,
    client,
    ecs,
    codeDeploy: client(CodeDeploy),
    events,
    revise,
    truth,
    create: (options = {}) => sandbox.createService({ service: 'web', ...options }),
    read: async () => (await ecs.describeServices({ services: ['web'] })).services[0],
    update: async (input) => (await ecs.updateService({ service: 'web', ...input })).service,
    details: (type) => events.filter((event) => event['detail-type'] === type).map((event) => event.detail),
    settle: () => until(() => truth().settled),
    async stoppedTasks() {
      const { taskArns } = await ecs.listTasks({ serviceName: 'web', desiredStatus: 'STOPPED' });
      return taskArns.length > 0 ? (await ecs.describeTasks({ tasks: taskArns })).tasks : [];
    },
    async serviceDeployment(arn) {
      return (await ecs.describeServiceDeployments({ serviceDeploymentArns: [arn] })).serviceDeployments[0];
    },
  };
}

/** A test body that gets a new sandbox, on simulated time, with real SDK clients. */
export function simulate(body, options = {}) {
  return withSimulatedTime(async () => {
    const sandbox = new Sandbox(options);
    try {
      return await body(benchFor(sandbox));
    } finally {
      sandbox.close();
    }
  });
}

export async function until(condition, everySeconds = 2) {
  for (let waited = 0; waited < 7200; waited += everySeconds) {
    const result = await condition();
    if (result) return result;
    await sleep(everySeconds);
  }
  throw new Error(`Never came true: ${condition}`);
}

/** The distinct values that `look` gives, in order, until `done`. */
export async function trace(look, done, everySeconds = 2) {
  const seen = [];
  await until(async () => {
    const finished = await done();
    const value = await look();
    if (value !== undefined && value !== seen.at(-1)) seen.push(value);
    return finished;
  }, everySeconds);
  return seen;
}
