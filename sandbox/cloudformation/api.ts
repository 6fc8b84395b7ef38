import type { RawRequest, RawResponse } from '../wire/types.ts';
import type { Stack } from './stack.ts';

function elements(fields: Record<string, string | undefined>): string {
  const escaped = (text: string) => text.replace(/[<>&]/g, (character) => `&#${character.charCodeAt(0)};`);
  return Object.entries(fields)
    .map(([name, value]) => (value === undefined ? '' : `<${name}>${escaped(value)}</${name}>`))
    .join('');
}

function refusal(message: string): RawResponse {
  const error = elements({ Type: 'Sender', Code: 'ValidationError', Message: message });
  return { statusCode: 400, body: `<ErrorResponse><Error>${error}</Error></ErrorResponse>` };
}

/** DescribeStacks and DescribeStackResource, in CloudFormation's query protocol. */
export function answerStackQuery(stacks: Iterable<Stack>, request: RawRequest): RawResponse {
  const query = new URLSearchParams(request.body.toString());
  const [action, name, logicalId] = ['Action', 'StackName', 'LogicalResourceId'].map((key) => query.get(key));
  const reply = (result: string) => ({
    statusCode: 200,
    body: `<${action}Response><${action}Result>${result}</${action}Result></${action}Response>`,
  });
  const stack = [...stacks].find((known) => known.id === name || known.name === name);
  if (!stack) return refusal(`Stack with id ${name} does not exist`);
  if (action === 'DescribeStacks') {
    const member = elements({ StackId: stack.id, StackName: stack.name, StackStatus: stack.status });
    return reply(`<Stacks><member>${member}</member></Stacks>`);
  }
  if (action !== 'DescribeStackResource') return refusal(`The stack driver does not model ${action}`);
  const resource = stack.resources.get(logicalId ?? '');
  const event = stack.events.findLast((known) => known.logicalId === logicalId && !known.status.startsWith('DELETE'));
  if (!resource || !event) return refusal(`Resource ${logicalId} does not exist for stack ${name}`);
  const detail = elements({
    LogicalResourceId: resource.logicalId,
    PhysicalResourceId: resource.physical?.id,
    ResourceType: resource.definition.Type,
    ResourceStatus: event.status,
    LastUpdatedTimestamp: new Date(event.at).toISOString(),
  });
  return reply(`<StackResourceDetail>${detail}</StackResourceDetail>`);
}
