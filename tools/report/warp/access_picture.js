// The 32 lanes of one access, landing on sectors or on banks.

import { append, caption, drawing, svg } from 'common/dom.js';
import { counted, formatCount } from 'common/format.js';
import { LANES, SECTOR_BYTES } from 'common/model.js';

const PICTURE = { width: 884, left: 50, pitch: 26, lanesTop: 8, cellsTop: 128 };

/** @typedef {{column: number, row: number, span: number, lanes: number[]}} Landing Words that some lanes want. */

/** @param {Access} access */
export function activeLanes(access) {
  return access.addresses.flatMap((address, lane) => address === null ? [] : [{ lane, address }]);
}

/**
 * Lanes that want the same place share a landing.
 * @param {Landing[]} singles
 */
function mergeLandings(singles) {
  /** @type {Map<string, Landing>} */
  const merged = new Map();
  for (const single of singles) {
    const key = `${single.column} ${single.row}`;
    merged.set(key, { ...single, lanes: [...(merged.get(key)?.lanes ?? []), ...single.lanes] });
  }
  return [...merged.values()];
}

/**
 * Draws the lanes, the words they want, and a thread between each lane and the top of its column.
 * @param {Access} access
 * @param {Landing[]} landings
 * @param {(landing: Landing) => {x: number, y: number, width: number, height: number, colour: string}} boxOf
 */
function lanesAndLandings(access, landings, boxOf) {
  const { left, pitch, lanesTop, cellsTop } = PICTURE;
  /** @param {number} lane @param {string} classes */
  const laneBox = (lane, classes) => [
    svg(`rect.lane${classes}`, { x: left + lane * pitch + 1, y: lanesTop, width: pitch - 2, height: 24, rx: 5 }),
    caption('.middle', left + (lane + 0.5) * pitch, lanesTop + 16.5, lane),
  ];
  const idle = LANES.filter((lane) => access.addresses[lane] === null).map((lane) =>
    svg('g.idle', laneBox(lane, '.off'))
  );
  const groups = landings.map((landing) => {
    const { colour, ...box } = boxOf(landing);
    const [to, from, bend] = [box.x + box.width / 2, lanesTop + 24, (lanesTop + cellsTop) / 2];
    const threads = landing.lanes.map((lane) => {
      const x = left + (lane + 0.5) * pitch;
      return [
        svg('path.thread', { d: `M${x} ${from}C${x} ${bend} ${to} ${bend} ${to} ${cellsTop - 22}` }),
        laneBox(lane, ''),
      ];
    });
    const address = `0x${access.addresses[landing.lanes[0]]?.toString(16)}`;
    return svg(
      `g.landing.${colour}`,
      svg('title', `Lane ${landing.lanes.join(', ')}: ${address}`),
      threads,
      svg('rect.word', box, { rx: 2 }),
      box.height >= 13 &&
        caption(
          '.middle.on-paint',
          to,
          box.y + box.height / 2 + 4,
          landing.lanes.length > 1 ? `×${landing.lanes.length}` : landing.lanes[0],
        ),
    );
  });
  return [caption('.end.faint', left - 6, lanesTop + 16.5, 'lane'), idle, groups];
}

/**
 * A column for each sector that is fetched, with its eight words.
 * @param {Access} access
 */
