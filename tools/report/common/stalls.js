// What warps wait for. Nsight Compute's reasons fall into families, which have the same colour in every view.

import { bar, barList, modelled } from 'common/charts.js';
import { card, el } from 'common/dom.js';
import { capitalised, formatPercent, formatShort, ratio, sum } from 'common/format.js';
import { link } from 'common/route.js';

export const STALL_FAMILIES = [
  { colour: 'ink', label: 'issuing', reasons: ['selected'] },
  { colour: 'yellow', label: 'ready, not chosen', reasons: ['not_selected'] },
  { colour: 'orange', label: 'global memory', reasons: ['long_scoreboard', 'lg_throttle', 'drain', 'membar'] },
  { colour: 'pink', label: 'shared memory, special ops', reasons: ['short_scoreboard', 'mio_throttle'] },
  { colour: 'sky', label: 'arithmetic', reasons: ['wait', 'math_pipe_throttle'] },
  { colour: 'blue', label: 'barrier', reasons: ['barrier'] },
  { colour: 'grey', label: 'branch, sleep', reasons: ['branch_resolving', 'sleeping'] },
];

const STALL_WORDS = new Map(Object.entries({
  selected: 'issuing an instruction',
  not_selected: 'ready, but not chosen',
  long_scoreboard: 'waiting for global memory',
  lg_throttle: 'queueing for global memory',
  drain: 'finishing accesses after exit',
  membar: 'waiting at a fence',
  short_scoreboard: 'waiting for shared or special ops',
  mio_throttle: 'queueing for shared memory',
  wait: 'waiting for arithmetic',
  math_pipe_throttle: 'queueing for a busy pipe',
  barrier: 'waiting at a barrier',
  branch_resolving: 'waiting for a branch',
  sleeping: 'asleep',
}));

/** @param {string} reason */
export function stallColour(reason) {
  return STALL_FAMILIES.find((family) => family.reasons.includes(reason))?.colour ?? 'grey';
}

/** @param {string} reason */
export function stallWords(reason) {
  return STALL_WORDS.get(reason) ?? reason;
}

/** @param {Costs} costs @param {number} whole The cycles that would fill the bar. */
export function stallBar(costs, whole) {
  return bar(...STALL_FAMILIES.map(({ colour, reasons }) => /** @type {[string, number]} */ (
    [colour, ratio(sum(reasons, (reason) => costs.stalls[reason] ?? 0), whole)]
  )));
}

/**
 * The reasons that occurred, largest first.
 * @param {Costs} costs
 */
export function stallsByShare(costs) {
  return Object.entries(costs.stalls)
    .filter(([, cycles]) => cycles > 0)
    .map(([reason, cycles]) => ({ reason, share: cycles / costs.warpCycles }))
    .sort((a, b) => b.share - a.share);
}

/** @param {Kernel} kernel */
export function stallCard(kernel) {
  const rows = stallsByShare(kernel.costs).map(({ reason, share }) => ({
    label: [capitalised(stallWords(reason)), ' ', el('small', reason)],
    title: reason,
    colour: stallColour(reason),
    share,
    value: formatPercent(100 * share),
  }));
  const perIssue = kernel.metrics['smsp__average_warp_latency_per_inst_issued.ratio'] ?? 0;
  return card(
    'Where warps spend their cycles',
    modelled(),
    barList(rows),
    el(
      'p.note',
      `A warp issues once in ${formatShort(perIssue)} cycles. Waiting costs nothing while other warps can issue. `,
      link({ view: 'cycles' }, 'See it cycle by cycle →'),
    ),
  );
}
