import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { machinePicture, reasonsPage } from '../../scripts/generate-docs.ts';

it('the docs list every reason code', () => {
  expect(readFileSync('docs/reasons.md', 'utf8'), 'Run npm run generate').toBe(reasonsPage());
});

it("the README's picture is the state machine as it is", async () => {
  expect(readFileSync('docs/state-machine.svg', 'utf8'), 'Run npm run generate').toBe(await machinePicture());
});
