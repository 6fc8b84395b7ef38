import { Behaviours } from '../ecr/behaviour.ts';
import { resolveSwitches, type Switches } from '../switches.ts';
import { EventBus } from './event-bus.ts';
import { Random } from './random.ts';
import { Region } from './region.ts';
import { Timeline } from './timeline.ts';

export const DEFAULT_ACCOUNT = '111122223333';
export const DEFAULT_REGION = 'us-east-1';

/** What all accounts and regions of one sandbox share. */
export class Engine {
  readonly timeline: Timeline;
  readonly switches: Switches;
  readonly random: Random;
  /** A stream of its own, so that adding a fault or a listener does not change the model's draws. */
  readonly luck: Random;
  readonly bus: EventBus;
  readonly behaviours = new Behaviours();
  /** Image config blobs, by digest. */
  readonly blobs = new Map<string, string>();
  readonly regions = new Map<string, Region>();
  /** Set while the sandbox listens. */
  endpoint: string | undefined;

  constructor({ seed = 1, speed = 1, switches }: { seed?: number; speed?: number; switches?: Partial<Switches> }) {
    this.timeline = new Timeline(speed);
    this.switches = resolveSwitches(switches);
    this.random = new Random(seed);
    this.luck = new Random(~seed);
    this.bus = new EventBus(this.timeline, this.luck);
  }

  region(account: string, name: string): Region {
    const key = `${account}/${name}`;
    const region = this.regions.get(key) ?? new Region(this, account, name);
    this.regions.set(key, region);
    return region;
  }
}
