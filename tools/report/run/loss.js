// The training curve.

import { curve, plot, roundTicks } from 'common/charts.js';
import { append, card, el, svg } from 'common/dom.js';
import { formatCount, formatLarge, formatShort, largest, sum } from 'common/format.js';
import { RUN } from 'common/model.js';

/** @param {Training} training */
export function lossCard(training) {
  const first = (training.steps ?? training.losses.length) - training.losses.length + 1;
  const points = training.losses.flatMap((loss, i) => loss === null ? [] : [[first + i, loss]]);
  const last = first + training.losses.length - 1;
  const broke = points.length < training.losses.length &&
    el('p.note', `The loss was not finite at step ${formatCount(last)}.`);
  if (points.length === 0) return card('Loss', '', broke || el('p.note', 'No step was taken.'));

  const highest = points[largest(points, ([, loss]) => loss)][1];
  const { root, x, y } = plot(RUN.device ? 380 : 1180, 220, 'The loss at each step', {
    least: first - 1,
    most: last,
    label: 'step',
    format: formatLarge,
    ticks: roundTicks(first - 1, last, 4).filter(Number.isInteger),
  }, {
    least: 0,
    most: highest > 0 ? 1.05 * highest : 1,
    format: (loss) => loss < 1e4 ? formatShort(loss) : loss.toExponential(0),
  });
  const width = Math.ceil(points.length / 60);
  const means = Array.from({ length: Math.ceil(points.length / width) }, (_, i) => {
    const stretch = points.slice(i * width, (i + 1) * width);
    return [0, 1].map((axis) => sum(stretch, (point) => point[axis]) / stretch.length);
  });
  /** @param {number[][]} values */
  const placed = (values) => values.map(([step, loss]) => [x(step), y(loss)]);
  const [cx, cy] = placed(means)[means.length - 1];
  append(root, [
    width > 1 && curve('.sky.thin', placed(points)),
    curve('.blue', placed(means)),
    svg('circle.paint.blue', { cx, cy, r: 4 }),
  ]);
  const mean = width > 1 ? `, mean of ${formatCount(width)} steps` : '';
  return card('Loss', `ends at ${formatShort(means[means.length - 1][1])}${mean}`, root, broke);
}
