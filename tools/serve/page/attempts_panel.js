// A student's attempts at one lesson, and any two of them compared.

import { el, fill, nothing, table } from '../../report/common/dom.js';
import { call } from './server.js';
import { headline } from './verdict_view.js';
import { button, noticed } from './widgets.js';

const LONGEST_COMPARED = 2000;

/**
 * The lines of both, each marked as removed, added or the same, by their longest common subsequence.
 * @param {string[]} before @param {string[]} after
 */
function changes(before, after) {
  if (Math.max(before.length, after.length) > LONGEST_COMPARED) return 'The code is too long to compare.';
  const common = Array.from({ length: before.length + 1 }, () => new Uint16Array(after.length + 1));
  for (let i = before.length - 1; i >= 0; i--) {
    for (let j = after.length - 1; j >= 0; j--) {
      common[i][j] = before[i] === after[j] ? common[i + 1][j + 1] + 1 : Math.max(common[i + 1][j], common[i][j + 1]);
    }
  }
  const lines = [];
  for (let i = 0, j = 0; i < before.length || j < after.length;) {
    if (before[i] === after[j]) lines.push(el('span', `  ${before[i++]}\n`)), j++;
    else if (i < before.length && common[i + 1][j] === common[i][j]) lines.push(el('del', `- ${before[i++]}\n`));
    else lines.push(el('ins', `+ ${after[j++]}\n`));
  }
  return lines;
}

/** @param {number[]} ids The earlier first. */
async function comparison(ids) {
  /** @type {Attempt[]} */
  const [a, b] = await Promise.all(ids.map((id) => call('attempt', { id })));
  const figures = await call('compare', { a: a.id, b: b.id });
  return [
    el('h2', 'Figures'),
    figures && a.verdict.trial !== b.verdict.trial &&
    el('p.missed', 'These are of different sizes, since a miss shows the size at which it failed.'),
    figures ? el('pre', figures) : el('p.faint', 'One of the two has none.'),
    el('h2', 'Code'),
    a.source === b.source
      ? el('p.faint', 'The same in both.')
      : el('pre.changes', changes(a.source.split('\n'), b.source.split('\n'))),
  ];
}

/** @param {AttemptSummary[]} attempts The newest first. @param {string} device @param {(id: number) => void} open */
export function attemptsPanel(attempts, device, open) {
  if (attempts.length === 0) return nothing('No attempts yet', 'Each Run and Check is kept here, with its code.');
  const compared = el('div.comparison', el('p.faint', 'Tick two attempts to compare them.'));
  /** @type {HTMLInputElement[]} */
  let ticked = [];
  const change = noticed(async (/** @type {{target: HTMLInputElement}} */ { target }) => {
    ticked = [...ticked, target].filter((box) => box.checked);
    if (ticked.length > 2) ticked.splice(0, 1)[0].checked = false;
    if (ticked.length === 2) {
      fill(
        compared,
        await comparison(ticked.map((box) => Number(box.value)).sort((a, b) => a - b)),
      );
    }
  });
  const rows = attempts.map((attempt) => {
    const time = new Date(attempt.time * 1000).toLocaleString([], { dateStyle: 'short', timeStyle: 'medium' });
    const disabled = attempt.status === null || undefined;
    return el('tr', [
      el(
        'td',
        el('input', { 'type': 'checkbox', 'value': attempt.id, 'aria-label': `Compare ${time}`, disabled, change }),
      ),
      el('td', time),
      el('td', `${attempt.is_check ? 'Check' : 'Run'} on ${attempt.device || device}`),
      el('td', headline(attempt)),
      el('td', button('Open', () => open(attempt.id))),
    ]);
  });
  return [el('div.attempts', table(['Compare', 'When', 'What', 'Result', ''], rows)), compared];
}
