import * as z from 'zod';
import { day, hour } from './duration.ts';
import { Refusal } from './refusal.ts';
import { codeDeployNames, containerName, oneOffTaskSchema, requestSchema } from './request.ts';
import { closedObject, durationSchema, explainIssues } from './schema.ts';

const name = z.string().min(1).max(255);
const httpUrl = z.url({ protocol: /^https?$/, error: 'must be an http or https address' });

const tagRuleSchema = z.union([name, closedObject({ glob: name }), closedObject({ semver: name })], {
  error: 'must be an exact tag, { glob: PATTERN } or { semver: RANGE }',
});

const repositorySchema = closedObject({
  name: name.describe("An ECR repository in the service's account and region, or a registry host and path."),
  tags: z.array(tagRuleSchema).optional().describe('Pushes that deploy. Default: none do.'),
  containers: z.array(containerName).optional().describe('Where a pushed image goes. Default: found by repository.'),
});

const defaultsSchema = closedObject({
  timeout: requestSchema.shape.timeout,
  maxFailedTasks: requestSchema.shape.maxFailedTasks,
  rollback: requestSchema.shape.rollback,
  codeDeploy: closedObject(codeDeployNames).optional(),
});

const verifySchema = closedObject({
  bake: durationSchema(day).optional().describe('How long the new revision must serve without failing.'),
  alarms: z.array(name).max(100).optional().describe('CloudWatch alarms that must not start firing.'),
  http: z
    .array(
      closedObject({
        url: httpUrl,
        status: z.int().min(100).max(599).optional().describe('Default: 200.'),
        body: z.string().min(1).max(1024).optional().describe('Text that the body must contain.'),
      }),
    )
    .max(10)
    .optional(),
  lambda: name.optional().describe('A function that must return without an error and without { "ok": false }.'),
  timeout: durationSchema(hour).optional().describe('How long a check may fail or be unreadable. Default: 1m.'),
});

export const serviceConfigSchema = closedObject({
  cluster: name.optional().describe('Default: `default`.'),
  service: name,
  account: name.optional().describe("Default: the stack's."),
  region: name.optional().describe("Default: the stack's."),
  roleArn: z.string().optional().describe('The role through which a service in another account is reached.'),
  clusterAlias: name.optional().describe('Stands for the cluster in requests, where two clusters share a name.'),
  repositories: z.array(repositorySchema).optional().describe('The only places that its images may come from.'),
  roles: z.array(z.string()).optional().describe('Its task and execution roles, by name or ARN.'),
  family: name.optional().describe('Its task definition family. Default: the one in service.'),
  pattern: closedObject({
    family: name.optional().describe('Each deploy builds on the newest revision of this family.'),
    containers: z.array(containerName).optional().describe('Keep their live images. Default: by repositories.'),
  })
    .optional()
    .describe('For a service whose settings belong to Terraform or CloudFormation and whose images belong to CI.'),
  defaults: defaultsSchema.optional(),
  before: z.array(oneOffTaskSchema).max(10).optional().describe('One-off tasks that run before every rollout.'),
  verify: verifySchema.optional().describe('What the new revision must pass once it serves.'),
  approval: closedObject({
    timeout: durationSchema(7 * day)
      .optional()
      .describe('Default: 24h.'),
  })
    .optional()
    .describe('Every deploy waits for a person.'),
  keepBlue: z.boolean().optional().describe("A queued deploy does not cut CodeDeploy's termination wait short."),
  guard: z.enum(['watch', 'stop']).optional().describe('What to do about a rollout that Slipway did not start.'),
  notify: z.array(name).optional().describe("Names of notification targets. Default: the config's notify."),
});

export const configSchema = closedObject({
  services: z.array(serviceConfigSchema).optional(),
  defaults: defaultsSchema.optional().describe('For every service that does not set its own.'),
  historyRetention: durationSchema(3650 * day)
    .optional()
    .describe('Default: 365d.'),
});

export type SlipwayConfig = z.infer<typeof configSchema>;
export type ServiceConfig = z.infer<typeof serviceConfigSchema>;
export type VerifyConfig = z.infer<typeof verifySchema>;
export type TagRule = z.infer<typeof tagRuleSchema>;

export function parseConfig(value: unknown): SlipwayConfig {
  const parsed = configSchema.safeParse(value);
  if (!parsed.success) throw new Refusal('INVALID_CONFIG', explainIssues('The config', parsed.error.issues));
  return parsed.data;
}
