import { readFileSync } from 'node:fs';
import { App, Stack } from 'aws-cdk-lib';
import { parse } from 'yaml';
import { Slipway, type SlipwayConfig, SlipwayTarget } from '../../infra/index.ts';

const config: SlipwayConfig = parse(readFileSync(new URL('slipway.yaml', import.meta.url), 'utf8'));
const home = { account: '111122223333', region: 'us-east-1' };

export const app = new App();
new Slipway(new Stack(app, 'Slipway', { env: home }), 'Slipway', config);

for (const region of ['us-east-1', 'eu-west-1']) {
  const stack = new Stack(app, `SlipwayTarget-${region}`, { env: { account: '444455556666', region } });
  new SlipwayTarget(stack, 'Target', { config, home });
}
