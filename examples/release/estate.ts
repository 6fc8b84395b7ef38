import { readFileSync } from 'node:fs';
import { readConfig } from '../../core/files/config.ts';
import type { Sandbox } from '../../sandbox/index.ts';

export const config = readConfig(readFileSync(new URL('slipway.yaml', import.meta.url)), 'slipway.yaml');

/** Makes in the sandbox what slipway.yaml lists: four services in two accounts and two regions, all on `shop:v1`. */
export function createEstate(sandbox: Sandbox) {
  const america = sandbox.at({ account: '444455556666', region: 'us-east-1' });
  const europe = sandbox.at({ account: '444455556666', region: 'eu-west-1' });
  const services = [
    { world: sandbox, cluster: 'staging', service: 'web', loadBalancer: true },
    { world: america, cluster: 'prod', service: 'worker' },
    { world: america, cluster: 'prod', service: 'api', controller: 'CODE_DEPLOY' as const },
    { world: europe, cluster: 'prod', service: 'web', loadBalancer: true },
  ];
  for (const { world, ...service } of services) world.createService({ ...service, image: `${world.registry}/shop:v1` });
  sandbox.setAlarm('staging-errors', 'OK');
  sandbox.setFunction('staging-smoke-test', () => ({ ok: true }));
  return {
    america,
    europe,
    /** The revision that each service really serves, by the sandbox's own account of it. */
    revisions: () => services.map(({ world, cluster, service }) => world.truth(cluster, service).live),
  };
}
