import { execFileSync, spawnSync } from 'node:child_process';
import { cpSync, existsSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { type Mutation, mutations } from '../test/simulation/mutations.ts';

const root = fileURLToPath(new URL('..', import.meta.url));

/** The seeds that the tests run, and therefore know to pass. */
const seeds = '300';

function copyOfProject(): string {
  const copy = mkdtempSync(join(tmpdir(), 'slipway-mutant-'));
  const files = execFileSync('git', ['ls-files', '-coz', '--exclude-standard'], { cwd: root, encoding: 'utf8' });
  for (const file of files.split('\0')) {
    if (/\.(ts|json)$/.test(file) && existsSync(join(root, file))) cpSync(join(root, file), join(copy, file));
  }
  symlinkSync(join(root, 'node_modules'), join(copy, 'node_modules'), 'junction');
  return copy;
}

/** What the first failing seed says, if any fails. */
function objectionTo({ rule, file, from, to }: Mutation, copy: string): string | undefined {
  const path = join(copy, file);
  const source = readFileSync(path, 'utf8');
  if (!source.includes(from)) throw new Error(`${file} no longer has the text that breaks "${rule}".`);
  writeFileSync(
    path,
    source.replace(from, () => to),
  );
  const flags = ['--seeds', seeds, '--jobs', '1', '--only', 'one deploy', '--bail'];
  const run = spawnSync(process.execPath, ['--import', 'tsx', 'scripts/simulate.ts', ...flags], {
    cwd: copy,
    encoding: 'utf8',
  });
  writeFileSync(path, source);
  if (!/^\d+ seeds, /m.test(run.stdout)) throw new Error(`The simulation did not run: ${run.stderr}`);
  return /^seed \d+: .*/m.exec(run.stderr)?.[0];
}

const copy = copyOfProject();
try {
  for (const [index, mutation] of mutations.entries()) {
    const objection = objectionTo(mutation, copy);
    console.log(`${index + 1}. ${mutation.rule.padEnd(42)} ${objection ?? `NOT NOTICED in ${seeds} seeds`}`);
    if (!objection) process.exitCode = 1;
  }
} finally {
  rmSync(copy, { recursive: true });
}
