import { isObject, type Properties } from './template.ts';

export interface Physical {
  id: string;
  attributes: Properties;
}

/** One call of a provider for one resource. */
export interface Work {
  stackId: string;
  logicalId: string;
  type: string;
  properties: Properties;
  /** The name that CloudFormation would make up. */
  generatedName(maxLength?: number): string;
  /** Tells the id before the resource is complete, as a real handler does. */
  initiated(id: string): void;
  /** Throws when the operation has been cancelled meanwhile. */
  pause(seconds: number): Promise<void>;
}

export interface Provider {
  create(work: Work): Promise<Physical>;
  /** A different id in the result counts as a replacement. */
  update(work: Work, current: Physical, before: Properties): Promise<Physical>;
  delete(work: Work, current: Physical): Promise<void>;
  replaces?(before: Properties, after: Properties): boolean;
}

const freeMaps = new Set(['Options', 'DockerLabels', 'DriverOpts', 'Labels']);
const irregular: Record<string, string> = {
  EFSVolumeConfiguration: 'efsVolumeConfiguration',
  FilesystemId: 'fileSystemId',
  IAM: 'iam',
  ECSServices: 'ecsServices',
  ProxyConfigurationProperties: 'properties',
};

function respell(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(respell);
  if (!isObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [
      irregular[key] ?? `${key.charAt(0).toLowerCase()}${key.slice(1)}`,
      freeMaps.has(key) ? item : respell(item),
    ]),
  );
}

/** A resource's properties in the spelling of its API. */
export function toApiInput<Input>(properties: Properties): Input {
  return respell(properties) as Input;
}
