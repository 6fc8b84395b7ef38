import { AwsError } from '../wire/errors.ts';
import type { Route } from '../wire/protocols.ts';
import type { Operations, RawResponse } from '../wire/types.ts';

type HookResult = 'succeed' | 'fail' | 'hang';
export type HookBehaviour = HookResult | { result: HookResult; seconds?: number };

export const functionName = (nameOrArn: string) => nameOrArn.split(':function:').at(-1)?.split(':')[0] ?? nameOrArn;

export class Functions {
  readonly code = new Map<string, (payload: unknown) => unknown>();
  readonly hooks = new Map<string, HookBehaviour>();

  /** How a deployment's lifecycle hook answers. `hang` takes for ever. */
  hook(nameOrArn: string): { passes: boolean; seconds: number } {
    const behaviour = this.hooks.get(functionName(nameOrArn)) ?? 'succeed';
    const { result, seconds = 5 } = typeof behaviour === 'string' ? { result: behaviour } : behaviour;
    return { passes: result === 'succeed', seconds: result === 'hang' ? Infinity : seconds };
  }
}

export const lambdaRoutes: Route[] = [
  {
    method: 'POST',
    path: /^\/2015-03-31\/functions\/(?<FunctionName>[^/]+)\/invocations$/,
    operation: 'Invoke',
    raw: true,
  },
];

/** A function that throws is still HTTP 200, with a header that says so. */
async function invoke(code: (payload: unknown) => unknown, payload: unknown): Promise<RawResponse> {
  try {
    return { statusCode: 200, body: JSON.stringify((await code(payload)) ?? null) };
  } catch (thrown) {
    const { name, message } = thrown instanceof Error ? thrown : new Error(String(thrown));
    const body = JSON.stringify({ errorType: name, errorMessage: message });
    return { statusCode: 200, headers: { 'x-amz-function-error': 'Unhandled' }, body };
  }
}

function parsePayload(text: string): unknown {
  try {
    return JSON.parse(text || '{}');
  } catch {
    throw new AwsError('InvalidRequestContentException', 'Could not parse request body into json');
  }
}

export const lambdaOperations = {
  Invoke(input: { FunctionName: string; Payload: string; InvocationType?: string }, { region }) {
    const name = functionName(input.FunctionName);
    const code = region.functions.code.get(name);
    if (!code) {
      throw new AwsError(
        'ResourceNotFoundException',
        `Function not found: ${region.arn('lambda', `function:${name}`)}`,
        404,
      );
    }
    if (input.InvocationType === 'DryRun') return { statusCode: 204 };
    const response = invoke(code, parsePayload(input.Payload));
    return input.InvocationType === 'Event' ? { statusCode: 202 } : response;
  },
} satisfies Operations;
