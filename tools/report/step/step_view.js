// One block as it runs: its warps in the source, and its threads at work on shared and global arrays.

import { append, el, fill, nothing, switcher } from 'common/dom.js';
import { findingTitle } from 'common/findings.js';
import { formatPosition, largest } from 'common/format.js';
import { kernels, recordingOf, RECORDINGS, RUN } from 'common/model.js';
import { go, route, stayAtFrame } from 'common/route.js';
import { saveButton } from 'common/save_svg.js';
import { foldingsOf } from 'step/folding.js';
import { narrate } from 'step/narration.js';
import { playbackOf, sceneAt } from 'step/playback.js';
import { stagePicture } from 'step/stage.js';
import { transport } from 'step/transport.js';
import { sourcePanel, warpList } from 'step/warp_panels.js';

const LEGEND = [
  ['reads', 'read'],
  ['writes', 'written'],
  ['fresh', 'new since barrier'],
  ['delayed', 'bank conflict'],
  ['burden', 'same sector or bank'],
  ['unwritten', 'unwritten'],
  ['untouched', 'not touched'],
];

/** What the recordings lack, as sentences. */
export function recordingOmissions() {
  return [
    ...(RUN.recordings_left_out ?? []).map((phrase) => `The Step view leaves out ${phrase}.`),
    ...RECORDINGS.filter((recording) => recording.lacks_arrays).map(({ kernel }) =>
      `The Step view has only the first 12 arrays that a block of ${kernel} reaches.`
    ),
  ];
}

/** @param {string} title */
function nothingRecorded(title) {
  const omissions = RUN.recordings ? recordingOmissions() : ['This run was saved without recordings.'];
  return nothing(title, omissions.join(' '), ' --step launch=0,block=3 chooses a block to record.');
}

/** @param {Recording} recording */
function recordingName({ kernel, launch, position, moments }) {
  const bugs = [...new Set(moments.map(({ finding }) => findingTitle(RUN.findings[finding]).toLowerCase()))];
  return [`${kernel}, block ${formatPosition(position)}`, `launch ${launch}`, ...bugs].join(' · ');
}

/** @param {number} chosen */
function blockPicker(chosen) {
  /** @param {{target: HTMLSelectElement}} event */
  const change = ({ target }) => go({ view: 'step', recording: Number(target.value) });
  const title = ['--step launch=0,block=3 records another block.', ...recordingOmissions()].join('\n');
  return el(
    'select.block-picker',
    { 'id': 'to-other-block', 'aria-label': 'Block', title, change },
    RECORDINGS.map((each, i) => el('option', { value: i, selected: i === chosen || undefined }, recordingName(each))),
  );
}

/**
 * Heeds these keys for as long as `root` is in the page.
 * @param {HTMLElement} root @param {Record<string, () => void>} keys
 */
function listenForKeys(root, keys) {
  /** @param {KeyboardEvent} event @return {void} */
  const keydown = (event) => {
    if (!root.isConnected) return removeEventListener('keydown', keydown);
    const { key, target } = event;
    const isTaken = target instanceof HTMLSelectElement || (key === ' ' && target instanceof HTMLButtonElement);
    if (event.ctrlKey || event.metaKey || event.altKey || isTaken || !keys[key]) return;
    event.preventDefault();
    keys[key]();
  };
  addEventListener('keydown', keydown);
}

/** @param {number} number */
function player(number) {
  const recording = RECORDINGS[number];
  const playback = playbackOf(recording);
  const foldings = foldingsOf(playback);
  const bugs = [...playback.bugs].sort((a, b) => a.moment.finding - b.moment.finding);
  const bug = bugs.find(({ moment }) => moment.finding === route.finding) ?? bugs[0];
  const opening = bug?.frame ?? Math.max(0, playback.frames.findIndex(([{ array }]) => array >= 0));
  let frame = playback.frames[route.frame] ? route.frame : opening;
  let [warp, finding, showsPlaces] = [0, route.finding, false];

  /** @param {number} chosen */
  const chooseWarp = (chosen) => {
    warp = chosen;
    draw();
  };
  const [source, warps] = [sourcePanel(recording), warpList(recording, chooseWarp)];
  const [headline, detail, stage] = [el('h1', { 'aria-live': 'polite' }), el('p.detail'), el('div.stage')];
  const controls = transport(playback, frame, (to) => {
    frame = to;
    stayAtFrame(number, frame);
    draw();
  });

  function draw() {
    if (!stage.isConnected) return;
    const scene = sceneAt(playback, frame, warp, finding);
    const words = narrate(scene);
    fill(headline, words.headline);
    fill(detail, words.detail);
    source.show(scene);
    warps.show(scene);
    // Like the text around it, the picture grows with a projector's screen.
    const scale = Math.max(1, parseFloat(getComputedStyle(document.documentElement).fontSize) / 17);
    const size = { width: Math.max(560, stage.clientWidth / scale), height: (stage.clientHeight - 2) / scale };
    fill(stage, stagePicture(scene, foldings, { ...size, showsPlaces, label: headline.textContent ?? '' }));
  }
  new ResizeObserver(draw).observe(stage);

  /** @param {number} way */
  const nextWarp = (way) => {
    const { steps, focus } = sceneAt(playback, frame, warp, finding);
    chooseWarp((steps[steps.indexOf(focus) + way] ?? focus).warp);
  };
  const toBug = () => {
    const shown = sceneAt(playback, frame, warp, finding).moment;
    const next = bugs[(bugs.findIndex(({ moment }) => moment === shown) + 1) % bugs.length];
    finding = next?.moment.finding ?? -1;
    if (next) controls.seek(next.frame);
  };
  const shown = switcher('In the cells', ['Values', 'Sectors, banks'], (choice) => {
    showsPlaces = choice !== 'Values';
    draw();
  });
  const root = el('div.stepper');
  const picture = el('section.card.stage-card');
  append(picture, [
    el('div.stage-head', headline, el('div.aside', shown, saveButton(picture)), detail),
    stage,
    el('ul.legend', LEGEND.map(([name, words]) => el('li', el(`span.swatch.${name}`), words))),
  ]);
  listenForKeys(root, { ...controls.keys, ArrowUp: () => nextWarp(-1), ArrowDown: () => nextWarp(1), f: toBug });
  return append(root, [
    el(
      'section.card.controls',
      el(
        'div.picking',
        blockPicker(number),
        bug && el('button.to-bug', { click: toBug, title: 'F' }, bugs.length > 1 ? 'Next bug' : 'To the bug'),
      ),
      controls.root,
    ),
    el('section.card.code', source.root, warps.root),
    picture,
  ]);
}

/**
 * The recording that the address means. Of those of its kernel, or else of all, one that was asked for comes first, and
 * then one with a bug.
 * @param {boolean} namesKernel
 */
export function recordingOfRoute(namesKernel) {
  const finding = RUN.findings[route.finding];
  if (finding) return recordingOf(finding);
  if (RECORDINGS[route.recording]) return route.recording;
  return largest(
    RECORDINGS,
    ({ kernel, chosen, moments }) =>
      4 * Number(namesKernel && kernel === kernels[route.kernel].name) + 2 * Number(chosen) +
      Number(moments.length > 0),
  );
}

export function stepView() {
  if (RECORDINGS[route.recording]) return player(route.recording);
  return nothingRecorded(route.recording < 0 ? 'The moment of this finding was not recorded' : 'No block was recorded');
}
