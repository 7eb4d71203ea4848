// The run, unpacked.

import { formatLarge, formatTime, sum } from 'common/format.js';

/** @type {RunData} */
export const RUN = JSON.parse(document.getElementById('run')?.textContent ?? '');
// The page shows advice as the mildest kind of finding.
RUN.findings = [...RUN.findings, ...RUN.advice ?? []];
export const RECORDINGS = RUN.recordings ?? [];
export const DEVICE = RUN.device ?? {};
export const TIMED = ['sampled', 'timed', 'forecast'].includes(RUN.mode ?? '');
export const LANES = Array.from({ length: 32 }, (_, lane) => lane);
export const SECTOR_BYTES = 32;
export const COMPUTE_METRIC = 'sm__throughput.avg.pct_of_peak_sustained_elapsed';
export const MEMORY_METRIC = 'gpu__compute_memory_throughput.avg.pct_of_peak_sustained_elapsed';
export const L2_METRIC = 'lts__throughput.avg.pct_of_peak_sustained_elapsed';
export const DRAM_METRIC = 'gpu__dram_throughput.avg.pct_of_peak_sustained_elapsed';
export const OCCUPANCY_METRIC = 'sm__maximum_warps_per_active_cycle_pct';

/** @param {Place} place */
export function placeKey(place) {
  return `${place.file}:${place.line}`;
}

/**
 * The line of the program that asked for a launch or a copy, or made a call, if it is known.
 * @param {{caller?: number}} record @return {Place|undefined}
 */
export function callerOf(record) {
  return RUN.callers[record.caller ?? -1];
}

/**
 * The index of the recording that has its moment, or -1.
 * @param {Finding} finding
 */
export function recordingOf(finding) {
  return RECORDINGS.findIndex(({ moments }) => moments.some((moment) => RUN.findings[moment.finding] === finding));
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

/** @param {Packed} values @param {string[]} names @return {any} */
function unpack(values, names) {
  return Object.fromEntries(values.flatMap((value, i) => value === null ? [] : [[names[i], value]]));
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
    ...RUN.no_work,
    lines: [],
  }));
  return [...RUN.kernels, ...unfinished].map((saved, index) => {
    const metrics = unpack(saved.metrics, RUN.metric_names.kernels);
    const detail = details.get(saved.name);
    const lines = (saved.lines ?? []).map(
      ([file, line, values]) => ({ file, line, costs: unpack(values, RUN.metric_names.lines) }),
    );
    const source = detail
      ? detail.source.map((line) => ({ ...placeOf(detail, line), text: line[2].replace(/\t/g, '    ') }))
      : [];
    return {
      ...saved,
      index,
      metrics,
      detail,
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

/** @param {number} weight */
export function formatWeight(weight) {
  return TIMED ? formatTime(weight) : formatLarge(weight);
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
 * The six heaviest kernels, or ops, have a colour each.
 * @param {number} index
 */
export function rankColour(index) {
  return ['blue', 'orange', 'sky', 'pink', 'yellow', 'ink'][index] ?? 'grey';
}

/** @param {Kernel} kernel */
export function kernelColour(kernel) {
  return rankColour(kernel.index);
}
