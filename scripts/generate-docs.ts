import { writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { reasons } from '../core/reasons.ts';
import deploy from '../statemachines/deploy.asl.json' with { type: 'json' };

export function reasonsPage(): string {
  const rows = Object.entries(reasons).map(([code, [meaning, fix]]) => `| \`${code}\` | ${meaning} | ${fix} |`);
  return `# Reason codes

Every result has \`reason.code\`, which is stable, with a \`message\` about this deploy and a \`hint\` at the next step.
The [outcome](request.md#outcomes) says what state the service is in, and the reason says why: \`IMAGE_NOT_FOUND\` is
\`REJECTED\` when the check finds it and \`ROLLED_BACK\` when the pull does.

| Code | Meaning | Fix |
|---|---|---|
${rows.join('\n')}

\`npm run generate\` writes this page from \`core/reasons.ts\`.
`;
}

interface State {
  Type: string;
  Next?: string;
  Default?: string;
  Choices?: { Next: string; StringEquals?: string }[];
}

/** The deploy machine as a Mermaid flowchart. Every task's Catch is left out: they all lead on to the end. */
export function machineDiagram(): string {
  const states = Object.entries(deploy.States as Record<string, State>);
  const id = (name: string) => name.replace(/\W/g, '');
  const shapes = states.flatMap(([name, { Type }]) => {
    if (Type === 'Choice') return `${id(name)}{{"${name}"}}`;
    return Type === 'Succeed' || Type === 'Fail' ? `${id(name)}(["${name}"])` : [];
  });
  const edges = states.flatMap(([name, { Next, Default, Choices = [] }]) => {
    const targets = new Set([...Choices.map((choice) => choice.Next), Default, Next].flatMap((target) => target ?? []));
    return targets.size > 0 ? `${id(name)} --> ${[...targets].map(id).join(' & ')}` : [];
  });
  return ['flowchart TD', ...shapes, ...edges].join('\n  ');
}

if (process.argv[1] === fileURLToPath(import.meta.url)) writeFileSync('docs/reasons.md', reasonsPage());
