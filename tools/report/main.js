// Draws the bar at the top and the view that the address names, and handles the keyboard.

import { modelled } from 'common/charts.js';
import { el, fill, HEADER, MAIN, nothing } from 'common/dom.js';
import { kernelNamed, kernels, RECORDINGS, RUN, unpackKernels } from 'common/model.js';
import { go, link, route } from 'common/route.js';
import { offerFigures } from 'common/save_svg.js';
import { kernelView } from 'kernel/kernel_view.js';
import { sourceView } from 'kernel/source_view.js';
import { aboutView } from 'run/about_view.js';
import { runView } from 'run/run_view.js';
import { recordingOfRoute, stepView } from 'step/step_view.js';
import { trainingView } from 'training/training_view.js';
import { accessesView } from 'warp/accesses_view.js';
import { branchesView } from 'warp/branches_view.js';
import { cyclesView } from 'warp/cycles_view.js';

/** @type {Record<string, {title: string, draw: (kernel: Kernel) => Part}>} */
const KERNEL_VIEWS = {
  kernel: { title: 'Kernel', draw: kernelView },
  source: { title: 'Source', draw: sourceView },
  accesses: { title: 'Accesses', draw: accessesView },
  branches: { title: 'Branches', draw: branchesView },
  cycles: { title: 'Cycles', draw: cyclesView },
};
const VIEW_NAMES = ['run', ...Object.keys(KERNEL_VIEWS)];

function readRoute() {
  const query = new URLSearchParams(location.hash.slice(1));
  const views = [...(kernels.length > 0 ? [...VIEW_NAMES, 'step'] : []), ...(RUN.step ? ['training'] : []), 'about'];
  const asked = query.get('view') ?? (query.has('step') || query.has('finding') ? 'step' : 'run');
  Object.assign(route, {
    view: views.find((name) => name === asked) ?? 'run',
    kernel: kernels[Number(query.get('kernel')) - 1]?.index ?? 0,
    place: query.get('place') ?? '',
    recording: Number(query.get('recording')) - 1,
    frame: Number(query.get('at')) - 1,
    finding: Number(query.get('finding') ?? -1),
  });
  if (route.view !== 'step') return;
  route.recording = recordingOfRoute(query.has('kernel'));
  route.kernel = kernelNamed(RECORDINGS[route.recording]?.kernel)?.index ?? route.kernel;
}

function switchTheme() {
  const root = document.documentElement;
  root.dataset.theme = root.dataset.theme === 'dark' ? 'light' : 'dark';
}

/** @param {number} kernel */
function goToKernel(kernel) {
  const isRecorded = route.view === 'step' && RECORDINGS.some((each) => each.kernel === kernels[kernel].name);
  go({ view: isRecorded || route.view in KERNEL_VIEWS ? route.view : 'kernel', kernel, place: '' });
}

function topBar() {
  /** @param {string} view @param {string} title */
  const tab = (view, title) =>
    link({ view }, { 'id': `to-${view}`, 'aria-current': view === route.view ? 'page' : undefined }, title);
  const options = kernels.map(({ index, name }) =>
    el('option', { value: index, selected: index === route.kernel || undefined }, `${index + 1}. ${name}`)
  );
  /** @param {{target: HTMLSelectElement}} event */
  const change = ({ target }) => goToKernel(Number(target.value));
  return [
    el('span.logo', el('span.lanes', { 'aria-hidden': true }), 'Warpglass'),
    el(
      'nav',
      { 'aria-label': 'Views' },
      tab('run', 'Run'),
      RUN.step && tab('training', 'Training'),
      kernels.length > 0 && tab('step', 'Step'),
      kernels.length > 0 && [
        el('span.step', '›'),
        el('select', { 'id': 'to-other-kernel', 'aria-label': 'Kernel', change }, options),
        Object.entries(KERNEL_VIEWS).map((
          [view, { title }],
        ) => [view === 'accesses' && el('span.step', '›'), tab(view, title)]),
      ],
    ),
    el(
      'nav.extras',
      { 'aria-label': 'Help' },
      modelled('≈ Times: docs/accuracy.md'),
      tab('about', 'About'),
      el('button', {
        'id': 'theme',
        'click': switchTheme,
        'aria-label': 'Switch between light and dark',
        'title': 'Light or dark (t)',
      }, el('span.moon')),
    ),
  ];
}

/**
 * Draws, or says why it could not: a file edited by hand can hold anything.
 * @param {() => void} draw
 */
function guarded(draw) {
  try {
    draw();
  } catch (error) {
    console.error(error);
    fill(MAIN, nothing('This part of the run cannot be drawn', `Its JSON is not as Warpglass wrote it (${error}).`));
  }
}

/** Stands above every view, since each of their figures lacks the work that is missing. */
function partialNotice() {
  return RUN.partial && el('p.card.partial', el('strong', 'This run is partial: '), `${RUN.partial_reason}.`);
}

function wholeRunView() {
  if (route.view === 'step') return stepView();
  if (route.view === 'training' && RUN.step) return trainingView(RUN.step);
  return route.view === 'about' ? aboutView() : runView();
}

function render() {
  readRoute();
  const [kernel, view] = [kernels[route.kernel], KERNEL_VIEWS[route.view]];
  fill(HEADER, topBar());
  const draw = () => view ? view.draw(kernel) : wholeRunView();
  guarded(() => fill(MAIN, [partialNotice(), draw()]));
  document.title = view ? `${kernel.name} · ${view.title} · Warpglass` : 'Warpglass report';
  window.scrollTo(0, 0);
  for (const item of MAIN.querySelectorAll('.scroll [aria-current=true]')) {
    const box = item.closest('.scroll');
    box?.scrollBy(0, item.getBoundingClientRect().top - box.getBoundingClientRect().top - box.clientHeight / 2);
  }
}

/** @param {KeyboardEvent} event */
function pressShortcut(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target instanceof HTMLSelectElement) return;
  const view = { '?': 'about', 's': 'step', 'r': RUN.step && 'training' }[event.key] ??
    VIEW_NAMES[Number(event.key) - 1];
  const neighbour = kernels[route.kernel + ({ '[': -1, ']': 1 }[event.key] ?? NaN)];
  if (view) go({ view });
  if (neighbour) goToKernel(neighbour.index);
  if (event.key === 't') switchTheme();
}

document.documentElement.dataset.theme = matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light';
guarded(() => {
  new MutationObserver(() => offerFigures(MAIN)).observe(MAIN, { childList: true, subtree: true });
  kernels.push(...unpackKernels());
  render();
  addEventListener('popstate', render);
  addEventListener('keydown', pressShortcut);
});
