import { milliseconds } from '../core/duration.ts';
import { keys } from '../core/items.ts';
import { leave } from '../core/queue.ts';
import type { DeployRecord } from '../core/record.ts';
import { finalResult } from '../core/view.ts';
import { changeQueue } from './flow/operator.ts';
import { follow, owns, type StepEvent, type StepPorts } from './flow/step.ts';
import { withLogging } from './logging.ts';
import type { Ports } from './ports.ts';

const defaultRetention = '365d';

/** Stores the result, once, and only then passes the lock on. */
export function createRecord(ports: StepPorts & Pick<Ports, 'config' | 'waker'>) {
  return withLogging(
    ports,
    async ({ deploy }: StepEvent): Promise<DeployRecord> => {
      const { target, id } = deploy;
      if (deploy.phase === 'following') return deploy;
      const now = Date.now();
      const result = finalResult(deploy, now);
      if (!target) return { ...deploy, result };

      const { historyRetention = defaultRetention } = await ports.config.read();
      const expiresAt = Math.floor((now + milliseconds(historyRetention)) / 1000);
      const item = await ports.store.update(keys.deploy(target, id), (current) => {
        if (!current || current.result || !owns(deploy, current)) return current;
        const { result: _shownOnce, ...record } = deploy;
        const kept = { ...record, target, verdict: { outcome: result.outcome, reason: result.reason, at: now } };
        return { ...current, deploy: kept, result, token: undefined, updatedAt: now, expiresAt };
      });
      if (!item || !owns(deploy, item)) return follow(deploy, item);

      const lastRead = deploy.asOf && deploy.lockedAt ? { asOf: deploy.asOf, at: now } : undefined;
      await changeQueue(ports, target, id, (state) =>
        leave(lastRead && state.holder?.id === id ? { ...state, lastRead } : state, id),
      );
      return { ...deploy, result: item.result, recorded: true };
    },
    (event) => event.deploy.id,
  );
}
