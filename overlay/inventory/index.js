// The inventory: the page's text runs, controls and images, with the measurements that may be defects. It holds hashes
// and numbers, and no text. The binary calls each export, and declares it in src/page/probe/calls.rs.

import { combineHashes } from './boxes.js';
import { findContainmentDefects, findPageOverflow, findTruncatedText } from './containment.js';
import { isDrawnBySibling, listControlDefects } from './controls.js';
import { findCover, listMasks } from './covers.js';
import { getArea, intersectEdges } from './edges.js';
import { findBrokenBackground, findCollapsedBox, findColumnMismatch, findImageDefect } from './elements.js';
import { createFinding } from './finding.js';
import { loadBackgroundImages } from './images.js';
import { buildPageTree } from './items.js';
import { findFaintGraphic, findLegibilityDefects } from './legibility.js';
import { listCompanions, listPeers } from './relations.js';
import { countUnbalancedTags, hashMarkupElement, readMarkup } from './source_markup.js';
import { indexSurfaces, listOverlappingSurfaces } from './surfaces.js';
import { collectSurroundings } from './surroundings.js';
import { PageChangedError, computeHash, getElement, getHandle } from '../probe/dom.js';
import { isLeased, registerUndo, renewLease } from '../probe/lease.js';
import { queryDescendants } from '../probe/matches.js';
import { buildSelector, getStableId, querySelectorChain } from '../probe/selector.js';
import { hasPageScripts } from '../probe/user_state.js';

export { describeSourceMarkup } from './source_markup.js';

/** @typedef {import('./boxes.js').Box} Box */
/** @typedef {import('./finding.js').Finding} Finding */
/** @typedef {import('./items.js').PageTree} PageTree */

/** The order of `ItemKind` and `ItemState` in src/snapshot/inventory.rs. */
const KINDS = ['text', 'control', 'image', 'box'];
const STATES = ['rendered', 'hidden', 'unknown'];

/**
 * The last inventory, to which the binary refers by index until the lease ends.
 * @type {{tree: PageTree, findings: Finding[]} | null}
 */
let lastInventory = null;

/** @param {PageTree} tree */
function listFindings(tree) {
  const [surfaceIndex, masks] = [indexSurfaces(tree), listMasks(tree)];
  /** @type {Finding[]} */
  const findings = [];
  const addFinding = (/** @type {Finding | null} */ finding) => finding && findings.push(finding);
  /** @type {Finding | null} */
  let hiddenRun = null;
  for (const item of tree.items) {
    if (item.state === 'hidden' && isDrawnBySibling(item)) item.state = 'unknown';
    const { kind, box, hider, state } = item;
    if (state === 'hidden' && kind === 'box') addFinding(findCollapsedBox(item));
    if (state === 'hidden' && hider) {
      if (addFinding(findTruncatedText(item))) hiddenRun = null;
      else if (hiddenRun?.cause === hider) hiddenRun.end = item.index + 1;
      else addFinding((hiddenRun = createHiddenFinding(item, hider)));
    }
    if (state !== 'rendered') continue;
    findContainmentDefects(item, findings);
    if (box.tag === 'img' && box.element instanceof HTMLImageElement) addFinding(findImageDefect(item, box.element));
    if (box.tag === 'table' && box.element instanceof HTMLTableElement)
      addFinding(findColumnMismatch(item, box.element, tree.boxes));
    if (kind === 'control') listControlDefects(item).forEach(addFinding);
    if (kind === 'box' && box.backgroundImage) addFinding(findBrokenBackground(item));
    const canBeCovered = kind === 'control' || item.isWord;
    if (!canBeCovered && !item.glyphStyle && box.tag !== 'svg') continue;
    const rects = item.rects.map((rect) => intersectEdges(rect, item.container.clip)).filter(getArea);
    const parts = rects.map((rect) => ({ rect, surfaces: listOverlappingSurfaces(surfaceIndex, item, rect) }));
    if (canBeCovered && parts.some(({ surfaces }) => surfaces.length)) addFinding(findCover(item, parts, masks));
    if (item.isWord) findLegibilityDefects(item, parts, findings);
    else addFinding(findFaintGraphic(item, parts[0]));
  }
  addFinding(findPageOverflow(tree));
  return findings;
}

/**
 * @param {import('./items.js').Item} item
 * @param {Box} hider
 */
function createHiddenFinding(item, hider) {
  const { box, container } = item;
  const isClipped =
    !box.hider && !box.invisibleRoot && container.clip.owners.includes(hider) && getArea(hider.rect) > 4;
  const finding = createFinding(isClipped ? 'clippedAway' : 'hidden', item, 1, hider);
  return isClipped ? finding : { ...finding, scope: hider.parent ?? hider };
}

/** @param {Finding} finding */
function serializeFinding({ check, item, end, amount, cause, scope, isVertical }) {
  const causeRoot = cause.positionedRoot === item.box.positionedRoot ? null : cause.positionedRoot;
  return {
    check,
    items: [item.index, end],
    amount: Math.round(amount * 100) / 100,
    isVertical,
    scopeItems: [scope.start, scope.end],
    causeItems: [(causeRoot ?? cause).start, (causeRoot ?? cause).end],
    causeHash: combineHashes(
      (causeRoot ?? cause).signatureHash,
      computeHash(getStableId((causeRoot ?? cause).element)),
    ),
    causeMarkupHash: check === 'hidden' ? hashMarkupElement(cause.element) : 0,
    isCausePositioned: Boolean(causeRoot),
  };
}

