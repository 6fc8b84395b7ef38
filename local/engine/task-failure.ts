const maxErrorLength = 256;
const maxCauseLength = 32_768;

export const maxPayloadBytes = 256 * 1024;

/** A failure as Step Functions knows one: `name` is its Error, which Retry and Catch match, and `message` its Cause. */
export class TaskFailure extends Error {
  constructor(error: string, cause: string) {
    super(cause.slice(0, maxCauseLength));
    this.name = error.slice(0, maxErrorLength);
  }
}

export function isOversized(text: string): boolean {
  return Buffer.byteLength(text) > maxPayloadBytes;
}

export function dataLimitExceeded(state: string): TaskFailure {
  const cause = `The state/task '${state}' returned a result with a size exceeding the maximum number of bytes service limit.`;
  // `States.ALL` does not match this error.
  return Object.assign(new TaskFailure('States.DataLimitExceeded', cause), { isRetryable: false, isCatchable: false });
}
