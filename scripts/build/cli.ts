import type { Plugin } from 'esbuild';
import { bundle, requireBanner } from './bundle.ts';

/** The state machine's engine imports these for features that Slipway switches off. They would slow every start. */
const withoutUnusedEngineImports: Plugin = {
  name: 'without-unused-engine-imports',
  setup(build) {
    build.onResolve({ filter: /^(asl-validator|@aws-sdk\/credential-providers)$/ }, ({ path, importer }) =>
      importer.includes('aws-local-stepfunctions') ? { path, namespace: 'unused' } : undefined,
    );
    build.onLoad({ filter: /./, namespace: 'unused' }, () => ({
      contents: 'export default undefined; export const fromCognitoIdentityPool = undefined;',
    }));
  },
};

/** The command line, the GitHub action and the demo, split so that each command loads only what it uses. */
export function buildCli(): Promise<void> {
  return bundle('cli', {
    entryPoints: { slipway: 'cli/main.ts', action: 'action/main.ts', demo: 'scripts/demo.ts' },
    format: 'esm',
    splitting: true,
    // Names are kept, for the stack traces of --verbose.
    minifyWhitespace: true,
    minifySyntax: true,
    banner: { js: requireBanner },
    // It reads its own files at run time, so it is installed as a dependency.
    external: ['dynalite'],
    plugins: [withoutUnusedEngineImports],
  });
}
