// The memory of a step over time, stacked by what it holds, and what is alive at its peak.

import { legend, modelled, plot, swatch } from 'common/charts.js';
import { append, caption, card, el, svg, table } from 'common/dom.js';
import { formatBytes, formatCount, formatPercent, formatTime, ratio, sum } from 'common/format.js';
import { TIMED } from 'common/model.js';

const BLOCKS_SHOWN = 10;
/**
 * From the bottom of the stack up, so that what changes least lies lowest.
 * @type {Record<string, string>}
 */
const COLOURS = {
  'weights': 'blue',
  'optimizer state': 'sky',
  'gradients': 'pink',
  'activations': 'orange',
  'other': 'grey',
};

/** @param {MemoryStretch} stretch */
function endOf(stretch) {
  return stretch.end_ns ?? stretch.end_launch;
}

/** @param {StepMemory} memory */
function memoryPicture({ contents, over_time: stretches, peak, peak_bytes: peakBytes }) {
  const end = endOf(stretches[stretches.length - 1]);
  const { root, x, y } = plot(600, 360, 'Memory over the step', {
    least: 0,
    most: end,
    label: TIMED ? 'time in the step' : 'launches',
    format: TIMED ? formatTime : formatCount,
  }, { least: 0, most: 1.15 * peakBytes, label: ' ', format: formatBytes });
  const starts = [0, ...stretches.map(endOf)];
  const order = Object.keys(COLOURS).map((name) => contents.indexOf(name));
  // The whole stack first, and each lower part of it on top.
  const layers = Object.values(COLOURS).map((colour, layer) => {
    const outline = stretches.flatMap(({ bytes }, i) => {
      const height = y(sum(order.slice(0, layer + 1), (index) => bytes[index] ?? 0));
      return [[x(starts[i]), height], [x(starts[i + 1]), height]];
    });
    return svg(`polygon.paint.${colour}`, { points: [[x(0), y(0)], ...outline, [x(end), y(0)]].join(' ') });
  });
  const phases = ['forward', 'backward', 'step'].map((phase) => ({
    label: phase === 'step' ? 'optimizer' : phase,
    left: x(starts[Math.max(0, stretches.findIndex((stretch) => stretch.phase === phase))]),
  }));
  const ceiling = y(1.15 * peakBytes);
  return append(root, [
    layers.reverse(),
    phases.map(({ label, left }, i) => [
      i > 0 && svg('path.guide', { d: `M${left} ${ceiling}V${y(0)}` }),
      (phases[i + 1]?.left ?? x(end) + 18) - left > 8 * label.length &&
      caption('.faint', left + 5, ceiling + 12, label),
    ]),
    svg('circle.marker.ink', { cx: x(endOf(peak)), cy: y(peakBytes), r: 4 }, svg('title', 'The peak')),
  ]);
}

/** @param {StepMemory} memory */
function aliveTable({ at_peak: alive, peak_bytes: peakBytes }) {
  /** @param {Part} name @param {LiveBlocks[]} groups */
  const row = (name, groups) => {
    const bytes = sum(groups, (group) => group.bytes);
    const figures = [
      formatCount(sum(groups, (group) => group.count)),
      formatBytes(bytes),
      formatPercent(100 * ratio(bytes, peakBytes)),
    ];
    return el('tr', el('td.name', name), figures.map((text) => el('td.number', text)));
  };
  const rows = alive.slice(0, BLOCKS_SHOWN).map((group) => {
    const name = [group.module || group.contents, group.op].filter(Boolean).join(': ');
    return row([{ title: `${group.contents}: ${name}` }, swatch(COLOURS[group.contents] ?? 'grey'), name], [group]);
  });
  const rest = alive.slice(BLOCKS_SHOWN);
  return table(['Alive at the peak', '>Blocks', '>Bytes', '>Share'], [
    rows,
    rest.length > 0 && row(`${rest.length} others`, rest),
  ]);
}

/** @param {StepMemory} memory */
export function memoryCard(memory) {
  const { contents, peak } = memory;
  const entries = Object.entries(COLOURS).map(([name, colour]) => ({
    colour,
    label: `${name} ${formatBytes(peak.bytes[contents.indexOf(name)] ?? 0)}`,
  }));
  const note = el(
    'p.note',
    `The peak of ${formatBytes(memory.peak_bytes)} comes during ${peak.op} in ${peak.module}, and the legend’s sizes `,
    'are from then. Activations are what forward work made, and grow with the batch. Other memory is mostly the ',
    'gradients of activations.',
  );
  return card(
    'Memory over the step',
    modelled(),
    legend(entries),
    el('div.beside', memoryPicture(memory), el('div', aliveTable(memory), note)),
  );
}
