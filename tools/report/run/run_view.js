// The whole run.

import { bar, barList, modelled } from 'common/charts.js';
import { card, el, heading, nothing, switcher, table, tile } from 'common/dom.js';
import { findingList } from 'common/findings.js';
import {
  counted,
  formatBytes,
  formatCount,
  formatLarge,
  formatPercent,
  formatShort,
  formatTime,
  ratio,
  sum,
} from 'common/format.js';
import {
  COMPUTE_METRIC,
  DEVICE,
  formatWeight,
  kernelColour,
  kernels,
  kernelWeight,
  MEMORY_METRIC,
  RUN,
  TIMED,
} from 'common/model.js';
import { kernelLink, link } from 'common/route.js';
import { omissions } from 'run/about_view.js';
import { hostCard, migrationCard } from 'run/host.js';
import { lossCard } from 'run/loss.js';
import { rooflineCard } from 'run/roofline.js';
import { timelineCard } from 'run/timeline.js';
import { moduleBars, stepTiles } from 'training/training_view.js';

const KERNELS_SHOWN_AT_FIRST = 8;
const GROUPS_SHOWN = 8;

function runHeading() {
  const training = RUN.training;
  const where = RUN.device ? `a simulated ${DEVICE.name}` : `the ${training?.backend ?? 'cpu'} backend`;
  const what = training?.model
    ? `Training ${training.model} on ${training.data}, with`
    : `${kernels.length === 1 ? kernels[0].name : counted(kernels.length, 'kernel')} on`;
  const facts = [
    DEVICE.description,
    DEVICE.sm_count && `${counted(DEVICE.sm_count, 'SM')} at ${formatCount(DEVICE.clock_mhz)} MHz`,
    RUN.mode && `${RUN.mode} mode`,
    training?.parameters &&
    `${counted(training.parameters, 'parameter')}, batch ${training.batch}, ${training.optimizer} at ${training.lr}`,
  ];
  return heading(`${what} ${where}`, facts.filter(Boolean).join(' · '));
}

function runTiles() {
  const { totals, training } = RUN;
  /** @param {string} severity */
  const found = (severity) => RUN.findings.filter((finding) => finding.severity === severity).length;
  const accuracy = training?.test_accuracy;
  /** @type {[string, string]} */
  const copies = RUN.migrations?.length ? ['migration', 'copies or migrations'] : ['copy', 'copies'];
  const lost = totals?.host_memory_ns ?? 0;
  return el(
    'dl.tiles',
    totals && [
      TIMED &&
      tile(['Time ', modelled()], formatTime(totals.time_ns ?? 0), `${formatTime(totals.kernel_ns ?? 0)} in kernels`),
      lost >= 1 && tile(['Host memory ', modelled()], formatTime(lost), 'added to launches'),
      RUN.step ? stepTiles(RUN.step) : [
        tile('Launches', formatCount(totals.launches), `of ${counted(RUN.kernels.length, 'kernel')}`),
        tile('Instructions', formatLarge(totals.instructions), 'one for each warp'),
        tile('Copied', formatBytes(totals.copy_bytes), `in ${counted(totals.copies, ...copies)}`),
      ],
      tile(
        'Findings',
        RUN.findings.length,
        `${counted(found('error'), 'error')}, ${counted(found('warning'), 'warning')}`,
      ),
    ],
    typeof accuracy === 'number' &&
      tile('Test accuracy', `${(100 * accuracy).toFixed(1)}%`, `after ${counted(training?.steps ?? 0, 'step')}`),
  );
}

/** @param {Totals[]} groups */
function groupBars(groups) {
  const weighed = groups.map((group) => ({
    name: group.name || '(none)',
    weight: TIMED ? (group.kernel_ns ?? 0) + (group.host_memory_ns ?? 0) + (group.copy_ns ?? 0) : group.instructions,
  })).sort((a, b) => b.weight - a.weight);
  const whole = sum(weighed, ({ weight }) => weight);
  if (weighed.length > GROUPS_SHOWN) {
    const rest = weighed.splice(GROUPS_SHOWN - 1);
    weighed.push({ name: `${rest.length} others`, weight: sum(rest, ({ weight }) => weight) });
  }
  return barList(weighed.map(({ name, weight }) => ({
    label: name,
    title: name,
    colour: 'blue',
    share: ratio(weight, whole),
    value: formatWeight(weight),
  })));
}

