import { createHash } from 'node:crypto';
import { CfnParameter, Stack } from 'aws-cdk-lib';
import { Annotations, Match } from 'aws-cdk-lib/assertions';
import { Repository } from 'aws-cdk-lib/aws-ecr';
import { beforeAll, describe, expect, it } from 'vitest';
import { buildLambdas } from '../../scripts/build-lambdas.ts';
import { type Deployed, deployed } from './support/deployed.ts';
import { functionRoleIn, isAllowed, type Role, roleIn } from './support/iam.ts';
import { fleet, install, installed, templateOf } from './support/synthesize.ts';

const ecs = 'arn:aws:ecs:us-east-1:111122223333';
const update = (cluster, service, path = `${cluster}/${service}`) => ({
  action: 'ecs:UpdateService',
  resource: `${ecs}:service/${path}`,
  context: { 'ecs:cluster': `${ecs}:cluster/${cluster}` },
});
const pass = (role, to = 'ecs-tasks') => ({
  action: 'iam:PassRole',
  resource: `arn:aws:iam::111122223333:role/${role}`,
  context: { 'iam:PassedToService': `${to}.amazonaws.com` },
});
const register = (family) => ({ action: 'ecs:RegisterTaskDefinition', resource: `${ecs}:task-definition/${family}:7` });
const readImages = (name) => ({
  action: 'ecr:BatchGetImage',
  resource: `arn:aws:ecr:us-east-1:111122223333:repository/${name}`,
});
const web = {
  cluster: 'prod',
  service: 'web',
  family: 'web',
  roles: ['web-task'],
  repositories: [{ name: 'team/web' }],
};

const boundaries = [
  ['update-service', update('prod', 'web'), true],
  ['update-service', update('prod', 'web', 'web'), true],
  ['update-service', update('prod', 'web-2'), false],
  ['update-service', update('staging', 'web'), false],
  ['update-service', update('staging', 'web', 'web'), false],
  ['poll', update('prod', 'web'), false],
  ['api', update('prod', 'web'), false],
  ['register', register('web'), true],
  ['register', register('web-2'), false],
  ['register', pass('web-task'), true],
  ['register', pass('service-role/web-task'), true],
  ['register', pass('web-task', 'lambda'), false],
  ['register', pass('admin'), false],
  ['register', pass('admin-web-task'), false],
  ['plan', readImages('team/web'), true],
  ['plan', readImages('team/other'), false],
].map(([name, request, expected]) => ({
  name,
  request,
  expected,
  title: `${request.action} ${request.resource.split(':').slice(5)}`,
}));

beforeAll(buildLambdas);

describe("a service in the stack's config", () => {
  let stack: Deployed;
  beforeAll(() => {
    stack = installed({ services: [web] });
  });

  it.each(boundaries)('$name $title: $expected', async ({ name, request, expected }) => {
    expect(await isAllowed(functionRoleIn(stack, name), request)).toBe(expected);
  });

  it("cannot be joined by one that a deploy's function lists", async () => {
    const resource = stack.ofType('AWS::DynamoDB::Table')[0].arn;
    const write = (name, key) =>
      isAllowed(functionRoleIn(stack, name), {
        action: 'dynamodb:PutItem',
        resource,
        context: { 'dynamodb:LeadingKeys': [key] },
      });
    expect([await write('api', 'config'), await write('api', 'service#web')]).toEqual([false, true]);
    expect([await write('list-service', 'config'), await write('list-service', 'service#web')]).toEqual([true, false]);
  });
});

