// Where the reader is, which the address says after its #, and links to elsewhere.

import { el, HEADER, MAIN } from 'common/dom.js';
import { code, formatPlace } from 'common/format.js';
import { kernelColour, placeKey, sourceAt } from 'common/model.js';

/** @type {Route} */
export const route = { view: 'run', kernel: 0, place: '', recording: -1, frame: -1, finding: -1 };

/**
 * In full, since within a notebook's frame a bare # would mean the notebook.
 * @param {Partial<Route>} change
 */
function addressOf(change) {
  const { view, kernel, place, recording, frame, finding } = {
    ...route,
    recording: -1,
    frame: -1,
    finding: -1,
    ...change,
  };
  return `${location.href.split('#')[0]}#${new URLSearchParams({
    view,
    kernel: String(kernel + 1),
    ...(place && { place }),
    ...(recording >= 0 && { recording: String(recording + 1) }),
    ...(frame >= 0 && { at: String(frame + 1) }),
    ...(finding >= 0 && { finding: String(finding) }),
  })}`;
}

/** @param {Partial<Route>} change */
export function go(change) {
  const control = HEADER.contains(document.activeElement) ? document.activeElement?.id : '';
  history.pushState(null, '', addressOf(change));
  dispatchEvent(new PopStateEvent('popstate')); // main.js draws the view, as it does after the Back button.
  // The keyboard stays in the bar if it was there, and otherwise goes to what the arrow keys can move.
  const target = MAIN.querySelector(route.view === 'cycles' ? '[role=application]' : '.scroll [tabindex="0"]');
  const next = document.getElementById(control ?? '') ?? target ?? MAIN;
  if (next instanceof HTMLElement || next instanceof SVGElement) next.focus({ preventScroll: true });
}

/**
 * Remembers the chosen line, for the next view.
 * @param {string} place
 */
export function stayAt(place) {
  route.place = place;
}

let bookmarking = 0;

/**
 * Puts a frame of the Step view in the address once the reader rests there, since browsers limit how often that may be.
 * @param {number} recording @param {number} frame
 */
export function stayAtFrame(recording, frame) {
  const from = location.href;
  clearTimeout(bookmarking);
  bookmarking = setTimeout(() => {
    if (location.href === from) history.replaceState(null, '', addressOf({ recording, frame }));
  }, 400);
}

/** @param {Partial<Route>} change @param {Part[]} parts */
export function link(change, ...parts) {
  /** @param {MouseEvent} event */
  const click = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(change);
  };
  return el('a', { href: addressOf(change), click }, parts);
}

/** @param {Kernel} kernel */
export function kernelLink(kernel) {
  return link(
    { view: 'kernel', kernel: kernel.index, place: '' },
    { title: kernel.name },
    el(`span.rank.${kernelColour(kernel)}`, kernel.index + 1),
    kernel.name,
  );
}

/** The view that shows each kind of advice best, and the words of the link to it. */
export const EVIDENCE = new Map([
  ['uncoalesced-access', ['accesses', 'See the lanes land on sectors']],
  ['bank-conflicts', ['accesses', 'See the lanes land on banks']],
  ['contended-atomics', ['accesses', 'See the lanes collide']],
  ['divergence', ['branches', 'See the lanes split']],
  ['partial-warps', ['branches', 'See the idle lanes']],
  ['low-occupancy', ['cycles', 'See the warps wait']],
]);

/**
 * A line of source that leads to its place in the kernel.
 * @param {Kernel|undefined} kernel @param {Place} place
 */
export function quotedLine(kernel, place) {
  if (!place.file) return null;
  const parts = [el('span.place', { title: placeKey(place) }, formatPlace(place)), code(sourceAt(kernel, place))];
  if (!kernel) return el('div.quote', parts);
  return link({ view: 'source', kernel: kernel.index, place: placeKey(place) }, { class: 'quote' }, parts);
}
