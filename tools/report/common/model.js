// The run, unpacked.

import { ratio, sum } from 'common/format.js';

/** @type {RunData} */
export const RUN = JSON.parse(document.getElementById('run')?.textContent ?? '');
// The page shows advice as the mildest kind of finding.
RUN.findings = [...RUN.findings, ...RUN.advice ?? []];
export const DEVICE = RUN.device ?? {};
export const TIMED = RUN.mode === 'sampled' || RUN.mode === 'timed';
export const LANES = Array.from({ length: 32 }, (_, lane) => lane);
export const SECTOR_BYTES = 32;
export const COMPUTE_METRIC = 'sm__throughput.avg.pct_of_peak_sustained_elapsed';
export const MEMORY_METRIC = 'gpu__compute_memory_throughput.avg.pct_of_peak_sustained_elapsed';
const L1_METRIC = 'l1tex__throughput.avg.pct_of_peak_sustained_active';
export const L2_METRIC = 'lts__throughput.avg.pct_of_peak_sustained_elapsed';
export const DRAM_METRIC = 'gpu__dram_throughput.avg.pct_of_peak_sustained_elapsed';
export const OCCUPANCY_METRIC = 'sm__maximum_warps_per_active_cycle_pct';
const STALL_METRIC = /^smsp__average_warps_issue_stalled_(\w+)_per_issue_active\.ratio$/;

/** @param {Place} place */
export function placeKey(place) {
  return `${place.file}:${place.line}`;
}

/** @param {Detail} detail @param {CodeLine|[number, number]} line @return {Place} */
export function placeOf(detail, line) {
  return { file: detail.files[line[0]], line: line[1] };
}

/** @param {number} mask @param {number} lane */
export function hasLane(mask, lane) {
  return (mask >>> lane & 1) === 1;
}

/** @param {number} mask */
export function laneCount(mask) {
  return sum(LANES, (lane) => Number(hasLane(mask, lane)));
}

/** @param {PackedMetrics} values @param {string[]} names @return {Metrics} */
function unpackMetrics(values, names) {
  return Object.fromEntries(values.flatMap((value, i) => value === null ? [] : [[names[i], value]]));
}

/**
 * The sum of a family of metrics.
 * @param {Metrics} metrics @param {string} stem @param {string[]} ops
 */
export function sumOfOps(metrics, stem, ops = ['ld', 'st', 'atom']) {
  return sum(ops, (op) => metrics[`${stem}_op_${op}.sum`] ?? 0);
}

/**
 * Over the whole launch, like the other levels; its metric counts only the cycles in which the SM has a warp.
 * @param {Metrics} metrics
 */
export function l1Busy(metrics) {
  return metrics[L1_METRIC] * ratio(metrics['sm__cycles_active.avg'], metrics['sm__cycles_elapsed.max']);
}

/** @param {Metrics} metrics @return {Costs} */
function costsOf(metrics) {
  const warpCycles = metrics['smsp__warps_active.sum'] ?? 0;
  const issues = ratio(warpCycles, metrics['smsp__average_warp_latency_per_inst_issued.ratio']);
  const stalls = Object.fromEntries(
    Object.entries(metrics).flatMap(([name, perIssue]) => {
      const reason = STALL_METRIC.exec(name)?.[1];
      return reason ? [[reason, Math.round(perIssue * issues)]] : [];
    }),
  );
  return {
    instructions: metrics['smsp__inst_executed.sum'] ?? 0,
    threadInstructions: metrics['smsp__thread_inst_executed_pred_on.sum'] ??
      metrics['smsp__thread_inst_executed.sum'] ?? 0,
    warpCycles,
    stalledCycles: warpCycles - (stalls.selected ?? 0) - (stalls.not_selected ?? 0),
    stalls,
    requests: sumOfOps(metrics, 'l1tex__t_requests_pipe_lsu_mem_global'),
    sectors: sumOfOps(metrics, 'l1tex__t_sectors_pipe_lsu_mem_global'),
    idealSectors: metrics.memory_l2_theoretical_sectors_global_ideal ?? 0,
    localSectors: sumOfOps(metrics, 'l1tex__t_sectors_pipe_lsu_mem_local'),
    sharedAccesses: sumOfOps(metrics, 'smsp__inst_executed', ['shared_ld', 'shared_st', 'shared_atom']),
    wavefronts: sumOfOps(metrics, 'l1tex__data_pipe_lsu_wavefronts_mem_shared'),
    conflicts: sumOfOps(metrics, 'l1tex__data_bank_conflicts_pipe_lsu_mem_shared'),
  };
}

/**
 * Heaviest first, then those that never finished a launch.
 * @return {Kernel[]}
 */
export function unpackKernels() {
  const details = new Map((RUN.details ?? []).map((detail) => [detail.kernel, detail]));
  const finished = new Set(RUN.kernels.map((kernel) => kernel.name));
  /** @type {SavedKernel[]} */
  const unfinished = [...details.keys()].filter((name) => !finished.has(name)).map((name) => ({
    name,
    launches: 0,
    metrics: [],
    lines: [],
  }));
  return [...RUN.kernels, ...unfinished].map((saved, index) => {
    const metrics = unpackMetrics(saved.metrics, RUN.metric_names.kernels);
    const detail = details.get(saved.name);
    const lines = (saved.lines ?? []).map(
      ([file, line, values]) => ({ file, line, costs: costsOf(unpackMetrics(values, RUN.metric_names.lines)) }),
    );
    const source = detail
      ? detail.source.map((line) => ({ ...placeOf(detail, line), text: line[2].replace(/\t/g, '    ') }))
      : [];
    return {
      ...saved,
      index,
      metrics,
      detail,
      costs: costsOf(metrics),
      time: metrics['gpu__time_duration.sum'] ?? 0,
      lines: new Map(lines.map((line) => [placeKey(line), line])),
      linesLeftOut: !saved.lines,
      source: new Map(source.map((line) => [placeKey(line), line])),
      findings: RUN.findings.filter((finding) => finding.kernel === saved.name),
    };
  });
}

/** @type {Kernel[]} */
export const kernels = []; // main.js fills it.

/**
 * Time, or in functional mode instructions.
 * @param {Kernel} kernel
 */
export function kernelWeight(kernel) {
  return TIMED ? kernel.time : kernel.costs.instructions;
}

/** @param {string} name */
export function kernelNamed(name) {
  return kernels.find((kernel) => kernel.name === name);
}

/**
 * The text of a line without its indentation, if it was recorded.
 * @param {Kernel|undefined} kernel @param {Place} place
 */
export function sourceAt(kernel, place) {
  return kernel?.source.get(placeKey(place))?.text.trim() ?? '';
}

/**
 * The six heaviest kernels have a colour each.
 * @param {Kernel} kernel
 */
export function kernelColour(kernel) {
  return ['blue', 'orange', 'sky', 'pink', 'yellow', 'ink'][kernel.index] ?? 'grey';
}
