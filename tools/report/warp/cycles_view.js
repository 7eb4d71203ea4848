// One SM, cycle by cycle, with a row for each warp slot under its scheduler.

import { legend, modelled, swatch } from 'common/charts.js';
import { el, heading, nothing } from 'common/dom.js';
import { code, counted, formatCount, formatPercent, sum } from 'common/format.js';
import { placeKey, placeOf, sourceAt, TIMED } from 'common/model.js';
import { go } from 'common/route.js';
import { STALL_FAMILIES, stallColour, stallWords } from 'common/stalls.js';
import { TrackView } from 'common/tracks.js';
import { missingDetail, recordedLaunch } from 'warp/recorded.js';

const CYCLES_SHOWN_AT_FIRST = 3200;

/** @param {Kernel} kernel @param {Detail} detail @param {SmCycles} sm @param {SmWarp} warp @return {Span[]} */
function warpSpans(kernel, detail, sm, warp) {
  /** @type {Span[]} */
  const spans = [];
  let now = warp.start;
  /** @param {string} reason @param {number} cycles @param {number} pc */
  const add = (reason, cycles, pc) => {
    const [start, end] = [now, now += cycles];
    const describe = () => {
      const line = detail.lowered[pc];
      const place = line && placeOf(detail, line);
      return [
        swatch(stallColour(reason)),
        el('strong', `Cycle ${formatCount(start)}: `),
        `warp ${warp.warp} of block ${warp.block} `,
        reason === 'selected' ? 'issues ' : `spends ${counted(cycles, 'cycle')} ${stallWords(reason)}, before `,
        line && [el('code', line[2]), ` · line ${place.line} `, code(sourceAt(kernel, place))],
      ];
    };
    const open = () =>
      detail.lowered[pc] && go({ view: 'source', place: placeKey(placeOf(detail, detail.lowered[pc])) });
    if (start < sm.end) spans.push({ start, end, colour: stallColour(reason), describe, open });
  };
  for (const [pc, ...stalls] of warp.issues) {
    for (let i = 0; i < stalls.length; i += 2) add(sm.reasons[stalls[i]], stalls[i + 1], pc);
    add('selected', 1, pc);
  }
  return spans;
}

/** @param {Kernel} kernel @param {Detail} detail @param {SmCycles} sm */
function smTracks(kernel, detail, sm) {
  /** @type {Map<string, {scheduler: number, spans: Span[]}>} */
  const slots = new Map();
  for (const warp of [...sm.warps].sort((a, b) => a.slot - b.slot || a.warp - b.warp || a.start - b.start)) {
    const key = `${warp.slot} ${warp.warp}`;
    slots.set(key, {
      scheduler: warp.scheduler,
      spans: [...(slots.get(key)?.spans ?? []), ...warpSpans(kernel, detail, sm, warp)],
    });
  }
  const rows = [...slots.values()];
  const schedulers = [...new Set(rows.map((row) => row.scheduler))].sort((a, b) => a - b);
  const pitch = Math.max(4.5, Math.min(48, (440 - 31 * schedulers.length) / rows.length));
  const between = Math.min(3, pitch / 6);
  const groups = schedulers.map((scheduler) => {
    const own = rows.filter((row) => row.scheduler === scheduler);
    const issues = own.flatMap((row) => row.spans.filter((span) => span.colour === 'ink')).sort((a, b) =>
      a.start - b.start
    );
    return [
      { label: `Scheduler ${scheduler}`, height: 18, gap: scheduler === schedulers[0] ? 2 : 10, spans: issues },
      ...own.map(({ spans }, i) => ({
        label: i === Math.floor(own.length / 2) ? counted(own.length, 'warp') : '',
        height: pitch - between,
        gap: i === 0 ? 3 : between,
        spans,
      })),
    ];
  });
  const busy = sum(groups, ([issues]) => issues.spans.length) / (sm.end * schedulers.length);
  return { tracks: groups.flat(), busy, warps: rows.length };
}

/** @param {Kernel} kernel */
export function cyclesView(kernel) {
  const { detail } = kernel;
  if (!detail?.finished) return missingDetail(kernel);
  const { sm } = detail;
  if (!sm) {
    return TIMED
      ? nothing(
        'The cycles of this kernel were left out',
        'They are kept for the heaviest kernels only, so that the page stays small.',
      )
      : nothing('Functional mode has no cycles', 'Run with --mode sampled or --mode timed to see an SM at work.');
  }
  const { tracks, busy, warps } = smTracks(kernel, detail, sm);
  const view = new TrackView({
    label: 'One SM, cycle by cycle',
    tracks,
    end: sm.end,
    shown: CYCLES_SHOWN_AT_FIRST,
    shortest: 20,
    inCycles: true,
    format: formatCount,
  });
  const extent = sm.cut ? `the first ${formatCount(sm.end)} cycles` : `all ${formatCount(sm.end)} cycles`;
  return el(
    'section.card.picture',
    el(
      'div.card-head',
      heading(
        [
          `With ${counted(warps, 'warp')}, the schedulers issue in `,
          el('em', `${formatPercent(100 * busy)} of their cycles`),
        ],
        'While one warp waits, its scheduler issues from another. ' +
          'Gaps in a scheduler’s row are latency that no warp could hide.',
      ),
      view.controls,
    ),
    view.picture,
    view.readout,
    legend(STALL_FAMILIES),
    el('p.note', `The record holds ${extent} of SM 0. ${recordedLaunch(detail)} `, modelled()),
  );
}
