import { Timers } from '../../local/timers.ts';
import { AwsError, type Sandbox } from '../../sandbox/index.ts';
import type { Dice } from './dice.ts';

export interface Note {
  at: number;
  text: string;
}

/** One seed's world: the sandbox, the dice, what is planned to happen, and what the oracle objects to. */
export class Stage {
  readonly sandbox: Sandbox;
  readonly dice: Dice;
  readonly tracing: boolean;
  readonly notes: Note[] = [];
  readonly violations: string[] = [];
  /** Counted across seeds, to show what the draws reach. */
  readonly outcomes: string[] = [];
  readonly services: string[] = [];
  readonly #timers = new Timers();
  readonly #cleanUps: (() => void)[] = [];

  constructor(sandbox: Sandbox, dice: Dice, tracing: boolean) {
    this.sandbox = sandbox;
    this.dice = dice;
    this.tracing = tracing;
  }

  note(text: string, detail?: unknown): void {
    if (this.tracing) this.notes.push({ at: Date.now(), text: detail ? `${text} ${JSON.stringify(detail)}` : text });
  }

  /** Someone else acts, later. AWS may refuse them too. */
  after(seconds: number, what: string, action: () => unknown): void {
    this.#timers.after(seconds, () => {
      this.note(what);
      try {
        action();
      } catch (error) {
        if (error instanceof AwsError) this.note(`  refused: ${error.message}`);
        else this.violations.push(`the simulation broke: ${error instanceof Error ? error.stack : error}`);
      }
    });
  }

  /** `rule` names the kind of fault, and is the same for every seed that has it. */
  require(holds: unknown, rule: string, detail?: unknown): void {
    if (!holds) this.violations.push(detail === undefined ? rule : `${rule}: ${JSON.stringify(detail)}`);
  }

  /** Nothing more that was planned happens. */
  stopActing(): void {
    this.#timers.clear();
  }

  defer(cleanUp: () => void): void {
    this.#cleanUps.push(cleanUp);
  }

  close(): void {
    this.stopActing();
    for (const cleanUp of this.#cleanUps) cleanUp();
    this.sandbox.close();
  }
}
