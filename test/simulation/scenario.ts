export type Scenario = 'one deploy' | 'crowd' | 'releases' | '200 requests';

/** The larger a scenario, the rarer. */
export function scenarioOf(seed: number): Scenario {
  if (seed % 1000 === 200) return '200 requests';
  if (seed % 125 === 5) return 'releases';
  return seed % 25 === 10 ? 'crowd' : 'one deploy';
}
