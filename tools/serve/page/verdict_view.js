// What an attempt earned, and why.

import { el } from '../../report/common/dom.js';
import { button } from './widgets.js';

const OUTCOMES = { 'met': ['met', '✓'], 'missed': ['missed', '✗'], 'not reached': ['faint', '–'] };

/**
 * One line.
 * @param {AttemptSummary} attempt
 */
export function headline({ is_check, status, score, max_score, mistake }) {
  if (status === null) return el('span.faint', 'Waiting');
  const points = `${score} of ${max_score} points`;
  if (status === 'passed') return el('span.met', is_check ? `Passed: ${points}` : 'Ran with no bug');
  return el('span.missed', is_check ? `Not yet: ${points} (${mistake})` : `Not yet: ${mistake}`);
}

/**
 * @param {Attempt} attempt
 * @param {(line: number) => void} goTo
 * @param {(finding: number) => void} watch
 */
export function verdictView({ verdict, is_check, report }, goTo, watch) {
  // A race is marked at both of its lines, and listed once.
  const marks = [...new Set(verdict.marks.map(({ message }) => message))].map((text) => {
    const places = verdict.marks.filter(({ message }) => message === text);
    const { severity, finding } = places[0];
    return el(`li.${severity}`, [
      el('p', text),
      report && typeof finding === 'number' && el('button.primary', { click: () => watch(finding) }, 'Watch'),
      places.map(({ line }) => button(`Line ${line}`, () => goTo(line))),
    ]);
  });
  const hasRun = verdict.criteria.some(({ outcome }) => outcome !== 'not reached');
  const criteria = verdict.criteria.map(({ name, points, outcome, detail }) => {
    const [style, sign] = OUTCOMES[outcome];
    const title = [el(`b.${style}`, { 'aria-label': outcome }, sign), ` ${name} `];
    const score = is_check === 1 && el('span.faint', `${outcome === 'met' ? points : 0}/${points}`);
    if (!detail) return el('p', title, score);
    return el('details', { open: outcome === 'missed' || undefined }, el('summary', title, score), el('pre', detail));
  });
  return [
    marks.length > 0 && el('ul.marks', marks),
    verdict.message && el('pre', verdict.message),
    verdict.printed && [el('h3', 'It printed'), el('pre.printed', verdict.printed)],
    hasRun && el('div.criteria', criteria),
  ];
}