/** @param {Parameters<typeof buildPageTree>[0]} includedElements */
async function measurePage(includedElements) {
  // The markup is fetched while the page is measured.
  const pendingMarkup = readMarkup();
  const tree = buildPageTree(includedElements);
  await loadBackgroundImages([...tree.boxes.values()].filter(({ backgroundUrl }) => backgroundUrl));
  const findings = listFindings(tree);
  return { tree, findings, unbalancedTags: countUnbalancedTags((await pendingMarkup).markup) };
}

/**
 * Returns the findings in each of some elements. Only their surroundings are measured, which on a long page is a small
 * part of an inventory.
 * @param {number[]} handles
 */
export async function collectLocalFindings(handles) {
  const elements = handles.map(getElement);
  const { tree, findings, unbalancedTags } = await measurePage(collectSurroundings(elements));
  if (isLeased()) renewLease();
  const listOwnFindings = (/** @type {Element} */ element) => {
    const { start = 0, end = 0 } = tree.boxes.get(element) ?? {};
    return findings.filter((finding) => finding.item.index < end && start < finding.end).map(serializeFinding);
  };
  return { findingLists: elements.map(listOwnFindings), unbalancedTags };
}

/** Measures the document. `packedItems` has six numbers for each item, as `Item::from_words` reads them. */
export async function collectInventory() {
  const { tree, findings, unbalancedTags } = await measurePage(null);
  if (isLeased()) {
    // No heartbeat is handled while a large page is measured.
    renewLease();
    lastInventory = { tree, findings };
    registerUndo(() => (lastInventory = null));
  }
  const packedItems = [];
  for (const { kind, state, box, contentHash, pathHash, length } of tree.items) {
    const flags = KINDS.indexOf(kind) | (STATES.indexOf(state) << 2) | (box.depth << 4);
    packedItems.push(contentHash, box.slotHash, pathHash, box.attributeHash, length, flags);
  }
  const [navigation] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType('navigation'));
  return {
    packedItems,
    findings: findings.map(serializeFinding),
    unbalancedTags,
    hasScripts: hasPageScripts(),
    loadTimeMs: performance.timeOrigin + (navigation?.loadEventEnd || performance.now()),
  };
}

function getLastInventory() {
  if (!lastInventory) throw new PageChangedError('the inventory has expired');
  return lastInventory;
}

/**
 * Returns the ranges of the items that each pair concerns.
 * @param {Array<{handles: number[], maskedSelectors: string[], removableSelectors: string[], needsPeers: boolean}>} requests the first handle is that
 * of the target element
 */
export function findPairItems(requests) {
  const { tree } = getLastInventory();
  const toBoxes = (/** @type {Element[]} */ elements) => elements.flatMap((element) => tree.boxes.get(element) ?? []);
  const toRanges = (/** @type {Box[]} */ boxes) => boxes.map(({ start, end }) => [start, end]);
  return requests.map(({ handles, maskedSelectors, removableSelectors, needsPeers }) => {
    const elements = handles.map(getElement);
    const maskedElements = maskedSelectors.flatMap((selector) =>
      querySelectorChain(selector, elements[0] ?? document.documentElement),
    );
    const peers = (needsPeers ? toBoxes(elements.slice(0, 1)) : []).flatMap((target) => listPeers(tree, target));
    const removableBoxes = toBoxes(removableSelectors.flatMap((selector) => queryDescendants(selector, elements[0])));
    // The cells of a column go with its header.
    const cells = removableBoxes.flatMap((box) => (box.tag === 'th' ? listPeers(tree, box) : []));
    return {
      removableItems: toRanges([...cells, ...removableBoxes.flatMap((box) => [box, ...listCompanions(tree, box)])]),
      ownItems: toRanges(toBoxes(elements)),
      peerItems: toRanges(peers),
      companionItems: toRanges(peers.flatMap((peer) => listCompanions(tree, peer))),
      maskedItems: toRanges(toBoxes(maskedElements)),
    };
  });
}

/**
 * Returns the affected element and the cause of some findings.
 * @param {Array<[number | null, number]>} requests each the index of a finding, if it has one, and of an item
 */
export function describeFindings(requests) {
  const { tree, findings } = getLastInventory();
  return requests.map(([findingIndex, itemIndex]) => {
    const { box } = tree.items[itemIndex];
    const { cause = box, check = '' } = findings[findingIndex ?? -1] ?? {};
    const subject = /^(hidden|pageOverflow)$/.test(check) ? cause : box;
    // What is not rendered is shown by the box that it is missing from.
    const shownBox = check === 'hidden' ? (cause.parent ?? cause) : check === 'clippedAway' ? cause : subject;
    return {
      subjectHandle: getHandle(subject.element),
      subjectSelector: buildSelector(subject.element),
      causeHandle: getHandle(cause.element),
      causeSelector: buildSelector(cause.element),
      shownHandle: getHandle(shownBox.element),
    };
  });
}
