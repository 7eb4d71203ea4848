// What happens in a frame, in words.

import { el } from 'common/dom.js';
import { findingTitle } from 'common/findings.js';
import { capitalised, counted, formatPosition, formatShort, sum } from 'common/format.js';
import { laneCount, RUN } from 'common/model.js';
import { elementName } from 'step/folding.js';
import { elementsOf, memoryAt, valueOfLane, volume } from 'step/playback.js';

/** @type {Record<string, string[]>} For many threads, for one, and in the past. */
const VERBS = {
  load: ['read', 'reads', 'read'],
  store: ['write', 'writes', 'wrote'],
  atomic: ['atomically update', 'atomically updates', 'atomically updated'],
  shuffle: ['exchange values in a shuffle', 'takes part in a shuffle'],
  barrier: ['wait at the barrier', 'waits at the barrier'],
  exit: ['finish', 'finishes'],
};

/**
 * "thread 5", or in a block of rows "thread (5, 1)".
 * @param {Recording} recording @param {number} thread
 */
export function threadName({ block: [across, down, deep] }, thread) {
  const position = [thread % across, Math.floor(thread / across) % down, Math.floor(thread / across / down)];
  return `thread ${deep > 1 ? `(${position.join(', ')})` : down > 1 ? `(${position[0]}, ${position[1]})` : thread}`;
}

/**
 * "0–3, 6"
 * @param {number[]} numbers In order.
 */
export function ranges(numbers) {
  const firsts = numbers.filter((number) => !numbers.includes(number - 1));
  const lasts = numbers.filter((number) => !numbers.includes(number + 1));
  return firsts.map((first, i) => first === lasts[i] ? first : `${first}–${lasts[i]}`).join(', ');
}

/** @param {Value|undefined} value */
export function valueSeen(value) {
  return value === null ? 'unwritten' : value === undefined || value === '?' ? 'not known' : String(value);
}

/** @param {Scene} scene */
function costOf({ focus: { warp, cost, ideal, faults, array }, playback }) {
  if (array < 0 || faults) return [];
  const isShared = playback.recording.arrays[array].space === 'shared';
  const taken = isShared ? `${counted(cost, 'pass', 'passes')} through the banks` : counted(cost, 'sector');
  const text = `Warp ${warp} takes ${taken}`;
  return cost > ideal ? el('strong.costly', `${text}, where ${ideal} would do.`) : `${text}.`;
}

/** @param {Scene} scene */
function usualWords(scene) {
  const { steps, focus, playback: { recording, barriers, frames }, frame } = scene;
  const threads = sum(steps, ({ lanes }) => laneCount(lanes));
  const who = threads === 1
    ? capitalised(threadName(recording, 32 * focus.warp + Math.log2(focus.lanes)))
    : `${threads === volume(recording.block) ? 'All ' : ''}${threads} threads`;
  const array = recording.arrays[focus.array];
  const isAccess = ['load', 'store', 'atomic'].includes(focus.op.kind);
  const verbs = array || !isAccess ? VERBS[focus.op.kind] : undefined;
  const verb = (verbs ?? [`run line ${focus.op.line}`, `runs line ${focus.op.line}`])[Number(threads === 1)];
  const elements = [...new Set(steps.flatMap(elementsOf))];
  const object = array &&
    (elements.length === 1
      ? el('code', elementName(array, elements[0]))
      : [`${elements.length} elements of `, el('code', array.name)]);
  const ends = {
    finished: 'The block has finished.',
    cut: 'The recording ends here, but the block went on.',
    stopped: 'The launch was stopped here.',
  };
  const remarks = [
    costOf(scene),
    focus.span > 1 && `Each lane takes ${focus.span} elements at once.`,
    barriers.includes(frame) && frame < frames.length - 1 &&
    'The barrier opens: what was written before it is now safe for every thread to read.',
    focus.op.kind === 'compute' && 'This step uses only registers.',
    frame === 0 && recording.steps_before > 0 &&
    `The recording starts after ${counted(recording.steps_before, 'step')}.`,
    frame === frames.length - 1 && Object.entries(ends).find(([end]) => end === recording.end)?.[1],
  ];
  return { headline: [who, ` ${verb} `, object], detail: remarks.flat().filter(Boolean).map((part) => [part, ' ']) };
}

/**
 * "thread 0 read 0.5 from it on line 12"
 * @param {Scene} scene @param {Moment} moment @param {Witness} witness
 */
function partInRace({ playback, frame }, { element = 0 }, { thread, block, op, step }) {
  const { recording } = playback;
  const { kind, line } = recording.ops[op];
  const own = playback.steps[step ?? -1];
  const whose = String(block) === String(recording.position) ? '' : ` of block ${formatPosition(block)}`;
  const value = own && valueOfLane(own, thread % 32, element, memoryAt(playback, own.frame, 0).contents);
  const seen = typeof value === 'number' && !Number.isInteger(value) ? formatShort(value) : value;
  const verb = VERBS[kind][own && own.frame < frame ? 2 : 1];
  const isKnown = seen !== undefined && seen !== null && seen !== '?';
  const what = isKnown ? { load: `${seen} from it`, store: `${seen} to it` }[kind] ?? `it to ${seen}` : 'it';
  const when = seen === null ? ', before anything had written it' : '';
  return `${threadName(recording, thread)}${whose} ${verb} ${what} on line ${line}${when}`;
}

/** @param {Scene} scene @param {Moment} moment */
function bugWords(scene, moment) {
  const finding = RUN.findings[moment.finding];
  const title = el('em', findingTitle(finding));
  if (!moment.other) {
    const caveat = 'This is where the thread first comes to that line; the recording does not have the bug itself. ';
    const { recording, steps } = scene.playback;
    const step = steps[moment.own.step ?? -1];
    const touch = moment.exact && step.touches.find(({ lane }) => lane === moment.own.thread % 32);
    const deed = touch
      ? [` ${VERBS[step.op.kind][1]} `, el('code', elementName(recording.arrays[step.array], touch.element))]
      : `, on line ${step.op.line}`;
    return {
      headline: [title, `: ${threadName(recording, moment.own.thread)}`, deed],
      detail: [!moment.exact && el('strong', caveat), capitalised(finding.message)],
    };
  }
  const pair = [moment.own, moment.other].sort((a, b) => (a.step ?? Infinity) - (b.step ?? Infinity));
  const [first, second] = pair.map((witness) => partInRace(scene, moment, witness));
  const element = elementName(scene.playback.recording.arrays[moment.array ?? 0], moment.element ?? 0);
  const cure = finding.message.split('in no fixed order. ')[1] ?? finding.message;
  return {
    headline: [title, ' on ', el('code', element)],
    detail: [
      el('strong', `${capitalised(first)}. ${capitalised(second)}. `),
      `A GPU may run them in either order. ${cure}`,
    ],
  };
}

/** @param {Scene} scene @return {{headline: Part, detail: Part}} */
export function narrate(scene) {
  return scene.moment ? bugWords(scene, scene.moment) : usualWords(scene);
}
