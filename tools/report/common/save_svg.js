// Saves a figure as an SVG file that stands alone: what the browser has laid out, redrawn as rectangles and text.

import { append, el, svg } from 'common/dom.js';

/** What the page's styles give to the parts of a drawing. */
const PAINT = [
  'fill',
  'fill-opacity',
  'stroke',
  'stroke-width',
  'stroke-opacity',
  'stroke-dasharray',
  'stroke-linejoin',
  'opacity',
  'paint-order',
  'font-size',
  'font-weight',
  'font-family',
  'text-anchor',
];
const CONTROLS = 'button, input, select, .switcher, .transport';

/**
 * Other programs know only rgb(), so a mixed colour is spelled out.
 * @param {string} colour
 */
function plainColour(colour) {
  const mixed = colour.match(/^color\(srgb (.*)\)$/)?.[1].split(/[ /]+/).map(Number);
  return mixed ? `rgba(${mixed.slice(0, 3).map((part) => Math.round(255 * part))},${mixed[3] ?? 1})` : colour;
}

/** @param {string} colour */
function isClear(colour) {
  return /^rgba\(.*,\s*0\)$/.test(plainColour(colour));
}

/** @param {DOMRect} box */
function placed({ x, y, width, height }) {
  return { x: x.toFixed(1), y: y.toFixed(1), width: width.toFixed(1), height: height.toFixed(1) };
}

/** @param {Element} node @param {CSSStyleDeclaration} [inherited] @return {Element|undefined} */
function copyOfDrawing(node, inherited) {
  const style = getComputedStyle(node);
  if (style.display === 'none' || node.tagName === 'title') return undefined;
  const copy = /** @type {Element} */ (node.cloneNode());
  for (const name of ['class', 'style', 'tabindex', 'role']) copy.removeAttribute(name);
  for (const name of PAINT) {
    const value = style.getPropertyValue(name);
    const isImplied = name === 'opacity' ? value === '1' : value === inherited?.getPropertyValue(name);
    if (!isImplied) copy.setAttribute(name, plainColour(value).replace(/^url\("(.*)"\)$/, 'url($1)'));
  }
  return append(
    copy,
    [...node.childNodes].map((child) => child instanceof Element ? copyOfDrawing(child, style) : child.textContent),
  );
}

/**
 * A piece for each line that the text is broken into.
 * @param {Text} text @param {CSSStyleDeclaration} style @param {DOMRect} visible
 */
function textPieces(text, style, visible) {
  const range = document.createRange();
  /** @type {{box: DOMRect, right: number, words: string}[]} */
  const lines = [];
  let at = 0;
  for (const letter of text.data) {
    range.setStart(text, at);
    range.setEnd(text, at += letter.length);
    const box = range.getBoundingClientRect();
    const middle = (box.top + box.bottom) / 2;
    if (box.width === 0 || box.right > visible.right + 1 || middle < visible.top || middle > visible.bottom) continue;
    const line = lines[lines.length - 1];
    if (line && Math.abs(line.box.top - box.top) < box.height / 2) {
      Object.assign(line, { right: letter.trim() ? box.right : line.right, words: line.words + letter });
    } else if (letter.trim()) {
      lines.push({ box, right: box.right, words: letter });
    }
  }
  const font = Object.fromEntries(
    ['font-size', 'font-weight', 'font-family', 'font-style'].map((name) => [name, style.getPropertyValue(name)]),
  );
  return lines.map(({ box, right, words }) => {
    const baseline = box.top + box.height / 2 + 0.35 * parseFloat(style.fontSize);
    // With its length given, a piece meets its neighbours in another machine's fonts too.
    const place = { x: box.left.toFixed(1), y: baseline.toFixed(1), textLength: (right - box.left).toFixed(1) };
    return svg('text', place, font, { fill: plainColour(style.color) }, words.trimEnd().replace(/\s/g, '\u00a0'));
  });
}

/** @param {DOMRect} one @param {DOMRect} other */
function overlap(one, other) {
  const [left, top] = [Math.max(one.left, other.left), Math.max(one.top, other.top)];
  const [right, bottom] = [Math.min(one.right, other.right), Math.min(one.bottom, other.bottom)];
  return new DOMRect(left, top, Math.max(0, right - left), Math.max(0, bottom - top));
}

/** @param {Element} node @param {DOMRect} visible @return {Part} */
function shapesOf(node, visible) {
  const style = getComputedStyle(node);
  const whole = node.getBoundingClientRect();
  const box = overlap(whole, visible);
  const isFolded = node.parentElement?.matches('details:not([open])') && !node.matches('summary');
  if (style.display === 'none' || isFolded || node.matches(CONTROLS) || (whole.height > 0 && box.height === 0)) {
    return [];
  }
  if (node instanceof SVGSVGElement) {
    return append(copyOfDrawing(node) ?? node, { ...placed(whole), overflow: 'visible' });
  }
  // An idle lane is a box with a shadow inside its edge.
  const outline = style.boxShadow.match(/^(.*\)) 0px 0px 0px 1px inset$/)?.[1] ??
    (parseFloat(style.borderLeftWidth) > 0 ? style.borderLeftColor : undefined);
  const isHatched = style.backgroundImage.includes('repeating');
  const fill = isHatched
    ? 'url(#hatching)'
    : isClear(style.backgroundColor)
    ? 'none'
    : plainColour(style.backgroundColor);
  const radius = Math.min(parseFloat(style.borderTopLeftRadius), box.height / 2);
  const within = style.overflow === 'visible' ? visible : box;
  return [
    (fill !== 'none' || outline) &&
    svg('rect', placed(box), { fill, stroke: outline, rx: radius || undefined, opacity: style.opacity }),
    [...node.childNodes].map((child) =>
      child instanceof Element ? shapesOf(child, within) : child instanceof Text && textPieces(child, style, within)
    ),
  ];
}

/**
 * As much of it as is in view where it scrolls.
 * @param {Element} figure
 */
export function svgOf(figure) {
  const box = figure.getBoundingClientRect();
  const { x, y, width, height } = placed(box);
  const root = svg('svg', { viewBox: `${x} ${y} ${width} ${height}`, width, height }, shapesOf(figure, box));
  // XML has no way to spell these, and a source file may hold them.
  return [...new XMLSerializer().serializeToString(root)].filter((letter) => letter >= ' ').join('');
}

/** @param {Element} figure */
export function saveButton(figure) {
  const click = () => {
    const title = figure.querySelector('h1, h2')?.textContent ?? '';
    const name = title.toLowerCase().match(/[\p{L}\p{N}_]+/gu)?.slice(0, 8).join('-') ?? 'figure';
    const href = URL.createObjectURL(new Blob([svgOf(figure)], { type: 'image/svg+xml' }));
    el('a', { href, download: `${name}.svg` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60000);
  };
  return el('button.save', { click, 'title': 'Save this figure as an SVG file', 'aria-label': 'Save as SVG' }, 'SVG');
}

/**
 * Gives a button to each card that holds a figure and has none.
 * @param {Element} root
 */
export function offerFigures(root) {
  for (const card of root.querySelectorAll('section.card, .finding')) {
    if (card.querySelector('.save') || !card.querySelector('.drawing, .bar, .mask, .source, .warp-list')) continue;
    (card.querySelector('.card-head > :last-child') ?? card).append(saveButton(card));
  }
}
