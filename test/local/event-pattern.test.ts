import { expect, it } from 'vitest';
import { matchesPattern } from '../../local/stack/event-pattern.ts';

it.each([
  [['x'], 'x', true],
  [['x'], 'X', false],
  [['1'], 1, false],
  [['x', 'y'], ['z', 'y'], true],
  [[null], null, true],
  [[null], undefined, false],
  [[{ prefix: 'service:' }], 'service:web', true],
  [[{ prefix: { 'equals-ignore-case': 'WEB' } }], 'web-1', true],
  [[{ suffix: '.sig' }], 'a.sig', true],
  [[{ wildcard: 'v*.0' }], 'v1.0', true],
  [[{ wildcard: 'v*.0' }], 'v100', false],
  [[{ 'anything-but': [''] }], 'v1', true],
  [[{ 'anything-but': [''] }], '', false],
  [[{ 'anything-but': [''] }], undefined, false],
  [[{ 'anything-but': { prefix: 'Scaling' } }], 'Scaling activity', false],
  [[{ 'anything-but': { prefix: 'Scaling' } }], 'Task failed', true],
  [[{ exists: true }], '', true],
  [[{ exists: true }], { not: 'a leaf' }, false],
  [[{ exists: false }], undefined, true],
  [[{ numeric: ['>', 0, '<=', 5] }], 5, true],
  [[{ numeric: ['>', 0, '<=', 5] }], 0, false],
  [{ name: ['app'], exitCode: [1] }, [{ name: 'log' }, { name: 'app', exitCode: 1 }], true],
  [{ name: ['app'], exitCode: [1] }, [{ name: 'app' }, { name: 'log', exitCode: 1 }], false],
  [{ $or: [{ a: [1] }, { b: [2] }] }, { b: 2 }, true],
  [{ $or: [{ a: [1] }, { b: [2] }] }, { a: 2 }, false],
])('the pattern %j against %j is %s', (rule, value, expected) => {
  expect(matchesPattern({ detail: { field: rule } }, { detail: { field: value } })).toBe(expected);
});

it('refuses a pattern that it cannot judge', () => {
  expect(() => matchesPattern({ ip: [{ cidr: '10.0.0.0/8' }] }, { ip: '10.0.0.1' })).toThrow('cidr');
  expect(() => matchesPattern({ source: 'aws.ecs' }, {})).toThrow('must be an object or a list');
});
