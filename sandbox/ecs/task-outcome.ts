import type { Exit } from './task-failures.ts';

export interface TaskOutcome {
  /** Infinity for a task that hangs. */
  seconds?: number;
  exitCode?: number;
  logs?: string[];
}

export type TaskOutcomeRule = (task: {
  command: string[];
  container: string;
  image: string;
  taskDefinition: string;
}) => TaskOutcome | undefined;

/** A one-off task does what the words of its command say: `exit 3`, `sleep 90`, `echo text`, `fail`, `hang`. */
export function outcomeInCommand(command: string[]): TaskOutcome {
  const line = command.join(' ');
  const number = (word: string) => {
    const digits = new RegExp(`\\b${word} (\\d+)`).exec(line)?.[1];
    return digits === undefined ? undefined : Number(digits);
  };
  return {
    seconds: /\bhang\b/.test(line) ? Infinity : number('sleep'),
    exitCode: number('exit') ?? (/\bfail\b/.test(line) ? 1 : undefined),
    logs: [...line.matchAll(/\becho ([^;&|]+)/g)].map(([, text = '']) => text.trim()),
  };
}

export function toExit({ seconds = 10, exitCode = 0, logs = [] }: TaskOutcome): Exit {
  return { afterSeconds: seconds, exitCode, logs };
}
