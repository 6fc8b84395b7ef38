// How long the built command line takes to start, against bare Node. Run it with `npm run bench:startup`.
import { spawnSync } from 'node:child_process';
import { cpus } from 'node:os';
import { join } from 'node:path';
import { root } from '../scripts/build/bundle.ts';
import { buildCli } from '../scripts/build/cli.ts';

const rounds = 41;
const targetRatio = 3;
const cli = join(root, 'dist', 'cli', 'slipway.js');
const contenders = [
  { name: 'node -e 0', args: ['-e', '0'] },
  { name: 'slipway --help', args: [cli, '--help'] },
  { name: 'slipway deploy --help', args: [cli, 'deploy', '--help'] },
].map((contender) => ({ ...contender, times: [] as number[] }));

await buildCli();
// In turns, so that a busy moment on the machine slows them all.
for (let round = 0; round < rounds; round++) {
  for (const { name, args, times } of contenders) {
    const start = performance.now();
    if (spawnSync(process.execPath, args).status !== 0) throw new Error(`${name} failed.`);
    times.push(performance.now() - start);
  }
}

const medians = contenders.map(({ times }) => times.toSorted((a, b) => a - b)[Math.floor(rounds / 2)] ?? Number.NaN);
const [bare = Number.NaN, help = Number.NaN] = medians;
console.log(`Median of ${rounds} runs, Node ${process.version}, ${cpus().length} x ${cpus()[0]?.model}`);
for (const [index, { name }] of contenders.entries()) {
  const median = medians[index] ?? Number.NaN;
  console.log(`${name.padEnd(24)}${median.toFixed(0).padStart(5)} ms  ${(median / bare).toFixed(2)} x`);
}
const met = help / bare <= targetRatio;
console.log(`slipway --help within ${targetRatio} x bare Node: ${met ? 'met' : 'MISSED'}`);
process.exitCode = met ? 0 : 1;
