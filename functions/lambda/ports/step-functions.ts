import { SFNClient } from '@aws-sdk/client-sfn';
import { stepFunctionsExecutions, stepFunctionsWaker } from '../../../aws/step-functions.ts';
import { ownClients } from './base.ts';
import { home, setting } from './environment.ts';

const client = ownClients(SFNClient)(home);

export const waker = stepFunctionsWaker(client);
export const executions = stepFunctionsExecutions(client, (name) => setting('SLIPWAY_MACHINE_PREFIX') + name);
