export { StackDriver, type StackDriverOptions } from './driver.ts';
export type { StackEvent, StackResult } from './stack.ts';
export { STACK_SWITCHES, type StackSwitches } from './switches.ts';
export type { Template } from './template.ts';
