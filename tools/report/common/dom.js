// Elements are built from nodes and text, never from markup, so nothing that a user wrote can become a tag.

export const HEADER = document.getElementsByTagName('header')[0];
export const MAIN = document.getElementsByTagName('main')[0];

/**
 * @template {Element} T
 * @param {T} node
 * @param {Part} part A child, a list of parts, or an object of attributes and listeners.
 */
export function append(node, part) {
  if (part === false || part === null || part === undefined) return node;
  if (Array.isArray(part)) {
    for (const item of part) append(node, item);
  } else if (part instanceof Node || typeof part !== 'object') {
    node.append(part instanceof Node ? part : String(part));
  } else {
    for (const [name, value] of Object.entries(part)) {
      if (typeof value === 'function') node.addEventListener(name, value);
      else if (value !== undefined) node.setAttribute(name, String(value));
    }
  }
  return node;
}

/**
 * @param {string} selector 'p.note.wide'
 * @param {Part[]} parts
 */
export function el(selector, ...parts) {
  const [tag, ...classes] = selector.split('.');
  return append(document.createElement(tag), [{ class: classes.join(' ') || undefined }, parts]);
}

/** @param {string} selector @param {Part[]} parts */
export function svg(selector, ...parts) {
  const [tag, ...classes] = selector.split('.');
  const node = document.createElementNS('http://www.w3.org/2000/svg', tag);
  return append(node, [{ class: classes.join(' ') || undefined }, parts]);
}

/** @param {Element} node @param {Part[]} parts */
export function fill(node, ...parts) {
  node.replaceChildren();
  append(node, parts);
}

/**
 * A drawing that scales with its card.
 * @param {number} width @param {number} height @param {string} label
 */
export function drawing(width, height, label) {
  return svg('svg.drawing', { 'viewBox': `0 0 ${width} ${height}`, 'role': 'img', 'aria-label': label });
}

/** @param {string} classes @param {number} x @param {number} y @param {Part[]} parts */
export function caption(classes, x, y, ...parts) {
  return svg(`text${classes}`, { x, y }, parts);
}

/** @param {Part} title @param {Part} aside Stands at the right of the title. @param {Part[]} parts */
export function card(title, aside, ...parts) {
  return el('section.card', el('div.card-head', el('h2', title), el('div.aside', aside)), parts);
}

/** @param {Part} title @param {Part[]} parts */
export function heading(title, ...parts) {
  return el('div.heading', el('h1', title), el('p', parts));
}

/**
 * Says why there is nothing to draw.
 * @param {string} title @param {Part[]} parts
 */
export function nothing(title, ...parts) {
  return el('section.card.nothing', el('h1', title), el('p', parts));
}

/** @param {Part} label @param {Part} value @param {Part} [remark] */
export function tile(label, value, remark) {
  return el('div.tile', el('dt', label), el('dd', value), el('dd.remark', remark));
}

/** @param {string[]} headings Those that start with '>' are of numbers. @param {Part} rows */
export function table(headings, rows) {
  const cells = headings.map((text) => el(text.startsWith('>') ? 'th.number' : 'th', text.replace('>', '')));
  return el('table', el('thead', el('tr', cells)), el('tbody', rows));
}

/**
 * One button for each choice. It calls `choose` at once with the first one to be pressed.
 * @param {string} label
 * @param {string[]} choices
 * @param {(choice: string) => void} choose
 */
export function switcher(label, choices, choose, first = choices[0]) {
  /** @param {string} choice */
  const press = (choice) => {
    buttons.forEach((button, i) => button.setAttribute('aria-pressed', String(choices[i] === choice)));
    choose(choice);
  };
  const buttons = choices.map((choice) => el('button', { click: () => press(choice) }, choice));
  press(first);
  return el('div.switcher', { 'role': 'group', 'aria-label': label }, buttons);
}

/**
 * Makes a list one stop for the Tab key, within which the arrow keys choose an item.
 * @param {HTMLElement[]} items
 * @param {number} first
 * @param {(index: number) => void} choose
 */
export function selectable(items, first, choose) {
  let current = first;
  /** @param {number} index */
  const select = (index) => {
    append(items[current], { 'tabindex': -1, 'aria-current': false });
    current = Math.max(0, Math.min(items.length - 1, index));
    append(items[current], { 'tabindex': 0, 'aria-current': true });
    choose(current);
  };
  /** @param {KeyboardEvent} event */
  const keydown = (event) => {
    const jump = { ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10, Home: -Infinity, End: Infinity }[event.key];
    if (jump === undefined) return;
    event.preventDefault();
    select(current + jump);
    items[current].focus();
  };
  items.forEach((item, index) => append(item, { tabindex: -1, keydown, click: () => select(index) }));
  select(first);
  return select;
}
