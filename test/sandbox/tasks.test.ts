import { CloudWatchLogs } from '@aws-sdk/client-cloudwatch-logs';
import { ElasticLoadBalancingV2 } from '@aws-sdk/client-elastic-load-balancing-v2';
import { describe, expect, it } from 'vitest';
import { sleep } from '../../sandbox/index.ts';
import { simulate, until } from './harness.ts';

const withSidecar = (sandbox) => [
  { name: 'proxy', image: 'public.ecr.aws/nginx/nginx:1' },
  { name: 'app', image: `${sandbox.registry}/web:v1`, portMappings: [{ containerPort: 8080 }] },
];

describe('a failing task', () => {
  it.each([
    ['crashing', 'EssentialContainerExited', 'Essential container in task exited', 1],
    ['exit-zero', 'EssentialContainerExited', 'Essential container in task exited', 0],
    ['out-of-memory', 'EssentialContainerExited', 'Essential container in task exited', 137],
    ['wrong-architecture', 'EssentialContainerExited', 'Essential container in task exited', 255],
    ['unhealthy', 'ServiceSchedulerInitiated', 'Task failed ELB health checks in (target-group', 137],
    ['slow-start', 'ServiceSchedulerInitiated', 'Task failed container health checks', 137],
    [
      { kind: 'unhealthy', check: 'container' },
      'ServiceSchedulerInitiated',
      'Task failed container health checks',
      137,
    ],
    ['missing', 'TaskFailedToStart', ': not found', undefined],
    ['pull-denied', 'TaskFailedToStart', '403 Forbidden', undefined],
    ['no-route', 'TaskFailedToStart', 'i/o timeout', undefined],
    ['secret-missing', 'TaskFailedToStart', 'ResourceNotFoundException', undefined],
    ['secret-denied', 'TaskFailedToStart', 'AccessDeniedException', undefined],
  ])('that is %o stops as %s', (behaviour, stopCode, reason, exitCode) =>
    simulate(async ({ sandbox, create, revise, update, stoppedTasks }) => {
      create({ containers: withSidecar(sandbox), loadBalancer: true, containerHealthCheck: true });
      const { deployments } = await update({ taskDefinition: revise(behaviour) });
      const task = await until(async () => (await stoppedTasks()).find(({ stoppedAt }) => stoppedAt), 40);
      expect(task).toMatchObject({
        stopCode,
        stoppedReason: expect.stringContaining(reason),
        startedBy: deployments[0].id,
      });
      const codes = Object.fromEntries(task.containers.map((container) => [container.name, container.exitCode]));
      expect(codes).toEqual({ app: exitCode, proxy: exitCode === undefined ? undefined : 143 });
    }),
  );

  it('leaves its last lines in CloudWatch Logs', () =>
    simulate(async ({ client, create, revise, update, stoppedTasks }) => {
      create();
      await update({ taskDefinition: revise({ kind: 'crashing', logs: ['one', 'two', 'three'] }) });
      await sleep(60);
      const [{ taskArn }] = await stoppedTasks();
      const stream = { logGroupName: '/ecs/web', logStreamName: `ecs/app/${taskArn.split('/').at(-1)}` };
      const { events } = await client(CloudWatchLogs).getLogEvents({ ...stream, limit: 2 });
      expect(events.map(({ message }) => message)).toEqual(['two', 'three']);
    }));

  it('shows its status code in the target group', () =>
    simulate(async ({ client, create, revise, update }) => {
      create({ loadBalancer: { healthCheckPath: '/ready?a&b' } });
      const { loadBalancers } = await update({ taskDefinition: revise({ kind: 'unhealthy', statusCode: 404 }) });
      const TargetGroupArn = loadBalancers[0].targetGroupArn;
      await sleep(75);
      const elb = client(ElasticLoadBalancingV2);
      const { TargetHealthDescriptions } = await elb.describeTargetHealth({ TargetGroupArn });
      expect(TargetHealthDescriptions.at(-1).TargetHealth.Description).toBe(
        'Health checks failed with these codes: [404]',
      );
      const { TargetGroups } = await elb.describeTargetGroups({ TargetGroupArns: [TargetGroupArn] });
      expect(TargetGroups[0].HealthCheckPath).toBe('/ready?a&b');
    }));

  it.each([
    ['a slow start within the grace period', 'slow-start', 0],
    ['one flaky task', { kind: 'flaky', failing: 1 }, 1],
  ])('does not hold up %s', (_name, behaviour, failures) =>
    simulate(async ({ create, revise, update, truth, settle }) => {
      create({ loadBalancer: true, gracePeriodSeconds: 200 });
      await update({ taskDefinition: revise(behaviour) });
      await settle();
      const { state, failedTasks } = truth().deployments[1];
      expect([state, failedTasks.length]).toEqual(['SUCCEEDED', failures]);
    }),
  );

  it('can be one that was running well', () =>
    simulate(async ({ sandbox, create, truth }) => {
      sandbox.setBehaviour(create({ loadBalancer: true }).image, 'unhealthy', { running: true });
      await sleep(70);
      expect(truth()).toMatchObject({ live: null, deployments: [{ failedTasks: [{ cause: 'unhealthy' }, {}] }] });
    }));

  it('is forgotten after an hour', () =>
    simulate(async ({ sandbox, create, stoppedTasks }) => {
      create();
      sandbox.killTask('default', 'web');
      await sleep(3500);
      expect(await stoppedTasks()).toMatchObject([{ stopCode: 'UserInitiated' }]);
      await sleep(200);
      expect(await stoppedTasks()).toEqual([]);
    }));
});

