import type { Random } from './random.ts';
import type { Timeline } from './timeline.ts';

export interface BridgeEvent {
  version: '0';
  id: string;
  'detail-type': string;
  source: string;
  account: string;
  time: string;
  region: string;
  resources: string[];
  detail: Record<string, unknown>;
}

export interface EventDelivery {
  /** A range reorders events as well. */
  delaySeconds?: number | [number, number];
  loss?: number;
  duplication?: number;
}

export type EventListener = (event: BridgeEvent, busName: string) => unknown;

export interface Announcement {
  source: string;
  detailType: string;
  resources: string[];
  /** Called only when someone listens. */
  detail: () => object;
  busName?: string;
  id?: string;
}

export class EventBus {
  private readonly subscriptions = new Set<{ listener: EventListener; delivery: EventDelivery }>();
  private readonly timeline: Timeline;
  private readonly random: Random;

  constructor(timeline: Timeline, random: Random) {
    this.timeline = timeline;
    this.random = random;
  }

  subscribe(listener: EventListener, delivery: EventDelivery): () => void {
    const subscription = { listener, delivery };
    this.subscriptions.add(subscription);
    return () => void this.subscriptions.delete(subscription);
  }

  publish(account: string, region: string, announcement: Announcement): void {
    if (this.subscriptions.size === 0 || this.timeline.rehearsing) return;
    const text = JSON.stringify({
      version: '0',
      id: announcement.id ?? this.random.uuid(),
      'detail-type': announcement.detailType,
      source: announcement.source,
      account,
      time: `${this.timeline.date().toISOString().slice(0, 19)}Z`,
      region,
      resources: announcement.resources,
      detail: announcement.detail(),
    });
    for (const subscription of this.subscriptions) {
      const { delaySeconds = 0, loss = 0, duplication = 0 } = subscription.delivery;
      if (this.random.chance(loss)) continue;
      const [least, most] = typeof delaySeconds === 'number' ? [delaySeconds, delaySeconds] : delaySeconds;
      for (let copies = this.random.chance(duplication) ? 2 : 1; copies > 0; copies--) {
        this.timeline.after(least + this.random.next() * (most - least), () => {
          if (!this.subscriptions.has(subscription)) return;
          subscription.listener(JSON.parse(text), announcement.busName ?? 'default');
        });
      }
    }
  }
}
