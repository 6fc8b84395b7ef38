import { spawnSync } from 'node:child_process';
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { beforeAll, expect, it, onTestFinished } from 'vitest';
import { buildLambdas } from '../../scripts/build-lambdas.ts';
import { lint } from './cfn-lint.ts';

beforeAll(buildLambdas);

it.each([
  ['rolling', ['Web']],
  ['blue-green', ['Shop', 'Slipway']],
])('cfn-lint accepts what `cdk synth` makes of the %s example', (example, stacks) => {
  const folder = mkdtempSync(join(tmpdir(), 'slipway-example-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const env = { ...process.env, CDK_VALIDATION: 'false' };
  const options = { cwd: resolve('examples', example), env, encoding: 'utf8' } as const;
  const synth = spawnSync(
    resolve('node_modules/.bin/cdk'),
    ['synth', '--no-notices', '--quiet', '--output', folder],
    options,
  );
  expect(synth.status, synth.stderr).toBe(0);
  const files = readdirSync(folder).filter((file) => file.endsWith('.template.json'));
  expect(files).toEqual(stacks.map((stack) => `${stack}.template.json`));

  // W3005 is a DependsOn that a reference already implies, which CDK writes for the examples' own resources too.
  expect(
    lint(
      files.map((file) => join(folder, file)),
      '--ignore-checks',
      'W3005',
    ),
  ).toEqual([]);
});
