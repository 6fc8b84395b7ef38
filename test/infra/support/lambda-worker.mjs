// One execution environment: loads a bundle and answers invocations, as Lambda's runtime does.
import { randomUUID } from 'node:crypto';
import dns from 'node:dns';
import { pathToFileURL } from 'node:url';
import { parentPort, workerData } from 'node:worker_threads';

// Everything is served at 127.0.0.1, so a bundle that looks up a name is about to leave the machine.
dns.lookup = (host, _options, callback) => process.nextTick(callback, new Error(`The bundle tried to reach ${host}.`));

const { file, exported, arn, timeoutSeconds } = workerData;
const handler = (await import(pathToFileURL(file)))[exported];
if (typeof handler !== 'function') throw new Error(`${file} has no function ${exported}.`);

parentPort.on('message', async (payload) => {
  const deadline = Date.now() + timeoutSeconds * 1000;
  const context = {
    functionName: process.env.AWS_LAMBDA_FUNCTION_NAME,
    functionVersion: '$LATEST',
    memoryLimitInMB: process.env.AWS_LAMBDA_FUNCTION_MEMORY_SIZE,
    invokedFunctionArn: arn,
    awsRequestId: randomUUID(),
    getRemainingTimeInMillis: () => deadline - Date.now(),
  };
  try {
    parentPort.postMessage({ output: JSON.stringify((await handler(JSON.parse(payload), context)) ?? null) });
  } catch (error) {
    parentPort.postMessage({ errorType: error.name, errorMessage: error.message });
  }
});
parentPort.postMessage('ready');
