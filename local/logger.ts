import { Logger } from '@aws-lambda-powertools/logger';

export type Log = (line: string) => void;

/** Makes Powertools loggers whose lines go to `log`, or nowhere. Standard output belongs to the command line. */
export function loggerTo(log: Log | undefined): () => Logger {
  if (log) return () => newLogger(log);
  // A logger is slow to build, and one that says nothing cannot mix up two invocations.
  const silent = newLogger(undefined);
  return () => silent;
}

function newLogger(log: Log | undefined): Logger {
  const write = log ?? (() => {});
  const logger = new Logger({ serviceName: 'slipway', logLevel: log ? 'INFO' : 'SILENT' });
  // Powertools has no option for where it writes.
  return Object.assign(logger, { console: { trace: write, debug: write, info: write, warn: write, error: write } });
}
