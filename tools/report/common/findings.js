// Errors, warnings and advice.

import { modelled } from 'common/charts.js';
import { el } from 'common/dom.js';
import { capitalised, formatCount, formatPosition } from 'common/format.js';
import { kernelNamed, placeKey, recordingOf, RUN } from 'common/model.js';
import { EVIDENCE, link, quotedLine } from 'common/route.js';
import { accessPicture } from 'warp/access_picture.js';
import { accessBehind, accessCost } from 'warp/accesses_view.js';
import { ALL_LANES, maskPicture, sidesOf, stepIdlesAt } from 'warp/branches_view.js';

/** @param {Finding} finding */
export function findingTitle(finding) {
  return capitalised(finding.kind.replace(/-/g, ' '));
}

/** @param {Finding} finding */
function findingContext(finding) {
  const { block, thread, count = 1 } = finding;
  const who = finding.kernel && block && thread
    ? `block ${formatPosition(block)}, thread ${formatPosition(thread)}`
    : '';
  return capitalised([who, count > 1 && `${formatCount(count)} times in all`].filter(Boolean).join('; '));
}

/**
 * A small picture of the access or the masks that a finding is about, if they were recorded.
 * @param {Detail} detail @param {Finding} finding @param {string} view
 */
function findingThumbnail(detail, finding, view) {
  const key = placeKey(finding);
  if (view === 'accesses') {
    const access = accessBehind(detail, finding);
    return access && [accessPicture(access), `One warp’s ${access.kind}: ${accessCost(access)}`];
  }
  const places = [finding, ...(finding.also ?? [])].map(placeKey);
  const path = detail.paths.find(({ steps }) =>
    steps.some((step) => places.some((place) => stepIdlesAt(detail, step, place)))
  );
  const branch = detail.branches.find((candidate) => placeKey(candidate) === key);
  const first = path?.steps.findIndex((step) => places.some((place) => stepIdlesAt(detail, step, place))) ?? 0;
  const masks = path?.steps.slice(Math.max(0, first - 1)).slice(0, 10).map((step) => step.lanes) ??
    (branch && sidesOf(branch));
  return view === 'branches' && masks && [
    el('span.masks', masks.map((mask) => maskPicture(mask, mask === ALL_LANES ? 'sky' : 'blue'))),
    'One warp’s active lanes, step by step',
  ];
}

/** @param {Finding} finding @param {{namesKernel: boolean, pictured: boolean}} options */
function findingCard(finding, { namesKernel, pictured }) {
  const kernel = kernelNamed(finding.kernel);
  const severity = ['error', 'advice'].find((name) => name === finding.severity) ?? 'warning';
  const [view, invitation] = EVIDENCE.get(finding.kind) ?? [];
  const evidence = { view, kernel: kernel?.index, place: placeKey(finding) };
  const thumbnail = pictured && view && kernel?.detail && findingThumbnail(kernel.detail, finding, view);
  const owner = kernel ? link({ view: 'kernel', kernel: kernel.index }, kernel.name) : finding.kernel;
  const title = el(
    'h3',
    el('span.badge', severity),
    findingTitle(finding),
    namesKernel && finding.kernel && el('span.name.owner', 'in ', owner),
    finding.ceiling && el('span.ceiling', `up to ${finding.ceiling.toFixed(finding.ceiling < 1.1 ? 2 : 1)}× faster`),
  );
  const other = finding.other && placeKey(finding.other) !== placeKey(finding) ? finding.other : undefined;
  const places = [finding, other, ...(finding.also ?? []).slice(0, 2)];
  return el(
    `article.finding.${severity}`,
    el(
      'div',
      title,
      el('p', finding.message),
      places.map((place) => place && quotedLine(kernel, place)),
      finding.cure && el('p', el('strong', 'Cure. '), finding.cure),
      severity !== 'advice' && el('p.faint', findingContext(finding)),
      finding.ceiling_basis && el('p.note', finding.ceiling_basis.replace(/^[\d.]+x\. /, ''), ' ', modelled()),
      recordingOf(finding) >= 0 &&
        el('p', link({ view: 'step', finding: RUN.findings.indexOf(finding) }, 'Watch it happen →')),
      kernel?.detail && view && el('p', link(evidence, `${invitation} →`)),
    ),
    thumbnail && link(evidence, { class: 'thumbnail', tabindex: -1 }, thumbnail),
  );
}

/**
 * Errors come first. The first two cards have pictures, if there are any for them.
 * @param {Finding[]} findings @param {number} shown @param {boolean} namesKernel
 */
export function findingList(findings, shown, namesKernel) {
  /** @param {Finding} finding */
  const rank = (finding) => ['error', 'warning', 'advice'].indexOf(finding.severity);
  const cards = [...findings].sort((a, b) => rank(a) - rank(b)).map((finding, i) =>
    findingCard(finding, { namesKernel, pictured: i < 2 })
  );
  return [
    el('div.findings', cards.slice(0, shown)),
    cards.length > shown &&
    el('details', el('summary', `${formatCount(cards.length - shown)} more`), el('div.findings', cards.slice(shown))),
  ];
}
