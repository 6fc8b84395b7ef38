import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { root } from './support.ts';

const pagesIn = (folder) =>
  readdirSync(join(root, folder), { recursive: true })
    .filter((path) => path.endsWith('.md') && !/node_modules|cdk\.out/.test(path))
    .map((path) => join(folder, path));

export const pages = [
  ...readdirSync(root).filter((path) => path === 'README.md'),
  ...pagesIn('docs'),
  ...pagesIn('examples'),
];

/** The fenced blocks of a page. The words after a fence's language say how its block is checked. */
export function blocksOf(page) {
  const text = readFileSync(join(root, page), 'utf8');
  return [...text.matchAll(/^( *)(`{3,})(.*)\n([\s\S]*?)^\1\2$/gm)].map((match) => {
    const [, margin, , info, body] = match;
    const [language, ...words] = info.trim().split(/\s+/);
    const place = `${page}:${text.slice(0, match.index).split('\n').length}`;
    const settings = Object.fromEntries(words.map((word) => (word.includes('=') ? word.split('=') : [word, true])));
    return { place, language, settings, body: body.replace(new RegExp(`^${margin}`, 'gm'), '') };
  });
}

/** The arguments of each `slipway` command in a script, a CI recipe or a transcript. */
export function commandsIn(text, { promptsOnly = false } = {}) {
  const start = promptsOnly
    ? /^\s*\$ (?:npx )?slipway (.*)/gm
    : /(?:^\s*(?:\$ |- |(?:- )?run: )?|\$\(|\| |&& )(?:npx )?slipway (.*)/gm;
  return [...text.replace(/\\\n/g, ' ').matchAll(start)].map(([, line]) => {
    const words = line.match(/(?:"[^"]*"|'[^']*'|[^\s"'])+/g);
    const end = words.findIndex((word) => /^(#|\||&|;|\d?>|<)/.test(word));
    return words.slice(0, end < 0 ? undefined : end).map((word) => word.replace(/["']|\)$/g, ''));
  });
}
