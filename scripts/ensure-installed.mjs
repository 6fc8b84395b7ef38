// Installs the dependencies on a fresh clone. It is plain JavaScript because nothing else can run before that.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

const root = new URL('..', import.meta.url);

// npm writes this file last, so an install that was cut short is made again.
if (!existsSync(new URL('node_modules/.package-lock.json', root))) {
  console.error('Installing the dependencies. This happens once.');
  const { status } = spawnSync('npm ci --include=dev --no-audit --no-fund', {
    cwd: fileURLToPath(root),
    shell: true,
    stdio: ['ignore', process.stderr, process.stderr],
  });
  process.exit(status ?? 1);
}
