// Each op of a step on a roofline, under the peak of the arithmetic that it does most of.

import { curve, modelled, plot } from 'common/charts.js';
import { append, caption, card, el, fill, svg, switcher, table } from 'common/dom.js';
import { formatBytes, formatFlops, formatPercent, formatShort, formatTime, ratio } from 'common/format.js';
import { DEVICE, rankColour } from 'common/model.js';
import { formatRate, slopeCaption } from 'run/roofline.js';

const OPS_SHOWN = 10;
/** @type {Record<string, {bytes: 'dram_bytes'|'l2_bytes', bandwidth: string}>} */
const LEVELS = {
  DRAM: { bytes: 'dram_bytes', bandwidth: 'dram_peak_gb_per_s' },
  L2: { bytes: 'l2_bytes', bandwidth: 'l2_gb_per_s' },
};

/**
 * Rates are per nanosecond.
 * @param {Step} step @param {string} level
 */
function placedOps(step, level) {
  const bandwidth = DEVICE[LEVELS[level].bandwidth];
  return step.ops.filter((op) => op.launches > 0).slice(0, OPS_SHOWN).map((op, index) => {
    const [bytes, time] = [op[LEVELS[level].bytes] ?? 0, op.time_ns ?? 0];
    const peak = step.peak_flops_per_s[op.arithmetic] / 1e9;
    const ofRoof = ratio(Math.max(op.flops / peak, bytes / bandwidth), time);
    return { op, index, time, peak, ofRoof, intensity: ratio(op.flops, bytes), rate: ratio(op.flops, time) };
  });
}

/** @param {Step} step @param {string} level */
function opsPicture(step, level) {
  const bandwidth = DEVICE[LEVELS[level].bandwidth];
  const ops = placedOps(step, level);
  const points = ops.filter(({ intensity }) => intensity > 0);
  const peaks = [...new Set([step.arithmetic, ...points.map(({ op }) => op.arithmetic)])].map(
    (name) => ({ name, peak: step.peak_flops_per_s[name] / 1e9 }),
  );
  const highest = Math.max(...peaks.map(({ peak }) => peak));
  const least = Math.min(0.1, ...points.map(({ intensity }) => intensity / 2));
  const most = Math.max(20 * highest / bandwidth, ...points.map(({ intensity }) => intensity * 2));
  const lowest = Math.min(least * bandwidth, ...points.map(({ rate }) => rate / 2));
  const { root, x, y } = plot(600, 360, `Roofline of the ops against ${level}`, {
    least,
    most,
    log: true,
    label: `FLOP for each byte through ${level}`,
  }, { least: lowest, most: highest * 3, log: true, label: 'FLOP/s', format: formatRate });
  /** @param {number} peak */
  const roofOf = (peak) => [[x(least), y(least * bandwidth)], [x(peak / bandwidth), y(peak)], [x(most), y(peak)]];
  const top = roofOf(highest);
  append(root, [
    svg('polygon.under-roof', { points: [...top, [x(most), y(lowest)], [x(least), y(lowest)]].join(' ') }),
    peaks.map(({ name, peak }) => [
      curve('.slate', roofOf(peak)),
      caption('.end', x(most), y(peak) - 8, `${name} ${formatFlops(1e9 * peak)}/s`),
    ]),
    slopeCaption(top, `${level} ${formatBytes(bandwidth * 1e9)}/s`),
    [...points].reverse().map(({ op, index, intensity, rate }) =>
      svg(
        'g',
        svg('title', op.name),
        svg(`circle.marker.${rankColour(index)}`, { cx: x(intensity), cy: y(rate), r: 10 }),
        caption('.middle.strong', x(intensity), y(rate) + 4, index + 1),
      )
    ),
  ]);
  const rows = ops.map(({ op, index, time, intensity, rate, ofRoof }) =>
    el(
      'tr',
      el('td.name', { title: op.name }, el(`span.rank.${rankColour(index)}`, index + 1), op.name),
      [
        formatTime(time),
        intensity > 0 ? formatShort(intensity) : '–',
        rate > 0 ? formatRate(rate) : '–',
        formatPercent(100 * ofRoof),
      ].map((text) => el('td.number', text)),
    )
  );
  const note = el(
    'p.note',
    'An op near the slope gains only by moving fewer bytes: fuse it, or use 16 bits. One near a flat part needs faster ',
    'arithmetic. One far below both has too little work in a launch. ',
    points.length < ops.length && `Ops with no arithmetic or no ${level} traffic are not drawn.`,
  );
  return [root, el('div', table(['Op', '>Time', '>FLOP/B', '>FLOP/s', '>of its roof'], rows), note)];
}

/** @param {Step} step */
export function opsCard(step) {
  const body = el('div.beside.ops');
  // A small model never leaves L2, and then DRAM says nothing of it.
  const first = (step.dram_bytes ?? 0) < (step.l2_bytes ?? 0) / 20 ? 'L2' : 'DRAM';
  const buttons = switcher('Memory', Object.keys(LEVELS), (level) => fill(body, opsPicture(step, level)), first);
  return card('Roofline of the ops', [modelled(), buttons], body);
}
