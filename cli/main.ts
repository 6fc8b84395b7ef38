#!/usr/bin/env node
import { CommanderError } from 'commander';
import { createProgram } from './program.ts';

// The SDK is bundled at a version that supports this Node, so its warning about later versions does not apply.
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = 'true';

// A reader that has gone, as after `| head`, must not end a deploy half way.
for (const stream of [process.stdout, process.stderr]) {
  stream.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code !== 'EPIPE') throw error;
  });
}

const args = process.argv.slice(2);
const flags = args.includes('--') ? args.slice(0, args.indexOf('--')) : args;
const json = flags.includes('--json');

let text = '';
const program = await createProgram(flags, (more) => {
  text += more;
});

try {
  if (args.length === 0) program.help();
  await program.parseAsync(args, { from: 'user' });
} catch (error) {
  if (error instanceof CommanderError && error.exitCode === 0) {
    const key = error.code === 'commander.version' ? 'version' : 'help';
    process.stdout.write(json ? `${JSON.stringify({ [key]: text.trim() })}\n` : text);
  } else {
    const { reportFailure } = await import('./failure.ts');
    process.exitCode = reportFailure(error, program, { json, verbose: flags.includes('--verbose') });
  }
}

// An interrupted deploy still has timers running, so leave as soon as the output is written.
await Promise.all([process.stdout, process.stderr].map((stream) => new Promise((done) => stream.write('', done))));
process.exit();
