import { runSimulation, runUnsafeSimulation } from '@cloud-copilot/iam-simulate';
import type { Deployed } from './deployed.ts';

export interface AccessRequest {
  action: string;
  resource: string;
  context?: Record<string, string | string[]>;
}

export function roleIn(stack: Deployed, arnOrId: string) {
  const role = stack.ofType('AWS::IAM::Role').find(({ arn, id }) => arn === arnOrId || id.startsWith(arnOrId));
  const attached = stack.ofType('AWS::IAM::Policy').filter(({ Roles }) => Roles.includes(role.ref));
  const inline = [...(role.Policies ?? []), ...attached].map(({ PolicyDocument }) => PolicyDocument);
  const managed = (role.ManagedPolicyArns ?? []).map(
    (arn) => stack.ofType('AWS::IAM::ManagedPolicy').find(({ ref }) => ref === arn).PolicyDocument,
  );
  return { arn: role.arn, trust: role.AssumeRolePolicyDocument, inline, managed, policies: [...inline, ...managed] };
}

export type Role = ReturnType<typeof roleIn>;

export const functionRoleIn = (stack: Deployed, name: string) => roleIn(stack, stack.lambda(name).Role);

export const statementsOf = (role: Role) => role.policies.flatMap(({ Statement }) => Statement);

/**
 * Asks iam-simulate. Without `resourcePolicy` it judges the role's own policies alone, as if the resource were in the
 * role's account.
 */
export async function isAllowed(role: Role, { action, resource, context }: AccessRequest, resourcePolicy?) {
  const accountId = (resourcePolicy ? resource : role.arn).split(':')[4];
  const anyTrust = {
    Version: '2012-10-17',
    Statement: [{ Effect: 'Allow', Action: action, Principal: { AWS: accountId } }],
  };
  const simulation = {
    request: {
      principal: role.arn,
      action,
      resource: { resource, accountId },
      contextVariables: { 'aws:PrincipalArn': role.arn, ...context },
    },
    identityPolicies: role.policies.map((policy, index) => ({ name: `policy${index}`, policy })),
    serviceControlPolicies: [],
    resourceControlPolicies: [],
    resourcePolicy: resourcePolicy ?? (action === 'sts:AssumeRole' ? anyTrust : undefined),
  };
  // Its check of the input does not know the short ARN of an old service, or of a task of one.
  if (/:(service|task)\/[^/]+$/.test(resource)) return runUnsafeSimulation(simulation, {}) === 'Allowed';
  const response = await runSimulation(simulation, {});
  if (response.resultType === 'error') throw new Error(`${action} on ${resource}: ${JSON.stringify(response.errors)}`);
  return response.overallResult === 'Allowed';
}
