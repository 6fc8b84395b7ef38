const width = 760;
const ink = '#1f2328';
const faint = '#d8dee4';
const colours = { ours: '#0b62c4', oursLight: '#a9cbf2', peer: '#6e7781', peerLight: '#ced4da', second: '#c4570b' };

const escaped = (text: string) => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;');
const rounded = (value: number) => Number(value.toFixed(1));

function text(x: number, y: number, content: string, attributes = ''): string {
  return `<text x="${rounded(x)}" y="${rounded(y)}" ${attributes}>${escaped(content)}</text>`;
}

const rule = (x1: number, y1: number, x2: number, y2: number) =>
  `<path d="M${rounded(x1)} ${rounded(y1)}L${rounded(x2)} ${rounded(y2)}" stroke="${faint}"/>`;

/** With a background of its own, so that it reads on a dark page too. */
function svg(title: string, subtitle: string, height: number, body: string[]): string {
  const style = `font-family="Helvetica, Arial, sans-serif" font-size="13" fill="${ink}"`;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" role="img" ${style}>`,
    `<title>${escaped(title)}</title>`,
    `<rect width="${width}" height="${height}" fill="#fff"/>`,
    text(16, 26, title, 'font-size="16" font-weight="bold"'),
    text(16, 46, subtitle, `fill="${colours.peer}"`),
    ...body,
    '</svg>\n',
  ].join('\n');
}

/** Round values from 0 to at least `most`. */
function ticksTo(most: number): number[] {
  const power = 10 ** Math.floor(Math.log10(most / 6));
  const step = ([1, 2, 5].find((factor) => most / (factor * power) <= 7) ?? 10) * power;
  return Array.from({ length: Math.ceil(most / step) + 1 }, (_, index) => Number((index * step).toPrecision(6)));
}

export interface Bar {
  label: string;
  /** Absent for a heading, or for a contender that has only a note. */
  value?: number;
  /** Drawn lighter, behind the value. */
  tail?: number;
  note?: string;
  ours?: boolean;
}

export function barChart(title: string, subtitle: string, bars: Bar[]): string {
  const [left, right, top, pitch] = [190, width - 110, 62, 24];
  const bottom = top + bars.length * pitch;
  const ticks = ticksTo(Math.max(...bars.map(({ value = 0, tail = value }) => tail)));
  const x = (value: number) => left + (value / (ticks.at(-1) ?? 1)) * (right - left);
  const grid = ticks.flatMap((tick) => [
    rule(x(tick), top, x(tick), bottom),
    text(x(tick), bottom + 18, String(tick), 'text-anchor="middle"'),
  ]);
  const rows = bars.flatMap(({ label, value, tail, note, ours }, index) => {
    const y = top + index * pitch;
    if (note === undefined) return [text(16, y + 17, label, 'font-weight="bold"')];
    const bar = (length: number | undefined, fill: string) =>
      length
        ? [`<rect x="${left}" y="${y + 4}" width="${rounded(x(length) - left)}" height="16" fill="${fill}"/>`]
        : [];
    return [
      text(left - 8, y + 17, label, 'text-anchor="end"'),
      ...bar(tail, ours ? colours.oursLight : colours.peerLight),
      ...bar(value, ours ? colours.ours : colours.peer),
      text(x(tail ?? value ?? 0) + 6, y + 17, note),
    ];
  });
  return svg(title, subtitle, bottom + 32, [...grid, ...rows]);
}

export interface Line {
  label: string;
  points: [number, number][];
  colour: 'ours' | 'second' | 'peer';
}

export function lineChart(title: string, subtitle: string, lines: Line[]): string {
  const [left, right, top, bottom] = [60, width - 30, 66, 350];
  const points = lines.flatMap((line) => line.points);
  const xTicks = ticksTo(Math.max(...points.map(([value]) => value)));
  const yTicks = ticksTo(Math.max(...points.map(([, value]) => value)));
  const x = (value: number) => left + (value / (xTicks.at(-1) ?? 1)) * (right - left);
  const y = (value: number) => bottom - (value / (yTicks.at(-1) ?? 1)) * (bottom - top);
  const grid = [
    ...xTicks.map((tick) => text(x(tick), bottom + 20, String(tick), 'text-anchor="middle"')),
    ...yTicks.flatMap((tick) => [
      rule(left, y(tick), right, y(tick)),
      text(left - 8, y(tick) + 4, String(tick), 'text-anchor="end"'),
    ]),
  ];
  const drawn = lines.flatMap(({ label, points, colour }, index) => {
    const path = points.map(([across, up]) => `${rounded(x(across))} ${rounded(y(up))}`).join('L');
    const stroke = `fill="none" stroke="${colours[colour]}" stroke-width="2"`;
    const keyY = bottom - 14 - (lines.length - 1 - index) * 18;
    return [
      `<path d="M${path}" ${stroke}/>`,
      `<path d="M${right - 270} ${keyY - 4}h24" ${stroke}/>`,
      text(right - 238, keyY, label),
    ];
  });
  return svg(title, subtitle, bottom + 34, [...grid, ...drawn]);
}
