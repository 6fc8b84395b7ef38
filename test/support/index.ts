export { faults, hold, sleep } from '../../sandbox/index.ts';
export { die } from './die.ts';
export { simulate } from './simulate.ts';
export { listed } from './stack.ts';
export { until } from './until.ts';
