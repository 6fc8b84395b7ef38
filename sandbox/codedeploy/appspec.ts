import { parse } from 'yaml';
import { z } from 'zod';
import type { Revision } from '../ecs/fleet.ts';
import type { Service } from '../ecs/service.ts';
import { withPlatform } from '../ecs/service-changes.ts';
import { type Capacity, checkRevision, placementOf, withStrategy } from '../ecs/service-rules.ts';
import { AwsError } from '../wire/errors.ts';

export const HOOK_EVENTS = [
  'BeforeInstall',
  'AfterInstall',
  'AfterAllowTestTraffic',
  'BeforeAllowTraffic',
  'AfterAllowTraffic',
] as const;

/** Keys are in lower case here: CodeDeploy takes either, and the AWS CLI's `ecs deploy` relies on that. */
const properties = z.strictObject({
  taskdefinition: z.string(),
  loadbalancerinfo: z.strictObject({ containername: z.string(), containerport: z.coerce.number() }),
  platformversion: z.string().nullish(),
  networkconfiguration: z
    .strictObject({
      awsvpcconfiguration: z.strictObject({
        subnets: z.array(z.string()),
        securitygroups: z.array(z.string()),
        assignpublicip: z.enum(['ENABLED', 'DISABLED']),
      }),
    })
    .nullish(),
  capacityproviderstrategy: z
    .array(z.strictObject({ capacityprovider: z.string(), base: z.number().default(0), weight: z.number().default(0) }))
    .nullish(),
});

const schema = z.object({
  version: z.union([z.number(), z.string()]),
  resources: z.tuple([z.record(z.string(), z.object({ type: z.literal('AWS::ECS::Service'), properties }))]),
  hooks: z.array(z.partialRecord(z.enum(HOOK_EVENTS.map((event) => event.toLowerCase())), z.string())).nullish(),
});

export interface AppSpec {
  properties: z.infer<typeof properties>;
  /** Function names, by the event's name in lower case. */
  hooks: Partial<Record<string, string>>;
}

function lowerKeys(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(lowerKeys);
  if (typeof value !== 'object' || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, member]) => [key.toLowerCase(), lowerKeys(member)]));
}

const invalid = (why: string) =>
  new AwsError(
    'InvalidRevisionException',
    `The deployment failed because the AppSpec file that specifies the deployment configuration is missing or has an invalid configuration. ${why}`,
  );

function parseText(content: string): unknown {
  try {
    return content.trimStart().startsWith('{') ? JSON.parse(content) : parse(content, { logLevel: 'error' });
  } catch {
    throw invalid('The input AppSpec file is a not well-formed yaml. The template cannot be parsed.');
  }
}

export function readAppSpec(content: string): AppSpec {
  const { data, error } = schema.safeParse(lowerKeys(parseText(content)));
  const target = Object.values(data?.resources[0] ?? {})[0];
  if (!data || !target) throw invalid(`Could not parse ${error?.issues[0]?.path.join('.') || 'resources'}.`);
  return { properties: target.properties, hooks: Object.assign({}, ...(data.hooks ?? [])) };
}

function capacityOf(
  service: Service,
  blue: Revision,
  { capacityproviderstrategy: items }: AppSpec['properties'],
): Capacity {
  if (items?.length)
    return withStrategy(
      items.map(({ capacityprovider, ...rest }) => ({ capacityProvider: capacityprovider, ...rest })),
    );
  if (service.switches.omittedCapacityStrategy === 'kept') return {};
  return { launchType: placementOf(blue.settings).launchType, capacityProviderStrategy: undefined };
}

/** The replacement task set's revision. Throws what ECS would say against it. */
export function greenRevision(
  service: Service,
  blue: Revision,
  { properties }: AppSpec,
  targetGroupArn: string | undefined,
): Revision {
  const { containername: containerName, containerport: containerPort } = properties.loadbalancerinfo;
  const network = properties.networkconfiguration?.awsvpcconfiguration;
  const revision = {
    definition: service.cluster.region.taskDefinitions.usable(properties.taskdefinition),
    settings: withPlatform({
      ...blue.settings,
      ...capacityOf(service, blue, properties),
      // Left out, it is LATEST, whatever blue had.
      platformVersion: properties.platformversion ?? undefined,
      loadBalancers: [{ targetGroupArn, containerName, containerPort }],
      networkConfiguration: network
        ? {
            awsvpcConfiguration: {
              subnets: network.subnets,
              securityGroups: network.securitygroups,
              assignPublicIp: network.assignpublicip,
            },
          }
        : blue.settings.networkConfiguration,
    }),
  };
  checkRevision(revision);
  return revision;
}

/** An AppSpec that changes only the task definition. */
export function writeAppSpec(
  { settings }: Revision,
  taskDefinition: string,
  hooks: Record<string, string> = {},
): string {
  const { containerName, containerPort } = settings.loadBalancers?.[0] ?? {};
  const Properties = {
    TaskDefinition: taskDefinition,
    LoadBalancerInfo: { ContainerName: containerName, ContainerPort: containerPort },
    PlatformVersion: settings.platformVersion,
    CapacityProviderStrategy: settings.capacityProviderStrategy?.map(({ capacityProvider, base, weight }) => ({
      CapacityProvider: capacityProvider,
      Base: base,
      Weight: weight,
    })),
  };
  const Hooks = Object.entries(hooks).map(([event, name]) => ({ [event]: name }));
  const Resources = [{ TargetService: { Type: 'AWS::ECS::Service', Properties } }];
  return JSON.stringify({ version: '0.0', Resources, Hooks: Hooks.length > 0 ? Hooks : undefined });
}
