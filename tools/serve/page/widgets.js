// Small parts that several views share.

import { el, fill } from '../../report/common/dom.js';

/**
 * The address of a view.
 * @param {Record<string, string | number>} query
 */
export function hashOf(query) {
  return `#${new URLSearchParams(Object.entries(query).map(([name, value]) => [name, String(value)]))}`;
}

/** @param {Part} label @param {() => unknown} click @param {Part[]} parts */
export function button(label, click, ...parts) {
  return el('button.plain', { type: 'button', click }, label, parts);
}

/**
 * "✓ 8/8", in words as well as colour.
 * @param {Score | undefined} grade
 */
export function badge(grade) {
  if (!grade) return el('span.badge', '–');
  const passed = grade.status === 'passed';
  const title = passed ? 'passed' : grade.mistake;
  return el(
    `span.badge.${passed ? 'met' : 'missed'}`,
    { title },
    `${passed ? '✓ ' : ''}${grade.score}/${grade.max_score}`,
  );
}

/**
 * Questions, answers and hints mark their code with backticks.
 * @param {string} text
 */
export function prose(text) {
  return text.split('`').map((part, index) => index % 2 === 0 ? part : el('code', part));
}

/** @param {string} name @param {string} text */
export function download(name, text) {
  const href = URL.createObjectURL(new Blob([text]));
  el('a', { href, download: name }).click();
  URL.revokeObjectURL(href);
}

/** Says why the last thing that was asked for failed, until the next is asked for. */
export const NOTICE = el('p.notice', { role: 'alert' });

/**
 * @template {any[]} Arguments
 * @param {(...values: Arguments) => unknown} work
 */
export function noticed(work) {
  return async (/** @type {Arguments} */ ...values) => {
    fill(NOTICE);
    try {
      await work(...values);
    } catch (error) {
      fill(NOTICE, error instanceof Error ? error.message : String(error), button('Dismiss', () => fill(NOTICE)));
    }
  };
}
