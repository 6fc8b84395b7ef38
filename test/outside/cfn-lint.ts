import { spawnSync } from 'node:child_process';

/** Through Python, since some builds of cfn-lint have a launcher that does not start. */
export function lint(files: string[], ...flags: string[]): string[] {
  const program = 'import sys; from cfnlint.runner import main; sys.exit(main())';
  const args = ['-c', program, '--format', 'json', ...flags, '--template', ...files];
  const { stdout, stderr, error } = spawnSync('python', args, { encoding: 'utf8', maxBuffer: 2 ** 26 });
  if (!stdout) throw new Error(`cfn-lint did not run: ${error ?? stderr}`);
  return JSON.parse(stdout).map(({ Rule, Message, Location }) => `${Rule.Id} ${Location.Path?.join('.')}: ${Message}`);
}
