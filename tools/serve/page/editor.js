// CodeMirror, set up for CUDA, with findings marked at their lines.

import { el } from '../../report/common/dom.js';

/* global CodeMirror */

const KEYWORDS = '__global__ __device__ __host__ __shared__ __constant__ __managed__ __restrict__ __launch_bounds__';
const BUILT_INS = 'threadIdx blockIdx blockDim gridDim warpSize __syncthreads __syncwarp';

function cudaMode() {
  const cpp = CodeMirror.resolveMode('text/x-c++src');
  const words = (/** @type {string} */ text) => Object.fromEntries(text.split(' ').map((word) => [word, true]));
  return { ...cpp, keywords: { ...cpp.keywords, ...words(KEYWORDS) }, builtin: words(BUILT_INS) };
}

export class Editor {
  /** @param {string} source @param {boolean} readOnly @param {Record<string, () => unknown>} keys */
  constructor(source, readOnly, keys) {
    this.element = el('div.editor');
    this.mirror = CodeMirror(this.element, {
      value: source,
      mode: cudaMode(),
      theme: 'warpglass',
      readOnly,
      lineNumbers: true,
      lineWrapping: true,
      matchBrackets: true,
      autoCloseBrackets: true,
      screenReaderLabel: 'Your CUDA. Escape leaves the editor',
      extraKeys: {
        'Tab': readOnly ? false : 'indentMore',
        'Shift-Tab': readOnly ? false : 'indentLess',
        'Ctrl-/': 'toggleComment',
        'Cmd-/': 'toggleComment',
        ...keys,
      },
    });
    /** @type {(() => void)[]} */
    this.erasers = [];
    // It measures its text, which it cannot do before it is on the page.
    new ResizeObserver(() => this.mirror.refresh()).observe(this.element);
  }

  /** @returns {string} */
  get source() {
    return this.mirror.getValue();
  }

  /** Ctrl-Z undoes this too. */
  set source(text) {
    this.mark([]);
    this.mirror.setValue(text);
  }

  /** @param {() => void} listener */
  onChange(listener) {
    this.mirror.on('change', listener);
  }

  /** @param {number} line From 1. */
  goTo(line) {
    this.mirror.setCursor(line - 1, 0);
    this.mirror.scrollIntoView(null, 80);
    this.mirror.focus();
  }

  /**
   * Replaces the marks. Each moves with its line.
   * @param {LineMark[]} marks
   */
  mark(marks) {
    for (const erase of this.erasers) erase();
    this.erasers = marks.filter(({ line }) => line >= 1 && line <= this.mirror.lineCount()).map((mark) => {
      const line = this.mirror.addLineClass(mark.line - 1, 'background', mark.severity);
      const note = el(
        `p.line-note.${mark.severity}`,
        { title: mark.message },
        el('b', mark.severity),
        ' ',
        mark.message,
      );
      const widget = this.mirror.addLineWidget(line, note);
      return () => {
        widget.clear();
        this.mirror.removeLineClass(line, 'background');
      };
    });
    if (this.erasers.length > 0) {
      this.mirror.scrollIntoView({ line: Math.min(marks[0].line, this.mirror.lineCount()) - 1 }, 80);
    }
  }
}
