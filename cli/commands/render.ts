import type { Command } from 'commander';
import { readTaskDefinition, renderTaskDefinition } from '../../core/files/task-definition.ts';
import { chooseImages, type ImageOptions } from '../images.ts';
import { withExamples, withImages } from '../options.ts';
import { readFile } from '../read-file.ts';
import { action, type Session } from '../session.ts';

export function define(command: Command): void {
  command
    .description('Print the RegisterTaskDefinition input that a file gives, as JSON. It calls nothing.')
    .requiredOption('--task-definition <file>', 'a task definition in JSON or YAML; - reads standard input');
  withImages(command).action(action(render));
  withExamples(
    command,
    'slipway render --task-definition task-definition.json --image "$IMAGE"',
    'slipway render --task-definition task.yaml --image app="$APP" --image proxy=nginx:1.27',
  );
}

async function render(session: Session, options: ImageOptions & { taskDefinition: string }): Promise<undefined> {
  const { bytes, name } = await readFile(options.taskDefinition, (bytes, name) => ({ bytes, name }));
  const images = await chooseImages({}, options, async () => readTaskDefinition(bytes, name));
  session.printJson(renderTaskDefinition(bytes, name, images));
}
