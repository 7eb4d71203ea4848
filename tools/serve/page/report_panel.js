// The report of an attempt, in a frame that cannot reach this page.

import { el, fill, nothing } from '../../report/common/dom.js';

/** @param {((attempt: Attempt, block: object) => void) | null} runAgain For another block. */
export function reportPanel(runAgain) {
  const element = el('div.report');
  /** @type {HTMLIFrameElement | null} */
  let frame = null;

  /** @param {Attempt} attempt */
  function blockChooser(attempt) {
    const chosen = new URLSearchParams(attempt.step.replace(',', '&'));
    const inputs = ['launch', 'block'].map((
      name,
    ) => /** @type {HTMLInputElement} */ (el('input', {
      name,
      type: 'number',
      min: 0,
      required: '',
      value: chosen.get(name) ?? 0,
    })));
    /** @param {Event} event */
    const submit = (event) => {
      event.preventDefault();
      runAgain?.(attempt, Object.fromEntries(inputs.map(({ name, value }) => [name, Number(value)])));
    };
    const labels = inputs.map((input) => el('label', `${input.name} `, input));
    return el('form.toolbar', { submit }, el('span.faint', 'Step through'), labels, el('button.plain', 'Record it'));
  }

  /** @param {Attempt | null} attempt @param {string} hash A view of the report. */
  function show(attempt, hash) {
    if (!attempt?.report) {
      const why = !attempt
        ? 'Press Run or Check.'
        : 'This attempt did not run, or its report was too old or too large to keep.';
      frame = null;
      return fill(element, nothing('Nothing to show yet', why));
    }
    const src = `reports/${attempt.report}${hash}`;
    // Changing `src` would add a step to the Back button.
    if (frame?.isConnected && frame.src.includes(attempt.report)) return frame.contentWindow?.location.replace(src);
    frame = /** @type {HTMLIFrameElement} */ (el('iframe', {
      title: 'Report',
      sandbox: 'allow-scripts allow-downloads',
      src,
    }));
    fill(element, frame, runAgain && blockChooser(attempt));
  }

  return { element, show };
}