describe('a service that another stack adds, with tokens for names', () => {
  let stack: Deployed;
  let team: Deployed;
  let role: Role;
  beforeAll(() => {
    const { app, stack: cdkStack, slipway } = install();
    const scope = new Stack(app, 'Team');
    const token = (id, value) => new CfnParameter(scope, id, { default: value }).valueAsString;
    slipway.addService(scope, 'Web', {
      cluster: token('Cluster', 'prod'),
      service: token('Service', 'web'),
      family: token('Family', 'web'),
      roles: ['web-task', token('Role', 'arn:aws:iam::111122223333:role/web-execution')],
      repositories: [{ name: Repository.fromRepositoryName(scope, 'Images', token('Name', 'team/web')).repositoryUri }],
    });
    stack = deployed(templateOf(cdkStack));
    team = deployed(templateOf(scope), { imports: stack.exports() });
    role = roleIn(team, 'WebAccessRole');
  });

  it.each(boundaries)('$name $title: $expected', async ({ name, request, expected }) => {
    const context = { ...request.context, 'aws:userid': `AROAEXAMPLE:${name}` };
    expect(await isAllowed(role, { ...request, context })).toBe(expected);
  });

  it('is listed with its names and its role', () => {
    expect(JSON.parse(team.ofType('Custom::SlipwayService')[0].Service)).toMatchObject({
      service: 'web',
      roleArn: role.arn,
      repositories: [{ name: '111122223333.dkr.ecr.us-east-1.amazonaws.com/team/web' }],
    });
  });

  it("has a role that only Slipway's functions may assume, each under its own name", async () => {
    const assume = (caller, session) =>
      isAllowed(
        caller,
        { action: 'sts:AssumeRole', resource: role.arn, context: { 'sts:RoleSessionName': session } },
        role.trust,
      );
    const poll = functionRoleIn(stack, 'poll');

    expect(await assume(poll, 'poll')).toBe(true);
    expect(await assume(poll, 'update-service')).toBe(false);
    expect(await assume({ ...poll, arn: 'arn:aws:iam::111122223333:role/stranger' }, 'poll')).toBe(false);
  });
});

describe('1,000 services', () => {
  const config = fleet(1000);
  let cdkStack: Stack;
  let stack: Deployed;
  beforeAll(() => {
    cdkStack = install(config).stack;
    stack = deployed(templateOf(cdkStack));
  });

  it('fit the limits of CloudFormation, IAM, Lambda and EventBridge', () => {
    const size = (value) => JSON.stringify(value).length;
    expect(JSON.stringify(stack.template, null, 1).length).toBeLessThan(1_000_000);
    expect(Object.keys(stack.template.Resources).length).toBeLessThanOrEqual(500);
    for (const { arn } of stack.ofType('AWS::IAM::Role')) {
      const { inline, managed } = roleIn(stack, arn);
      expect(size(inline)).toBeLessThanOrEqual(10_240);
      expect(managed.length).toBeLessThanOrEqual(10);
      for (const policy of managed) expect(size(policy)).toBeLessThanOrEqual(6144);
    }
    for (const lambda of stack.ofType('AWS::Lambda::Function')) expect(size(lambda.Environment)).toBeLessThan(4096);
    for (const rule of stack.ofType('AWS::Events::Rule')) expect(size(rule.EventPattern ?? '')).toBeLessThan(2048);
  });

  it('can each be deployed', async () => {
    for (const { cluster, service } of config.services.filter((_, index) => index % 37 === 0)) {
      expect(await isAllowed(functionRoleIn(stack, 'update-service'), update(cluster, service))).toBe(true);
      expect(await isAllowed(functionRoleIn(stack, 'register'), register(service))).toBe(true);
      expect(await isAllowed(functionRoleIn(stack, 'register'), pass(`${service}-task`))).toBe(true);
    }
  });

  it('widen the roles with a warning, and not to every role or cluster', async () => {
    Annotations.fromStack(cdkStack).hasWarning(
      '*',
      Match.stringLikeRegexp('name all roles.*billing-service-.*passRoles'),
    );
    expect(await isAllowed(functionRoleIn(stack, 'register'), pass('admin'))).toBe(false);
    expect(await isAllowed(functionRoleIn(stack, 'update-service'), update('other', 'billing-service-0'))).toBe(false);
  });

  it('whose roles neither begin nor end alike need passRoles', async () => {
    const unlike = (name) =>
      createHash('sha256')
        .update(name)
        .digest('hex')
        .replace(/^(.{8}).*(.{8})$/, '$1-ecs-$2');
    const services = config.services.map((service) => ({ ...service, roles: [unlike(service.service)] }));
    expect(() => install({ services })).toThrow(/Set passRoles/);

    const role = functionRoleIn(installed({ services, passRoles: ['*-ecs-*'] }), 'register');
    expect([await isAllowed(role, pass(services[0].roles[0])), await isAllowed(role, pass('admin'))]).toEqual([
      true,
      false,
    ]);
  });
});