function sectorPicture(access) {
  const { width, left, pitch, cellsTop } = PICTURE;
  const lanes = activeLanes(access);
  const sectors = [...new Set(lanes.map(({ address }) => Math.floor(address / SECTOR_BYTES)))].sort((a, b) => a - b);
  const step = Math.min(52, 32 * pitch / sectors.length);
  const start = left + (32 * pitch - step * sectors.length) / 2;
  const wordHeight = 28;
  const landings = mergeLandings(lanes.map(({ lane, address }) => ({
    column: sectors.indexOf(Math.floor(address / SECTOR_BYTES)),
    row: Math.floor(address % SECTOR_BYTES / 4),
    span: Math.ceil(access.bytes / 4),
    lanes: [lane],
  })));
  /** @param {number} column @param {number} row @param {number} span */
  const box = (column, row, span) => ({
    x: start + column * step + 2,
    y: cellsTop + row * wordHeight,
    width: step - 4,
    height: span * wordHeight - 2,
  });
  const labelEvery = Math.ceil(
    `+${formatCount((sectors[sectors.length - 1] - sectors[0]) * SECTOR_BYTES)}`.length * 9 / step,
  );
  const rows = LANES.slice(0, 8);
  return append(
    drawing(
      width,
      cellsTop + 8 * wordHeight + 24,
      `${lanes.length} lanes landing on ${counted(sectors.length, 'sector')}`,
    ),
    [
      caption('.end.faint', start - 6, cellsTop - 7, 'sector'),
      caption('.end.faint', start - 6, cellsTop + 8 * wordHeight + 15, 'at'),
      rows.map((row) => caption('.end.faint', start - 6, cellsTop + row * wordHeight + 17, `${4 * row} B`)),
      sectors.map((sector, column) =>
        svg(
          'g.sector',
          caption('.middle.faint', start + (column + 0.5) * step, cellsTop - 7, column + 1),
          rows.map((row) => svg('rect.unused', box(column, row, 1), { rx: 2 })),
          column % labelEvery === 0 && column + labelEvery <= sectors.length &&
            caption(
              '.faint',
              start + column * step + 2,
              cellsTop + 8 * wordHeight + 15,
              `+${formatCount((sector - sectors[0]) * SECTOR_BYTES)}`,
            ),
        )
      ),
      lanesAndLandings(access, landings, ({ column, row, span }) => ({ ...box(column, row, span), colour: 'blue' })),
    ],
  );
}

/**
 * A column for each bank, and a row for each pass.
 * @param {Access} access @param {number[]} passes By lane.
 */
function bankPicture(access, passes) {
  const { width, left, pitch, cellsTop } = PICTURE;
  const rowHeight = Math.max(6, Math.min(30, Math.floor(288 / access.cost)));
  const landings = mergeLandings(
    activeLanes(access).map(({ lane, address }) => (
      { column: Math.floor(address / 4) % 32, row: passes[lane], span: Math.ceil(access.bytes / 4), lanes: [lane] }
    )),
  );
  /** @param {number} column @param {number} row @param {number} span */
  const box = (column, row, span) => ({
    x: left + column * pitch + 1,
    y: cellsTop + row * rowHeight,
    width: span * pitch - 2,
    height: rowHeight - (rowHeight > 12 ? 2 : 1),
  });
  const rows = Array.from({ length: access.cost }, (_, row) => row);
  const labelEvery = rowHeight >= 16 ? 1 : 4;
  return append(
    drawing(
      width,
      cellsTop + rows.length * rowHeight + 6,
      `Lanes landing on banks in ${counted(access.cost, 'pass', 'passes')}`,
    ),
    [
      caption('.end.faint', left - 6, cellsTop - 7, 'bank'),
      LANES.map((bank) => caption('.middle.faint', left + (bank + 0.5) * pitch, cellsTop - 7, bank)),
      rows.map((row) =>
        svg(
          'g.pass',
          (row === 0 || (row + 1) % labelEvery === 0) &&
            caption('.end.faint', left - 6, cellsTop + (row + 0.5) * rowHeight + 3, row === 0 ? 'pass 1' : row + 1),
          LANES.map((bank) => svg('rect.free', box(bank, row, 1), { rx: 2 })),
        )
      ),
      lanesAndLandings(
        access,
        landings,
        ({ column, row, span }) => ({ ...box(column, row, span), colour: row < access.ideal ? 'blue' : 'orange' }),
      ),
    ],
  );
}

/** @param {Access} access */
export function accessPicture(access) {
  return access.passes ? bankPicture(access, access.passes) : sectorPicture(access);
}
