// Saves the editor's text to the server as it is typed. Until the server has it, the browser keeps a copy, so neither a
// closed tab nor a stopped server loses any.

import { el, fill } from '../../report/common/dom.js';
import { call, Refusal } from './server.js';
import { button, noticed } from './widgets.js';

const PAUSE_MS = 700;
const RETRY_MS = 3000;

/**
 * @param {import('./editor.js').Editor} editor It holds the server's draft.
 * @param {{person: number, name: string, lesson: string}} place The name tells apart two classes at one address.
 * @param {number} revision Of that draft.
 * @param {AbortSignal} left
 * @returns What says whether the work is saved.
 */
export function autosave(editor, place, revision, left) {
  const key = `warpglass unsaved ${JSON.stringify([location.pathname, place])}`;
  const state = el('span.saving', { role: 'status' });
  let timer = 0;
  let saving = Promise.resolve();
  let isSaved = true;

  const keepCopy = () => localStorage.setItem(key, JSON.stringify({ source: editor.source, revision }));
  /** @returns {Draft | null} */
  const keptCopy = () => JSON.parse(localStorage.getItem(key) ?? 'null');

  /** @param {number} delay */
  function saveAfter(delay) {
    clearTimeout(timer);
    timer = setTimeout(() => saving = saving.then(save), delay);
  }

  /** @param {boolean} keepsMine */
  const settle = (keepsMine) =>
    noticed(async () => {
      const { draft } = await call('lesson', place);
      revision = draft.revision;
      if (keepsMine) saveAfter(0);
      else editor.source = draft.source;
    });

  async function save() {
    const source = editor.source;
    try {
      await call('save', { ...place, source, revision }).then((saved) => revision = saved);
      if (source !== editor.source) return keepCopy();
      isSaved = true;
      // The copy may be another tab's by now.
      if (keptCopy()?.source === source) localStorage.removeItem(key);
      fill(state, 'Saved');
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      const choices = error.status === 409 && [button('Keep this', settle(true)), button('Load that', settle(false))];
      fill(state, el('strong.missed', 'Saved only in this browser. '), error.message, choices);
      if (error.isPassing && !left.aborted) saveAfter(RETRY_MS);
    }
  }

  editor.onChange(() => {
    isSaved = false;
    if (state.childElementCount === 0) fill(state, 'Saving…');
    saveAfter(PAUSE_MS);
    keepCopy();
  });
  // Tabs share the one copy, so another may have replaced this one's.
  const leave = () => {
    if (isSaved) return;
    keepCopy();
    saveAfter(0);
  };
  addEventListener('pagehide', leave, { signal: left });
  left.addEventListener('abort', leave);

  const unsaved = keptCopy();
  if (unsaved) {
    revision = unsaved.revision;
    editor.source = unsaved.source;
  }
  return state;
}
