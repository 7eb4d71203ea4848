// Turns a recording into frames, and says what memory holds at each.
//
// The simulator runs one warp up to a barrier, and then the next. A frame shows the warps side by side instead, as a GPU
// may run them. Two accesses of one element keep their order if either writes, so every value is the run's own.

import { hasLane, LANES, placeKey } from 'common/model.js';

/** @param {Dim3} size */
export function volume(size) {
  return size[0] * size[1] * size[2];
}

/** @param {Recording} recording @return {WarpStep[]} */
function unpackSteps(recording) {
  return recording.steps.map(([warp, phase, opNumber, lanes, array = -1, first = 0, pattern = -1, values], index) => {
    const op = recording.ops[opNumber];
    const { offsets, cost = 0, ideal = 0, passes } = recording.patterns[pattern] ?? { offsets: [] };
    const active = array < 0 ? [] : LANES.filter((lane) => hasLane(lanes, lane));
    const touches = active.map((lane, i) => ({ lane, element: first + offsets[i], pass: passes?.[i] }));
    const span = array < 0 ? 0 : (op.bytes ?? 0) / recording.arrays[array].element_bytes;
    const faults = array >= 0 && cost === 0;
    return { index, warp, phase, op, lanes, array, touches, span, faults, cost, ideal, values, frame: -1 };
  });
}

/**
 * In the order of a step's values.
 * @param {WarpStep} step
 */
export function elementsOf({ touches, span }) {
  const elements = [];
  for (const { element } of touches) for (let i = 0; i < span; ++i) elements.push(element + i);
  return elements;
}

/**
 * What a lane reads from one of its elements, or leaves there. Lanes that store to the same one may each differ.
 * @param {WarpStep} step @param {number} lane @param {number} element
 * @param {Map<number, Value>[]} contents Just after the step.
 */
export function valueOfLane(step, lane, element, contents) {
  const at = step.touches.findIndex((touch) => touch.lane === lane);
  if (step.faults || step.values) return step.values?.[at * step.span + element - step.touches[at].element];
  return contents[step.array].get(element) ?? null;
}

/**
 * For each step, the steps of other warps that must come first.
 * @param {WarpStep[]} steps @param {number} arrays
 */
function prerequisites(steps, arrays) {
  /** @type {Map<number, {write?: WarpStep, reads: WarpStep[]}>[]} */
  const histories = Array.from({ length: arrays }, () => new Map());
  return steps.map((step) => {
    if (step.faults) return steps.slice(0, step.index);
    /** @type {Set<WarpStep>} */
    const earlier = new Set();
    for (const element of new Set(elementsOf(step))) {
      const history = histories[step.array].get(element) ?? { reads: [] };
      if (history.write) earlier.add(history.write);
      if (step.values) history.reads.forEach((read) => read && earlier.add(read));
      else history.reads[step.warp] = step;
      histories[step.array].set(element, step.values ? { write: step, reads: [] } : history);
    }
    return [...earlier].filter(({ warp }) => warp !== step.warp);
  });
}

/** @param {WarpStep} step */
export function isWait(step) {
  return step.op.kind === 'barrier' || step.op.kind === 'exit';
}

/**
 * The warps that are furthest behind go next, so that the others wait for them.
 * @param {WarpStep[]} steps @param {WarpStep[][]} byWarp @param {number} arrays
 */
function framesOf(steps, byWarp, arrays) {
  const needs = prerequisites(steps, arrays);
  const next = byWarp.map(() => 0);
  const frames = [];
  for (;;) {
    const heads = byWarp.flatMap((own, warp) => own[next[warp]] ?? []);
    if (heads.length === 0) return frames;
    const phase = Math.min(...heads.map((step) => step.phase));
    const ready = heads.filter((step) => step.phase === phase && needs[step.index].every(({ frame }) => frame >= 0));
    const [leader] = [...ready].sort((a, b) => Number(isWait(a)) - Number(isWait(b)) || a.op.pc - b.op.pc);
    const together = ready.filter(({ op, array }) => op === leader.op && array === leader.array);
    for (const step of together) {
      step.frame = frames.length;
      ++next[step.warp];
    }
    frames.push(together);
  }
}

