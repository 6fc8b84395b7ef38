import { Logger } from '@aws-lambda-powertools/logger';
import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { clientsOf } from '../../../aws/clients.ts';
import { dynamoStore } from '../../../aws/dynamo-store.ts';
import { home, setting } from './environment.ts';

/** Clients that act with the function's own role. */
export const ownClients = <Client>(Type: new (config: object) => Client) => clientsOf(Type, () => ({}));

export const dynamoDb = ownClients(DynamoDBClient)(home);

/** The ports that every function has. */
export const base = {
  home,
  store: dynamoStore(dynamoDb, setting('SLIPWAY_TABLE')),
  logger: () => new Logger({ serviceName: setting('SLIPWAY_NAME') }),
};