describe('RunTask', () => {
  const request = (command, rest = {}) => ({
    taskDefinition: 'web',
    launchType: 'FARGATE',
    networkConfiguration: { awsvpcConfiguration: { subnets: ['subnet-1'] } },
    overrides: { containerOverrides: [{ name: 'app', command }] },
    ...rest,
  });

  it('is MISSING at first, then ends as its command says', () =>
    simulate(async ({ ecs, create }) => {
      create();
      const tasks = [(await ecs.runTask(request(['sh', '-c', 'sleep 90; exit 3']))).tasks[0].taskArn];
      expect((await ecs.describeTasks({ tasks })).failures).toMatchObject([{ reason: 'MISSING' }]);
      await sleep(200);
      const [task] = (await ecs.describeTasks({ tasks })).tasks;
      expect(task).toMatchObject({ stopCode: 'EssentialContainerExited', containers: [{ exitCode: 3 }] });
      expect(task.executionStoppedAt - task.startedAt).toBe(90_000);
    }));

  it('runs once for a token, and refuses the token with other parameters', () =>
    simulate(async ({ sandbox, ecs, create }) => {
      create();
      const { tasks } = await ecs.runTask(request(['migrate'], { clientToken: 'a' }));
      await ecs.runTask(request(['migrate'], { clientToken: 'a' }));
      expect(sandbox.oneOffTasks()).toHaveLength(1);
      await expect(ecs.runTask(request(['other'], { clientToken: 'a' }))).rejects.toMatchObject({
        name: 'ConflictException',
        resourceIds: [tasks[0].taskArn],
      });
    }));

  it('replays a failure for the same token', () =>
    simulate(async ({ sandbox, ecs, create }) => {
      create();
      sandbox.setCapacity('default', 0);
      await ecs.runTask(request(['migrate'], { clientToken: 'a' }));
      sandbox.setCapacity('default', undefined);
      expect(await ecs.runTask(request(['migrate'], { clientToken: 'a' }))).toMatchObject({
        tasks: [],
        failures: [{}],
      });
    }));
});

describe('task definitions', () => {
  const minimal = { family: 'job', containerDefinitions: [{ name: 'app', image: 'busybox', memory: 64 }] };
  const fargate = { networkMode: 'awsvpc', requiresCompatibilities: ['FARGATE'], cpu: '256' };

  it.each([
    [{ tags: [] }, 'Tags can not be empty.'],
    [{ tags: [{ key: 'AWS:x', value: 'y' }] }, 'reserved prefix'],
    [{ ...fargate, memory: '4096' }, 'No Fargate configuration exists'],
    [{ containerDefinitions: [{ name: 'app', image: '<IMAGE>', memory: 64 }] }, 'invalid characters'],
    [{ taskRoleArn: 'x'.repeat(70_000) }, "Max allowed length is '65536' bytes"],
  ])('refuses bad definition %#', (change, message) =>
    simulate(({ ecs }) => expect(ecs.registerTaskDefinition({ ...minimal, ...change })).rejects.toThrow(message)),
  );

  it('gives tags only on request, and a bare family means the newest active revision', () =>
    simulate(async ({ ecs }) => {
      const tags = [{ key: 'team', value: 'shop' }];
      await ecs.registerTaskDefinition({ ...minimal, tags });
      await ecs.registerTaskDefinition(minimal);
      await ecs.deregisterTaskDefinition({ taskDefinition: 'job:2' });
      expect(await ecs.describeTaskDefinition({ taskDefinition: 'job' })).toMatchObject({
        taskDefinition: { revision: 1 },
        tags: [],
      });
      expect((await ecs.describeTaskDefinition({ taskDefinition: 'job', include: ['TAGS'] })).tags).toEqual(tags);
      await ecs.createCluster({});
      await expect(ecs.runTask({ taskDefinition: 'job:2' })).rejects.toThrow('TaskDefinition is inactive');
    }));
});
