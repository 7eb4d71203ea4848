// How many warps fit on an SM, what limits them, and what would change that.

import { barList, curve, plot } from 'common/charts.js';
import { append, caption, card, el, svg } from 'common/dom.js';
import { capitalised, counted, formatBytes, formatCount, formatPercent, formatShort } from 'common/format.js';
import { DEVICE, OCCUPANCY_METRIC } from 'common/model.js';

/** @param {string} label @param {Detail['occupancy'][string]} resource @param {number} unit @param {number} step */
function occupancyCurve(label, { now, most, warps }, unit, step) {
  const ticks = [0, 1, 2, 3, 4].map((i) => i * step * unit).filter((tick) => tick <= most);
  const { root, x, y } = plot(290, 190, `Occupancy by ${label}`, {
    least: 0,
    most,
    label,
    ticks,
    format: (value) => formatCount(value / unit),
  }, { least: 0, most: 100, ticks: [0, 25, 50, 75, 100], format: formatPercent });
  /** @param {number} count */
  const height = (count) => y(100 * count / DEVICE.max_warps_per_sm);
  const steps = warps.flatMap((
    [from, count],
    i,
  ) => [[x(from), height(count)], [x(warps[i + 1]?.[0] ?? most), height(count)]]);
  const present = warps.filter(([from]) => from <= now).pop()?.[1] ?? 0;
  const [cx, cy] = [x(now), height(present)];
  return append(root, [
    curve('.blue', steps),
    svg('path.guide', { d: `M${cx} ${cy}V${y(0)}` }),
    svg('circle.paint.orange', { cx, cy, r: 6 }),
    caption(
      now > most / 2 ? '.strong.end' : '.strong',
      cx + (now > most / 2 ? -6 : 6),
      y(0) - 7,
      `now ${unit === 1 ? formatCount(now) : formatShort(now / unit)}`,
    ),
  ]);
}

/** @param {Kernel} kernel */
function occupancyLimits(kernel) {
  const { metrics } = kernel;
  const sharedBytes = metrics.launch__shared_mem_per_block_static + metrics.launch__shared_mem_per_block_dynamic;
  // The metric divides the carve-out in use. Unless that is what limits the kernel, a larger one was to be had.
  const inUse = metrics.launch__occupancy_limit_shared_mem;
  const binds = ['warps', 'registers', 'blocks'].every((other) => inUse < metrics[`launch__occupancy_limit_${other}`]);
  const byShared = binds ? inUse : kernel.shared_limit ?? NaN;
  return [
    {
      name: 'warp slots',
      use: counted(metrics.launch__block_size, 'thread'),
      blocks: metrics.launch__occupancy_limit_warps,
    },
    {
      name: 'registers',
      use: `${metrics.launch__registers_per_thread} a thread`,
      blocks: metrics.launch__occupancy_limit_registers,
    },
    { name: 'shared memory', use: formatBytes(sharedBytes), blocks: byShared },
    { name: 'block slots', use: '', blocks: metrics.launch__occupancy_limit_blocks },
  ].filter(({ blocks }) => Number.isFinite(blocks));
}

/** @param {Kernel} kernel */
export function occupancyCard(kernel) {
  const limits = occupancyLimits(kernel);
  const fit = Math.min(...limits.map(({ blocks }) => blocks));
  const tightest = limits.filter(({ blocks }) => blocks === fit).map(({ name }) => name).join(' and ');
  const rows = limits.map(({ name, use, blocks }) => ({
    label: [el(blocks === fit ? 'strong' : 'span', capitalised(name)), ' ', el('small', use)],
    colour: blocks === fit ? 'orange' : 'grey',
    share: blocks / DEVICE.max_blocks_per_sm,
    value: formatCount(blocks),
  }));
  const curves = kernel.detail?.occupancy;
  const sharedStep = curves ? 8 * Math.ceil(curves.shared.most / 1024 / 32) : 0;
  return card(
    'Occupancy',
    curves && 'as one resource changes and the others stay',
    el(
      'div.occupancy',
      el(
        'div',
        el(
          'p',
          el('strong', `${counted(fit, 'block')} ${fit === 1 ? 'fits' : 'fit'} on an SM`),
          `, limited by ${tightest}: `,
          `${formatPercent(kernel.metrics[OCCUPANCY_METRIC])} of its ${DEVICE.max_warps_per_sm} warps.`,
        ),
        el('p.note', 'Blocks that each resource would allow:'),
        barList(rows),
      ),
      curves && [
        occupancyCurve('threads in a block', curves.threads, 1, Math.ceil(curves.threads.most / 4)),
        occupancyCurve('registers of a thread', curves.registers, 1, 64),
        occupancyCurve('shared KiB of a block', curves.shared, 1024, sharedStep),
      ],
    ),
  );
}
