import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

/** Found by walking up, because this file runs both from source and from a bundle under `dist/`. */
function packageRoot(folder = dirname(fileURLToPath(import.meta.url))): string {
  if (existsSync(join(folder, 'package.json'))) return folder;
  if (dirname(folder) === folder) throw new Error('Slipway cannot find its own package. Do not bundle it into an app.');
  return packageRoot(dirname(folder));
}

export function bundleFolder(name: string): string {
  const folder = join(packageRoot(), 'dist', 'lambda', name);
  if (!existsSync(folder)) throw new Error(`${folder} is missing. Run \`npm run build\` in Slipway's folder.`);
  return folder;
}

export function definitionFile(machine: string): string {
  return join(packageRoot(), 'statemachines', `${machine}.asl.json`);
}
