// The picture of one frame: the arrays, one warp's lanes, and an arrow from each lane to its element.

import { append, caption, drawing, svg } from 'common/dom.js';
import { formatPosition } from 'common/format.js';
import { hasLane, LANES } from 'common/model.js';
import { arrayPicture, boxOf, inset, toneOf, valueText } from 'step/array_picture.js';
import { elementName } from 'step/folding.js';
import { layOut, MARGIN, STRIP_HEIGHT, STRIP_PITCH } from 'step/layout.js';
import { threadName, valueSeen } from 'step/narration.js';
import { memoryAt, valueOfLane, volume } from 'step/playback.js';

/**
 * One warp's lanes. `blamed` is a lane that a finding names; a warp of another block has nothing else.
 * @typedef {{warp: number, step?: WarpStep, blamed?: number, block?: Dim3, line?: number}} Strip
 */

/**
 * The warp in focus, and above it the one that it races with.
 * @param {Scene} scene @return {Strip[]}
 */
function stripsOf({ focus, moment, playback }) {
  const witnesses = [moment?.own, moment?.other].flatMap((witness) => witness ?? []);
  const strips = witnesses.map(({ thread, step, block, op }) => ({
    line: witnesses.length > 1 ? playback.recording.ops[op].line : undefined,
    warp: Math.floor(thread / 32),
    step: playback.steps[step ?? -1],
    blamed: thread % 32,
    block: String(block) === String(playback.recording.position) ? undefined : block,
  }));
  strips.sort((a, b) => (a.step?.index ?? -1) - (b.step?.index ?? -1));
  return strips.length > 0 ? strips : [{ warp: focus.warp, step: focus }];
}

/**
 * It moves across before it meets the first grid, and then runs along its column, so as to cross few values.
 * @param {string} classes @param {Rectangle} lane @param {Rectangle} cell @param {Grid[]} grids
 * @param {number} side -1 or 1 keeps it to that side, so that the two arrows of a race never hide each other.
 */
function arrow(classes, lane, cell, grids, side = 0) {
  const way = cell.y > lane.y ? 1 : -1;
  const [fromX, fromY] = [lane.x + lane.width * (0.5 + 0.36 * side), way > 0 ? lane.y + lane.height : lane.y];
  const [toX, toY] = [cell.x + cell.width * (0.5 + 0.36 * side), way > 0 ? cell.y + 1 : cell.y + cell.height - 1];
  const head = classes.includes('blamed') ? 8 : Math.min(5, cell.width / 2.5);
  const edges = grids.map(({ y, rows, cellHeight }) => way * ((way > 0 ? y : y + rows.length * cellHeight) - fromY));
  const turnY = fromY + way * (Math.min(...edges.filter((distance) => distance > 0)) - head);
  const middle = (fromY + turnY) / 2;
  const at = (/** @type {number[]} */ ...numbers) => numbers.map((number) => number.toFixed(1)).join(' ');
  return svg(
    `g.arrow${classes}`,
    svg('path.shaft', { d: `M${at(fromX, fromY)}C${at(fromX, middle, toX, middle, toX, turnY)}` }),
    svg('path.shaft.over-values', { d: `M${at(toX, turnY)}V${at(toY - way * head)}` }),
    svg('path.head', { d: `M${at(toX, toY)}l${at(-head / 2, -way * head)}h${head}z` }),
  );
}

/** @param {number} lane @param {number} y @param {number} width @return {Rectangle} */
function laneBox(lane, y, width) {
  const pitch = (width - 2 - MARGIN) / 32;
  return { x: MARGIN + lane * pitch, y, width: pitch, height: STRIP_HEIGHT };
}

/** @param {Grid[]} grids @param {number} array */
function gridOf(grids, array) {
  return grids.find(({ folding }) => folding.index === array);
}

/**
 * To the element that a lane takes in this step, if that is on its array's page.
 * @param {string} classes @param {WarpStep} step @param {number} lane @param {Rectangle} box @param {Grid[]} grids
 */
function laneArrow(classes, step, lane, box, grids) {
  const [touch, grid] = [step.touches.find((each) => each.lane === lane), gridOf(grids, step.array)];
  const cell = touch && grid && boxOf(grid, touch.element);
  return cell && arrow(classes, box, cell, grids);
}

/**
 * In an access, each lane shows the value that it reads or leaves. Otherwise it shows its number.
 * @param {Scene} scene @param {Strip} strip @param {Grid[]} grids @param {number} y @param {number} width
 */
