import { cpus } from 'node:os';

/** For the rows that are timed on a real clock. */
export const machine = () => `Measured with Node ${process.version} on ${cpus().length} cores of ${cpus()[0]?.model}.`;
