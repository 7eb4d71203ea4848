// A page of one array as a grid of values, with the elements that are being touched, and their sectors or banks.

import { caption, svg } from 'common/dom.js';
import { largest, sum } from 'common/format.js';
import { bankOf, columnOf, elementName, sectorOf, shortValue, valueAt } from 'step/folding.js';
import { LEGIBLE } from 'step/layout.js';
import { elementsOf } from 'step/playback.js';

/**
 * Undefined if it is not on the page.
 * @param {Grid} grid @param {number} element @return {Rectangle|undefined}
 */
export function boxOf({ folding: { pitch }, rows, columns, x, y, cellWidth, cellHeight }, element) {
  const [row, column] = [rows.indexOf(Math.floor(element / pitch)), columns.indexOf(columnOf(element, pitch))];
  if (row < 0 || column < 0) return undefined;
  return { x: x + column * cellWidth, y: y + row * cellHeight, width: cellWidth, height: cellHeight };
}

/** @param {Rectangle} box @param {number} by */
export function inset({ x, y, width, height }, by) {
  const round = (/** @type {number} */ length) => Math.round(length * 10) / 10;
  return { x: round(x + by), y: round(y + by), width: round(width - 2 * by), height: round(height - 2 * by) };
}

/**
 * A value in the middle of a box, as large and as exact as fits.
 * @param {string} classes @param {Rectangle} box @param {Value|undefined} value @param {Folding} [folding]
 */
export function valueText(classes, { x, y, width, height }, value, folding) {
  const usual = Math.min(width > 30 ? 13 : 11.5, height - 2, width / 1.72);
  const text = shortValue(value, Math.floor((width - 0.5) / (0.53 * usual)), folding);
  const ems = sum([...text], (letter) => letter === '.' || letter === '-' ? 0.3 : 0.56);
  const size = Math.min(usual, (width - 2.5) / ems);
  const place = { 'x': (x + width / 2).toFixed(1), 'y': (y + height / 2 + 0.35 * size).toFixed(1) };
  return text && svg(`text.value${classes}`, place, { style: `font-size:${size.toFixed(1)}px` }, text);
}

/** @param {WarpStep} step @param {number} pass The one that serves a lane, in a bank conflict. */
export function toneOf(step, pass = 0) {
  if (pass > 0 && pass >= step.ideal) return 'delayed';
  return step.op.kind === 'load' ? 'reads' : 'writes';
}

/**
 * What the focused warp's access costs beyond its own elements: the rest of its sectors, or of its busiest bank.
 * @param {RecordedArray} array @param {WarpStep} step
 * @return {(element: number) => boolean}
 */
function burdenOf(array, step) {
  if (step.faults) return () => false;
  if (array.space === 'global') {
    const sectors = new Set(elementsOf(step).map((element) => sectorOf(array, element)));
    return (element) => sectors.has(sectorOf(array, element));
  }
  const busiest = bankOf(array, step.touches[largest(step.touches, ({ pass }) => pass ?? 0)].element);
  return (element) => step.cost > step.ideal && bankOf(array, element) === busiest;
}

/**
 * The classes of the elements that the frame touches. Later ones count more.
 * @param {Scene} scene @param {number} index
 */
function marksOf({ steps, trail, focus, writtenSinceBarrier }, index) {
  const marks = new Map([...writtenSinceBarrier[index]].map((element) => [element, '.fresh']));
  for (const step of [...trail, ...steps, focus].filter(({ array }) => array === index)) {
    const isOwn = step === focus || (step.warp === focus.warp && focus.op.kind !== 'load');
    for (const { element, pass } of step.touches) {
      const mark = `.${toneOf(step, step === focus ? pass : 0)}.${isOwn ? 'own' : 'others'}`;
      for (let i = 0; i < step.span; ++i) marks.set(element + i, mark);
    }
  }
  return marks;
}

/** @param {Grid} grid */
function titleOf({ folding: { array, size, pitch }, rows, columns, x, titleY, room }) {
  const kind = `${array.type}${array.shape.map((extent) => `[${extent}]`).join('')}`;
  const fits = (/** @type {string} */ text) => 8 * array.name.length + 6.2 * text.length < room - 8;
  const words = [`${array.space} ${kind}`, kind].find(fits) ?? '';
  // Where the page lies in the whole, if there is room to show that.
  const whole = { x: x + room - 34, y: titleY - 12, width: 34, height: 14 };
  const height = Math.ceil(size / pitch);
  /** @param {number[]} shown @param {number} all @param {number} from @param {number} length */
  const part = (shown, all, from, length) => {
    const extent = Math.max(2, length * Math.min(1, (shown[shown.length - 1] + 1 - shown[0]) / all));
    return [from + Math.max(0, Math.min(length - extent, length * shown[0] / all)), extent];
  };
  const [[left, wide], [top, high]] = [part(columns, pitch, whole.x, 34), part(rows, height, whole.y, 14)];
  return [
    caption('.title', x, titleY, svg('tspan.strong', array.name), svg('tspan.faint.small', { dx: 7 }, words)),
    rows.length * columns.length < size && fits(`${words}.......`) && [
      svg('rect.whole', whole),
      svg('rect.part', { x: left, y: top, width: wide, height: high }),
    ],
  ];
}

