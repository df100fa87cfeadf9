// Ranks the spacers between elements by their relevance to the `gap`, `inside` and `aligned` assertions.

import { isAbsolutelyPositioned } from '../probe/dom.js';
import { scaleWeights } from './candidate.js';
import { findSizeCandidates } from './sizes.js';
import {
  OPPOSITE_SIDE,
  findCommonAncestor,
  getLayoutParent,
  isVertical,
  getPaddingAndBorderSpacers,
  getEdgePosition,
  findSpacersBetween,
  findSpacersWithin,
} from './spacing.js';

/** @typedef {import('./spacing.js').Side} Side */
/** @typedef {import('./spacing.js').Spacer} Spacer */
/** @typedef {import('./candidate.js').CandidateProperty} CandidateProperty */

/** The base weight of each kind of spacer: how likely it is to be the property to edit. */
const SPACER_WEIGHTS = { margin: 1, gap: 1, offset: 1, padding: 0.7, freeSpace: 0.45, between: 0.3, border: 0.08 };

/**
 * @param {Element} a
 * @param {Element} b
 * @param {Side} side the side of `a` on which `b` is expected
 * @param {number} expectedPx
 * @returns {CandidateProperty[]}
 */
export function findGapCandidates(a, b, side, expectedPx) {
  const deltaPx = expectedPx - (-getEdgePosition(b, OPPOSITE_SIDE[side]) - getEdgePosition(a, side));
  const spacers = findSpacersBetween(a, b, side).flat();
  return spacers.map((spacer) => toCandidateProperty(spacer, computeSpacerWeight(spacer, deltaPx)));
}

/**
 * @param {Element} a
 * @param {Element} b
 * @param {number} expectedPx the minimum distance on each side
 * @returns {CandidateProperty[]}
 */
export function findInsideCandidates(a, b, expectedPx) {
  const commonAncestor = findCommonAncestor(a, b);
  const sides = /** @type {Side[]} */ (Object.keys(OPPOSITE_SIDE));
  const deltas = sides.map((side) => expectedPx - (getEdgePosition(b, side) - getEdgePosition(a, side)));
  return sides.flatMap((side, index) => {
    const deltaPx = deltas[index];
    if (deltaPx < 0.05) return [];
    const sideWeight = 0.5 + deltaPx / Math.max(...deltas) / 2;
    const spacers = [
      ...findSpacersWithin(a, side, commonAncestor),
      ...(commonAncestor === b ? getPaddingAndBorderSpacers(b, side, 0) : []),
    ];
    // The padding of `b` is the usual way to set the space inside it, so its weight is doubled.
    const weighSpacer = (/** @type {Spacer} */ spacer) =>
      computeSpacerWeight(spacer, deltaPx) * (spacer.element === b && spacer.kind === 'padding' ? 2 : 1);
    const candidates = spacers.map((spacer) => toCandidateProperty(spacer, weighSpacer(spacer) * sideWeight));
    // If the spacers add up to more than the actual distance, the sizes are the cause, unless `a` is out of flow.
    const totalSpacerPx = spacers.filter(({ kind }) => kind !== 'freeSpace').reduce((sum, { px }) => sum + px, 0);
    if (isAbsolutelyPositioned(a) || totalSpacerPx < expectedPx - deltaPx + 0.5) return candidates;
    const dimension = isVertical(side) ? 'height' : 'width';
    const sizeCandidates = [
      ...scaleWeights(findSizeCandidates(a, dimension, false), 3),
      ...scaleWeights(findSizeCandidates(b, dimension, true), 2.5),
    ];
    return [...candidates, ...sizeCandidates];
  });
}

/**
 * @param {Element} a the target element, if either element is
 * @param {Element} b
 * @param {Side | 'x' | 'y'} edge
 * @returns {CandidateProperty[]}
 */
