// Where the teacher enrols students, and gets their links.

import { card, el, fill, table } from '../../report/common/dom.js';
import { call } from './server.js';
import { button, download, noticed } from './widgets.js';

/** @param {() => Promise<void>} refresh */
export function rosterCard(refresh) {
  const names = /** @type {HTMLTextAreaElement} */ (el('textarea', { rows: 3 }));
  const said = el('span', { role: 'status' });
  const links = el('div.scroll');
  const summary = el('summary');
  let url = '';
  let drawn = '';

  const enrol = noticed(async (/** @type {Blob} */ roster) => {
    fill(said, `${await call('enrol', roster)} added.`);
    names.value = '';
    await refresh();
  });
  /** @param {{target: HTMLInputElement}} event */
  const change = ({ target }) => {
    if (target.files?.[0]) enrol(target.files[0]);
    target.value = '';
  };

  /** @param {string} label @param {string} name Of the call. @param {Student} student @param {string} effect */
  const action = (label, name, student, effect) =>
    button(
      label,
      noticed(async () => {
        if (!confirm(`${student.name}: ${effect}`)) return;
        await call(name, { person: student.id });
        await refresh();
      }),
    );

  /** @param {ClassData} data */
  function show(data) {
    if (drawn === (drawn = JSON.stringify(data.students))) return;
    // Students can use the address that the teacher used, unless that is only this machine's.
    url = /^(localhost|127\.|\[::1\])/.test(location.hostname) ? data.url : location.origin + location.pathname;
    const rows = data.students.map((student) =>
      el('tr', [
        el('td.name', student.name),
        el('td', el('code', `${url}#token=${student.token}`)),
        el('td.number', [
          action('New link', 'renew', student, 'the old link will stop working.'),
          action('Remove', 'withdraw', student, 'their link will stop working. Enrolling them again restores it all.'),
        ]),
      ])
    );
    fill(summary, `Show the link of each student (${rows.length})`);
    fill(links, table(['Student', 'Link', ''], rows));
  }

  const element = card(
    'Roster',
    button('links.csv', noticed(async () => download('links.csv', await call('links.csv', { url })))),
    el('label', 'Students to add, one on each line', names),
    el('p.row', [
      el('button.primary', { click: () => enrol(new Blob([names.value])) }, 'Enrol'),
      el('label', 'or from a CSV ', el('input', { type: 'file', change })),
      el('span.gap', said),
    ]),
    el('details', summary, links),
  );
  return { element, show };
}
