import { execFile } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { bundle, requireBanner, root } from './bundle.ts';

const entry = 'infra/index.ts';
const peers = ['aws-cdk-lib', 'constructs'];

/** The constructs for ESM and CommonJS apps, their types, and the app that `slipway install` runs. */
export async function buildLibrary(): Promise<void> {
  await Promise.all([
    bundle(
      'lib',
      { entryPoints: { index: entry }, format: 'esm', external: peers, banner: { js: requireBanner } },
      {
        entryPoints: { index: entry, app: 'infra/app.ts' },
        format: 'cjs',
        outExtension: { '.js': '.cjs' },
        external: peers,
        banner: { js: "'use strict';const __moduleUrl=require('node:url').pathToFileURL(__filename).href;" },
        define: { 'import.meta.url': '__moduleUrl' },
      },
    ),
    buildTypes(),
  ]);
}

async function buildTypes(): Promise<void> {
  const emitted = mkdtempSync(join(tmpdir(), 'slipway-types-'));
  try {
    const tsc = join(dirname(createRequire(import.meta.url).resolve('typescript/package.json')), 'bin', 'tsc');
    await promisify(execFile)(process.execPath, [tsc, '-p', 'tsconfig.library.json', '--outDir', emitted], {
      cwd: root,
    });
    const declarations = reachable(emitted, entry.replace(/\.ts$/, '.d.ts'));
    // TypeScript takes a declaration's module format from the nearest package.json.
    for (const type of ['module', 'commonjs']) {
      const folder = join(root, 'dist', 'types', type);
      rmSync(folder, { recursive: true, force: true });
      for (const [path, text] of [...declarations, ['package.json', JSON.stringify({ type })] as const]) {
        mkdirSync(dirname(join(folder, path)), { recursive: true });
        writeFileSync(join(folder, path), text);
      }
    }
  } finally {
    rmSync(emitted, { recursive: true, force: true });
  }
}

/** The declarations that `path` leads to, with imports spelt as every version of TypeScript resolves them. */
function reachable(folder: string, path: string, found = new Map<string, string>()): Map<string, string> {
  if (found.has(path)) return found;
  const relativeImport = /(?<=(?:from |import ?\(?)['"])(\.\.?\/[^'"]+)\.ts(?=['"])/g;
  const text = readFileSync(join(folder, path), 'utf8');
  found.set(path, text.replace(relativeImport, '$1.js'));
  for (const [, target] of text.matchAll(relativeImport))
    reachable(folder, join(dirname(path), `${target}.d.ts`), found);
  return found;
}
