// The run along simulated time: rows for the host, and for each stream's launches, copies and page faults.

import { legend, modelled } from 'common/charts.js';
import { card, el } from 'common/dom.js';
import { counted, formatBytes, formatPlace, formatSize, formatTime } from 'common/format.js';
import { callerOf, kernelColour, kernels, RUN } from 'common/model.js';
import { go } from 'common/route.js';
import { TrackView } from 'common/tracks.js';

const LAUNCHES_SHOWN_AT_FIRST = 120;
const MOST_STREAMS = 16;
/** The rows of the host's threads come before every stream. */
const HOST = -1;
/** A stream's rows. The second to the fourth hold what lies within its launches. */
const ROWS = ['kernels', 'faults', 'PCIe in', 'PCIe out', 'copies', 'host fn'];
const MEANINGS = {
  slate: 'copy, call or host function',
  wait: 'the host waits',
  needless: 'needless wait',
  fault: 'page faults or zero-copy',
};

/** @typedef {Span&{stream: number, row: string}} RowSpan */

/** @param {number} [thread] */
function hostRow(thread) {
  return thread ? `host thread ${thread}` : 'host';
}

/** @param {Label} work */
function extentOf(work) {
  const start = work.start_ns ?? 0;
  return { start, end: start + (work.duration_ns ?? 0), stream: work.stream ?? 0 };
}

/** @param {Label} work */
function timelineRemarks(work) {
  const caller = callerOf(work);
  const path = [work.range, work.phase, work.module, work.op].filter(Boolean).join(' › ');
  const label = [path, caller && formatPlace(caller)].filter(Boolean).join(' · ');
  return [` takes ${formatTime(work.duration_ns ?? 0)} from ${formatTime(work.start_ns ?? 0)}`, label && ` · ${label}`];
}

/** @param {ListedLaunch} launch @return {RowSpan} */
function launchSpan(launch) {
  const kernel = kernels[launch.kernel];
  const shape = launch.grid && launch.block && ` · grid ${formatSize(launch.grid)}, block ${formatSize(launch.block)}`;
  const losses = Object.entries({
    'lost to host memory': launch.host_memory_ns ?? 0,
    'lost to other streams': launch.sharing_ns ?? 0,
    'waiting for a flag': launch.polling_ns ?? 0,
  }).filter(([, time]) => time >= 1).map(([cause, time]) => ` · ${formatTime(time)} ${cause}`);
  return {
    ...extentOf(launch),
    row: 'kernels',
    colour: kernelColour(kernel),
    describe: () => [el('strong', kernel.name), timelineRemarks(launch), losses, shape, ` · ${launch.timing}`],
    open: () => go({ view: 'kernel', kernel: kernel.index, place: '' }),
  };
}

/** @param {ListedCopy} copy @return {RowSpan} */
function copySpan(copy) {
  const inward = copy.kind === 'host_to_device';
  const how = {
    staged: ' of pageable memory',
    prefetch: ' prefetched',
    zero_copy: ' of zero-copy memory',
    fault: ` in ${counted(copy.faults ?? 0, 'page fault')}`,
  }[copy.route ?? ''] ?? '';
  const place = {
    fault: inward ? { row: 'faults', colour: 'fault' } : { row: 'host', colour: 'fault', stream: HOST },
    zero_copy: { row: inward ? 'PCIe in' : 'PCIe out', colour: 'fault' },
  }[copy.route ?? ''] ?? { row: 'copies', colour: 'slate' };
  const title = `${formatBytes(copy.bytes)}${how}, ${copy.kind.replace(/_/g, ' ')},`;
  return { ...extentOf(copy), ...place, describe: () => [el('strong', title), timelineRemarks(copy)] };
}

/** @param {HostRecord} record @return {RowSpan} */
function hostSpan(record) {
  const remark = record.activity === 'wait' && (record.needless ? ' · a needless wait' : ' · the host waits');
  return {
    ...extentOf(record),
    ...(record.activity === 'function' ? { row: 'host fn' } : { row: hostRow(record.thread), stream: HOST }),
    colour: record.needless ? 'needless' : remark ? 'wait' : 'slate',
    describe: () => [el('strong', record.call), timelineRemarks(record), remark],
  };
}

/** @param {Span[]} spans */
function endOf(spans) {
  return Math.max(0, ...spans.map((span) => span.end));
}

/** @param {RowSpan[]} spans @param {number[]} streams @return {Track[]} */
function timelineTracks(spans, streams) {
  /** @param {string} label @param {number} stream @param {string} row */
  const track = (label, stream, row) => ({
    label,
    height: row === 'kernels' ? 30 : 18,
    gap: 4,
    spans: spans.filter((span) => span.stream === stream && span.row === row).sort((a, b) => a.start - b.start),
  });
  const ofStreams = streams.slice(0, MOST_STREAMS).flatMap((stream) =>
    ROWS.map((row) => track(streams.length > 1 ? `stream ${stream} ${row}` : row, stream, row))
  );
  const ofThreads = Array.from({ length: MOST_STREAMS }, (_, thread) => track(hostRow(thread), HOST, hostRow(thread)));
  return [...ofThreads, ...ofStreams].filter((each) => each.spans.length > 0);
}

export function timelineCard() {
  const launches = RUN.launches.map(launchSpan);
  const copies = RUN.copies.map(copySpan);
  const host = RUN.host.map(hostSpan);
  const spans = [...launches, ...copies, ...host];
  // It stops where the first list does, or the rest would look idle. The host runs ahead, so its row ends by itself.
  const end = Math.min(
    endOf(spans),
    RUN.launches_left_out ? endOf(launches) : Infinity,
    RUN.copies_left_out ? endOf(copies) : Infinity,
  );
  if (end === 0) return null;

  const streams = [...new Set(spans.map((span) => span.stream))].filter((id) => id !== HOST).sort((a, b) => a - b);
  const shown = RUN.launches[LAUNCHES_SHOWN_AT_FIRST]?.start_ns || end;
  const unit = end < 1e7 ? { size: 1e3, name: 'µs' } : { size: 1e6, name: 'ms' };
  const view = new TrackView({
    label: 'Timeline of launches and copies',
    tracks: timelineTracks(spans, streams),
    end,
    shown,
    shortest: 1000,
    format: (time) => `${(time / unit.size).toLocaleString('en-US', { maximumFractionDigits: 4 })} ${unit.name}`,
  });
  const named = kernels.filter((kernel) => kernel.launches > 0);
  const entries = named.slice(0, 7).map((kernel, i) => ({
    colour: kernelColour(kernel),
    label: i < 6 ? kernel.name : 'other kernels',
  }));
  for (const [colour, label] of host.length > 0 ? Object.entries(MEANINGS) : []) {
    if (spans.some((span) => span.colour === colour)) entries.push({ colour, label });
  }
  const hostEnd = endOf(host.filter((span) => span.stream === HOST));
  const notes = [
    (RUN.launches_left_out || RUN.copies_left_out) &&
    `Only the first ${formatTime(end)} of ${formatTime(RUN.totals?.time_ns ?? 0)} are listed launch by launch.`,
    RUN.host_left_out && `The host’s row ends at ${formatTime(hostEnd)}, where its list does.`,
    streams.length > MOST_STREAMS && `Only ${MOST_STREAMS} of ${streams.length} streams are drawn.`,
  ].filter(Boolean);
  return card(
    'Timeline',
    [modelled(), view.controls],
    view.picture,
    view.readout,
    legend(entries),
    notes.length > 0 && el('p.note', notes.join(' ')),
  );
}
