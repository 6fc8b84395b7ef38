import { buildCli } from '../../scripts/build/cli.ts';

export const setup = buildCli;
