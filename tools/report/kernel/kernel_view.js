// One kernel: why it takes as long as it does.

import { bar, barList, modelled } from 'common/charts.js';
import { card, el, heading, table, tile } from 'common/dom.js';
import { findingList } from 'common/findings.js';
import {
  capitalised,
  formatCount,
  formatLarge,
  formatPercent,
  formatPlace,
  formatShort,
  formatTime,
  largest,
  ratio,
  sum,
} from 'common/format.js';
import {
  callerOf,
  COMPUTE_METRIC,
  DRAM_METRIC,
  kernels,
  kernelWeight,
  L2_METRIC,
  OCCUPANCY_METRIC,
  RUN,
  TIMED,
} from 'common/model.js';
import { link, quotedLine } from 'common/route.js';
import { stallBar, stallCard } from 'common/stalls.js';
import { memoryCard } from 'kernel/memory_chart.js';
import { occupancyCard } from 'kernel/occupancy.js';

/** @param {Kernel} kernel */
function kernelHeading(kernel) {
  const limit = kernel.limited_by;
  if (kernel.launches === 0) {
    return heading([el('bdi', kernel.name), ' did not finish'], 'So there are no figures for it.');
  }
  if (!limit) {
    return heading(
      kernel.name,
      'Functional mode counts, and has no time. Run with --mode sampled to see what limits this kernel.',
    );
  }
  // A limit's meaning ends with a general cure, which advice on this very kernel makes needless.
  const hasAdvice = kernel.findings.some(({ severity }) => severity === 'advice');
  const meaning = Object.entries(RUN.limits).find(([name]) => name === limit)?.[1];
  return heading(
    [el('bdi', kernel.name), limit === 'balanced' ? ' is ' : ' is limited by ', el('em', limit)],
    meaning && `${capitalised(hasAdvice ? `${meaning.split(';')[0]}; the advice below names a cause` : meaning)}.`,
  );
}

/** @param {Kernel} kernel */
function authorNote(kernel) {
  if (kernel.stand_in) {
    return el('p.note', 'This is our stand-in for a kernel of NVIDIA’s libraries, whose own figures would differ.');
  }
  return kernel.full_name &&
    el(
      'details.note',
      el('summary', `This is a kernel of ${kernel.library}. Its full name`),
      el('code', kernel.full_name),
    );
}

/** @param {Kernel} kernel */
function kernelTiles(kernel) {
  const { metrics, costs } = kernel;
  const achieved = metrics['sm__warps_active.avg.pct_of_peak_sustained_active'];
  const share = formatPercent(100 * ratio(kernelWeight(kernel), sum(kernels, kernelWeight)));
  const waves = formatShort(metrics.launch__waves_per_multiprocessor);
  const possible = formatPercent(metrics[OCCUPANCY_METRIC]);
  return el(
    'dl.tiles',
    TIMED && tile(
      ['Time ', modelled()],
      formatTime(kernel.time),
      kernel.launches > 1 ? `${formatTime(kernel.time / kernel.launches)} for each launch` : 'launch overhead included',
    ),
    tile(
      'Launches',
      formatCount(kernel.launches),
      `${share} of all kernel ${TIMED ? 'time' : 'work'}`,
    ),
    tile(
      kernel.launches_differ ? 'Blocks, largest launch' : 'Blocks',
      formatLarge(metrics.launch__grid_size),
      `of ${formatCount(metrics.launch__block_size)} threads; ${waves} waves`,
    ),
    tile(
      'Instructions',
      formatLarge(costs.instructions),
      `${formatShort(costs.activeLanes)} of 32 lanes on average`,
    ),
    TIMED
      ? tile('Occupancy', formatPercent(achieved), `of a possible ${possible}`)
      : tile('Occupancy', possible, 'at most'),
  );
}

/** @param {Kernel} kernel */
function peakCard(kernel) {
  const { metrics } = kernel;
  const parts = Object.entries({
    'Issue and arithmetic': metrics[COMPUTE_METRIC],
    'L1 and shared memory': kernel.memory.l1Busy,
    'L2': metrics[L2_METRIC],
    'DRAM': metrics[DRAM_METRIC],
  });
  const busiest = largest(parts, ([, percent]) => percent);
  return card(
    'How near each part is to its peak',
    modelled(),
    barList(parts.map(([label, percent], i) => ({
      label: el(i === busiest ? 'strong' : 'span', label),
      colour: i === busiest ? 'blue' : 'grey',
      share: percent / 100,
      value: formatPercent(percent),
    }))),
  );
}

/** @param {Kernel} kernel */
function costliestLinesCard(kernel) {
  /** @param {Costs} costs */
  const weight = (costs) => TIMED ? costs.warpCycles : costs.instructions;
  const lines = [...kernel.lines.values()].sort((a, b) => weight(b.costs) - weight(a.costs)).slice(0, TIMED ? 4 : 10);
  if (lines.length === 0) return null;
  const whole = weight(kernel.costs);
  return card(
    TIMED ? 'Lines that warps spend most time on' : 'Lines with most instructions',
    [modelled(), link({ view: 'source' }, 'All lines →')],
    el(
      'div.bars.lines',
      lines.map((line) => [
        quotedLine(kernel, line),
        TIMED ? stallBar(line.costs, whole) : bar(['blue', ratio(weight(line.costs), whole)]),
        el('span.number', formatPercent(100 * ratio(weight(line.costs), whole))),
      ]),
    ),
  );
}

/**
 * For a kernel without lines, the ops and the program's lines that launch it.
 * @param {Kernel} kernel
 */
function launchersCard(kernel) {
  /** @type {Map<string, number>} */
  const counts = new Map();
  const launches = RUN.launches.filter((launch) => launch.kernel === kernel.index && launch.op);
  for (const launch of launches) {
    const caller = callerOf(launch);
    const name = [launch.op, caller && formatPlace(caller)].filter(Boolean).join(' at ');
    counts.set(name, (counts.get(name) ?? 0) + 1);
  }
  if (counts.size === 0) return null;
  return card(
    'Launched by',
    launches.length < kernel.launches && `of the first ${formatCount(launches.length)} launches`,
    barList(
      [...counts].sort((a, b) => b[1] - a[1]).slice(0, 6).map(([name, count]) => ({
        label: name,
        title: name,
        colour: 'blue',
        share: count / launches.length,
        value: formatCount(count),
      })),
    ),
  );
}

/** @param {Kernel} kernel */
function metricsCard(kernel) {
  const rows = RUN.glossary.filter(({ name }) => name in kernel.metrics).map(({ name, unit, kind, description }) =>
    el(
      'tr',
      el('td', el('code', name), el('div.faint', description)),
      el('td.number', kernel.metrics[name].toLocaleString('en-US', { maximumFractionDigits: 2 })),
      el('td', unit),
      el('td', kind),
    )
  );
  return el(
    'details.card',
    el('summary', 'Every metric, under Nsight Compute’s names'),
    table(['Metric', '>Value', 'Unit', 'Kind'], rows),
  );
}

/** @param {Kernel} kernel */
export function kernelView(kernel) {
  const findings = kernel.findings.length > 0 && findingList(kernel.findings, 3, false);
  if (kernel.launches === 0) return [kernelHeading(kernel), findings];
  return [
    kernelHeading(kernel),
    authorNote(kernel),
    kernelTiles(kernel),
    findings,
    el(
      'div.columns',
      TIMED && peakCard(kernel),
      costliestLinesCard(kernel) ?? launchersCard(kernel),
      memoryCard(kernel),
      TIMED && stallCard(kernel),
    ),
    occupancyCard(kernel),
    metricsCard(kernel),
  ];
}
