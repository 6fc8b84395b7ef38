import { Session } from 'node:inspector/promises';
import { hold } from '../../sandbox/index.ts';
import { sum } from '../report/figures.ts';

const root = new URL('../../', import.meta.url).href;
const notSlipway = /^(sandbox|bench|test)\/|fake-timers/;

interface Frame {
  url: string;
  functionName: string;
}

/** Time and memory belong to the innermost frame that is the project's own. A library's go to whoever called it. */
function isSlipways({ url, functionName }: Frame, callerIs: boolean): boolean {
  if (/^\((idle|program|garbage collector)\)$/.test(functionName)) return false;
  const path = url.startsWith(root) ? url.slice(root.length) : url;
  if (notSlipway.test(path)) return false;
  return url.startsWith(root) && !path.startsWith('node_modules/') ? true : callerIs;
}

async function inSession<T>(use: (session: Session) => Promise<T>): Promise<T> {
  const session = new Session();
  session.connect();
  try {
    return await use(session);
  } finally {
    session.disconnect();
  }
}

/** The process's CPU time, in the share of samples that fell in Slipway and not in the sandbox. */
export function cpuMilliseconds(work: () => Promise<void>): Promise<number> {
  return inSession(async (session) => {
    await hold(session.post('Profiler.enable'));
    await hold(session.post('Profiler.setSamplingInterval', { interval: 500 }));
    await hold(session.post('Profiler.start'));
    const before = process.cpuUsage();
    await work();
    const { user, system } = process.cpuUsage(before);
    const { nodes } = (await hold(session.post('Profiler.stop'))).profile;
    const byId = new Map(nodes.map((node) => [node.id, node]));
    const hitsUnder = (id: number, callerIs: boolean): number => {
      const node = byId.get(id);
      if (!node) return 0;
      const isOurs = isSlipways(node.callFrame, callerIs);
      return (isOurs ? (node.hitCount ?? 0) : 0) + sum((node.children ?? []).map((child) => hitsUnder(child, isOurs)));
    };
    const busy = nodes.filter(({ callFrame }) => callFrame.functionName !== '(idle)');
    return ((user + system) / 1000) * (hitsUnder(nodes[0]?.id ?? 0, true) / sum(busy.map((it) => it.hitCount ?? 0)));
  });
}

/** All that Slipway allocated, whether or not it was collected since. */
export function allocatedBytes(work: () => Promise<void>): Promise<number> {
  return inSession(async (session) => {
    const sampling = {
      samplingInterval: 8192,
      includeObjectsCollectedByMajorGC: true,
      includeObjectsCollectedByMinorGC: true,
    };
    await hold(session.post('HeapProfiler.startSampling', sampling));
    await work();
    const { head } = (await hold(session.post('HeapProfiler.stopSampling'))).profile;
    const bytesUnder = (node: typeof head, callerIs: boolean): number => {
      const isOurs = isSlipways(node.callFrame, callerIs);
      return (isOurs ? node.selfSize : 0) + sum(node.children.map((child) => bytesUnder(child, isOurs)));
    };
    return bytesUnder(head, true);
  });
}
