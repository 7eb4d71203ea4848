// What the views of a warp say of the launch that they draw from.

import { nothing } from 'common/dom.js';
import { formatCount, formatSize } from 'common/format.js';
import { RUN } from 'common/model.js';
import { link } from 'common/route.js';

/**
 * What the views of a warp say when they have nothing to draw from, or else null.
 * @param {Kernel} kernel
 */
export function missingDetail(kernel) {
  if (kernel.detail?.finished) return null;
  if (kernel.detail) {
    return nothing('No launch of this kernel finished', link({ view: 'source' }, 'See where it stopped →'));
  }
  return nothing(
    'No detail was recorded for this kernel',
    RUN.details
      ? 'Detail is kept for the heaviest kernels only, so that the page stays small.'
      : 'This run was saved without it. Run the program again with --report or --json.',
  );
}

/**
 * Names the launch that a view draws from.
 * @param {Detail} detail
 */
export function recordedLaunch(detail) {
  const shape = `grid ${formatSize(detail.grid)}, block ${formatSize(detail.block)}`;
  return `From launch ${formatCount(detail.launch + 1)} of the run: ${shape}.`;
}
