// A kernel's source with the cost of each line, beside the PTX and the lowered instructions of the chosen one.

import { legend, modelled } from 'common/charts.js';
import { append, card, el, fill, nothing, selectable, switcher, table } from 'common/dom.js';
import { code, counted, formatCount, formatLarge, formatPercent, formatPlace, largest, ratio } from 'common/format.js';
import { placeKey, placeOf, TIMED } from 'common/model.js';
import { route, stayAt } from 'common/route.js';
import { STALL_FAMILIES, stallBar } from 'common/stalls.js';
import { lineFacts, listing } from 'kernel/line_panel.js';

/** @typedef {'warpCycles'|'stalledCycles'|'instructions'|'sectors'|'conflicts'} CostName */

/** @type {{name: string, cost: CostName, colour: string, timed?: boolean}[]} */
const SHADINGS = [
  { name: 'Time', cost: 'warpCycles', colour: 'orange', timed: true },
  { name: 'Stalls', cost: 'stalledCycles', colour: 'orange', timed: true },
  { name: 'Instructions', cost: 'instructions', colour: 'sky' },
  { name: 'Sectors', cost: 'sectors', colour: 'orange' },
  { name: 'Conflicts', cost: 'conflicts', colour: 'pink' },
];

/**
 * Every line that has text, a cost, code or a finding.
 * @param {Kernel} kernel
 */
function sourceRows(kernel) {
  const { detail } = kernel;
  const coded = detail ? detail.lowered.map((line) => placeOf(detail, line)) : [];
  /** @type {Map<string, SourceRow>} */
  const rows = new Map();
  for (const { file, line } of [...kernel.source.values(), ...kernel.lines.values(), ...coded, ...kernel.findings]) {
    const key = placeKey({ file, line });
    if (file) {
      rows.set(key, { file, line, text: kernel.source.get(key)?.text ?? '', costs: kernel.lines.get(key)?.costs });
    }
  }
  return [...rows.values()].sort((a, b) => a.file === b.file ? a.line - b.line : a.file < b.file ? -1 : 1);
}

/**
 * The columns in which this kernel has anything.
 * @param {Kernel} kernel
 */
function costColumns(kernel) {
  /** @type {[string, CostName][]} */
  const all = [['Time', 'warpCycles'], ['Instr.', 'instructions'], ['Sectors', 'sectors'], ['Conflicts', 'conflicts']];
  return all.filter(([, cost]) => kernel.costs[cost] > 0);
}

/** @param {Kernel} kernel @param {Costs} costs @param {number} longest The cycles that fill a bar. */
function costCells(kernel, costs, longest) {
  return costColumns(kernel).map(([, cost]) => {
    const value = costs[cost];
    const cell = el('td.number', { 'data-cost': cost, 'data-value': value });
    if (value === 0) return cell;
    if (cost === 'warpCycles') {
      const share = formatPercent(100 * value / kernel.costs.warpCycles);
      return append(cell, [
        { title: counted(value, 'warp cycle') },
        stallBar(costs, longest),
        el('span.percent', share),
      ]);
    }
    const excess = cost === 'sectors' ? ratio(costs.sectorsPerRequest, costs.idealPerRequest) : 0;
    const flag = el(
      'span.flag',
      { title: 'Times what coalesced accesses would need' },
      `${Number(excess.toPrecision(2))}×`,
    );
    return append(cell, [{ title: formatCount(value) }, excess >= 1.5 && flag, formatLarge(value)]);
  });
}

