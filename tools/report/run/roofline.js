// Each kernel's rate of work against its work per byte, under the two limits of the device.

import { curve, modelled, plot } from 'common/charts.js';
import { append, caption, card, el, fill, svg, switcher, table } from 'common/dom.js';
import { counted, formatBytes, formatPercent, formatScaled, formatShort, largest } from 'common/format.js';
import { DEVICE, kernelColour, kernels, SECTOR_BYTES } from 'common/model.js';
import { kernelLink } from 'common/route.js';

const ROOFLINE_KERNELS = 12;

const FLOPS_OF_TENSOR_INSTRUCTION = 2 * 16 * 8 * 16;

/** @param {Kernel} kernel @param {string} type 'f' or 'd' */
function flopsOf({ metrics }, type) {
  /** @param {string} op */
  const lanes = (op) => metrics[`smsp__sass_thread_inst_executed_op_${type}${op}_pred_on.sum`] ?? 0;
  return lanes('add') + lanes('mul') + 2 * lanes('fma');
}

/** The kinds of work that this run did. Peaks are per nanosecond. */
function rooflineWorks() {
  const smCycles = DEVICE.sm_count * DEVICE.clock_mhz / 1000;
  /** @type {{name: string, unit: string, peak: number, of: (kernel: Kernel) => number}[]} */
  const works = [
    { name: 'float32', unit: 'FLOP', peak: 2 * DEVICE.fp32_lanes * smCycles, of: (kernel) => flopsOf(kernel, 'f') },
    { name: 'float64', unit: 'FLOP', peak: 2 * DEVICE.fp64_lanes * smCycles, of: (kernel) => flopsOf(kernel, 'd') },
    {
      name: 'tensor',
      unit: 'FLOP',
      peak: 2 * DEVICE.tensor_fma_per_cycle * smCycles,
      of: ({ metrics }) => FLOPS_OF_TENSOR_INSTRUCTION * (metrics['smsp__inst_executed_pipe_tensor.sum'] ?? 0),
    },
    {
      name: 'instructions',
      unit: 'inst',
      peak: DEVICE.schedulers_per_sm * smCycles,
      of: ({ costs }) => costs.instructions,
    },
  ];
  return works.filter((work) => work.peak > 0 && kernels.some((kernel) => work.of(kernel) > 0));
}

/** @type {{name: string, peak: number, of: (kernel: Kernel) => number}[]} */
const ROOFLINE_LEVELS = [
  {
    name: 'DRAM',
    peak: DEVICE.dram_peak_gb_per_s,
    of: ({ metrics }) => metrics['dram__bytes_read.sum'] + metrics['dram__bytes_write.sum'],
  },
  { name: 'L2', peak: DEVICE.l2_gb_per_s, of: ({ metrics }) => metrics['lts__t_sectors.sum'] * SECTOR_BYTES },
];

/** @param {ReturnType<typeof rooflineWorks>[0]} work @param {typeof ROOFLINE_LEVELS[0]} level */
function rooflinePicture(work, level) {
  const heaviest = kernels.slice(0, ROOFLINE_KERNELS).filter((kernel) => kernel.time > 0);
  const points = heaviest.filter((kernel) => work.of(kernel) > 0 && level.of(kernel) > 0).map(
    (kernel) => ({ kernel, intensity: work.of(kernel) / level.of(kernel), rate: work.of(kernel) / kernel.time }),
  );
  const ridge = work.peak / level.peak;
  const least = Math.min(ridge / 30, ...points.map((point) => point.intensity / 2));
  const most = Math.max(ridge * 30, ...points.map((point) => point.intensity * 2));
  const lowest = Math.min(least * level.peak, ...points.map((point) => point.rate / 2));
  /** @param {number} rate */
  const perSecond = (rate) => formatScaled(rate * 1e3, ['M', 'G', 'T', 'P']);
  const { root, x, y } = plot(640, 320, `Roofline of ${work.name} against ${level.name}`, {
    least,
    most,
    log: true,
    label: `${work.unit} for each byte through ${level.name}`,
  }, { least: lowest, most: work.peak * 3, log: true, label: `${work.unit}/s`, format: perSecond });
  const roof = [[x(least), y(least * level.peak)], [x(ridge), y(work.peak)], [x(most), y(work.peak)]];
  const slope = Math.atan2(roof[1][1] - roof[0][1], roof[1][0] - roof[0][0]) * 180 / Math.PI;
  const middle = [0, 1].map((axis) => (roof[0][axis] + roof[1][axis]) / 2);
  append(root, [
    svg('polygon.under-roof', { points: [...roof, [x(most), y(lowest)], [x(least), y(lowest)]].join(' ') }),
    curve('.slate', roof),
    caption('.end', x(most), y(work.peak) - 8, `peak ${perSecond(work.peak)}${work.unit}/s`),
    caption(
      '.middle',
      0,
      -8,
      { transform: `translate(${middle}) rotate(${slope})` },
      `${level.name} ${formatBytes(level.peak * 1e9)}/s`,
    ),
    [...points].reverse().map(({ kernel, intensity, rate }) =>
      svg(
        'g',
        svg('title', kernel.name),
        svg(`circle.marker.${kernelColour(kernel)}`, { cx: x(intensity), cy: y(rate), r: 10 }),
        caption('.middle.strong', x(intensity), y(rate) + 4, kernel.index + 1),
      )
    ),
  ]);
  const rows = points.map(({ kernel, intensity, rate }) =>
    el(
      'tr',
      el('td.name', kernelLink(kernel)),
      el('td.number', formatShort(intensity)),
      el('td.number', perSecond(rate)),
      el('td.number', formatPercent(100 * rate / Math.min(work.peak, intensity * level.peak))),
    )
  );
  const absent = heaviest.length - points.length;
  return [
    root,
    el(
      'div',
      table(['Kernel', `>${work.unit}/B`, `>${work.unit}/s`, '>of its roof'], rows),
      el(
        'p.note',
        'A kernel near the slope gains only by moving fewer bytes, and one near the flat part by doing less work. ',
        'One far below both is held back by something else. ',
        absent > 0 && `Not drawn: ${counted(absent, 'kernel')} with no ${work.name} work or no ${level.name} traffic. `,
        kernels.length > ROOFLINE_KERNELS && `Only the ${ROOFLINE_KERNELS} heaviest kernels are considered.`,
      ),
    ),
  ];
}

export function rooflineCard() {
  const works = rooflineWorks();
  if (works.length === 0) return null;
  // It opens on the work and the level that the heaviest kernel uses most of.
  const top = kernels[0];
  const flops = works.slice(0, -1).filter((candidate) => candidate.of(top) > 0);
  let work = flops[largest(flops, (candidate) => candidate.of(top) / candidate.peak)] ?? works[works.length - 1];
  let level = ROOFLINE_LEVELS[largest(ROOFLINE_LEVELS, (candidate) => candidate.of(top) / candidate.peak)];
  const body = el('div.beside');
  const workButtons = switcher('Work', works.map(({ name }) => name), (choice) => {
    work = works.find(({ name }) => name === choice) ?? work;
    fill(body, rooflinePicture(work, level));
  }, work.name);
  const levelButtons = switcher('Memory', ROOFLINE_LEVELS.map(({ name }) => name), (choice) => {
    level = ROOFLINE_LEVELS.find(({ name }) => name === choice) ?? level;
    fill(body, rooflinePicture(work, level));
  }, level.name);
  return card('Roofline', [modelled(), workButtons, levelButtons], body);
}