function stripPicture(scene, { warp, step, blamed, block, line }, grids, y, width) {
  const { playback, moment } = scene;
  const { recording } = playback;
  const contents = step && step.frame < scene.frame ? memoryAt(playback, step.frame, warp).contents : scene.contents;
  const folding = gridOf(grids, step?.array ?? -1)?.folding;
  const operands = scene.trail.filter((each) => each.warp === warp && step?.op.kind !== 'load');
  const lanes = LANES.filter((lane) => 32 * warp + lane < volume(recording.block)).map((lane) => {
    const box = laneBox(lane, y, width);
    const name = threadName(recording, 32 * warp + lane);
    const role = lane === blamed ? '.blamed' : moment ? '.bystander' : '';
    const touch = step?.touches.find((each) => each.lane === lane);
    if (!step || !folding || !touch) {
      const isActive = step ? hasLane(step.lanes, lane) : lane === blamed;
      return [
        svg(`rect.thread-box${isActive ? `.on${role}` : ''}`, inset(box, 1), { rx: 4 }, svg('title', name)),
        step && !folding && valueText(isActive ? role : '.quiet', box, lane),
      ];
    }
    const tone = `.${toneOf(step, touch.pass)}${role}`;
    const value = valueOfLane(step, lane, touch.element, contents);
    const title = `${name}: ${elementName(folding.array, touch.element)}, ${valueSeen(value)}`;
    return svg(
      'g.strand',
      operands.map((operand) => laneArrow('.reads.earlier', operand, lane, box, grids)),
      !moment?.other && laneArrow(tone, step, lane, box, grids),
      svg(`rect.thread-box.on${tone}`, inset(box, 1), { rx: 4 }, svg('title', title)),
      valueText(moment ? tone : `.own${tone}`, box, value === null ? '?' : value, folding),
    );
  });
  const owner = block ? `block ${formatPosition(block).replace(/[ ()]|(, 0)+(?=\))/g, '')}` : `warp ${warp}`;
  const middle = MARGIN / 2 - 1;
  // Both sides of a race may be of one warp, so their lines tell them apart.
  const label = line === undefined
    ? [caption('.ruler.middle', middle, y + 9, 'warp'), caption('.strong.middle', middle, y + 22, warp)]
    : [caption('.ruler.strong', 0, y + 10, owner), caption('.ruler', 0, y + 21, `line ${line}`)];
  return svg('g.strip', lanes, label);
}

/**
 * The element that two threads race on, and an arrow from each.
 * @param {Moment} moment @param {Strip[]} strips @param {StageLayout} layout @param {number} width
 */
function racePicture({ array = -1, element = 0 }, strips, { grids, lanesY }, width) {
  const grid = gridOf(grids, array);
  const cell = grid && boxOf(grid, element);
  const firstSide = (strips[0].blamed ?? 0) > (strips[1]?.blamed ?? 0) ? 1 : -1;
  return cell && [
    strips.map(({ blamed = 0 }, i) =>
      arrow('.blamed', laneBox(blamed, lanesY + i * STRIP_PITCH, width), cell, grids, i === 0 ? firstSide : -firstSide)
    ),
    svg('rect.raced', inset(cell, -1.5), { rx: 3 }),
  ];
}

/**
 * @param {Scene} scene @param {Folding[]} foldings
 * @param {{width: number, height: number, showsPlaces: boolean, label: string}} how
 */
export function stagePicture(scene, foldings, { width, height, showsPlaces, label }) {
  const strips = stripsOf(scene);
  const layout = layOut(scene, foldings, width, height, strips.length);
  const arrays = layout.grids.map((grid) => arrayPicture(scene, grid, showsPlaces));
  const hatching = svg(
    'pattern',
    { id: 'hatching', width: 5, height: 5, patternUnits: 'userSpaceOnUse', patternTransform: 'rotate(45)' },
    svg('path.hatch', { d: 'M2.5 0v5' }),
  );
  return append(drawing(width, layout.height, label), [
    svg('defs', hatching),
    arrays.map(({ under }) => under),
    strips.map((strip, i) => stripPicture(scene, strip, layout.grids, layout.lanesY + i * STRIP_PITCH, width)),
    arrays.map(({ over }) => over),
    scene.moment && racePicture(scene.moment, strips, layout, width),
  ]);
}
