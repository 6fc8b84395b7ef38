import {
  IdempotencyItemAlreadyExistsError,
  IdempotencyItemNotFoundError,
  IdempotencyRecordStatus,
} from '@aws-lambda-powertools/idempotency';
import { BasePersistenceLayer, IdempotencyRecord } from '@aws-lambda-powertools/idempotency/persistence';

export type IdempotencyRecords = Map<string, IdempotencyRecord>;

/** Wraps each operation, which is named after the DynamoDB call that it stands for. */
export type AroundOperation = <T>(operation: string, key: string, perform: () => Promise<T>) => Promise<T>;

/** Powertools' idempotency records in a map, under the same conditions as its DynamoDB layer. */
export class MemoryPersistenceLayer extends BasePersistenceLayer {
  readonly #records: IdempotencyRecords;
  readonly #around: AroundOperation;

  constructor(records: IdempotencyRecords, around: AroundOperation = (_operation, _key, perform) => perform()) {
    super();
    this.#records = records;
    this.#around = around;
  }

  protected _getRecord(key: string): Promise<IdempotencyRecord> {
    return this.#around('GetItem', key, async () => {
      const record = this.#records.get(key);
      if (!record) throw new IdempotencyItemNotFoundError();
      return record;
    });
  }

  protected _putRecord(record: IdempotencyRecord): Promise<void> {
    const key = record.idempotencyKey;
    return this.#around('PutItem', key, async () => {
      const existing = this.#records.get(key);
      if (existing && !hasLapsed(existing)) {
        throw new IdempotencyItemAlreadyExistsError(`There is already a record for ${key}.`, existing);
      }
      this.#records.set(key, copyOf(record));
    });
  }

  protected _updateRecord(record: IdempotencyRecord): Promise<void> {
    const key = record.idempotencyKey;
    return this.#around('UpdateItem', key, async () => void this.#records.set(key, copyOf(record)));
  }

  protected _deleteRecord({ idempotencyKey: key }: IdempotencyRecord): Promise<void> {
    return this.#around('DeleteItem', key, async () => void this.#records.delete(key));
  }
}

/** It has expired, or the invocation that was working on it has run out of time. */
function hasLapsed(record: IdempotencyRecord): boolean {
  const status = record.getStatus();
  const abandoned = (record.inProgressExpiryTimestamp ?? Infinity) < Date.now();
  return status === IdempotencyRecordStatus.EXPIRED || (status === IdempotencyRecordStatus.INPROGRESS && abandoned);
}

function copyOf(record: IdempotencyRecord): IdempotencyRecord {
  return new IdempotencyRecord({
    ...record,
    status: record.getStatus(),
    responseData: structuredClone(record.responseData),
  });
}
