import { once } from 'node:events';
import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import { TaskFailure } from '../../../local/engine/task-failure.ts';
import type { Sandbox } from '../../../sandbox/index.ts';
import { type Deployed, home } from './deployed.ts';

/** Runs the assets of a cloud assembly, each in a thread whose environment holds nothing of this process's. */
export function bundledFunctions(stack: Deployed, assembly: string, sandbox: Sandbox, endpoint: string) {
  /** One thread for each function, which is free when its promise settles. */
  const free = new Map<string, Promise<Worker>>();
  const started: Worker[] = [];
  const output: string[] = [];
  const assetFolder = ({ S3Key }) => join(assembly, `asset.${S3Key.replace('.zip', '')}`);

  function environmentOf(name: string) {
    const lambda = stack.lambda(name);
    const layer = stack.ofType('AWS::Lambda::LayerVersion').find(({ ref }) => lambda.Layers.includes(ref));
    const given = Object.entries<string>(lambda.Environment.Variables).map(([key, value]) => [
      key,
      value.replace(/^\/opt(?=\/)/, assetFolder(layer.Content)),
    ]);
    const { accessKeyId, secretAccessKey } = sandbox.credentials({ principal: name });
    return {
      ...Object.fromEntries(given),
      AWS_REGION: home.region,
      AWS_ACCESS_KEY_ID: accessKeyId,
      AWS_SECRET_ACCESS_KEY: secretAccessKey,
      AWS_SESSION_TOKEN: 'sandbox',
      AWS_LAMBDA_FUNCTION_NAME: lambda.FunctionName,
      AWS_LAMBDA_FUNCTION_MEMORY_SIZE: String(lambda.MemorySize),
      // The only two that Lambda would not give. They keep every call on loopback.
      AWS_ENDPOINT_URL: endpoint,
      AWS_EC2_METADATA_DISABLED: 'true',
    };
  }

  async function start(name: string) {
    const { Code, Handler, Timeout, arn } = stack.lambda(name);
    const [module, exported] = Handler.split('.');
    const worker = new Worker(new URL('./lambda-worker.mjs', import.meta.url), {
      workerData: { file: join(assetFolder(Code), `${module}.mjs`), exported, arn, timeoutSeconds: Timeout },
      env: environmentOf(name),
      execArgv: [],
      stdout: true,
      stderr: true,
    });
    started.push(worker);
    for (const stream of [worker.stdout, worker.stderr]) stream.on('data', (text) => output.push(String(text)));
    await once(worker, 'message');
    return worker;
  }

  const load = (name: string) => free.get(name) ?? free.set(name, start(name)).get(name);

  return {
    output,
    load,
    async invoke(name: string, payload: string): Promise<string> {
      const turn = load(name);
      const answered = turn.then((worker) => {
        worker.postMessage(payload);
        return once(worker, 'message');
      });
      free.set(
        name,
        answered.then(() => turn),
      );
      const [reply] = await answered;
      if (reply.errorType) throw new TaskFailure(reply.errorType, JSON.stringify(reply));
      return reply.output;
    },
    close: () => Promise.all(started.map((worker) => worker.terminate())),
  };
}
