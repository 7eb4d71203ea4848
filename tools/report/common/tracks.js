// Rows of spans along time, to zoom into and walk through by pointer or by keyboard.

import { roundTicks } from 'common/charts.js';
import { coarsened } from 'common/coarsen.js';
import { append, caption, drawing, el, fill, svg } from 'common/dom.js';
import { sum } from 'common/format.js';

const TRACKS = { width: 1196, left: 116, top: 22, mostGrains: 800 };

export class TrackView {
  /**
   * @param {{label: string, tracks: Track[], end: number, shown: number, shortest: number, inCycles?: boolean,
   *          format: (time: number) => string}} options `shown` is the length of time in view at first.
   */
  constructor(options) {
    this.options = options;
    this.from = 0;
    this.length = Math.min(options.shown, options.end);
    this.row = 0;
    this.index = -1;

    let bottom = TRACKS.top;
    this.tops = options.tracks.map((track) => (bottom += track.gap + track.height) - track.height);
    this.bottom = bottom;
    this.spans = svg('g');
    this.cursor = svg('g.cursor');
    this.readout = el(
      'p.readout',
      { 'aria-live': 'polite' },
      el('span.faint', 'Point at a span, or use the arrow keys. + and − zoom; drag to pan.'),
    );
    this.slider = document.createElement('input');
    append(this.slider, {
      'type': 'range',
      'step': 'any',
      'aria-label': 'Position',
      'input': () => this.show(this.slider.valueAsNumber, this.length),
    });
    /** @type {SVGElement} */
    this.picture = append(drawing(TRACKS.width, bottom + 4, options.label), [
      { role: 'application', tabindex: 0 },
      { keydown: (event) => this.press(event), pointermove: (event) => this.point(event) },
      { wheel: (event) => this.wheel(event), dblclick: () => this.selected()?.open?.() },
      options.tracks.map((track, row) => [
        svg('rect.track', {
          x: TRACKS.left,
          y: this.tops[row],
          width: TRACKS.width - TRACKS.left,
          height: track.height,
        }),
        caption('.end.faint', TRACKS.left - 8, this.tops[row] + track.height / 2 + 4, track.label),
      ]),
      this.spans,
      this.cursor,
    ]);
    this.controls = el(
      'div.zoom',
      this.slider,
      el(
        'div.switcher',
        el('button', { 'click': () => this.zoom(2), 'aria-label': 'Zoom out' }, '−'),
        el('button', { 'click': () => this.zoom(0.5), 'aria-label': 'Zoom in' }, '+'),
        el('button', { click: () => this.show(0, options.end) }, 'All'),
      ),
    );
    this.show(0, this.length);
  }

  selected() {
    return this.index < 0 ? undefined : this.options.tracks[this.row].spans[this.index];
  }

  /** @param {number} time */
  x(time) {
    const share = Math.max(0, Math.min(1, (time - this.from) / this.length));
    return TRACKS.left + share * (TRACKS.width - TRACKS.left);
  }

  /** @param {number} from @param {number} length */
  show(from, length) {
    const { tracks, end, shortest, format } = this.options;
    this.length = Math.min(end, Math.max(shortest, length));
    this.from = Math.max(0, Math.min(end - this.length, from));
    this.slider.max = String(end - this.length);
    this.slider.value = String(this.from);
    this.slider.disabled = this.length === end;

    // One path for each colour draws tens of thousands of spans quickly.
    /** @type {Record<string, string>} */
    const paths = {};
    const grain = this.options.inCycles ? 2 ** Math.max(0, Math.ceil(Math.log2(this.length / TRACKS.mostGrains))) : 0;
    tracks.forEach((track, row) => {
      const visible = track.spans.filter((span) => span.end > this.from && span.start < this.from + this.length);
      /** @type {Box[]} */
      const boxes = grain > 1 ? coarsened(visible, grain) : visible;
      for (const { start, end: stop, colour, below = 0, share = 1 } of boxes) {
        const whole = this.x(stop) - this.x(start);
        const width = (grain > 1 || whole < 5 ? Math.max(whole, grain ? 0 : 0.7) : whole - 0.6).toFixed(2);
        const bottom = this.tops[row] + track.height * (1 - below);
        const [x, y, rise] = [this.x(start), bottom, track.height * share].map((value) => value.toFixed(2));
        paths[colour] = `${paths[colour] ?? ''}M${x} ${y}h${width}v-${rise}h-${width}z`;
      }
    });
    const ticks = roundTicks(this.from, this.from + this.length, 10).filter((time) => this.x(time) < TRACKS.width - 30);
    fill(
      this.spans,
      Object.entries(paths).map(([colour, d]) => svg(`path.paint.${colour}`, { d })),
      ticks.map((time) => [
        caption('.middle.faint', this.x(time), 12, format(time)),
        svg('path.axis', { d: `M${this.x(time)} 16v5` }),
      ]),
    );
    this.drawCursor();
  }

