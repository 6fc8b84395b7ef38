import { writeFileSync } from 'node:fs';
import { openApiDocument } from '../core/api/openapi.ts';
import { configJsonSchema } from '../core/config/json-schema.ts';

const files = { 'config.schema.json': configJsonSchema(), 'openapi.json': openApiDocument() };

for (const [name, document] of Object.entries(files)) {
  writeFileSync(new URL(`../schemas/${name}`, import.meta.url), `${JSON.stringify(document, null, 2)}\n`);
}
