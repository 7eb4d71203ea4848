// The buttons, the slider and the keys that move through a block's frames.

import { append, el, fill, svg } from 'common/dom.js';
import { formatCount } from 'common/format.js';

const PACES = new Map([['1×', 700], ['3×', 230], ['10×', 70]]); // Milliseconds a frame.
const ICONS = {
  play: 'M5 2.5l9 5.5l-9 5.5z',
  pause: 'M4 3h3v10h-3zM9 3h3v10h-3z',
  forward: 'M5.5 2.5l5.5 5.5l-5.5 5.5l-1.5-1.5l4-4l-4-4z',
  back: 'M10.5 2.5l-5.5 5.5l5.5 5.5l1.5-1.5l-4-4l4-4z',
  toBarrier: 'M3.5 2.5l5.5 5.5l-5.5 5.5l-1.5-1.5l4-4l-4-4zM11 2.5h2.2v11h-2.2z',
  fromBarrier: 'M12.5 2.5l-5.5 5.5l5.5 5.5l1.5-1.5l-4-4l4-4zM2.8 2.5h2.2v11h-2.2z',
};

/** @param {string} path */
function icon(path) {
  return svg('svg', { 'viewBox': '0 0 16 16', 'aria-hidden': true }, svg('path', { d: path }));
}

/**
 * @param {Playback} playback @param {number} first
 * @param {(frame: number) => void} show Is called whenever the frame changes.
 */
export function transport({ frames, barriers, bugs }, first, show) {
  const last = frames.length - 1;
  let [frame, timer, pace] = [first, 0, 0];

  /** @param {number} to */
  const move = (to) => {
    frame = Math.max(0, Math.min(last, to));
    update();
    show(frame);
  };
  const pause = () => {
    clearTimeout(timer);
    timer = 0;
  };
  /** @param {number} to */
  const seek = (to) => {
    pause();
    move(to);
  };
  // It stops at a bug, which would otherwise flash by.
  const advance = () => {
    if (!root.isConnected) return;
    const to = frame === last ? 0 : frame + 1;
    const stops = to === last || bugs.some((bug) => bug.frame === to);
    timer = stops ? 0 : setTimeout(advance, [...PACES.values()][pace]);
    move(to);
  };
  const actions = {
    toggle: () => timer ? seek(frame) : advance(),
    back: () => seek(frame - 1),
    forward: () => seek(frame + 1),
    fromBarrier: () => seek(barriers.filter((barrier) => barrier < frame).pop() ?? 0),
    toBarrier: () => seek(barriers.find((barrier) => barrier > frame) ?? last),
  };

  /** @param {string} label @param {string} key @param {string} path @param {() => void} click */
  const button = (label, key, path, click) =>
    el('button', { 'aria-label': label, 'title': `${label} (${key})`, click }, icon(path));
  const play = append(button('Play', 'Space', ICONS.play, actions.toggle), { class: 'play' });
  const changePace = () => {
    pace = (pace + 1) % PACES.size;
    update();
  };
  const paceButton = el('button.pace', { title: 'Speed', click: changePace });
  const slider = /** @type {HTMLInputElement} */ (
    el('input', {
      'type': 'range',
      'min': 0,
      'max': last,
      'aria-label': 'Step',
      'input': () => seek(Number(slider.value)),
    })
  );
  /** @param {string} classes @param {number} at */
  const tick = (classes, at) => el(`span${classes}`, { style: `left:${100 * at / Math.max(1, last)}%` });
  const counter = el('span.counter');
  const root = el(
    'div.transport',
    el(
      'div.buttons',
      button('Previous barrier', 'Shift+B', ICONS.fromBarrier, actions.fromBarrier),
      button('Back', '←', ICONS.back, actions.back),
      play,
      button('Forward', '→', ICONS.forward, actions.forward),
      button('Next barrier', 'B', ICONS.toBarrier, actions.toBarrier),
      paceButton,
    ),
    el(
      'div.slider',
      el(
        'div.ticks',
        barriers.length <= 100 && barriers.map((at) => tick('', at)),
        bugs.map((bug) => tick('.bug', bug.frame)),
      ),
      slider,
    ),
    counter,
  );

  function update() {
    slider.value = String(frame);
    fill(append(play, { 'aria-label': timer ? 'Pause' : 'Play' }), icon(timer ? ICONS.pause : ICONS.play));
    fill(paceButton, [...PACES.keys()][pace]);
    fill(counter, `${formatCount(frame + 1)} / ${formatCount(last + 1)}`);
  }
  update();

  const keys = {
    ' ': actions.toggle,
    'ArrowLeft': actions.back,
    'ArrowRight': actions.forward,
    'b': actions.toBarrier,
    'B': actions.fromBarrier,
    // A presenter's clicker sends these.
    'PageDown': actions.forward,
    'PageUp': actions.back,
    'Home': () => seek(0),
    'End': () => seek(last),
  };
  return { root, keys, seek };
}
