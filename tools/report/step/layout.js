// Where things go on the stage: global arrays above, the lanes of one warp in the middle, and shared arrays below.

import { sum } from 'common/format.js';
import { columnOf, pageOf } from 'step/folding.js';

export const MARGIN = 40; // For the numbers of rows.
export const STRIP_HEIGHT = 24;
export const STRIP_PITCH = STRIP_HEIGHT + 4;
export const LEGIBLE = { width: 16, height: 11 };
const TITLE_HEIGHT = 22;
const RULER_HEIGHT = 12;
const GUTTER = 32;
const LARGEST = { width: 46, height: 26 };
const THINNEST = 2;

/**
 * Narrow arrays stand side by side.
 * @param {Folding[]} foldings
 */
function shelvesOf(foldings) {
  /** @type {Folding[][]} */
  const shelves = [];
  for (const folding of foldings) {
    const shelf = shelves.find((others) =>
      others.length < 3 && [folding, ...others].every(({ pageColumns }) => pageColumns <= 20)
    );
    if (shelf) shelf.push(folding);
    else shelves.push([folding]);
  }
  return shelves;
}

/**
 * The same for all, unless that leaves no room for values. The array in use then takes room from its neighbours.
 * @param {Folding[]} shelf @param {number} width @param {number} active
 */
function cellWidths(shelf, width, active) {
  const room = width - MARGIN - GUTTER * (shelf.length - 1);
  const columns = sum(shelf, ({ pageColumns }) => pageColumns);
  const even = Math.min(room / columns, shelf.some(({ rows }) => rows.length > 1) ? LARGEST.width : room / 32);
  const wide = shelf.find(({ index }) => index === active);
  if (even >= LEGIBLE.width || !wide || shelf.length === 1) return shelf.map(() => even);
  const widened = Math.min(1.3 * LEGIBLE.width, 0.6 * room / wide.pageColumns);
  return shelf.map((each) =>
    each === wide ? widened : (room - widened * wide.pageColumns) / (columns - wide.pageColumns)
  );
}

/**
 * The most rows that can be legible: everywhere if possible, or else in the space that is in use.
 * @param {Folding[][]} shelves @param {number} height @param {string} space
 */
function rowsAndHeights(shelves, height, space) {
  const inUse = shelves.map(([{ array }]) => array.space === space);
  const plans = [32, 16, 8, 4, 2].flatMap((most) => {
    const rows = shelves.map((shelf) =>
      Math.max(...shelf.map(({ pageRows, leastRows }) => Math.min(pageRows, Math.max(most, leastRows))))
    );
    const room = height - shelves.length * (TITLE_HEIGHT + RULER_HEIGHT);
    const even = Math.min(LARGEST.height, room / sum(rows, Number));
    const used = sum(rows.filter((_, i) => inUse[i]), Number);
    const rest = sum(rows, Number) - used;
    const freed = room + RULER_HEIGHT * inUse.filter((is) => !is).length;
    const tall = Math.max(THINNEST, Math.min(LEGIBLE.height + 2, (freed - THINNEST * rest) / used));
    const thin = Math.max(THINNEST, Math.min(LEGIBLE.height - 1, (freed - tall * used) / rest));
    return [
      { rows, heights: rows.map(() => even), inUse: even },
      { rows, heights: inUse.map((is) => is ? tall : thin), inUse: tall },
    ];
  });
  return plans.find((plan) => plan.inUse >= LEGIBLE.height) ?? plans[plans.length - 1];
}

/**
 * The elements that an array's page should show, the most wanted first.
 * @param {Scene} scene @param {number} index
 */
function elementsInView({ latest, moment, focus, playback }, index) {
  const touches = latest[index]?.touches ?? [];
  const blamed = moment && playback.steps[moment.own.step ?? -1] === focus && focus.array === index &&
    touches.find(({ lane }) => lane === moment.own.thread % 32);
  const first = moment?.array === index ? moment.element : blamed ? blamed.element : undefined;
  return [...(first === undefined ? [] : [first]), ...touches.map(({ element }) => element)];
}

/**
 * @param {Scene} scene @param {Folding[]} foldings @param {number} width @param {number} height
 * @param {number} strips How many warps' lanes are shown.
 * @return {StageLayout}
 */
export function layOut(scene, foldings, width, height, strips) {
  const [above, below] = ['global', 'shared'].map((space) =>
    shelvesOf(foldings.filter(({ array }) => array.space === space))
  );
  const shelves = [...above, ...below];
  // With no shared memory, the lanes stand on top.
  const beforeLanes = below.length > 0 ? above.length : 0;
  const gap = Math.max(18, Math.min(44, (height - 200) / 9));
  const band = strips * STRIP_PITCH + 1.4 * gap - 4;
  const accesses = scene.playback.frames.map(([step]) => step).filter(({ array }) => array >= 0);
  const active = (accesses.filter(({ frame }) => frame <= scene.frame).pop() ?? accesses[0])?.array;
  const plan = rowsAndHeights(shelves, height - band - 4, foldings[active]?.array.space);
  /** @type {Grid[]} */
  const grids = [];
  let [y, lanesY] = [0, 2];
  shelves.forEach((shelf, number) => {
    if (number === beforeLanes) [lanesY, y] = [y + (number > 0 ? gap : 0.4 * gap), y + band];
    const cellHeight = plan.heights[number];
    const widths = cellWidths(shelf, width - 2, active);
    const top = y + TITLE_HEIGHT + (cellHeight >= LEGIBLE.height ? RULER_HEIGHT : 0);
    let x = MARGIN;
    shelf.forEach((folding, i) => {
      const { pitch, pageRows, pageColumns } = folding;
      const wanted = elementsInView(scene, folding.index);
      const count = Math.min(pageRows, plan.rows[number]);
      const rows = pageOf(folding.rows, count, wanted.map((element) => Math.floor(element / pitch)));
      const columns = pageOf(folding.columns, pageColumns, wanted.map((element) => columnOf(element, pitch)));
      const room = i === shelf.length - 1 ? width - 2 - x : Math.max(pageColumns * widths[i], 130);
      grids.push({ folding, rows, columns, x, y: top, titleY: y + 17, cellWidth: widths[i], cellHeight, room });
      x += room + GUTTER;
    });
    y = top + plan.rows[number] * cellHeight;
  });
  return { grids, lanesY, height: Math.max(y, lanesY + band) + 2 };
}