/** @param {Grid} grid */
function rulersOf({ folding: { array, pitch }, rows, columns, x, y, cellWidth, cellHeight }) {
  const isMatrix = array.shape.length === 2 && array.shape[1] === pitch;
  const rowsApart = 2 ** Math.ceil(Math.log2(Math.max(1, 12 / cellHeight)));
  const columnsApart = cellWidth >= LEGIBLE.width ? 4 : 8;
  return [
    rows.map((row, i) =>
      i % rowsApart === 0 &&
      caption('.ruler.end', x - 4, y + i * cellHeight + Math.max(cellHeight / 2 + 3.5, 7), isMatrix ? row : row * pitch)
    ),
    cellHeight >= LEGIBLE.height && columns.map((column, i) =>
      i % columnsApart === 0 &&
      caption('.ruler.middle', x + (i + 0.5) * cellWidth, y - 3, isMatrix ? column : `+${column}`)
    ),
    // Rows and columns that the block never touches are left out.
    rows.map((row, i) =>
      i > 0 && row > rows[i - 1] + 1 &&
      svg('path.skip', { d: `M${x - 8} ${y + i * cellHeight}h${8 + columns.length * cellWidth}` })
    ),
    columns.map((column, i) =>
      i > 0 && column > columns[i - 1] + 1 &&
      svg('path.skip', { d: `M${x + i * cellWidth} ${y - 6}v${6 + rows.length * cellHeight}` })
    ),
  ];
}

/** @param {RecordedArray} array @param {number} element @param {Value|undefined} value */
function describeElement(array, element, value) {
  const state = value === undefined
    ? ' is not touched by this block'
    : value === null
    ? ' is unwritten'
    : value === '?'
    ? ' is not known: other blocks update it too'
    : ` = ${value}`;
  const place = array.space === 'shared' ? `bank ${bankOf(array, element)}` : `sector ${sectorOf(array, element)}`;
  return `${elementName(array, element)}${state} · ${place}`;
}

/**
 * Arrows go between its two layers.
 * @param {Scene} scene @param {Grid} grid @param {boolean} showsPlaces Sectors and banks, in place of values.
 */
export function arrayPicture(scene, grid, showsPlaces) {
  const { array, index, size, pitch } = grid.folding;
  const contents = scene.contents[index];
  const marks = marksOf(scene, index);
  const isBurden = scene.focus.array === index && !scene.moment ? burdenOf(array, scene.focus) : () => false;
  const isLegible = grid.cellWidth >= LEGIBLE.width && grid.cellHeight >= LEGIBLE.height;
  const isGlobal = array.space === 'global';
  const gap = Math.min(0.6, grid.cellHeight / 10);
  const [cells, texts, borders] = /** @type {Part[][]} */ ([[], [], []]);
  for (const element of grid.rows.flatMap((row) => grid.columns.map((column) => row * pitch + column))) {
    const box = boxOf(grid, element);
    const isOutside = element < 0 || element >= size;
    if (!box || (isOutside && !marks.has(element))) continue;
    const value = valueAt(contents, array, element);
    const place = isGlobal ? sectorOf(array, element) : bankOf(array, element);
    const held = value === undefined ? '.untouched' : value === null ? '.unwritten' : '.known';
    const striped = (isGlobal ? place : Math.floor(place / 4)) % 2 === 0 ? '.known' : '.striped';
    const isOwn = marks.get(element)?.endsWith('.own');
    const mark = isOutside ? '.outside' : isBurden(element) && !isOwn ? '.burden' : marks.get(element) ?? '';
    const title = isOutside
      ? `${elementName(array, element)} is out of bounds`
      : describeElement(array, element, value);
    cells.push(svg(`rect.cell${showsPlaces ? striped : held}${mark}`, inset(box, gap), svg('title', title)));
    if (isLegible) {
      const shown = isOutside ? '×' : showsPlaces ? place : value === null && mark ? '?' : value;
      texts.push(valueText(mark || '.quiet', box, shown, grid.folding));
    }
    if (isGlobal && !isOutside && place !== sectorOf(array, element - 1)) {
      borders.push(`M${box.x} ${box.y}v${box.height}`);
    }
  }
  return {
    under: svg('g.array', { 'data-name': array.name }, cells, svg('path.sectors', { d: borders.join('') })),
    over: svg('g.labels', { 'data-name': array.name }, titleOf(grid), rulersOf(grid), svg('g.values', texts)),
  };
}
