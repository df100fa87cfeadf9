// Collects the elements around a target element, and the spacing values and colors of the page. Every traversal has a
// limit, so that the cost does not grow with the size of the page.

import { getAncestors, getBox, getElement, getHandle, getRoot } from './dom.js';
import { ATOMIC_ELEMENT_SELECTOR, hasVisibleBox, isPainted, occupiesSpace } from './element_description.js';
import { findColumn, findPeers } from './element_groups.js';
import { finishShortAnimations } from './stabilize.js';
import { toSrgb } from './style.js';

const CONTEXT_LIMITS = {
  neighbors: 24,
  landmarks: 40,
  descendants: 24,
  members: 12,
  visits: 160,
  siblings: 6,
  children: 12,
  samples: 400,
  colors: 24,
};
const SPACING_STYLES = 'margin-top margin-bottom margin-right padding-top padding-left row-gap column-gap'.split(' ');
const DIALOG_SELECTOR = 'dialog,[role=dialog],[role=alertdialog],[aria-modal=true]';
/** The elements that a note may name even if they are far from the target element. */
const LANDMARK_SELECTOR = 'h1,h2,h3,h4,th,label,button,a,input,select,textarea,table,[role=button],[role=tab]';

/** @param {number} handle */
export function collectLayoutContext(handle) {
  const target = getElement(handle);
  // A forced hover or focus starts transitions.
  finishShortAnimations();
  const ancestors = getAncestors(target);
  const dialog = ancestors.find(isDialog);
  const neighbors = findNearestElements(target, dialog ? ancestors.slice(0, ancestors.indexOf(dialog)) : ancestors);
  const [column, peers] = [findColumn(target), findPeers(target)].map(({ selector, members }) => ({
    selector,
    members: members.slice(0, CONTEXT_LIMITS.members).filter(occupiesSpace).map(getHandle),
    isComplete: members.length <= CONTEXT_LIMITS.members,
  }));
  return {
    neighbors: neighbors.map(getHandle),
    landmarks: findLandmarks(target, dialog, neighbors).map(getHandle),
    containers: findContainers(target).map(getHandle),
    children: findChildElements(target).map(getHandle),
    descendants: findPaintedDescendants(target).map(getHandle),
    column,
    peers,
    ...sampleSpacingAndColors(target),
    hasHorizontalScrollbar: [...ancestors, ...target.children].some((element) => hasScrollbar(element, 'Width')),
    hasVerticalScrollbar: ancestors.some((element) => hasScrollbar(element, 'Height')),
    hasVerticalPageScrollbar: hasScrollbar(document.documentElement, 'Height'),
  };
}

/**
 * Whether everything outside `element` is behind it: it is marked as a dialog, or is fixed on a full-screen backdrop.
 * @param {Element} element
 */
function isDialog(element) {
  const isFixed = (/** @type {Element} */ candidate) => getComputedStyle(candidate).position === 'fixed';
  const isBackdrop = (/** @type {Element | null} */ candidate) => {
    if (!candidate || !isFixed(candidate) || !occupiesSpace(candidate)) return false;
    const { w, h } = getBox(candidate);
    return w >= innerWidth * 0.95 && h >= innerHeight * 0.95;
  };
  const candidates = [element, element.previousElementSibling, element.nextElementSibling];
  return element.matches(DIALOG_SELECTOR) || (isFixed(element) && candidates.some(isBackdrop));
}

/**
 * @param {Element} element
 * @param {'Width' | 'Height'} dimension
 */
function hasScrollbar(element, dimension) {
  const overflow = getComputedStyle(element)[dimension === 'Width' ? 'overflowX' : 'overflowY'];
  const canScroll = /auto|scroll/.test(overflow) || (element === document.scrollingElement && overflow === 'visible');
  return canScroll && element[`scroll${dimension}`] > element[`client${dimension}`] + 1;
}

/**
 * @param {Element} a
 * @param {Element} b
 */
function measureDistance(a, b) {
  const [boxA, boxB] = [getBox(a), getBox(b)];
  const horizontalGap = Math.max(0, boxA.x - boxB.x - boxB.w, boxB.x - boxA.x - boxA.w);
  const verticalGap = Math.max(0, boxA.y - boxB.y - boxB.h, boxB.y - boxA.y - boxA.h);
  return Math.hypot(horizontalGap, verticalGap);
}

/**
 * Returns the nearest controls and headings outside `target` that are not among `neighbors`.
 * @param {Element} target
 * @param {Element | undefined} dialog the dialog that contains `target`
 * @param {Element[]} neighbors
 */
function findLandmarks(target, dialog, neighbors) {
  const scope = dialog && getRoot(dialog) === getRoot(target) ? dialog : getRoot(target);
  const isCandidate = (/** @type {Element} */ element) =>
    !neighbors.includes(element) && !element.contains(target) && !target.contains(element) && occupiesSpace(element);
  return [...scope.querySelectorAll(LANDMARK_SELECTOR)]
    .slice(0, CONTEXT_LIMITS.samples)
    .filter(isCandidate)
    .map((element) => ({ element, distance: measureDistance(element, target) }))
    .sort((a, b) => a.distance - b.distance)
    .slice(0, CONTEXT_LIMITS.landmarks)
    .map(({ element }) => element);
}

