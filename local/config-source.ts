import { catalogOf } from '../core/catalog.ts';
import type { SlipwayConfig } from '../core/config.ts';
import type { Location } from '../core/service.ts';
import type { ConfigSource } from '../functions/ports.ts';

export function fixedConfig(config: SlipwayConfig, home: Location, enforced: boolean): ConfigSource {
  const catalog = catalogOf(config, home);
  return {
    enforced,
    find: async (named) => catalog.find(named),
    services: async () => catalog.services,
    read: async () => config,
  };
}
