// Detects content that changes without user input, such as clocks, tickers, charts and videos.

import { registerUndo } from './lease.js';
import { hashImage } from './image_hash.js';
import { buildSelector } from './selector.js';
import { getElementPaint } from './signature.js';
import { listFrozenRoots } from './stabilize.js';
import {
  LAYER_TAG,
  getBox,
  getElement,
  getAncestors,
  isOverlapping,
  sleepFor,
  toRelativeRect,
  getRoot,
  getShadowRoot,
  uniteRects,
} from './dom.js';

/** @typedef {import('./dom.js').Rect} Rect */

/** Mutations that are closer together than this count as one update. */
const MIN_UPDATE_INTERVAL_MS = 12;
const SAMPLE_INTERVAL_MS = 100;
/** Dynamic content is recorded only within this many pixels of the elements that the pair references. */
const MAX_DYNAMIC_CONTENT_DISTANCE = 200;
const ANIMATED_MEDIA_SELECTOR =
  'canvas,video,iframe,object,embed,progress,marquee,img:is([src*=".gif" i],[src^="data:image/gif"])';
/** The elements whose pixels can change without a style recalculation. Any image format but JPEG can be animated. */
const REPAINTED_MEDIA_SELECTOR = `${ANIMATED_MEDIA_SELECTOR},img:not([src$=".jpg" i],[src$=".jpeg" i]),image`;
/** The maximum number of elements in one measured element whose background is examined. */
const MAX_BACKGROUND_COUNT = 500;
/** Matches the URL of an image in a format that is commonly animated, also inside a CSS `url()`. */
const ANIMATED_IMAGE_URL = /data:image\/(gif|webp|apng)|\.(gif|webp|apng)($|[?#&"])/i;

/**
 * @param {Element[]} elements
 * @returns {(element: Element) => boolean} whether an element is near `elements` and is not the target or an ancestor
 */
function createProximityTest(elements) {
  const excludedElements = new Set([elements[0], ...elements.flatMap((element) => getAncestors(element).slice(1))]);
  const searchAreas = elements.map(getBox).map(({ x, y, w, h }) => ({
    x: x - MAX_DYNAMIC_CONTENT_DISTANCE,
    y: y - MAX_DYNAMIC_CONTENT_DISTANCE,
    w: w + 2 * MAX_DYNAMIC_CONTENT_DISTANCE,
    h: h + 2 * MAX_DYNAMIC_CONTENT_DISTANCE,
  }));
  return (element) =>
    element.isConnected &&
    element.localName !== LAYER_TAG &&
    !excludedElements.has(element) &&
    searchAreas.some((searchArea) => isOverlapping(searchArea, getBox(element)));
}

/**
 * Observes the page for `durationMs`, or twice as long if an element changed exactly once. An element that changes at
 * least twice is dynamic.
 * @param {number[]} handles the referenced elements, the target element first
 * @param {number} durationMs
 * @returns {Promise<{selectors: string[], properties: string[]}>} `selectors`: selectors of the dynamic elements, where
 * `:scope` means the target element's own text; `properties`: the target element's properties that vary
 */
export async function detectDynamicContent(handles, durationMs) {
  const elements = handles.map(getElement);
  const [targetElement, isNearby] = [elements[0], createProximityTest(elements)];
  /** @type {Map<Element, {count: number, time: number}>} */
  const updates = new Map();
  const recordUpdate = (/** @type {Element} */ element) => {
    const [lastUpdate, time] = [updates.get(element), performance.now()];
    if (!lastUpdate || time - lastUpdate.time > MIN_UPDATE_INTERVAL_MS)
      updates.set(element, { count: (lastUpdate?.count ?? 0) + 1, time });
  };
  const [initialPaint, dynamicProperties] = [getElementPaint(targetElement), new Set()];
  const samplePaint = () => {
    const currentPaint = getElementPaint(targetElement);
    for (const name of Object.keys({ ...initialPaint, ...currentPaint }))
      if (initialPaint[name] !== currentPaint[name]) dynamicProperties.add(name);
  };
  const observer = new MutationObserver((records) => {
    for (const { target, type, attributeName } of records) {
      const element = target instanceof Element ? target : target.parentElement;
      const affectsPaint =
        type !== 'attributes' ||
        element instanceof SVGElement ||
        /^(class|style|src|value|hidden)$/.test(attributeName ?? '');
      if (element && affectsPaint && !(element === targetElement && type === 'attributes')) recordUpdate(element);
    }
    samplePaint();
  });
  const shadowRoots = [targetElement, ...targetElement.querySelectorAll('*')].flatMap(
    (element) => getShadowRoot(element) ?? [],
  );
  for (const root of new Set([...getAncestors(targetElement).map(getRoot), ...shadowRoots])) {
    observer.observe(root, { subtree: true, childList: true, characterData: true, attributes: true });
  }
  const canvases = [...getRoot(targetElement).querySelectorAll('canvas')].filter(
    (canvas) => canvas === targetElement || isNearby(canvas),
  );
  const canvasHashes = new Map(canvases.map((canvas) => [canvas, hashImage(canvas)]));
  const filterByUpdateCount = (/** @type {(count: number) => boolean} */ matchesCount) =>
    [...updates].flatMap(([element, { count }]) =>
      matchesCount(count) && (element === targetElement || isNearby(element)) ? [element] : [],
    );
  const startTime = performance.now();
  while (
    performance.now() - startTime <
    (filterByUpdateCount((count) => count === 1).length ? 2 * durationMs : durationMs)
  ) {
    await sleepFor(SAMPLE_INTERVAL_MS);
    for (const [canvas, lastHash] of canvasHashes) {
      canvasHashes.set(canvas, hashImage(canvas));
      if (canvasHashes.get(canvas) !== lastHash) recordUpdate(canvas);
    }
  }
  observer.disconnect();
  const playingVideos = [...getRoot(targetElement).querySelectorAll('video')].filter(
    (video) => !video.paused && (video === targetElement || isNearby(video)),
  );
  const dynamicSelectors = [...filterByUpdateCount((count) => count > 1), ...playingVideos].map((element) =>
    buildSelector(element, targetElement),
  );
  return { selectors: dynamicSelectors, properties: [...dynamicProperties] };
}

/**
 * Returns the media elements near `handles`, whose pixels can change without a DOM mutation.
 * @param {number[]} handles the referenced elements, the target element first
 * @param {boolean} shouldIncludeAllImages whether to include images that do not appear to be animated
 * @returns {Array<{selector: string, rect: Rect}>} `rect` is relative to the target element's box
 */
export function findNearbyMedia(handles, shouldIncludeAllImages) {
  const elements = handles.map(getElement);
  const media = [
    ...getRoot(elements[0]).querySelectorAll(
      shouldIncludeAllImages ? `${ANIMATED_MEDIA_SELECTOR},img,svg` : ANIMATED_MEDIA_SELECTOR,
    ),
  ].filter(createProximityTest(elements));
  return media.map((element) => ({
    selector: buildSelector(element, elements[0]),
    rect: toRelativeRect(getBox(elements[0]), getBox(element)),
  }));
}

/**
 * Whether `areas` may have pixels that change without a style recalculation or a layout.
 * @param {number[]} handles the measured elements, whose backgrounds are also examined
 * @param {Rect[]} areas
 */
export function hasMediaInAreas(handles, areas) {
  const isInAreas = (/** @type {Element} */ element) => {
    const box = getBox(element);
    return areas.some((area) => isOverlapping(area, box));
  };
  if (listFrozenRoots().some((root) => [...root.querySelectorAll(REPAINTED_MEDIA_SELECTOR)].some(isInAreas)))
    return true;
  /** @type {Set<Element>} */
  const paintedElements = new Set();
  for (const element of handles.map(getElement)) {
    const descendants = element.querySelectorAll('*');
    if (descendants.length > MAX_BACKGROUND_COUNT) return true;
    for (const painted of [...getAncestors(element), ...descendants]) paintedElements.add(painted);
  }
  return [...paintedElements].some((element) => getComputedStyle(element).backgroundImage.includes('url('));
}

/**
 * Returns the boxes, relative to `target`, of the images in its tree that may be animated. The browser cannot pause
 * them, and the target element cannot be masked.
 * @param {Element} target
 * @returns {Rect[]}
 */
export function listAnimatedImageRects(target) {
  const images = [...getRoot(target).querySelectorAll('img')].filter(({ currentSrc }) =>
    ANIMATED_IMAGE_URL.test(currentSrc.slice(0, currentSrc.startsWith('data:') ? 20 : undefined)),
  );
  const hasAnimatedBackground = ANIMATED_IMAGE_URL.test(getComputedStyle(target).backgroundImage);
  return [...images, ...(hasAnimatedBackground ? [target] : [])].map((element) =>
    toRelativeRect(getBox(target), getBox(element)),
  );
}

/** @type {Map<Element, Rect>} */
const trackedBounds = new Map();
let trackingFrameId = 0;

/**
 * Accumulates the bounds of masked `elements` on every frame, because a rotating or moving element covers more than its
 * current box.
 * @param {Iterable<Element>} elements
 */
export function startBoundsTracking(elements) {
  for (const element of elements) trackedBounds.set(element, getBox(element));
  const updateBounds = () => {
    for (const element of trackedBounds.keys()) trackedBounds.set(element, getTrackedBounds(element));
    trackingFrameId = requestAnimationFrame(updateBounds);
  };
  if (trackedBounds.size && !trackingFrameId) {
    registerUndo(stopBoundsTracking);
    updateBounds();
  }
}

export function stopBoundsTracking() {
  cancelAnimationFrame(trackingFrameId);
  trackingFrameId = 0;
  trackedBounds.clear();
}

/** @param {Element} element */
export const getTrackedBounds = (element) => uniteRects(trackedBounds.get(element) ?? getBox(element), getBox(element));
