import type { Scenario } from './contenders.ts';

/** Two ways in which a healthy rollout comes to take five minutes: little happens, or something always does. */
export const fiveMinuteRollouts = {
  'One wave and a long drain': { settings: { loadBalancer: { drainSeconds: 235 } } },
  'Five waves of two tasks': {
    settings: { loadBalancer: true, deploymentConfiguration: { maximumPercent: 120 } },
    behaviour: { kind: 'slow-start', seconds: 30 },
  },
} satisfies Record<string, Scenario>;
