import { execFile } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { stringify } from 'yaml';

/** Runs the real `cdk synth` in the checkout: on the given config, or else on its own slipway.yaml. */
export async function cdkSynth(config?: object) {
  const folder = mkdtempSync(join(tmpdir(), 'slipway-synth-'));
  const remove = () => rmSync(folder, { recursive: true, force: true });
  const assembly = join(folder, 'cdk.out');
  const args = ['synth', '--quiet', '--no-notices', '--no-lookups', '--output', assembly];
  if (config) {
    writeFileSync(join(folder, 'slipway.yaml'), stringify(config, { aliasDuplicateObjects: false }));
    args.push('--context', `config=${join(folder, 'slipway.yaml')}`);
  }
  try {
    // With no credentials, as on a fresh clone.
    const env = {
      ...process.env,
      AWS_ACCESS_KEY_ID: undefined,
      AWS_SECRET_ACCESS_KEY: undefined,
      HOME: folder,
      // CDK's own validation takes ten seconds to start, so it runs once.
      CDK_VALIDATION: config && 'false',
    };
    await promisify(execFile)(process.execPath, ['node_modules/aws-cdk/bin/cdk', ...args], { env });
    const file = join(assembly, 'Slipway.template.json');
    return { assembly, file, template: JSON.parse(readFileSync(file, 'utf8')), remove };
  } catch (error) {
    remove();
    throw error;
  }
}
