// How far to trust the page, what it leaves out, and its keys.

import { card, el, heading } from 'common/dom.js';
import { counted, formatPercent } from 'common/format.js';
import { DEVICE, kernels, RUN, TIMED } from 'common/model.js';
import { recordingOmissions } from 'step/step_view.js';

/** What the run as a whole left out, as sentences. */
export function omissions() {
  const unlisted = [
    RUN.launches_left_out && counted(RUN.launches_left_out, 'launch', 'launches'),
    RUN.copies_left_out && counted(RUN.copies_left_out, 'copy', 'copies'),
  ].filter(Boolean);
  const withoutLines = kernels.filter((kernel) => kernel.linesLeftOut).length;
  const withoutCycles = TIMED ? kernels.filter(({ detail }) => detail?.finished && !detail.sm).length : 0;
  return [
    RUN.partial && 'The run did not reach its end, so the work that was left is in no figure.',
    unlisted.length > 0 && `The timeline leaves out the last ${unlisted.join(' and ')}; every total includes them.`,
    RUN.host_left_out &&
    `The host’s row leaves out its last ${counted(RUN.host_left_out, 'call or wait', 'calls and waits')}.`,
    kernels.length > 0 &&
    (RUN.details
      ? 'Accesses, masks and cycles come from one launch of each kernel.'
      : 'This run was saved without detail, so it has no code, accesses, masks or cycles.'),
    RUN.details_left_out &&
    `To keep the page small, ${counted(RUN.details_left_out, 'kernel has', 'kernels have')} no detail.`,
    withoutCycles && `${counted(withoutCycles, 'kernel has', 'kernels have')} no cycles.`,
    withoutLines && `${counted(withoutLines, 'kernel has', 'kernels have')} no figures by line.`,
  ].flatMap((text) => text || []);
}

const KEYS = [
  ['1 to 6', 'Run, Kernel, Source, Accesses, Branches, Cycles'],
  ['s', 'Step'],
  ['r', 'Training, if the run trained a model'],
  ['[ and ]', 'The kernel before, and the one after'],
  ['t', 'Light or dark'],
  ['?', 'This page'],
  ['Tab', 'The next link, list or chart'],
  ['Arrows', 'Move within a list, the timeline or the SM'],
  ['+ and −', 'Zoom the timeline or the SM'],
  ['Enter', 'Open the chosen launch or instruction'],
  ['Space', 'In Step: play or pause'],
  ['← and →', 'In Step: back and forward'],
  ['b and B', 'In Step: the next barrier, and the one before'],
  ['↑ and ↓', 'In Step: the warp whose lanes are drawn'],
  ['f', 'In Step: the next finding'],
];

export function aboutView() {
  const { estimated_ns: estimated = 0, kernel_ns: all = 0 } = RUN.totals ?? {};
  const byKernel = kernels.flatMap(({ name, detail }) =>
    (detail?.left_out ?? []).map((text) => el('li', el('bdi', name), `: ${text}.`))
  );
  const leftOut = [...[...omissions(), ...recordingOmissions()].map((text) => el('li', text)), ...byKernel];
  return [
    heading('About these figures', 'Warpglass ran the kernels instruction by instruction, on a simulated GPU.'),
    el(
      'div.columns',
      card(
        'How far to trust them',
        '',
        el(
          'p',
          el('strong', 'Accesses are counted. '),
          'Requests, sectors and bank conflicts follow from every address and the rules of the hardware. ',
          "They are a GPU's wherever NVIDIA's compiler chooses the same loads and stores.",
        ),
        el(
          'p',
          el('strong', 'Times are modelled, '),
          'as are stalls, hit rates, registers and instructions. They show why one kernel is faster than another, ',
          'and are no measurement of a real GPU. ',
          el('code', 'docs/accuracy.md'),
          ', in Warpglass’s documentation, says how close they come to hardware.',
        ),
        estimated > 0 &&
          el(
            'p',
            formatPercent(100 * estimated / all),
            ' of the kernels’ time was estimated from launches or SMs that were alike. --mode timed simulates all of it.',
          ),
      ),
      card(
        'Keys',
        '',
        el('table', KEYS.map(([keys, effect]) => el('tr', el('td', el('kbd', keys)), el('td', effect)))),
      ),
    ),
    card('What was left out', '', leftOut.length > 0 ? el('ul.plain', leftOut) : el('p', 'Nothing.')),
    RUN.device &&
    el(
      'details.card',
      el('summary', 'The figures of the device'),
      el(
        'table',
        Object.entries(DEVICE).map(([key, value]) => el('tr', el('td', el('code', key)), el('td', String(value)))),
      ),
    ),
  ];
}
