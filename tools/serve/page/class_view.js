// The teacher's view of the class: by student, by lesson and by mistake.

import { card, el, fill, heading, table } from '../../report/common/dom.js';
import { rosterCard } from './roster_card.js';
import { call } from './server.js';
import { badge, button, download, hashOf, noticed } from './widgets.js';

const REFRESH_MS = 5000;

/** @param {string} name @param {object} request */
const csvButton = (name, request = {}) => button(name, noticed(async () => download(name, await call(name, request))));

/** @param {CourseEntry[]} lessons @param {ClassData} data @param {CourseEntry} chosen */
function lessonsCard(lessons, { students, grades }, chosen) {
  const enrolled = new Set(students.map(({ id }) => id));
  const rows = lessons.map((entry, index) => {
    const tried = grades.filter(({ lesson, person }) => lesson === entry.name && enrolled.has(person));
    const passed = tried.filter(({ status }) => status === 'passed').length;
    return el('tr', { 'aria-current': entry === chosen }, [
      el('td', el('a', { href: hashOf({ class: entry.name }) }, `${index + 1}. ${entry.title}`)),
      el('td.share', el('progress', { 'value': passed, 'max': students.length, 'aria-label': 'Passed' })),
      [passed, tried.length - passed, students.length - tried.length].map((count) => el('td.number', count)),
    ]);
  });
  return card('By lesson', '', el('div.scroll', table(['Lesson', '', '>Passed', '>Trying', '>No check'], rows)));
}

/** @param {CourseEntry} entry @param {Mistake[]} mistakes @param {Student[]} students */
function mistakesCard(entry, mistakes, students) {
  const names = new Map(students.map(({ id, name }) => [id, name]));
  const groups = [...new Set(mistakes.map(({ mistake }) => mistake))].map((kind) => {
    const ever = mistakes.filter(({ mistake }) => mistake === kind);
    return { kind, ever, now: ever.filter(({ is_latest }) => is_latest) };
  }).sort((a, b) => b.now.length - a.now.length || b.ever.length - a.ever.length);
  const rows = groups.map(({ kind, ever, now }) => {
    const links = [...now, ...ever.filter(({ is_latest }) => !is_latest)].map(({ person, attempt, is_latest }) =>
      el('li', [
        el('a', { href: hashOf({ lesson: entry.name, person, attempt }) }, names.get(person)),
        !is_latest && el('span.faint', ' earlier'),
      ])
    );
    const details = el('details', el('summary', kind), el('ul', links));
    return el('tr', el('td', details), el('td.number', now.length), el('td.number', ever.length));
  });
  return card(
    `By mistake: ${entry.title}`,
    csvButton('grades.csv', { lesson: entry.name }),
    rows.length === 0
      ? el('p.faint', 'No check of this lesson has failed.')
      : el('div.scroll', table(['Mistake', '>In their latest check', '>Ever'], rows)),
  );
}

/** @param {CourseEntry[]} lessons @param {ClassData} data */
function gradesCard(lessons, { students, grades }) {
  const best = new Map(grades.map((grade) => [`${grade.person} ${grade.lesson}`, grade]));
  const rows = students.map(({ id, name }) =>
    el('tr', [
      el('th', { scope: 'row', title: name }, el('span.name', name)),
      lessons.map(({ name: lesson }) => {
        const grade = best.get(`${id} ${lesson}`);
        if (!grade) return el('td', badge(grade));
        return el('td', el('a', { href: hashOf({ lesson, person: id, attempt: grade.attempt }) }, badge(grade)));
      }),
    ])
  );
  const head = el('tr', el('th', 'Student'), lessons.map(({ name }) => el('th', name)));
  const grid = el('div.scroll.grades', el('table', el('thead', head), el('tbody', rows)));
  return card('Best check of each student', csvButton('scores.csv'), grid);
}

/** @param {Course} course @param {string | null} lesson Whose mistakes are shown. @param {AbortSignal} left */
export async function classView(course, lesson, left) {
  const lessons = course.lessons.filter((entry) => entry.is_graded);
  const chosen = lessons.find(({ name }) => name === lesson) ?? lessons[0];
  const progress = el('div.progress');
  const roster = rosterCard(() => refresh());
  let drawn = '';

  async function refresh() {
    /** @type {[ClassData, Mistake[]]} */
    const [data, mistakes] = await Promise.all([call('class'), call('mistakes', { lesson: chosen.name })]);
    if (drawn === (drawn = JSON.stringify([data, mistakes]))) return;
    roster.show(data);
    const scrolled = [...progress.querySelectorAll('.scroll')].map((box) => [box.scrollLeft, box.scrollTop]);
    fill(
      progress,
      data.students.length > 0 &&
        [lessonsCard(lessons, data, chosen), mistakesCard(chosen, mistakes, data.students), gradesCard(lessons, data)],
    );
    progress.querySelectorAll('.scroll').forEach((box, index) =>
      box.scrollTo(scrolled[index]?.[0], scrolled[index]?.[1])
    );
  }

  await refresh();
  // It holds still while the teacher is reading a list of names, or moving through it by keyboard.
  const isInUse = () => progress.querySelector('details[open], :focus-visible');
  const timer = setInterval(() => left.aborted ? clearInterval(timer) : isInUse() || noticed(refresh)(), REFRESH_MS);
  return el(
    'div.page.full',
    heading('The class', 'It updates as students check their work.'),
    progress,
    roster.element,
  );
}