export function findAlignmentCandidates(a, b, edge) {
  const commonAncestor = findCommonAncestor(a, b);
  /** @type {Side[]} */
  const sides = edge === 'x' ? ['left', 'right'] : edge === 'y' ? ['top', 'bottom'] : [edge];
  const dimension = isVertical(sides[0]) ? 'height' : 'width';
  const candidates = sides.flatMap((side) => {
    const collectSpacers = (/** @type {Element} */ node, /** @type {Element} */ other) => [
      ...findSpacersWithin(node, side, commonAncestor),
      ...(other === commonAncestor ? getPaddingAndBorderSpacers(commonAncestor, side, 1) : []),
    ];
    const [spacersA, spacersB] = [collectSpacers(a, b), collectSpacers(b, a)];
    // How much further `a` is from `side` than `b` is.
    const offset = getEdgePosition(b, side) - getEdgePosition(a, side);
    if (Math.abs(offset) < 0.5) return [];
    return [
      ...weighUnmatchedSpacers(spacersA, spacersB, offset),
      ...scaleWeights(weighUnmatchedSpacers(spacersB, spacersA, -offset), 0.9),
    ];
  });
  if (edge === 'left' || edge === 'top') return candidates;
  // The position of an end edge or a center also depends on the start edge and on the size.
  const startSide = dimension === 'height' ? 'top' : 'left';
  const startSideCandidates = sides.length === 1 ? scaleWeights(findAlignmentCandidates(a, b, startSide), 0.6) : [];
  const measureExtent = (/** @type {Element} */ node) =>
    getEdgePosition(node, startSide) + getEdgePosition(node, OPPOSITE_SIDE[startSide]);
  const isLarger = measureExtent(a) > measureExtent(b);
  const isSizeDifferent =
    Math.abs(measureExtent(a) - measureExtent(b)) > 0.5 && a !== commonAncestor && b !== commonAncestor;
  const sizeCandidates = isSizeDifferent
    ? [...findSizeCandidates(a, dimension, !isLarger), ...scaleWeights(findSizeCandidates(b, dimension, isLarger), 0.9)]
    : [];
  // A flex or grid container can align centers, even if it does not set `align-items` yet.
  const isAlignedByContainer =
    sides.length === 2 &&
    getLayoutParent(a) === commonAncestor &&
    /flex|grid/.test(getComputedStyle(commonAncestor).display);
  const containerCandidates = isAlignedByContainer
    ? [{ element: commonAncestor, property: 'align-items', weight: 0.55 }]
    : [];
  return [...candidates, ...startSideCandidates, ...containerCandidates, ...scaleWeights(sizeCandidates, 0.5)];
}

/**
 * Weights each of `spacers` by how well it explains `offset`, ignoring those with an equal spacer in `otherSpacers`.
 * @param {Spacer[]} spacers
 * @param {Spacer[]} otherSpacers
 * @param {number} offset
 */
function weighUnmatchedSpacers(spacers, otherSpacers, offset) {
  const scoreMatch = (/** @type {number} */ px) => Math.max(0, Math.min(px / offset, offset / px)) ** 2;
  return spacers.map((spacer) => {
    const peers = otherSpacers.filter(({ property }) => property === spacer.property);
    const isMatched = spacer.kind !== 'freeSpace' && peers.some(({ px }) => Math.abs(px - spacer.px) < 0.5);
    const peerScore = Math.max(0, ...peers.map(({ px }) => scoreMatch(spacer.px - px))) * (spacer.px ? 0.95 : 0.5);
    const score = isMatched || spacer.isIneffective ? 0 : Math.max(scoreMatch(spacer.px), peerScore);
    const baseWeight = spacer.kind === 'freeSpace' ? 0.7 : Math.max(SPACER_WEIGHTS[spacer.kind], 0.5) ** 0.2;
    return toCandidateProperty(spacer, (score + (spacer.px ? 0.03 : 0.01)) * baseWeight * 0.98 ** spacer.depth);
  });
}

/**
 * @param {Spacer} spacer
 * @param {number} deltaPx the required change in pixels; negative if the distance is too large
 */
function computeSpacerWeight({ kind, px, depth, isIneffective }, deltaPx) {
  const baseWeight = SPACER_WEIGHTS[kind] * 0.95 ** depth * (isIneffective ? 0.15 : 1);
  if (deltaPx > 0 && px < 0) return baseWeight * (px + deltaPx < 1 ? 2 : 1.2);
  if (deltaPx > 0) return baseWeight * (px ? 0.6 + (0.4 * px) / (px + 8) : 0.2);
  // A spacer that is smaller than the excess cannot remove the excess by itself.
  return baseWeight * (px > 0 ? Math.min(1, px / Math.abs(deltaPx)) ** 2 * 0.8 + (0.2 * px) / (px + 16) : 0.01);
}

/** @type {(spacer: Spacer, weight: number) => CandidateProperty} */
const toCandidateProperty = ({ element, property, px, kind }, weight) => ({
  element,
  property,
  weight: kind === 'border' && !px ? 0 : weight,
  isZero: !px,
});
