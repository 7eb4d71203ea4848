// The lessons in order, and how far the student has come.

import { el, heading } from '../../report/common/dom.js';
import { badge, hashOf } from './widgets.js';

/** @param {Course} course */
export function courseView(course) {
  const lessons = course.lessons.filter((entry) => entry.is_graded);
  const gradeOf = (/** @type {CourseEntry} */ entry) => course.grades.find(({ lesson }) => lesson === entry.name);
  const left = lessons.filter((entry) => gradeOf(entry)?.status !== 'passed');
  const passed = lessons.length - left.length;
  return el('div.page', [
    el('div.row', [
      heading('The course', `${passed} of ${lessons.length} lessons passed. Your work is saved as you type.`),
      left.length > 0 &&
      el('a.primary', { href: hashOf({ lesson: left[0].name }) }, passed === 0 ? 'Start' : 'Continue'),
    ]),
    el(
      'ol.lessons',
      lessons.map((entry, index) =>
        el(
          'li',
          el('a.card', { href: hashOf({ lesson: entry.name }) }, [
            el('span.faint', index + 1),
            el('strong', entry.title),
            badge(gradeOf(entry)),
          ]),
        )
      ),
    ),
  ]);
}
