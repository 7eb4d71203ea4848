// One step of training: where its time goes, how near its ops come to the device's limits, and what fills its memory.

import { bar, legend, modelled } from 'common/charts.js';
import { card, el, fill, heading, switcher, tile } from 'common/dom.js';
import { findingList } from 'common/findings.js';
import {
  counted,
  formatBytes,
  formatCount,
  formatFlops,
  formatPercent,
  formatTime,
  ratio,
  sum,
} from 'common/format.js';
import { DEVICE, formatWeight, RUN, TIMED } from 'common/model.js';
import { memoryCard } from 'training/memory.js';
import { opsCard } from 'training/ops.js';

const MODULES_SHOWN = 16;
const PHASES = [
  { name: 'forward', label: 'forward', colour: 'blue' },
  { name: 'backward', label: 'backward', colour: 'orange' },
  { name: 'step', label: 'optimizer', colour: 'slate' },
];

/** @param {StepWork} work */
function weightOf(work) {
  return work.time_ns ?? work.instructions;
}

/** @param {Step} step */
export function stepTiles(step) {
  const { time_ns: time = 0, overhead_ns: overhead = 0, memory } = step;
  return [
    TIMED && [
      tile(
        ['A step ', modelled()],
        formatTime(time),
        `${formatPercent(100 * ratio(overhead, time))} launch overhead`,
      ),
      tile(
        ['Of peak ', modelled()],
        formatPercent(step.percent_of_peak ?? 0),
        `${formatFlops(1e9 * ratio(step.flops, time))}/s, ${step.arithmetic}`,
      ),
    ],
    memory &&
    tile(
      'Peak memory',
      formatBytes(memory.peak_bytes),
      `${formatPercent(100 * ratio(memory.peak_bytes, DEVICE.memory_mib * 2 ** 20))} of the device’s`,
    ),
  ];
}

/**
 * Bars split by phase, the longest as wide as there is room for.
 * @param {StepGroup[]} groups @param {number} most
 */
export function moduleBars(groups, most) {
  const rows = groups.map((group) => ({
    name: group.name,
    weights: PHASES.map(({ name }) => (group.ns_by_phase ?? group.instructions_by_phase)?.[name] ?? 0),
  }));
  if (rows.length > most) {
    const rest = rows.splice(most - 1);
    rows.push({ name: `${rest.length} others`, weights: PHASES.map((_, i) => sum(rest, (row) => row.weights[i])) });
  }
  const totals = rows.map(({ weights }) => sum(weights, Number));
  const [longest, whole] = [Math.max(...totals), sum(totals, Number)];
  return el(
    'div.bars.shares',
    rows.map(({ name, weights }, row) => [
      el('span.name', { title: name }, name),
      bar(...PHASES.map(({ colour }, i) => /** @type {[string, number]} */ ([colour, ratio(weights[i], longest)]))),
      el('span.number', formatWeight(totals[row])),
      el('span.number.faint', formatPercent(100 * ratio(totals[row], whole))),
    ]),
  );
}

/** @param {Step} step */
function modulesCard(step) {
  const body = el('div');
  /** @type {Record<string, () => Part>} */
  const lists = { Heaviest: () => moduleBars(step.layers, MODULES_SHOWN) };
  if (step.layers.length < step.modules.length || step.layers.length > MODULES_SHOWN) {
    lists[`All ${step.modules.length}`] = () => moduleBars(step.modules, step.modules.length);
  }
  const buttons = switcher('Modules listed', Object.keys(lists), (choice) => fill(body, lists[choice]()));
  const phases = PHASES.map(({ name, label, colour }) => {
    const weight = sum(step.modules, (group) => (group.ns_by_phase ?? group.instructions_by_phase)?.[name] ?? 0);
    return { colour, label: `${label} ${formatPercent(100 * ratio(weight, weightOf(step)))}` };
  });
  return card(
    `${TIMED ? 'Time' : 'Instructions'} by module`,
    [modelled(), Object.keys(lists).length > 1 && buttons],
    legend(phases),
    body,
    step.layers.length < step.modules.length && el('p.note', 'A * stands for all the modules of a list.'),
  );
}

/** @param {Step} step */
export function trainingView(step) {
  const { training } = RUN;
  const advice = RUN.findings.filter((finding) => finding.severity === 'advice' && !finding.file);
  const facts = [
    training?.model && `${[training.model, training.size].join(' ').trim()} with a batch of ${training.batch}`,
    training?.precision,
    `a simulated ${DEVICE.name}`,
    `${formatFlops(step.flops)} in ${counted(step.launches, 'launch', 'launches')}`,
  ];
  return [
    heading(`Step ${formatCount(step.number)} of ${formatCount(step.steps)}`, facts.filter(Boolean).join(' · ')),
    el('dl.tiles', stepTiles(step)),
    advice.length > 0 && findingList(advice, 4, false),
    modulesCard(step),
    TIMED && opsCard(step),
    step.memory && memoryCard(step.memory),
  ];
}
