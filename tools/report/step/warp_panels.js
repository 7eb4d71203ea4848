// The source with the warps at their lines, and the list of warps with their active lanes.

import { append, el, fill, svg } from 'common/dom.js';
import { code, formatPlace } from 'common/format.js';
import { hasLane, kernelNamed, LANES, placeKey } from 'common/model.js';
import { toneOf } from 'step/array_picture.js';
import { ranges } from 'step/narration.js';
import { standingOf, volume } from 'step/playback.js';

/**
 * Scrolls as little as it can, and nothing but that box.
 * @param {HTMLElement} box @param {HTMLElement|undefined} item
 */
function keepInView(box, item) {
  if (!item) return;
  const [outer, inner] = [box.getBoundingClientRect(), item.getBoundingClientRect()];
  if (inner.top >= outer.top && inner.bottom <= outer.bottom) return;
  box.scrollBy(0, inner.top - outer.top - (outer.height - inner.height) / 2);
}

/** @param {Recording} recording */
export function sourcePanel(recording) {
  const source = kernelNamed(recording.kernel)?.source ?? new Map();
  const missing = recording.ops.filter((op) => !source.has(placeKey(op))).map((op) => ({ ...op, text: '' }));
  const lines = [...new Map([...source.values(), ...missing].map((line) => [placeKey(line), line])).values()];
  lines.sort((a, b) => a.file.localeCompare(b.file) || a.line - b.line);
  const rows = new Map(lines.map((line, i) => {
    const gutter = el('span.warps-here');
    const follows = i === 0 || (lines[i - 1].file === line.file && lines[i - 1].line === line.line - 1);
    const row = el(
      follows ? 'div.code-line' : 'div.code-line.resumes',
      { title: formatPlace(line), style: `--indent:${Math.min(12, line.text.search(/\S|$/))}` },
      gutter,
      el('span.line-number', line.line),
      code(line.text.trim()),
    );
    return [placeKey(line), { row, gutter }];
  }));
  const root = el(
    'div.code-lines',
    { 'tabindex': 0, 'role': 'group', 'aria-label': 'Source' },
    [...rows.values()].map(({ row }) => row),
  );

  /** @param {Scene} scene */
  const show = (scene) => {
    const standings = scene.playback.byWarp.map((_, warp) => ({ warp, ...standingOf(scene, warp) }));
    const blamed = [scene.moment?.own, scene.moment?.other].map((each) => each && placeKey(recording.ops[each.op]));
    const current = placeKey(scene.focus.op);
    for (const [key, { row, gutter }] of rows) {
      const here = standings.filter(({ step }) => step && placeKey(step.op) === key).map(({ warp }) => warp);
      const label = ranges(here);
      fill(
        gutter,
        here.length > 0 && el('span', { title: `Warps ${label}` }, label.length > 5 ? `${here.length}×` : label),
      );
      append(row, { 'aria-current': key === current, 'data-blamed': blamed.includes(key) });
    }
    for (const key of [...blamed, current]) keepInView(root, rows.get(key ?? '')?.row);
  };
  return { root, show };
}

/** @param {string} classes @param {number[]} lanes */
function laneSquares(classes, lanes) {
  return svg(`path${classes}`, { d: lanes.map((lane) => `M${lane * 6} 0h5v10h-5z`).join('') });
}

/** @param {Recording} recording @param {(warp: number) => void} choose */
export function warpList(recording, choose) {
  const root = el(volume(recording.block) > 8 * 32 ? 'div.warp-list.many' : 'div.warp-list');
  /** @param {Scene} scene */
  const show = (scene) => {
    const rows = scene.playback.byWarp.map((_, warp) => {
      const { state, step } = standingOf(scene, warp);
      const lanes = LANES.filter((lane) => 32 * warp + lane < volume(recording.block));
      const on = lanes.filter((lane) => step && state !== 'unseen' && hasLane(step.lanes, lane));
      const tone = state === 'barrier' ? '.waits' : step && step.array >= 0 ? `.${toneOf(step)}` : '';
      const words = { barrier: 'barrier', done: 'done', unseen: step ? 'stopped' : 'not run' }[state] ??
        `line ${step?.op.line}`;
      return el(
        `div.warp-row.${state}`,
        { 'aria-current': warp === scene.focus.warp, 'click': () => choose(warp) },
        el('span.warp-name', el('span', 'warp '), warp),
        svg(
          'svg',
          { 'viewBox': '0 0 191 10', 'preserveAspectRatio': 'none', 'role': 'img', 'aria-label': `${on.length} lanes` },
          laneSquares('.off', lanes),
          laneSquares(`.on${tone}`, on),
        ),
        el('span.warp-state', words),
      );
    });
    fill(root, rows);
    keepInView(root, rows[scene.focus.warp]);
  };
  return { root, show };
}
