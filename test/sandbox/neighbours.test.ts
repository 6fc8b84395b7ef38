import { CloudWatch } from '@aws-sdk/client-cloudwatch';
import { ECR } from '@aws-sdk/client-ecr';
import { ECS } from '@aws-sdk/client-ecs';
import { EventBridge } from '@aws-sdk/client-eventbridge';
import { Lambda } from '@aws-sdk/client-lambda';
import { Scheduler } from '@aws-sdk/client-scheduler';
import { SecretsManager } from '@aws-sdk/client-secrets-manager';
import { SNS } from '@aws-sdk/client-sns';
import { SQS } from '@aws-sdk/client-sqs';
import { SSM } from '@aws-sdk/client-ssm';
import { STS } from '@aws-sdk/client-sts';
import { describe, expect, it } from 'vitest';
import { hold, sleep } from '../../sandbox/index.ts';
import { simulate } from './harness.ts';

const tagged = (imageTag, repositoryName = 'web') => ({ repositoryName, imageIds: [{ imageTag }] });

describe('ECR', () => {
  it('raises five events for a multi-platform push, one with the tag', () =>
    simulate(async ({ sandbox, details }) => {
      const { digest } = sandbox.pushImage({ repository: 'web', tag: 'v2', multiPlatform: true });
      await sleep(1);
      const pushes = details('ECR Image Action');
      expect(pushes.map((push) => push['image-tag'])).toEqual(['', '', '', '', 'v2']);
      expect(pushes[4]['image-digest']).toBe(digest);
      expect(pushes[4]).not.toHaveProperty('artifact-media-type');
    }));

  it("leads from a tag to the image's architecture", () =>
    simulate(async ({ sandbox, client }) => {
      sandbox.pushImage({ repository: 'web', tag: 'v2', architecture: 'arm64' });
      const ecr = client(ECR);
      const { config } = JSON.parse((await ecr.batchGetImage(tagged('v2'))).images[0].imageManifest);
      const { downloadUrl } = await ecr.getDownloadUrlForLayer({ repositoryName: 'web', layerDigest: config.digest });
      expect((await hold(fetch(downloadUrl).then((reply) => reply.json()))).architecture).toBe('arm64');
    }));

  it('has every tag only in a repository that was never created', () =>
    simulate(async ({ sandbox, client }) => {
      const ecr = client(ECR);
      sandbox.pushImage({ repository: 'web', tag: 'v1' });
      await expect(ecr.describeImages(tagged('v2'))).rejects.toMatchObject({ name: 'ImageNotFoundException' });
      expect((await ecr.describeImages(tagged('v2-crashing'))).imageDetails).toHaveLength(1);
      expect((await ecr.describeImages(tagged('v2', 'other'))).imageDetails).toHaveLength(1);
      expect((await ecr.batchGetImage(tagged('v2-missing', 'other'))).failures).toMatchObject([
        { failureCode: 'ImageNotFound' },
      ]);
    }));

  it('replicates with an event of its own kind, in the destination', () =>
    simulate(async ({ sandbox, client, events }) => {
      const { digest } = sandbox.pushImage({ repository: 'web', tag: 'v2', silent: true });
      const elsewhere = { account: '444455556666', region: 'eu-west-1' };
      sandbox.replicateImage({ repository: 'web', tag: 'v2', to: sandbox.at(elsewhere) });
      await sleep(1);
      expect(events).toMatchObject([{ ...elsewhere, 'detail-type': 'ECR Replication Action' }]);
      expect((await client(ECR, elsewhere).describeImages(tagged('v2'))).imageDetails[0].imageDigest).toBe(digest);
    }));
});

