// A lesson's page, its question and its hints.

import { el, fill } from '../../report/common/dom.js';
import { prose } from './widgets.js';

/** @param {LessonData} lesson */
export function lessonPanel(lesson) {
  // The teacher wrote this, and the server has escaped any tags in it.
  const page = new DOMParser().parseFromString(lesson.page, 'text/html').body;
  const answer = el('p');
  /** @param {string} text */
  const showAnswer = (text) =>
    fill(answer, text ? [el('strong', 'Answer: '), prose(text)] : el('span.faint', 'The answer comes once you pass.'));
  showAnswer(lesson.answer);
  const element = el('article', [
    [...page.childNodes],
    lesson.question &&
    el('aside.question', el('h2', 'Predict, before you run anything'), el('p', prose(lesson.question)), answer),
    lesson.hints.map((hint, index) => el('details', el('summary', `Hint ${index + 1}`), el('p', prose(hint)))),
  ]);
  return { element, showAnswer };
}
