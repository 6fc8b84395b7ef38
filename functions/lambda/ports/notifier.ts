import { EventBridgeClient } from '@aws-sdk/client-eventbridge';
import { eventBusNotifier } from '../../../aws/event-bus.ts';
import { ownClients } from './base.ts';
import { home, setting } from './environment.ts';

export const notifier = eventBusNotifier(ownClients(EventBridgeClient)(home), setting('SLIPWAY_BUS'));
