import { spawnSync } from 'node:child_process';
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { beforeAll, expect, it, onTestFinished } from 'vitest';
import { buildLambdas } from '../../scripts/build-lambdas.ts';

beforeAll(buildLambdas);

it.each([
  ['rolling', ['Web']],
  ['blue-green', ['Shop', 'Slipway']],
])('cfn-lint accepts what `cdk synth` makes of the %s example', (example, stacks) => {
  const folder = mkdtempSync(join(tmpdir(), 'slipway-example-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const options = { cwd: resolve('examples', example), encoding: 'utf8' } as const;
  const synth = spawnSync(
    resolve('node_modules/.bin/cdk'),
    ['synth', '--no-notices', '--quiet', '--output', folder],
    options,
  );
  expect(synth.status, synth.stderr).toBe(0);
  const files = readdirSync(folder).filter((file) => file.endsWith('.template.json'));
  expect(files).toEqual(stacks.map((stack) => `${stack}.template.json`));

  // Through Python, since some builds of cfn-lint have a launcher that does not start.
  const program = 'import sys; from cfnlint.runner import main; sys.exit(main())';
  // W3005 is a DependsOn that a reference already implies, which CDK writes for every function's role.
  const args = ['-c', program, '--format', 'json', '--ignore-checks', 'W3005', '--template', ...files];
  const { stdout, stderr, error } = spawnSync('python', args, { cwd: folder, encoding: 'utf8' });
  expect(stdout, `cfn-lint did not run: ${error ?? stderr}`).toBeTruthy();
  expect(JSON.parse(stdout).map(({ Rule, Message }) => `${Rule.Id}: ${Message}`)).toEqual([]);
});
