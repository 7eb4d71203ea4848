// Draws the bar at the top, and the view that the address names.

import { el, fill, HEADER, MAIN, nothing } from '../../report/common/dom.js';
import { classView } from './class_view.js';
import { courseView } from './course_view.js';
import { call, signIn, signOut } from './server.js';
import { button, hashOf, NOTICE } from './widgets.js';
import { workspace } from './workspace.js';

const THEME = 'warpglass theme';

/** Tells the view that is showing when it has been left. */
let visit = new AbortController();

function switchTheme() {
  const root = document.documentElement;
  localStorage.setItem(THEME, root.dataset.theme = root.dataset.theme === 'dark' ? 'light' : 'dark');
}

/** @param {Course} course @param {string} current */
function topBar(course, current) {
  /** @param {string} title @param {Record<string, string>} query */
  const tab = (title, query) =>
    el('a', { 'href': hashOf(query), 'aria-current': title === current ? 'page' : undefined }, title);
  return [
    el('span.logo', 'Warpglass'),
    el('nav', { 'aria-label': 'Pages' }, [
      tab('Course', {}),
      tab('Playground', { lesson: 'playground' }),
      course.is_teacher && tab('Class', { class: '' }),
    ]),
    el('span.name.who', course.name),
    button('Light or dark', switchTheme),
    button('Sign out', signOut),
  ];
}

/** @param {Course} course @param {AbortSignal} left @returns {Promise<[string, Part]>} Its title, and the view. */
async function chosenView(course, left) {
  const query = new URLSearchParams(location.hash.slice(1));
  const entry = course.lessons.find(({ name }) => name === query.get('lesson'));
  if (entry) return [entry.title, await workspace(course, entry, query, left)];
  if (query.has('class') && course.is_teacher) return ['Class', await classView(course, query.get('class'), left)];
  return ['Course', courseView(course)];
}

async function render() {
  visit.abort();
  const { signal } = visit = new AbortController();
  try {
    if (!signIn()) throw new Error('Open the link that your teacher gave you, or that "warpglass serve" printed.');
    const course = await call('course');
    const [title, view] = await chosenView(course, signal);
    if (signal.aborted) return;
    document.title = `${title} · Warpglass`;
    fill(HEADER, topBar(course, title));
    fill(NOTICE);
    fill(MAIN, view, NOTICE);
    MAIN.focus();
  } catch (error) {
    if (signal.aborted) return;
    fill(HEADER, el('span.logo', 'Warpglass'));
    fill(MAIN, nothing('This page cannot be opened', error instanceof Error && error.message));
  }
}

document.documentElement.dataset.theme = localStorage.getItem(THEME) ??
  (matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light');
addEventListener('hashchange', render);
render();
