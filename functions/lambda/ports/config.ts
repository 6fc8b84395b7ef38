import { stackConfig } from '../../stack-config.ts';
import { base } from './base.ts';
import { readOwnConfig } from './environment.ts';

export const config = stackConfig({ ...base, ownConfig: readOwnConfig() });
