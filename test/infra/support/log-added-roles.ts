import { randomUUID } from 'node:crypto';
import { appendFileSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';

const file = `${process.pid}-${randomUUID()}.jsonl`;
const seen = new Set<string>();

/**
 * Adds to the call log the statements that a deployed stack gives Slipway's functions, so that their calls to its
 * services are judged by that stack's own template.
 */
export function logAddedRoles(config: object, resources: { properties }[]): void {
  const folder = process.env.SLIPWAY_CALL_LOG;
  if (!folder) return;
  const addedStatements = resources
    .flatMap(({ properties }) => properties.Policies ?? properties)
    .flatMap(({ PolicyDocument }) => PolicyDocument?.Statement ?? [])
    .filter(({ Condition }) => Condition?.StringLike?.['aws:userid']);
  const lines = `${JSON.stringify({ config })}\n${JSON.stringify({ addedStatements })}\n`;
  if (seen.has(lines)) return;
  seen.add(lines);
  mkdirSync(folder, { recursive: true });
  appendFileSync(join(folder, file), lines);
}