function groupCards() {
  return Object.entries({ phase: RUN.phases, module: RUN.modules, range: RUN.ranges, op: RUN.ops })
    .filter(([part, groups]) => groups?.some((group) => group.name) || (part === 'module' && RUN.step))
    .slice(0, RUN.training ? 2 : undefined)
    .map(([part, groups]) => {
      const title = `${TIMED ? 'Time' : 'Instructions'} by ${part}`;
      if (part !== 'module' || !RUN.step) return card(title, modelled(), groupBars(groups ?? []));
      return card(title, link({ view: 'training' }, 'in one step →'), moduleBars(RUN.step.layers, GROUPS_SHOWN));
    });
}

function kernelTable() {
  const whole = sum(kernels, kernelWeight);
  const headings = TIMED
    ? ['>Time', '>Launches', 'Limited by', '>Compute', '>Memory']
    : ['>Instructions', '>Launches', '>Sectors/request', '>Bank conflicts'];
  const rows = kernels.map((kernel) => {
    const { metrics, costs } = kernel;
    const name = el('td.name', kernel.stand_in && el('span.faint.stand-in', 'stand-in'), kernelLink(kernel));
    if (kernel.launches === 0) {
      return el('tr', name, el('td.faint', { colspan: headings.length + 2 }, 'did not finish'));
    }
    const share = ratio(kernelWeight(kernel), whole);
    const figures = TIMED
      ? [formatPercent(metrics[COMPUTE_METRIC]), formatPercent(metrics[MEMORY_METRIC])]
      : [formatShort(costs.sectorsPerRequest), formatLarge(costs.conflicts)];
    return el(
      'tr',
      name,
      el('td.share', bar([kernelColour(kernel), share])),
      [formatPercent(100 * share), formatWeight(kernelWeight(kernel)), formatCount(kernel.launches)].map((text) =>
        el('td.number', text)
      ),
      TIMED && el('td', kernel.limited_by),
      figures.map((text) => el('td.number', text)),
    );
  });
  const list = table(['Kernel', '', '>Share', ...headings], rows);
  const aside = [
    modelled(),
    rows.length > KERNELS_SHOWN_AT_FIRST &&
    switcher('Kernels listed', [`Heaviest ${KERNELS_SHOWN_AT_FIRST}`, `All ${rows.length}`], (choice) => {
      rows.forEach((row, i) => (row.hidden = i >= KERNELS_SHOWN_AT_FIRST && !choice.startsWith('All')));
    }),
  ];
  return card(`${TIMED ? 'Time' : 'Instructions'} by kernel`, aside, el('div.wide', list));
}

export function runView() {
  const bugs = RUN.findings.filter((finding) => finding.severity !== 'advice');
  const advice = RUN.findings.filter((finding) => finding.severity === 'advice');
  const cards = [...(RUN.training ? [lossCard(RUN.training)] : []), ...groupCards()];
  const idle = RUN.device
    ? nothing('No kernel was launched', 'Once a program launches one, this page leads from here down to a single warp.')
    : nothing('Nothing ran on the simulated GPU', 'Train with --backend simt to see inside the kernels.');
  return [
    runHeading(),
    runTiles(),
    bugs.length > 0 && findingList(bugs, 4, true),
    cards.length > 0 && el('div.columns.thirds', cards),
    kernels.length > 0 ? kernelTable() : idle,
    RUN.migrations?.length ? migrationCard(RUN.migrations) : null,
    advice.length > 0 && findingList(advice, 4, true),
    TIMED && [timelineCard(), RUN.host_lines.length > 0 && hostCard(RUN.host_lines), rooflineCard()],
    el('p.note', omissions().map((text) => `${text} `), link({ view: 'about' }, 'About these figures →')),
  ];
}