/**
 * Returns the first descendants of `target` that paint something, in document order.
 * @param {Element} target
 */
function findPaintedDescendants(target) {
  const descendants = [...(target.shadowRoot ?? target).querySelectorAll(':not(svg *)')];
  return descendants
    .slice(0, CONTEXT_LIMITS.visits)
    .filter((element) => occupiesSpace(element) && isPainted(element))
    .slice(0, CONTEXT_LIMITS.descendants);
}

/**
 * Returns `first` and its siblings in the direction `step`, up to `maxCount` elements.
 * @param {Element | null} first
 * @param {'nextElementSibling' | 'previousElementSibling'} step
 */
function collectSiblings(first, step, maxCount = CONTEXT_LIMITS.siblings) {
  const siblings = [];
  for (let sibling = first; sibling && siblings.length < maxCount; sibling = sibling[step]) siblings.push(sibling);
  return siblings;
}

/**
 * Returns the elements outside `target`, nearest first. The children of a wrapper are queued when it is dequeued.
 * @param {Element} target
 * @param {Element[]} ancestors the elements whose siblings are searched
 */
function findNearestElements(target, ancestors) {
  /** @type {Array<{element: Element, distance: number}>} */
  const queue = [];
  /** @type {Set<Element>} */
  const visited = new Set();
  const enqueueElement = (/** @type {Element} */ element) => {
    if (visited.has(element) || !occupiesSpace(element)) return;
    visited.add(element);
    queue.push({ element, distance: measureDistance(element, target) });
  };
  for (const ancestor of ancestors) {
    collectSiblings(ancestor.previousElementSibling, 'previousElementSibling').forEach(enqueueElement);
    collectSiblings(ancestor.nextElementSibling, 'nextElementSibling').forEach(enqueueElement);
  }
  const nearestElements = [];
  while (queue.length && nearestElements.length < CONTEXT_LIMITS.neighbors) {
    const [{ element }] = queue.sort((a, b) => a.distance - b.distance).splice(0, 1);
    nearestElements.push(element);
    if (element.matches(ATOMIC_ELEMENT_SELECTOR) || visited.size > CONTEXT_LIMITS.visits) continue;
    collectSiblings(element.firstElementChild, 'nextElementSibling').forEach(enqueueElement);
    collectSiblings(element.lastElementChild, 'previousElementSibling').forEach(enqueueElement);
  }
  return nearestElements;
}

/**
 * Returns the ancestors that are larger than `target`: the nearest, and the nearest that is wider, that is taller, and
 * that has a visible box. The innermost comes first.
 * @param {Element} target
 */
function findContainers(target) {
  const targetBox = getBox(target);
  const largerAncestors = getAncestors(target).filter((element) => {
    const { w, h } = getBox(element);
    return w > targetBox.w + 1 || h > targetBox.h + 1;
  });
  const containers = [
    largerAncestors.find((element) => getBox(element).w > targetBox.w + 1),
    largerAncestors.find((element) => getBox(element).h > targetBox.h + 1),
    largerAncestors.find(hasVisibleBox),
  ];
  // A note on the label of a control is about the control, which needs its own containers.
  const control = target.parentElement?.closest('button,a,li,th');
  if (control?.textContent?.trim() === target.textContent?.trim() && control)
    containers.push(...findContainers(control));
  return largerAncestors.filter((element) => containers.includes(element));
}

/**
 * Returns the first children of `element`, descending through wrappers that have no siblings.
 * @param {Element} element
 * @returns {Element[]}
 */
function findChildElements(element) {
  if (element.localName === 'svg') return [];
  const { firstElementChild } = element.shadowRoot ?? element;
  const children = collectSiblings(firstElementChild, 'nextElementSibling', CONTEXT_LIMITS.children).filter(
    occupiesSpace,
  );
  const nestedChildren = children.length === 1 ? findChildElements(children[0]) : [];
  return nestedChildren.length ? nestedChildren : children;
}

/**
 * Returns the spacing values and most frequent colors in an evenly spaced sample of the tree of `target`.
 * @param {Element} target
 */
function sampleSpacingAndColors(target) {
  const elements = getRoot(target).querySelectorAll(':not(head, head *, svg *, script, style)');
  const stride = Math.max(1, elements.length / CONTEXT_LIMITS.samples);
  /** @type {Set<number>} */
  const spacing = new Set();
  /** @type {Map<string, number>} */
  const colorCounts = new Map();
  for (let index = 0; index < elements.length; index += stride) {
    const element = elements[Math.floor(index)];
    if (!element.checkVisibility()) continue;
    const style = getComputedStyle(element);
    for (const name of SPACING_STYLES) spacing.add(parseFloat(style.getPropertyValue(name)));
    for (const color of [style.color, style.backgroundColor]) colorCounts.set(color, (colorCounts.get(color) ?? 0) + 1);
  }
  const frequentColors = [...colorCounts].sort((a, b) => b[1] - a[1]).slice(0, CONTEXT_LIMITS.colors);
  return {
    spacing: [...spacing].filter((px) => Number.isInteger(px) && px > 0 && px <= 128).sort((a, b) => a - b),
    palette: frequentColors.map(([color]) => toSrgb(color)).filter((color) => color.startsWith('rgb(')),
  };
}
