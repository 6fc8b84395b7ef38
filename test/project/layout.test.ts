import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, sep } from 'node:path';
import { describe, expect, it } from 'vitest';

const mayImport = {
  core: [],
  aws: ['core'],
  functions: ['core', 'aws'],
  infra: ['core', 'statemachines'],
  local: ['functions', 'aws', 'core', 'statemachines'],
  cli: ['local', 'aws', 'core', 'sandbox', 'package.json'],
  action: ['cli', 'core'],
  sandbox: [],
};

function sourcesIn(folder) {
  return readdirSync(folder, { recursive: true })
    .filter((name) => name.endsWith('.ts'))
    .map((name) => ({ file: join(folder, name), text: readFileSync(join(folder, name), 'utf8') }));
}

function importsOf({ file, text }) {
  const statements = text.matchAll(/^(?:import|export) (type )?(?:[^;']*? from )?'([^']+)'|\bimport\('([^']+)'\)/gm);
  return [...statements].map(([, type, named, dynamic]) => ({ file, typeOnly: Boolean(type), from: named ?? dynamic }));
}

const matching = (folders, pattern) =>
  folders.flatMap(sourcesIn).flatMap(({ file, text }) => (pattern.test(text) ? file : []));

describe('the layout', () => {
  it.each(Object.entries(mayImport))('%s imports only from %j', (folder, allowed) => {
    const relative = sourcesIn(folder)
      .flatMap(importsOf)
      .filter(({ from }) => from.startsWith('.'));
    const strays = relative.filter(
      ({ file, from }) => ![folder, ...allowed].includes(join(dirname(file), from).split(sep)[0]),
    );
    expect(relative.length).toBeGreaterThan(0);
    expect(strays).toEqual([]);
  });

  it('core takes only types from the SDK, and has no I/O, clock or chance', () => {
    const impure = /^(@aws-sdk|@smithy|node:(?!crypto$))/;
    const imports = sourcesIn('core').flatMap(importsOf);
    expect(imports.filter(({ from, typeOnly }) => impure.test(from) && !typeOnly)).toEqual([]);
    expect(matching(['core'], /Date\.now\(|new Date\(\)|Math\.random\(|randomUUID|\bfetch\(/)).toEqual([]);
  });

  it('only the Lambda entries read the environment', () => {
    const readers = matching(['core', 'aws', 'functions'], /process\.env/);
    expect(readers.filter((file) => !file.startsWith(join('functions', 'lambda')))).toEqual([]);
  });

  it('the product does not know of the sandbox', () => {
    expect(matching(['core', 'aws', 'functions', 'infra'], /sandbox(?!\.Timedout)/i)).toEqual([]);
  });
});
