// The worst access that each line made.

import { legend } from 'common/charts.js';
import { card, el, fill, heading, nothing, selectable } from 'common/dom.js';
import { code, counted, formatCount, formatPlace, formatWarp, largest, sum } from 'common/format.js';
import { placeKey, SECTOR_BYTES, sourceAt } from 'common/model.js';
import { EVIDENCE, quotedLine, route, stayAt } from 'common/route.js';
import { accessPicture, activeLanes } from 'warp/access_picture.js';
import { missingDetail, recordedLaunch } from 'warp/recorded.js';

/**
 * The bytes between neighbouring lanes, if that is the same for all.
 * @param {Access} access
 */
function strideOf(access) {
  const lanes = activeLanes(access);
  const strides = new Set(
    lanes.slice(1).map(({ lane, address }, i) => (address - lanes[i].address) / (lane - lanes[i].lane)),
  );
  return strides.size === 1 ? [...strides][0] : undefined;
}

/** @param {Access} access */
export function accessCost(access) {
  return access.passes ? counted(access.cost, 'pass', 'passes') : counted(access.cost, 'sector');
}

/**
 * The access of a line that costs most for its ideal, of the sort that the finding is about.
 * @param {Detail} detail @param {Finding} finding
 */
export function accessBehind(detail, finding) {
  /** @param {Access} access */
  const fits = (access) =>
    finding.kind === 'contended-atomics'
      ? access.kind === 'atomic'
      : (access.space === 'shared') === (finding.kind === 'bank-conflicts');
  const own = detail.accesses.filter((access) => placeKey(access) === placeKey(finding) && fits(access));
  return own.length > 0 ? own[largest(own, (access) => access.cost / access.ideal)] : undefined;
}

/** @param {Access} access */
function accessTitle(access) {
  const lanes = activeLanes(access);
  const crowd = Math.max(...lanes.map(({ address }) => sum(lanes, (other) => Number(other.address === address))));
  if (access.kind === 'atomic' && crowd > 1) return [el('em', `${crowd} lanes`), ' update the same word'];
  const verdict = access.cost > access.ideal
    ? [', where ', el('em', `${access.ideal} would do`)]
    : ', the least possible';
  return [`${counted(lanes.length, 'lane needs', 'lanes need')} ${accessCost(access)}`, verdict];
}

/** @param {Access} access */
function accessStory(access) {
  const lanes = activeLanes(access);
  const distinct = new Set(lanes.map(({ address }) => address)).size;
  const stride = strideOf(access);
  const spacing = stride === undefined
    ? ''
    : stride === 0
    ? 'All lanes want the same address. '
    : `Neighbouring lanes are ${formatCount(Math.abs(stride))} bytes apart. `;
  const turns = access.kind === 'atomic' && distinct < lanes.length ? 'Their updates take turns. ' : '';
  if (access.passes) {
    return `${spacing}${turns}A bank serves one word in a pass, so different words of one bank queue.`;
  }
  const [used, moved] = [distinct * access.bytes, access.cost * SECTOR_BYTES];
  const layout = access.space === 'local'
    ? 'Local memory is interleaved by lane; this is the first word of each. '
    : '';
  const waste = `Memory moves whole sectors: ${formatCount(moved)} bytes here, of which ${formatCount(used)} are used.`;
  return layout + spacing + turns + waste;
}

/** @param {Kernel} kernel @param {Detail} detail @param {Access} access */
function accessPanel(kernel, detail, access) {
  const lanes = activeLanes(access);
  const key = access.passes
    ? [{ colour: 'blue', label: 'word served' }, { colour: 'orange', label: 'word that needs an extra pass' }]
    : [{ colour: 'blue', label: 'word used, and by which lane' }, { colour: 'waste', label: 'word moved for nothing' }];
  return [
    heading(accessTitle(access), accessStory(access)),
    quotedLine(kernel, access),
    accessPicture(access),
    legend(key),
    el(
      'p.note',
      `The worst ${access.space} ${access.kind} of this line`,
      access.space === 'local' && ' in the warps that were followed',
      `, by ${formatWarp(access)}. ${recordedLaunch(detail)}`,
    ),
    el(
      'details',
      el('summary', 'Instruction and addresses'),
      el('p', el('code', detail.lowered[access.pc]?.[2])),
      el(
        'div.addresses',
        lanes.map(({ lane, address }) => el('code', el('span.pc', lane), `0x${address.toString(16)}`)),
      ),
    ),
  ];
}

/** @param {Kernel} kernel */
export function accessesView(kernel) {
  const { detail } = kernel;
  if (!detail?.finished) return missingDetail(kernel);
  const { accesses } = detail;
  if (accesses.length === 0) {
    return nothing('No access to draw', 'This launch did not touch global, shared or local memory.');
  }
  const items = accesses.map((access) =>
    el(
      'li',
      el(
        'div.choice',
        el('span.name', el('strong', `${access.line} `), `${access.space} ${access.kind}`),
        el(access.cost > access.ideal ? 'span.flag' : 'span.faint', accessCost(access)),
      ),
      el('div.name', { title: placeKey(access) }, code(sourceAt(kernel, access) || formatPlace(access))),
    )
  );
  const panel = el('section.card.picture');
  const flagged = kernel.findings.filter(({ kind }) => EVIDENCE.get(kind)?.[0] === 'accesses').map((finding) =>
    accessBehind(detail, finding)
  );
  const first = largest(
    accesses,
    (access) =>
      (placeKey(access) === route.place ? 1000 : 0) + (flagged.includes(access) ? 100 : 0) + access.cost / access.ideal,
  );
  selectable(items, first, (index) => {
    stayAt(placeKey(accesses[index]));
    fill(panel, accessPanel(kernel, detail, accesses[index]));
  });
  return el('div.split.picker', card('Lines that reach memory', '', el('ul.scroll.choices', items)), panel);
}
