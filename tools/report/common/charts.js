// Bars, legends and axes. A colour is the name of a class in styles/colours.css.

import { append, caption, drawing, el, svg } from 'common/dom.js';
import { formatShort } from 'common/format.js';
import { TIMED } from 'common/model.js';
import { link } from 'common/route.js';

/** @param {[string, number][]} parts Colours, and their shares of the whole width from 0 to 1. */
export function bar(...parts) {
  const pieces = parts.filter(([, share]) => share > 0).map(
    ([colour, share]) => el(`span.${colour}`, { style: `width:${100 * Math.min(share, 1)}%` }),
  );
  return el('span.bar', { 'aria-hidden': true }, pieces);
}

/** @param {{label: Part, colour: string, share: number, value: Part, title?: string}[]} rows */
export function barList(rows) {
  return el(
    'div.bars',
    rows.map(({ label, colour, share, value, title }) => [
      el('span.name', { title }, label),
      bar([colour, share]),
      el('span.number', value),
    ]),
  );
}

/** @param {string} colour */
export function swatch(colour) {
  return el(`span.swatch.${colour}`);
}

/** @param {{colour: string, label: Part}[]} entries */
export function legend(entries) {
  return el('ul.legend', entries.map(({ colour, label }) => el('li', swatch(colour), el('span.name', label))));
}

/**
 * Round numbers, about `wanted` of them.
 * @param {number} least @param {number} most @param {number} wanted
 */
export function roundTicks(least, most, wanted) {
  const rough = (most - least) / wanted;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const first = Math.ceil(least / step);
  return Array.from({ length: Math.floor(most / step) - first + 1 }, (_, i) => (first + i) * step);
}

/** @param {Axis} axis @param {number} wanted */
function ticksOf(axis, wanted) {
  if (axis.ticks) return axis.ticks;
  if (!axis.log) return roundTicks(axis.least, axis.most, wanted);
  return roundTicks(Math.log10(axis.least), Math.log10(axis.most), wanted + 2).filter(Number.isInteger).map((power) =>
    10 ** power
  );
}

/** @param {Axis} axis @param {number} from @param {number} to @return {(value: number) => number} */
function scaleOf(axis, from, to) {
  const warp = axis.log ? Math.log : Number;
  return (value) => from + (to - from) * (warp(value) - warp(axis.least)) / (warp(axis.most) - warp(axis.least));
}

/**
 * Empty axes, and the functions that place values on them.
 * @param {number} width @param {number} height @param {string} label @param {Axis} across @param {Axis} up
 */
export function plot(width, height, label, across, up) {
  const [left, right, top, bottom] = [up.label ? 68 : 44, width - 18, 12, height - 42];
  const x = scaleOf(across, left, right);
  const y = scaleOf(up, bottom, top);
  const root = append(drawing(width, height, label), [
    ticksOf(up, height / 60).map((value) => [
      svg('path.grid', { d: `M${left} ${y(value)}H${right}` }),
      caption('.end.faint', left - 7, y(value) + 4, (up.format ?? formatShort)(value)),
    ]),
    ticksOf(across, width / 90).map((value) => [
      svg('path.axis', { d: `M${x(value)} ${bottom}v4` }),
      caption('.middle.faint', x(value), bottom + 18, (across.format ?? formatShort)(value)),
    ]),
    svg('path.axis', { d: `M${left} ${bottom}H${right}` }),
    caption('.middle.faint', (left + right) / 2, height - 5, across.label),
    caption('.middle.faint', -(top + bottom) / 2, 13, { transform: 'rotate(-90)' }, up.label),
  ]);
  return { root, x, y };
}

/** @param {string} classes @param {number[][]} points */
export function curve(classes, points) {
  return svg(`polyline.curve${classes}`, {
    points: points.map(([x, y]) => `${x.toFixed(1)},${y.toFixed(1)}`).join(' '),
  });
}

/** Goes beside every figure that comes from the timing model. */
export function modelled(words = '≈ modelled') {
  const title = 'Not a measurement of a real GPU: docs/accuracy.md says how close it comes';
  return TIMED && link({ view: 'about' }, { class: 'modelled', title }, words);
}
