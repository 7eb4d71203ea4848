// Spans too thin to draw one by one.

import { STALL_FAMILIES } from 'common/stalls.js';

/**
 * Where a cycle is thinner than a pixel, each `grain` of cycles is drawn as a stack of its colours' shares.
 * Drawing every span a pixel wide would make a warp that issues now and then look always busy.
 * @param {Span[]} spans @param {number} grain
 */
export function coarsened(spans, grain) {
  /** @type {Box[]} */
  const boxes = [];
  /** @type {Map<number, Record<string, number>>} */
  const mixed = new Map();
  /** @param {number} start @param {number} end @param {string} colour */
  const mix = (start, end, colour) => {
    if (end <= start) return;
    const first = Math.floor(start / grain) * grain;
    const cycles = mixed.get(first) ?? {};
    mixed.set(first, { ...cycles, [colour]: (cycles[colour] ?? 0) + end - start });
  };
  for (const { start, end, colour } of spans) {
    const from = Math.min(end, Math.ceil(start / grain) * grain);
    const to = Math.max(from, Math.floor(end / grain) * grain);
    mix(start, from, colour);
    if (to > from) boxes.push({ start: from, end: to, colour });
    mix(to, end, colour);
  }
  for (const [start, cycles] of mixed) {
    let below = 0;
    for (const { colour } of STALL_FAMILIES.filter((family) => family.colour in cycles)) {
      boxes.push({ start, end: start + grain, colour, below, share: cycles[colour] / grain });
      below += cycles[colour] / grain;
    }
  }
  return boxes;
}
