import { createHash } from 'node:crypto';
import type { SendMessageBatchRequest, SendMessageRequest } from '@aws-sdk/client-sqs';
import type { Region } from '../engine/region.ts';
import { AwsError } from '../wire/errors.ts';
import type { Operations } from '../wire/types.ts';

export interface Publication {
  topicArn: string;
  subject: string | undefined;
  message: string;
  attributes: Record<string, string>;
}

export interface QueueMessage {
  queueUrl: string;
  messageId: string;
  body: string;
  attributes: SendMessageRequest['MessageAttributes'];
  delaySeconds: number;
  groupId: string | undefined;
  deduplicationId: string | undefined;
}

/** Every topic and queue exists, and what is sent to it is recorded. */
export class Messaging {
  readonly published: Publication[] = [];
  readonly messages: QueueMessage[] = [];
  readonly listeners = new Set<(message: QueueMessage) => unknown>();
}

export const snsOperations = {
  Publish(input: Record<string, string | undefined>, { region }) {
    const { TopicArn: topicArn = '', Subject: subject, Message: message = '' } = input;
    const refuse = (what: string) => new AwsError('InvalidParameter', `Invalid parameter: ${what}`);
    if (!/^arn:[\w-]+:sns:/.test(topicArn)) throw refuse('TopicArn');
    if (message === '') throw refuse('Empty message');
    if (Buffer.byteLength(message) > 256 * 1024) throw refuse('Message too long');
    if (subject !== undefined && !/^\P{Cc}{1,99}$/u.test(subject)) throw refuse('Subject');
    const attributes: Record<string, string> = {};
    for (let index = 1; input[`MessageAttributes.entry.${index}.Name`]; index++) {
      const entry = `MessageAttributes.entry.${index}`;
      const value = input[`${entry}.Value.StringValue`];
      if (!value) throw new AwsError('ParameterValueInvalid', 'A message attribute must have a non-empty value.');
      attributes[String(input[`${entry}.Name`])] = value;
    }
    region.messaging.published.push({ topicArn, subject, message, attributes });
    return { MessageId: region.engine.random.uuid() };
  },
} satisfies Operations;

function enqueue(region: Region, input: SendMessageRequest) {
  const { QueueUrl: queueUrl, MessageBody: body, DelaySeconds: delaySeconds = 0 } = input;
  if (!queueUrl || !body) throw new AwsError('MissingParameter', 'The request must contain QueueUrl and MessageBody.');
  if (Buffer.byteLength(body) > 1024 * 1024 || delaySeconds > 900) {
    throw new AwsError(
      'InvalidParameterValue',
      'A message is at most 1048576 bytes, and its delay at most 900 seconds.',
    );
  }
  const message: QueueMessage = {
    queueUrl,
    messageId: region.engine.random.uuid(),
    body,
    attributes: input.MessageAttributes,
    delaySeconds,
    groupId: input.MessageGroupId,
    deduplicationId: input.MessageDeduplicationId,
  };
  region.messaging.messages.push(message);
  region.engine.timeline.after(delaySeconds, () => {
    for (const listener of region.messaging.listeners) listener(message);
  });
  return { MessageId: message.messageId, MD5OfMessageBody: createHash('md5').update(body).digest('hex') };
}

export const sqsOperations = {
  SendMessage: (input: SendMessageRequest, { region }) => enqueue(region, input),

  SendMessageBatch({ QueueUrl, Entries = [] }: SendMessageBatchRequest, { region }) {
    if (Entries.length === 0)
      throw new AwsError('EmptyBatchRequest', 'There should be at least one entry in the request.');
    if (Entries.length > 10)
      throw new AwsError('TooManyEntriesInBatchRequest', 'Maximum number of entries per request are 10.');
    if (new Set(Entries.map(({ Id }) => Id)).size < Entries.length) {
      throw new AwsError('BatchEntryIdsNotDistinct', 'Two or more batch entries in the request have the same Id.');
    }
    const Successful: object[] = [];
    const Failed: object[] = [];
    for (const entry of Entries) {
      try {
        Successful.push({ Id: entry.Id, ...enqueue(region, { ...entry, QueueUrl }) });
      } catch (error) {
        if (!(error instanceof AwsError)) throw error;
        Failed.push({ Id: entry.Id, SenderFault: true, Code: error.name, Message: error.message });
      }
    }
    return { Successful, Failed };
  },
} satisfies Operations;
