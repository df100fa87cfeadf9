// Visibility measurements, and the hide and fill tests that decide when the measurements are inconclusive.

import { registerUndo, overrideStyles } from './lease.js';
import { getBox, getChildren, getElement, getAncestors, waitForFrame } from './dom.js';

/** @type {Map<Element, IntersectionObserverEntry>} */
const intersectionEntries = new Map();
/** @type {IntersectionObserver | undefined} */
let visibilityObserver;

/** @param {IntersectionObserverEntry[]} entries */
const recordIntersections = (entries) => entries.forEach((entry) => intersectionEntries.set(entry.target, entry));

/**
 * Starts observing whether anything is painted over the elements. The result arrives with the next frame and, unlike a
 * hit test, includes shadows and covering elements that ignore pointer events.
 * @param {number[]} handles
 */
export function observeVisibility(handles) {
  const elements = handles.map(getElement);
  const stopObserving = () => {
    visibilityObserver?.disconnect();
    intersectionEntries.clear();
  };
  stopObserving();
  registerUndo(stopObserving);
  const options = /** @type {IntersectionObserverInit} */ ({ trackVisibility: true, delay: 100 });
  visibilityObserver = new IntersectionObserver(recordIntersections, options);
  for (const element of elements) visibilityObserver.observe(element);
}

/**
 * @typedef {object} VisibilityData
 * @property {import('./dom.js').Rect} rect
 * @property {boolean} isRendered the element has a box and is not hidden by `visibility`
 * @property {number} opacity the product of the opacities of the element and its ancestors
 * @property {boolean} isUnobstructed the browser guarantees that nothing covers, masks, filters or distorts the element
 * @property {number} unclippedArea the area that no ancestor clips, in square pixels
 * @property {number} fillRatio the fraction of its bounding box that the element occupies
 */

/**
 * @param {number[]} handles elements that were passed to `observeVisibility`
 * @returns {Promise<VisibilityData[]>}
 */
export async function measureVisibility(handles) {
  const elements = handles.map(getElement);
  recordIntersections(visibilityObserver?.takeRecords() ?? []);
  if (elements.some((element) => !intersectionEntries.has(element))) await waitForFrame();
  /** @type {Map<Element, {opacity: number, isMasked: boolean}>} */
  const effectsCache = new Map();
  const getEffects = (/** @type {Element} */ element) => {
    let effects = effectsCache.get(element);
    if (!effects) {
      const { opacity, maskImage, clipPath, clip, mixBlendMode } = getComputedStyle(element);
      const isMasked = `${maskImage} ${clipPath} ${clip} ${mixBlendMode}` !== 'none none auto normal';
      effectsCache.set(element, (effects = { opacity: Number(opacity), isMasked }));
    }
    return effects;
  };
  return elements.map((element) => {
    const effects = getAncestors(element).map(getEffects);
    const entry = /** @type {(IntersectionObserverEntry & {isVisible?: boolean}) | undefined} */ (
      intersectionEntries.get(element)
    );
    return {
      rect: getBox(element),
      isRendered: getBoxElements(element).some((box) => box.checkVisibility({ visibilityProperty: true })),
      opacity: effects.reduce((product, { opacity }) => product * opacity, 1),
      isUnobstructed: Boolean(entry?.isVisible) && !effects.some(({ isMasked }) => isMasked),
      unclippedArea: entry ? entry.intersectionRect.width * entry.intersectionRect.height : 0,
      fillRatio: measureFillRatio(element),
    };
  });
}

/**
 * Returns `element` itself, or for `display: contents` the descendants that generate its boxes.
 * @param {Element} element
 * @returns {Element[]}
 */
function getBoxElements(element) {
  if (getComputedStyle(element).display !== 'contents') return [element];
  return getChildren(element).flatMap((child) => (child instanceof Element ? getBoxElements(child) : []));
}

/**
 * Returns the fraction of its bounding box that `element` occupies, which is below 1 if it wraps or is rotated.
 * @param {Element} element
 */
function measureFillRatio(element) {
  const { w, h } = getBox(element);
  const fragments = [...element.getClientRects()];
  const layoutArea = element instanceof HTMLElement ? element.offsetWidth * element.offsetHeight : w * h;
  const area =
    fragments.length > 1 ? fragments.reduce((sum, fragment) => sum + fragment.width * fragment.height, 0) : layoutArea;
  return w * h && area ? Math.min(1, area / (w * h)) : 1;
}

/**
 * A clip would take a hovered element from under the pointer, and so end the state that is being measured.
 * @param {Element} element
 * @param {string} [pseudoElement]
 */
const hideElement = (element, pseudoElement) =>
  overrideStyles(
    element,
    { opacity: 0, ...(element.matches(':hover') ? {} : { clipPath: 'inset(50%)' }) },
    pseudoElement,
  );

/** @type {Animation[]} */
let testAnimations = [];

/**
 * Reverts the previous visibility test and applies `mode`. `'hide'` hides everything that the elements paint. A color
 * fills their boxes with an inset outline, which stays below any element that covers them.
 * @param {number[]} handles
 * @param {string | null} mode `'hide'`, a color as `rgb(r, g, b)`, or null to revert only
 * @returns {boolean[]} for each element, whether the test took effect; an `!important` rule can prevent it
 */
export function applyVisibilityTest(handles, mode) {
  testAnimations.forEach((animation) => animation.cancel());
  testAnimations = [];
  if (!mode) return handles.map(() => true);
  return handles.map(getElement).map((element) =>
    getBoxElements(element).every((box) => {
      if (mode === 'hide') return testAnimations.push(hideElement(box));
      const { w, h } = getBox(box);
      const fillWidth = Math.ceil(Math.min(w, h) / 2);
      testAnimations.push(
        overrideStyles(box, { outline: `${fillWidth}px solid ${mode}`, outlineOffset: `${-fillWidth}px` }),
      );
      for (const child of getChildren(box)) if (child instanceof Element) testAnimations.push(hideElement(child));
      for (const pseudo of ['::before', '::after']) testAnimations.push(hideElement(box, pseudo));
      const { outlineColor, outlineStyle, outlineWidth } = getComputedStyle(box);
      return outlineColor === mode && outlineStyle === 'solid' && parseFloat(outlineWidth) >= fillWidth - 1;
    }),
  );
}
