import type { Physical, Provider, Work } from './provider.ts';
import { isObject, type Properties } from './template.ts';

export type CustomResourceHandler = (event: Properties) => Promise<unknown>;

interface Answer {
  Status?: string;
  Reason?: string;
  PhysicalResourceId?: string;
  RequestId?: string;
  StackId?: string;
  LogicalResourceId?: string;
  Data?: Properties;
}

const maxAnswerBytes = 4096;
const pollSeconds = 2;

/** CloudFormation hands a custom resource its numbers and booleans as text. */
function stringified(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(stringified);
  if (!isObject(value)) return String(value);
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, stringified(item)]));
}

/** Sends custom resources their requests, and stands in for the bucket that takes their answers. */
export class CustomResources {
  /** By response URL. */
  private readonly answers = new Map<string, string>();
  private requests = 0;

  readonly put: typeof fetch = async (url, init) => {
    if (init?.method !== 'PUT') return new Response(null, { status: 403 });
    if (!this.answers.has(String(url))) this.answers.set(String(url), String(init.body));
    return new Response(null, { status: 200 });
  };

  provider(handler: CustomResourceHandler): Provider {
    return {
      create: (work) => {
        work.initiated(work.generatedName());
        return this.ask(handler, work, { RequestType: 'Create' });
      },
      update: (work, { id }, before) =>
        this.ask(handler, work, {
          RequestType: 'Update',
          PhysicalResourceId: id,
          OldResourceProperties: stringified(before),
        }),
      delete: async (work, { id }) => {
        const answer = await this.ask(handler, work, { RequestType: 'Delete', PhysicalResourceId: id });
        if (answer.id !== id) throw new Error('Cannot change the physical resource ID during deletion.');
      },
    };
  }

  private async ask(handler: CustomResourceHandler, work: Work, request: Properties): Promise<Physical> {
    const RequestId = `request-${++this.requests}`;
    // Nothing listens there: a handler that does not use `put` is simply never heard.
    const ResponseURL = `http://127.0.0.1:9/answers/${RequestId}`;
    const identity = { RequestId, StackId: work.stackId, LogicalResourceId: work.logicalId };
    const event = {
      ...request,
      ...identity,
      ResponseURL,
      ServiceToken: work.properties.ServiceToken,
      ResourceType: work.type,
      ResourceProperties: stringified(work.properties),
    };
    // The invocation is asynchronous, so CloudFormation never learns of an error in it.
    handler(event).catch(() => undefined);
    const deadline = Date.now() + Number(work.properties.ServiceTimeout ?? 3600) * 1000;
    do {
      await work.pause(pollSeconds);
      if (Date.now() > deadline)
        throw new Error('CloudFormation did not receive a response from your Custom Resource.');
    } while (!this.answers.has(ResponseURL));

    const body = this.answers.get(ResponseURL) ?? '';
    if (Buffer.byteLength(body) > maxAnswerBytes) throw new Error('Response object is too long.');
    const answer: Answer = JSON.parse(body);
    const isOurs = Object.entries(identity).every(([key, value]) => answer[key as keyof Answer] === value);
    if (!isOurs || !answer.PhysicalResourceId) throw new Error('Invalid response from the custom resource.');
    if (answer.Status === 'SUCCESS') return { id: answer.PhysicalResourceId, attributes: answer.Data ?? {} };
    if (request.RequestType === 'Create') work.initiated(answer.PhysicalResourceId);
    throw new Error(`Received response status [FAILED] from custom resource. Message returned: ${answer.Reason}`);
  }
}