  drawCursor() {
    const span = this.selected();
    if (!span || span.end <= this.from || span.start >= this.from + this.length) return fill(this.cursor);
    const [x, height] = [this.x(span.start), this.options.tracks[this.row].height + 4];
    fill(
      this.cursor,
      svg('rect', { x: x - 2, y: this.tops[this.row] - 2, width: this.x(span.end) - x + 4, height, rx: 2 }),
    );
  }

  /** @param {number} factor @param {number} [around] */
  zoom(factor, around) {
    const start = this.selected()?.start ?? -1;
    const fixed = around ?? (start >= this.from && start < this.from + this.length ? start : this.from);
    const length = Math.max(this.options.shortest, this.length * factor);
    this.show(fixed - (fixed - this.from) * length / this.length, length);
  }

  /** @param {number} row @param {number} index */
  select(row, index) {
    const spans = this.options.tracks[row].spans;
    [this.row, this.index] = [row, Math.min(spans.length - 1, Math.max(0, index))];
    fill(this.readout, this.selected()?.describe());
    this.drawCursor();
  }

  /**
   * The last span of a row that starts by then.
   * @param {number} row @param {number} time
   */
  indexAt(row, time) {
    return sum(this.options.tracks[row].spans, (span) => Number(span.start <= time)) - 1;
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    /** @param {number} row @param {number} index */
    const walk = (row, index) => {
      this.select(row, index);
      const { start, end } = this.selected() ?? { start: this.from, end: Infinity };
      if (end <= this.from || start >= this.from + this.length) this.show(start - this.length / 2, this.length);
    };
    /** @param {number} by */
    const climb = (by) => {
      const row = Math.max(0, Math.min(this.tops.length - 1, this.row + by));
      walk(row, this.indexAt(row, this.selected()?.start ?? this.from));
    };
    const action = {
      'ArrowLeft': () => walk(this.row, this.index - 1),
      'ArrowRight': () => walk(this.row, this.index + 1),
      'ArrowUp': () => climb(-1),
      'ArrowDown': () => climb(1),
      'Home': () => walk(this.row, 0),
      'End': () => walk(this.row, Infinity),
      'Enter': () => this.selected()?.open?.(),
      '+': () => this.zoom(0.5),
      '=': () => this.zoom(0.5),
      '-': () => this.zoom(2),
    }[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  }

  /** @param {MouseEvent} event */
  locate(event) {
    const box = this.picture.getBoundingClientRect();
    const scale = TRACKS.width / box.width;
    const perUnit = this.length / (TRACKS.width - TRACKS.left);
    const time = this.from + ((event.clientX - box.left) * scale - TRACKS.left) * perUnit;
    return { time, y: (event.clientY - box.top) * scale, perPixel: perUnit * scale };
  }

  /** @param {PointerEvent} event */
  point(event) {
    const { time, y, perPixel } = this.locate(event);
    if (event.buttons === 1) return this.show(this.from - event.movementX * perPixel, this.length);
    const row = sum(this.tops, (top) => Number(top <= y)) - 1;
    if (row >= 0 && time >= this.from) this.select(row, this.indexAt(row, time));
  }

  /**
   * A pinch, or the wheel with Ctrl; the wheel alone scrolls the page.
   * @param {WheelEvent} event
   */
  wheel(event) {
    if (!event.ctrlKey) return;
    event.preventDefault();
    this.zoom(event.deltaY > 0 ? 1.25 : 0.8, this.locate(event).time);
  }
}