/** @param {Kernel} kernel @param {SourceRow[]} rows */
function sourceTable(kernel, rows) {
  const headings = costColumns(kernel).map(([name]) => `>${name}`);
  const longest = Math.max(...rows.map((row) => row.costs?.warpCycles ?? 0));
  const items = rows.map((row) => {
    const finding = kernel.findings.find((candidate) => placeKey(candidate) === placeKey(row));
    return el(
      'tr.line',
      el('td.number.faint', finding && el('span.mark', { title: finding.kind }, '!'), row.line),
      el('td.text', { colspan: row.costs ? 1 : 1 + headings.length }, {
        style: `--indent:${Math.min(24, row.text.length - row.text.trimStart().length)}`,
      }, code(row.text)),
      row.costs && costCells(kernel, row.costs, longest),
    );
  });
  const body = rows.map((row, i) => {
    const opensFile = row.file !== rows[i - 1]?.file;
    const skips = !opensFile && kernel.source.size > 0 && row.line > rows[i - 1].line + 1;
    return [
      (opensFile || skips) &&
      el('tr.break', el('td'), el('td', { colspan: 1 + headings.length }, opensFile ? el('bdi', row.file) : '⋯')),
      items[i],
    ];
  });
  const list = table(['>Line', 'Source', ...headings], body);
  append(
    list,
    kernel.launches > 0 &&
      el(
        'tfoot',
        el(
          'tr',
          el('td'),
          el('td', `The whole kernel, in ${counted(kernel.launches, 'launch', 'launches')}`),
          costCells(kernel, kernel.costs, kernel.costs.warpCycles),
        ),
      ),
  );
  return { list, items };
}

/** @param {Kernel} kernel */
export function sourceView(kernel) {
  if ((kernel.library || kernel.stand_in) && kernel.lines.size === 0 && !kernel.linesLeftOut) {
    return nothing('This is a library’s kernel, without source', 'The other views have its figures and its warps.');
  }
  const rows = sourceRows(kernel);
  if (rows.length === 0) {
    return nothing('The lines of this kernel were left out', 'The page stays small that way. The run’s JSON has them.');
  }
  const { list, items } = sourceTable(kernel, rows);
  const shadings = SHADINGS.filter(({ timed }) => TIMED || !timed);
  const shading = switcher('Shade by', shadings.map(({ name }) => name), (choice) => {
    const { cost, colour } = shadings.find(({ name }) => name === choice) ?? shadings[0];
    const most = Math.max(...rows.map((row) => row.costs?.[cost] ?? 0));
    list.className = `source ${colour}`;
    rows.forEach((row, i) =>
      items[i].style.setProperty('--heat', String(Math.sqrt(ratio(row.costs?.[cost] ?? 0, most))))
    );
  });

  const [title, panel] = [el('span.name'), el('div.panel')];
  const asked = rows.findIndex((row) => placeKey(row) === route.place);
  const [flagged = -1] = kernel.findings.map((finding) =>
    rows.findIndex((row) => placeKey(row) === placeKey(finding) && (row.costs || finding.severity !== 'advice'))
  ).filter((index) => index >= 0);
  let chosen = [asked, flagged].find((index) => index >= 0) ??
    largest(rows, (row) => row.costs?.[shadings[0].cost] ?? 0);
  let whole = false;
  const showLine = () => {
    const [row, { detail }] = [rows[chosen], kernel];
    fill(title, formatPlace(row));
    fill(
      panel,
      el('div.facts', { 'aria-live': 'polite' }, lineFacts(kernel, row)),
      detail
        ? [
          listing('PTX', detail, detail.ptx, placeKey(row), whole),
          listing('Lowered', detail, detail.lowered, placeKey(row), whole),
        ]
        : el('p.note', 'No code was recorded for this kernel.'),
    );
  };
  const extent = switcher('Code shown', ['This line', 'All'], (choice) => {
    whole = choice === 'All';
    showLine();
  });
  selectable(items, chosen, (index) => {
    chosen = index;
    stayAt(placeKey(rows[index]));
    showLine();
  });
  const note = [
    kernel.source.size === 0 &&
    (kernel.detail ? 'The source file was not found when the kernel ran. ' : 'The source was not recorded. '),
    kernel.linesLeftOut && 'Its figures by line were left out of the page; the run’s JSON has them. ',
    TIMED &&
    'A wait counts on the instruction that is held up: the one that uses a slow load, or that follows a barrier.',
  ];
  return el(
    'div.split.source-view',
    card('Source', [modelled(), shading], el('div.scroll', list), TIMED && legend(STALL_FAMILIES), el('p.note', note)),
    card(title, kernel.detail && extent, panel),
  );
}
