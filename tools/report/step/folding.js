// How each array folds into rows, which page of it is shown, and what its elements and their values are called.

import { volume } from 'step/playback.js';

const COLUMNS = 32; // A warp's lanes, and the banks.
const SECTOR_COLUMNS = 8;

/** @param {Iterable<number>} numbers */
function sortedOnce(numbers) {
  return [...new Set(numbers)].sort((a, b) => a - b);
}

/** @param {number} count */
function upTo(count) {
  return Array.from({ length: count }, (_, i) => i);
}

/** @param {number} element @param {number} pitch */
export function columnOf(element, pitch) {
  return element - Math.floor(element / pitch) * pitch;
}

/**
 * A block of rows and columns mostly works on a matrix. The length of its rows is then the distance between the elements
 * of neighbouring threads, or between those that one thread takes in turn. Only the drawing rests on this guess.
 * @param {Playback} playback @param {number} index @param {number} size
 */
function guessedPitch({ recording: { block }, frames }, index, size) {
  const accesses = frames.filter(([step]) => step.array === index).slice(0, 2).map((steps) =>
    new Map(steps.flatMap(({ warp, touches }) => touches.map(({ lane, element }) => [32 * warp + lane, element])))
  );
  const [first, second] = accesses;
  if (volume(block) === block[0] || !first) return undefined;
  const [thread, element] = [...first][0];
  return [first.get(thread + block[0]), first.get(thread + 1), second?.get(thread)]
    .map((other) => (other ?? element) - element)
    .find((distance) => distance >= SECTOR_COLUMNS && distance < size && size % distance === 0);
}

/**
 * The last dimension, or the last few if that is a short one, such as a vector's members.
 * @param {number[]} shape
 */
function declaredPitch(shape) {
  const pitches = shape.slice(1).map((_, i) => shape.slice(i + 1).reduce((a, b) => a * b)).reverse();
  return pitches.find((pitch) => pitch >= SECTOR_COLUMNS) ?? (shape[0] <= COLUMNS ? pitches.pop() : undefined);
}

/** @param {Playback} playback @return {Folding[]} */
export function foldingsOf(playback) {
  return playback.recording.arrays.map((array, index) => {
    const size = array.shape.reduce((a, b) => a * b, 1);
    const matrixPitch = array.shape.length > 1 ? declaredPitch(array.shape) : guessedPitch(playback, index, size);
    const steps = playback.steps.filter((step) => step.array === index);
    const pitch = matrixPitch ?? (steps.some((step) => step.faults) ? COLUMNS : Math.max(1, Math.min(COLUMNS, size)));
    const isShared = array.space === 'shared';
    const rows = new Set(isShared || size <= 4 * pitch ? upTo(Math.ceil(size / pitch)) : []);
    const groups = new Set();
    let [mostRows, mostColumns] = [1, 1];
    for (const { touches, span } of steps) {
      const own = new Set(touches.map(({ element }) => Math.floor(element / pitch)));
      const columns = new Set(touches.map(({ element }) => columnOf(element, pitch)));
      own.forEach((row) => rows.add(row));
      columns.forEach((column) => groups.add(Math.floor(column / SECTOR_COLUMNS)));
      [mostRows, mostColumns] = [Math.max(mostRows, own.size), Math.max(mostColumns, columns.size * span)];
    }
    const isWhole = !matrixPitch || pitch <= (isShared ? COLUMNS + 4 : COLUMNS / 2);
    const columns = isWhole ? upTo(pitch) : sortedOnce(groups)
      .flatMap((group) => upTo(SECTOR_COLUMNS).map((i) => group * SECTOR_COLUMNS + i)).filter((column) =>
        column < pitch
      );
    const pageColumns = isWhole ? pitch : Math.min(columns.length, mostColumns > COLUMNS / 2 ? COLUMNS : COLUMNS / 2);
    const usualRows = isShared ? COLUMNS : pageColumns < COLUMNS ? 16 : 8;
    const pageRows = Math.min(rows.size, Math.max(mostRows, usualRows));
    const values = [...array.values.map(([, run]) => run), ...steps.map((step) => step.values ?? [])].flat().map(
      Number,
    );
    return {
      array,
      index,
      size,
      pitch,
      rows: sortedOnce(rows),
      columns,
      pageColumns,
      pageRows,
      leastRows: mostRows,
      hasNegatives: values.some((value) => value < 0 && value > -10),
      isTiny: !values.some((value) => Math.abs(value) >= 0.05),
    };
  });
}

/**
 * So many of `all`, with the `wanted` among them as far as they fit. Pages turn whole, so that the picture stays still.
 * @param {number[]} all @param {number} count @param {number[]} wanted The first of them counts most.
 */
export function pageOf(all, count, wanted) {
  const places = wanted.map((each) => all.indexOf(each));
  const [least, most] = [Math.min(...places), Math.max(...places)];
  const aligned = Math.floor(Math.max(0, places[0] ?? 0) / count) * count;
  const spills = most - least < count && (least < aligned || most >= aligned + count);
  const first = Math.max(0, Math.min(spills ? least : aligned, all.length - count));
  return all.slice(first, first + count);
}

/**
 * "tile[3][17]". Only the first subscript can be out of range.
 * @param {RecordedArray} array @param {number} element
 */
export function elementName({ name, shape }, element) {
  let subscripts = '';
  for (const extent of shape.slice(1).reverse()) {
    subscripts = `[${columnOf(element, extent)}]${subscripts}`;
    element = Math.floor(element / extent);
  }
  return `${name}[${element}]${subscripts}`;
}

/** @param {RecordedArray} array @param {number} element */
export function bankOf(array, element) {
  return columnOf(Math.floor((array.address + element * array.element_bytes) / 4), COLUMNS);
}

/**
 * Counted from the one that holds the array's first element.
 * @param {RecordedArray} array @param {number} element
 */
export function sectorOf(array, element) {
  return Math.floor((array.address % 32 + element * array.element_bytes) / 32);
}

/**
 * Undefined for an element of global memory that the block does not touch.
 * @param {Map<number, Value>} contents @param {RecordedArray} array @param {number} element
 */
export function valueAt(contents, array, element) {
  return contents.get(element) ?? (array.space === 'shared' || contents.has(element) ? null : undefined);
}

/**
 * Rounded until it fits so many characters, and alike for all of an array's values. An ellipsis if nothing fits.
 * @param {Value|undefined} value @param {number} room @param {Folding} [folding]
 */
export function shortValue(value, room, folding) {
  if (value === null || value === undefined) return '';
  let forms = [String(value)];
  if (typeof value === 'number') {
    const most = room - (folding?.hasNegatives ? 2 : 1);
    const fixed = [2, 1, 0].filter((digits) => digits <= most).map((digits) => value.toFixed(digits));
    const exponents = [1, 0].map((digits) => value.toExponential(digits).replace('+', ''));
    forms = Number.isInteger(value) ? [...forms, ...exponents] : folding?.isTiny ? exponents : [...fixed, ...exponents];
  }
  forms = forms.map((form) => form.replace(/^-(?=[0.]+$)/, '').replace(/^(-?)0\./, '$1.'));
  return forms.find((form) => form.length <= room) ?? forms.find((form) => form.length <= room + 1) ?? '…';
}
