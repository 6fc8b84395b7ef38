import { SQSClient } from '@aws-sdk/client-sqs';
import { createDispatch } from '../dispatch.ts';
import { base, ownClients } from './ports/base.ts';
import { config } from './ports/config.ts';
import { setting } from './ports/environment.ts';

export const handler = createDispatch({
  ...base,
  config,
  sqs: ownClients(SQSClient),
  queueUrl: setting('SLIPWAY_QUEUE_URL'),
  stackName: setting('SLIPWAY_NAME'),
  // Not console.log, whose prefix in Lambda would keep CloudWatch from reading the line as metrics.
  writeMetrics: (line) => process.stdout.write(`${line}\n`),
});
