// Judges the calls that the functions made during the tests against their roles in synthesized templates.
// It reads the folder that SLIPWAY_CALL_LOG named for `npm test`. Without that variable it runs the tests first.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buildLambdas } from '../../scripts/build-lambdas.ts';
import { audit } from './support/audit.ts';
import { readCallLog } from './support/read-call-log.ts';

function recordCalls() {
  const folder = mkdtempSync(join(tmpdir(), 'slipway-calls-'));
  try {
    const env = { ...process.env, SLIPWAY_CALL_LOG: folder };
    if (spawnSync('npm', ['test'], { env, stdio: 'inherit' }).status !== 0) process.exitCode = 1;
    return readCallLog(folder);
  } finally {
    rmSync(folder, { recursive: true });
  }
}

const runs = process.env.SLIPWAY_CALL_LOG ? readCallLog(process.env.SLIPWAY_CALL_LOG) : recordCalls();
await buildLambdas();
const { judged, denied, unused } = await audit(runs);

for (const line of denied) console.error(`denied  ${line}`);
for (const line of unused) console.error(`unused  ${line}`);
console.log(
  `${judged} requests under ${runs.length} configs: ${denied.length} denied, ${unused.length} grants unused.`,
);
if (denied.length + unused.length > 0) process.exitCode = 1;
