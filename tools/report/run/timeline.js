// Launches and copies along simulated time, a row for each stream.

import { legend, modelled } from 'common/charts.js';
import { card, el } from 'common/dom.js';
import { formatBytes, formatSize, formatTime } from 'common/format.js';
import { kernelColour, kernels, RUN } from 'common/model.js';
import { go } from 'common/route.js';
import { TrackView } from 'common/tracks.js';

const LAUNCHES_SHOWN_AT_FIRST = 120;
const MOST_STREAMS = 16;

/** @param {Label} work */
function timelineRemarks(work) {
  const label = [work.phase, work.module, work.op].filter(Boolean).join(' › ');
  return [` takes ${formatTime(work.duration_ns ?? 0)} from ${formatTime(work.start_ns ?? 0)}`, label && ` · ${label}`];
}

/** @return {(Span&{stream: number, row: string})[]} */
function timelineSpans() {
  /** @param {Label} work */
  const extent = (work) => {
    const start = work.start_ns ?? 0;
    return { start, end: start + (work.duration_ns ?? 0), stream: work.stream ?? 0 };
  };
  const launches = RUN.launches.map((launch) => {
    const kernel = kernels[launch.kernel];
    const shape = launch.grid && launch.block &&
      ` · grid ${formatSize(launch.grid)}, block ${formatSize(launch.block)}`;
    return {
      ...extent(launch),
      row: 'kernels',
      colour: kernelColour(kernel),
      describe: () => [el('strong', kernel.name), timelineRemarks(launch), shape, ` · ${launch.timing}`],
      open: () => go({ view: 'kernel', kernel: kernel.index, place: '' }),
    };
  });
  const copies = (RUN.copies ?? []).map((copy) => ({
    ...extent(copy),
    row: 'copies',
    colour: 'slate',
    describe:
      () => [el('strong', `${formatBytes(copy.bytes)}, ${copy.kind.replace(/_/g, ' ')},`), timelineRemarks(copy)],
  }));
  return [...launches, ...copies];
}

export function timelineCard() {
  const spans = timelineSpans();
  /** @param {string} row */
  const endOf = (row) => Math.max(0, ...spans.filter((span) => span.row === row).map((span) => span.end));
  // It stops where the first list does, or the rest would look idle.
  const end = Math.min(
    Math.max(endOf('kernels'), endOf('copies')),
    RUN.launches_left_out ? endOf('kernels') : Infinity,
    RUN.copies_left_out ? endOf('copies') : Infinity,
  );
  if (end === 0) return null;

  const streams = [...new Set(spans.map((span) => span.stream))].sort((a, b) => a - b);
  const tracks = streams.slice(0, MOST_STREAMS).flatMap((stream) =>
    ['kernels', 'copies'].map((row) => ({
      label: streams.length > 1 ? `stream ${stream} ${row}` : row,
      height: row === 'kernels' ? 30 : 18,
      gap: 4,
      spans: spans.filter((span) => span.stream === stream && span.row === row).sort((a, b) => a.start - b.start),
    }))
  ).filter((track) => track.spans.length > 0);
  const shown = RUN.launches[LAUNCHES_SHOWN_AT_FIRST]?.start_ns || end;
  const unit = end < 1e7 ? { size: 1e3, name: 'µs' } : { size: 1e6, name: 'ms' };
  const view = new TrackView({
    label: 'Timeline of launches and copies',
    tracks,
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
  const cut = (RUN.launches_left_out || RUN.copies_left_out) &&
    `Only the first ${formatTime(end)} of ${formatTime(RUN.totals?.time_ns ?? 0)} are listed launch by launch. `;
  const crowded = streams.length > MOST_STREAMS && `Only ${MOST_STREAMS} of ${streams.length} streams are drawn.`;
  return card(
    'Timeline',
    [modelled(), view.controls],
    view.picture,
    view.readout,
    legend(entries),
    (cut || crowded) && el('p.note', cut || '', crowded),
  );
}