/** @param {Recording} recording @return {Playback} */
export function playbackOf(recording) {
  const steps = unpackSteps(recording);
  /** @type {WarpStep[][]} */
  const byWarp = Array.from({ length: Math.ceil(volume(recording.block) / 32) }, () => []);
  for (const step of steps) byWarp[step.warp].push(step);
  const frames = framesOf(steps, byWarp, recording.arrays.length);
  /** @type {Map<number, number>} */
  const barriers = new Map();
  frames.forEach(([{ op, phase }], frame) => op.kind === 'barrier' && barriers.set(phase, frame));
  const bugs = recording.moments.map((moment) => {
    const frame = Math.max(...[moment.own, moment.other].map((witness) => steps[witness?.step ?? -1]?.frame ?? 0));
    return { frame, moment };
  });
  return { recording, steps, byWarp, frames, barriers: [...barriers.values()], bugs };
}

/**
 * Memory just after a frame, and the latest access of each array: that of `warp` if it took part.
 * @param {Playback} playback @param {number} frame @param {number} warp
 */
export function memoryAt({ recording, frames }, frame, warp) {
  const contents = recording.arrays.map(({ values }) =>
    new Map(values.flatMap(([first, run]) => run.map((value, i) => [first + i, value])))
  );
  const writtenSinceBarrier = recording.arrays.map(() => new Set());
  /** @type {(WarpStep|undefined)[]} */
  const latest = [];
  frames.forEach((steps, number) => {
    const { array, phase, op } = steps[0];
    if (array < 0 || (number > frame && latest[array])) return;
    latest[array] = steps.find((step) => step.warp === warp) ?? steps[0];
    for (const step of number <= frame ? steps : []) {
      if (!step.values) continue;
      elementsOf(step).forEach((element, i) => {
        contents[array].set(element, step.values?.[i] ?? null);
        if (phase === frames[frame][0].phase && op.kind !== 'load') writtenSinceBarrier[array].add(element);
      });
    }
  });
  return { contents, writtenSinceBarrier, latest };
}

/**
 * The loads that the step's line has just made: the two operands of a store, or a load's partner in another array.
 * @param {Playback} playback @param {WarpStep} step
 */
function trailOf({ byWarp }, step) {
  const REACH = 6;
  if (step.array < 0) return [];
  const own = byWarp[step.warp];
  const at = own.indexOf(step);
  const line = own.slice(Math.max(0, at - REACH), at).filter(({ op, phase, array }) =>
    array >= 0 && phase === step.phase && placeKey(op) === placeKey(step.op)
  );
  const loads = line.slice(line.map(({ op }) => op.kind !== 'load').lastIndexOf(true) + 1);
  return step.op.kind === 'load' ? loads.filter(({ array }) => array !== step.array).slice(-1) : loads.slice(-2);
}

/**
 * @param {Playback} playback @param {number} frame
 * @param {number} warp Is in focus if it takes part.
 * @param {number} finding Is shown, if several have their moment here.
 * @return {Scene}
 */
export function sceneAt(playback, frame, warp, finding) {
  const steps = playback.frames[frame];
  const moments = playback.bugs.filter((bug) => bug.frame === frame).map(({ moment }) => moment);
  const moment = moments.find((each) => each.finding === finding) ?? moments[0];
  const witnessed = steps.find(({ index }) => index === moment?.own.step || index === moment?.other?.step);
  const focus = witnessed ?? steps.find((step) => step.warp === warp) ?? steps[0];
  const trail = moment ? [] : steps.flatMap((step) => trailOf(playback, step));
  return { playback, frame, steps, focus, trail, moment, ...memoryAt(playback, frame, focus.warp) };
}

/**
 * Where a warp stands, and its state: 'active', 'ready', 'barrier', 'done' or 'unseen'.
 * @param {Scene} scene @param {number} warp
 * @return {{state: string, step?: WarpStep}}
 */
export function standingOf({ playback, frame, steps }, warp) {
  const own = playback.byWarp[warp];
  const ahead = own.findIndex((step) => step.frame > frame);
  const [last, next] = [own[(ahead < 0 ? own.length : ahead) - 1], own[ahead]];
  if (last?.frame === frame && !isWait(last)) return { state: 'active', step: last };
  if (last?.op.kind === 'barrier' && last.phase === steps[0].phase) return { state: 'barrier', step: last };
  // One with nothing left to do but wait is as good as there.
  if (next?.op.kind === 'barrier' && next.phase === steps[0].phase) return { state: 'barrier', step: next };
  const final = own[own.length - 1];
  if (final?.op.kind === 'exit' && (!next || (next === final && next.phase === steps[0].phase))) {
    return { state: 'done' };
  }
  if (last?.frame === frame) return { state: 'active', step: last };
  return next ? { state: 'ready', step: next } : { state: 'unseen', step: last };
}