describe('the other services', () => {
  it('STS gives credentials for another account', () =>
    simulate(async ({ sandbox, client }) => {
      sandbox.at({ account: '444455556666' }).createCluster('prod');
      const { Credentials } = await client(STS).assumeRole({
        RoleArn: 'arn:aws:iam::444455556666:role/deployer',
        RoleSessionName: 'test',
      });
      const credentials = { accessKeyId: Credentials.AccessKeyId, secretAccessKey: Credentials.SecretAccessKey };
      const assumed = { ...sandbox.clientConfig(), credentials };
      expect((await new STS(assumed).getCallerIdentity({})).Arn).toBe(
        'arn:aws:sts::444455556666:assumed-role/deployer/test',
      );
      expect((await new ECS(assumed).listClusters({})).clusterArns).toHaveLength(1);
      expect((await client(ECS).listClusters({})).clusterArns).toEqual([]);
    }));

  it('CloudWatch leaves out an alarm that does not exist', () =>
    simulate(async ({ sandbox, client }) => {
      sandbox.setAlarm('errors', 'ALARM');
      const { MetricAlarms } = await client(CloudWatch).describeAlarms({ AlarmNames: ['errors', 'typo'] });
      expect(MetricAlarms).toMatchObject([
        { AlarmName: 'errors', StateValue: 'ALARM', StateUpdatedTimestamp: new Date() },
      ]);
    }));

  it('EventBridge refuses single entries inside a 200, and keeps targets', () =>
    simulate(async ({ sandbox, client }) => {
      const heard = [];
      sandbox.onEvent((event, bus) => heard.push([bus, event.detail]));
      const bridge = client(EventBridge);
      const entry = { Source: 'shop', DetailType: 'Sale', EventBusName: 'sales' };
      const reply = await bridge.putEvents({
        Entries: [
          { ...entry, Detail: '{"a":1}' },
          { ...entry, Detail: 'no' },
        ],
      });
      await sleep(1);
      expect([reply.FailedEntryCount, heard]).toEqual([1, [['sales', { a: 1 }]]]);
      const Targets = [{ Id: 'job', Arn: 'arn:cluster', EcsParameters: { TaskDefinitionArn: 'job:1' } }];
      await bridge.putRule({ Name: 'nightly', ScheduleExpression: 'rate(1 day)' });
      await bridge.putTargets({ Rule: 'nightly', Targets });
      expect((await bridge.listTargetsByRule({ Rule: 'nightly' })).Targets).toEqual(Targets);
    }));

  it('Scheduler resets what an update leaves out', () =>
    simulate(async ({ client }) => {
      const scheduler = client(Scheduler);
      const id = { Name: 'nightly', GroupName: 'jobs' };
      const schedule = {
        ...id,
        ScheduleExpression: 'rate(1 day)',
        FlexibleTimeWindow: { Mode: 'OFF' },
        Target: { Arn: 'a', RoleArn: 'r' },
      };
      await scheduler.createSchedule({ ...schedule, State: 'DISABLED' });
      await scheduler.updateSchedule(schedule);
      expect((await scheduler.getSchedule(id)).State).toBe('ENABLED');
      await expect(scheduler.getSchedule({ Name: 'nightly' })).rejects.toMatchObject({
        name: 'ResourceNotFoundException',
      });
    }));

  it('SNS and SQS record what they accept', () =>
    simulate(async ({ sandbox, client }) => {
      const notice = { TopicArn: 'arn:aws:sns:us-east-1:111122223333:deploys', Message: 'a&b' };
      await client(SNS).publish({
        ...notice,
        MessageAttributes: { outcome: { DataType: 'String', StringValue: 'OK' } },
      });
      await expect(client(SNS).publish({ ...notice, Subject: 'two\nlines' })).rejects.toThrow(
        'Invalid parameter: Subject',
      );
      expect(sandbox.published).toMatchObject([{ message: 'a&b', attributes: { outcome: 'OK' } }]);
      const heard = [];
      sandbox.onMessage(({ body }) => heard.push(body));
      const Entries = [
        { Id: 'late', MessageBody: 'é', DelaySeconds: 5 },
        { Id: 'soon', MessageBody: 'b' },
      ];
      await client(SQS).sendMessageBatch({ QueueUrl: 'http://127.0.0.1:9/111122223333/queue', Entries });
      await sleep(6);
      expect(heard).toEqual(['b', 'é']);
    }));

  it('Secrets Manager and SSM give back what was put', () =>
    simulate(async ({ sandbox, client }) => {
      const SecretId = sandbox.setSecret('hook', 'shh');
      expect((await client(SecretsManager).getSecretValue({ SecretId })).SecretString).toBe('shh');
      sandbox.setParameter('/image', 'one');
      const ssm = client(SSM);
      await expect(ssm.putParameter({ Name: '/image', Value: 'two' })).rejects.toMatchObject({
        name: 'ParameterAlreadyExists',
      });
      await ssm.putParameter({ Name: '/image', Value: 'two', Overwrite: true });
      expect((await ssm.getParameter({ Name: '/image' })).Parameter).toMatchObject({ Value: 'two', Version: 2 });
    }));

  it('Lambda answers 200 for a function that throws', () =>
    simulate(async ({ sandbox, client }) => {
      sandbox.setFunction('check', async ({ word }) => word.toUpperCase());
      const invoke = (Payload) =>
        client(Lambda).invoke({ FunctionName: 'arn:aws:lambda:us-east-1:111122223333:function:check', Payload });
      expect((await invoke('{"word":"ok"}')).Payload.transformToString()).toBe('"OK"');
      expect(await invoke('{}')).toMatchObject({ StatusCode: 200, FunctionError: 'Unhandled' });
    }));
});
