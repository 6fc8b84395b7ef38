import { CommanderError } from 'commander';
import { errorText } from '../aws/errors.ts';
import { withSimulatedTime } from '../sandbox/clock.ts';
import { Sandbox } from '../sandbox/index.ts';
import { cleanUp } from './clean-up.ts';
import { parseFlags } from './flags.ts';
import { sandboxSetting } from './in-sandbox.ts';
import { clientsFor, requireAccount, type Setting } from './setting.ts';
import { runSuite } from './suite.ts';

process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = 'true';

const exitCodes = { passed: 0, failed: 1, refused: 2, interrupted: 130 };
const print = (line: string) => console.log(line);

/** No signal ends the process, a second one included: npm passes Ctrl-C on, so each press comes twice. */
function interruption(): AbortSignal {
  const controller = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
    process.on(signal, () => {
      if (!controller.signal.aborted) print('Interrupted. Cleaning up first, which can take some minutes.');
      controller.abort();
    });
  }
  // Nor does a terminal or a pipe that has gone.
  process.stdout.on('error', () => controller.abort());
  return controller.signal;
}

async function check(setting: Setting): Promise<number> {
  const signal = interruption();
  const { passed, failed, left } = await runSuite(setting, { signal, print });
  print(`${passed.length} passed, ${failed.length} failed, ${left.length} left behind.`);
  if (failed.length + left.length > 0) return exitCodes.failed;
  return signal.aborted ? exitCodes.interrupted : exitCodes.passed;
}

async function removeRun(setting: Setting, runId: string): Promise<number> {
  const clients = clientsFor(setting);
  await requireAccount(clients, setting.account);
  const left = await cleanUp(clients, runId, setting.loadBalancer);
  print(left.map((line) => `LEFT  ${line}`).join('\n') || `Nothing is left of run ${runId}.`);
  return left.length > 0 ? exitCodes.failed : exitCodes.passed;
}

function checkSandbox(): Promise<number> {
  print('Against the sandbox, on simulated time. This says nothing about AWS: for that, see --help.');
  return withSimulatedTime(() => {
    const sandbox = new Sandbox({ rateLimits: true });
    return check(sandboxSetting(sandbox)).finally(() => sandbox.close());
  });
}

try {
  const live = parseFlags(process.argv.slice(2));
  if (!live) process.exitCode = await checkSandbox();
  else process.exitCode = await (live.cleanUp ? removeRun(live.setting, live.cleanUp) : check(live.setting));
} catch (error) {
  if (!(error instanceof CommanderError)) console.error(`error: ${errorText(error)}`);
  process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? 0 : exitCodes.refused;
}
