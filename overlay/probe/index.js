// The probe, which runs in an isolated world that page scripts cannot access. It returns measurements only; the binary
// evaluates them. The binary calls each export, and declares it in src/page/probe/calls.rs.

import { getAppearance } from './appearance.js';
import { getBox, getElement, waitForFrame, toRelativeRect, awaitWithTimeout } from './dom.js';
import {
  stopBoundsTracking,
  startBoundsTracking,
  getTrackedBounds,
  listAnimatedImageRects,
} from './dynamic_content.js';
import { countLines } from './lines.js';
import { measureOverflow } from './overflow.js';
import { isZoomed, listOpenDialogs } from './page_state.js';
import { measureScrollOverflows } from './scrollbars.js';
import { isValidSelector, querySelectorChain, buildSelector } from './selector.js';
import { computeSignature } from './signature.js';
import { freezeAnimations } from './stabilize.js';
import { getStyleValues, computeExpectedStyle } from './style.js';
import { readText, hasVisibleContent } from './text.js';
import { hasPageScripts } from './user_state.js';

export { readPreferences } from '../isolation/preferences.js';
export {
  findListOption,
  focusElement,
  prepareAction,
  prepareTyping,
  scrollToElement,
  selectNativeOption,
} from './actions.js';
export { readComparedStyles } from './compared_styles.js';
export { measureContent, measureOpacities, waitForIdlePage } from './content.js';
export { getElement, getHandle, sleepFor, waitForFrame } from './dom.js';
export { detectDynamicContent, findNearbyMedia, hasMediaInAreas } from './dynamic_content.js';
export { getShadowHostChain, listCandidates, listOtherTagCandidates, matchSelectors } from './features.js';
export { describeElements } from './element_description.js';
export { collectLayoutContext } from './layout_context.js';
export { acquireLease, assertLease, closeTabOnLeaseExpiry, endLease, renewLease } from './lease.js';
export { findMatches } from './matches.js';
export { findNeighbors } from './neighbors.js';
export {
  getTextHash,
  hasTypedInput,
  listDisclosures,
  listScrolledAncestors,
  restoreDisclosures,
  setScrollOffsets,
} from './page_state.js';
export { readProvenance } from './provenance.js';
export { fetchFromCache } from './resources.js';
export { measureLayouts, saveAllScrollPositions, scrollElementsIntoView } from './scroll.js';
export { listPossibleShadowHosts } from './shadow_hosts.js';
export { getSourceHashes } from './source_hashes.js';
export { suppressInteraction } from './stabilize.js';
export { getResourceVersions } from './staleness.js';
export { restoreStyles, revertStyles, testStyleEffect } from './style_effect.js';
export { paintText } from './text_contrast.js';
export { getUserState, hasUnloadWarning, restoreUserState } from './user_state.js';
export { applyVisibilityTest, measureVisibility, observeVisibility } from './visibility.js';

const FONT_LOAD_TIMEOUT_MS = 1000;

/** Returns the size of the screen if it is that of an emulated or real phone, whose page can be wider than it. */
function getMobileScreenSize() {
  if (!('orientation' in window) || !visualViewport) return null;
  const { width, height, scale } = visualViewport;
  const isFullScreen = Math.abs(width * scale - screen.width) < 1.5 && Math.abs(height * scale - screen.height) < 1.5;
  return isFullScreen ? [screen.width, screen.height] : null;
}

/** Returns the current URL, viewport and state of the document. */
export function getViewState() {
  return {
    url: location.href,
    width: innerWidth,
    height: innerHeight,
    devicePixelRatio,
    isDark: matchMedia('(prefers-color-scheme: dark)').matches,
    mobileScreenSize: getMobileScreenSize(),
    hasTouch: matchMedia('(pointer: coarse)').matches,
    userAgent: navigator.userAgent,
    isZoomed: isZoomed(),
    openDialogCount: listOpenDialogs().length,
    isHidden: document.hidden,
    ageMs: performance.now(),
    hasScripts: hasPageScripts(),
  };
}

/**
 * Resolves with the view state after the `load` event, or after `timeoutMs`.
 * @param {number} timeoutMs
 */
export async function waitForLoad(timeoutMs) {
  if (document.readyState !== 'complete')
    await awaitWithTimeout(timeoutMs, new Promise((resolve) => addEventListener('load', resolve, { once: true })));
  return getViewState();
}

/**
 * Resolves at the next DOM mutation, or after `timeoutMs`.
 * @param {number} timeoutMs
 * @returns {Promise<boolean>} whether a mutation occurred
 */
export async function waitForMutation(timeoutMs) {
  /** @type {MutationObserver | undefined} */
  let observer;
  const mutation = new Promise((resolve) => {
    observer = new MutationObserver(() => resolve(true));
    observer.observe(document, { subtree: true, childList: true, characterData: true, attributes: true });
  });
  const hasMutated = await awaitWithTimeout(timeoutMs, mutation);
  observer?.disconnect();
  return Boolean(hasMutated);
}

/** Whether scrolling triggers lazy loading or lazy layout, which takes one frame. */
let hasLazyContent = false;
/**
 * The measured elements that the browser does not render until they are near the viewport.
 * @type {Element[]}
 */
let lazyElements = [];
const MAX_LAZY_RENDER_FRAMES = 6;

/** @param {Element} element */
const isRenderedLazily = (element) =>
  element.checkVisibility() && !element.checkVisibility({ contentVisibilityAuto: true });

/** @param {Element} element */
function isRenderPending(element) {
  const { y, h } = getBox(element);
  return y < innerHeight && y + h > 0 && isRenderedLazily(element);
}

/**
 * Waits for the rendering and font loading that a scroll triggers, then freezes the animations that it started.
 * @param {number[]} handles the elements that are about to be measured
 * @param {boolean} hasScripts
 * @param {boolean} hasScrolled
 */
export async function waitForStableLayout(handles, hasScripts, hasScrolled) {
  if (handles.length) {
    lazyElements = handles.map(getElement).filter(isRenderedLazily);
    hasLazyContent = lazyElements.length > 0 || Boolean(document.querySelector('[loading=lazy]'));
  }
  if (hasScrolled && (hasScripts || hasLazyContent || document.getAnimations().length)) await waitForFrame();
  for (let frameCount = 0; frameCount < MAX_LAZY_RENDER_FRAMES && lazyElements.some(isRenderPending); frameCount++)
    await waitForFrame();
  if (document.fonts.status === 'loading') await awaitWithTimeout(FONT_LOAD_TIMEOUT_MS, document.fonts.ready);
  if (freezeAnimations(handles) && hasScripts) await waitForFrame().then(() => freezeAnimations(handles));
}

/**
 * @typedef {object} MeasurementRequest
 * @property {number} handle
 * @property {string[]} maskedSelectors selectors of the elements to exclude
 * @property {boolean} needsText whether to read the element's text
 * @property {boolean} needsOverflow whether to measure content overflow
 * @property {boolean} needsVisibleContent whether to look for content that is visible although the element's box is not
 * @property {boolean} needsContents whether the signature includes the element's descendants
 * @property {boolean} needsAppearance whether to describe it for an export
 * @property {boolean} needsLines whether to count the lines of its text
 * @property {Array<Array<[number, number]>> | null} baselineContentCounts for `measureScrollOverflows`; null skips it
 * @property {Array<[string, string]> | null} declarations the declarations in the assertion; null reads all styles
 */

/**
 * Returns all requested measurements of one target element.
 * @param {MeasurementRequest} request
 */
async function measureElement({
  handle,
  maskedSelectors,
  needsText,
  needsOverflow,
  needsVisibleContent,
  needsContents,
  needsAppearance,
  needsLines,
  baselineContentCounts,
  declarations,
}) {
  const element = getElement(handle);
  const excludedElements = new Set(maskedSelectors.flatMap((selector) => querySelectorChain(selector, element)));
  startBoundsTracking(excludedElements);
  return {
    styles: getStyleValues(element, declarations && declarations.map(([property]) => property)),
    expectedStyles: (declarations ?? []).map(([property, value]) => computeExpectedStyle(element, property, value)),
    textMeasurements: needsText ? readText(element) : null,
    overflow: needsOverflow ? measureOverflow(element) : null,
    lineCount: needsLines ? countLines(element) : null,
    scrollOverflows: baselineContentCounts ? measureScrollOverflows(element, baselineContentCounts) : [],
    animatedImageRects: listAnimatedImageRects(element),
    hasVisibleContent: needsVisibleContent && hasVisibleContent(element),
    signature: await computeSignature(element, needsContents ? excludedElements : null),
    appearance: needsAppearance ? await getAppearance(element, excludedElements) : null,
  };
}

/**
 * Returns the area that each masked element has covered since `measureElement`, relative to the box of `handle`.
 * @param {{handle: number, maskedSelectors: string[]}} request
 */
function getElementMaskRects({ handle, maskedSelectors }) {
  const element = getElement(handle);
  const maskedElements = maskedSelectors
    .flatMap((selector) => querySelectorChain(selector, element))
    .filter((candidate) => !candidate.contains(element));
  return maskedElements.map((candidate) => toRelativeRect(getBox(element), getTrackedBounds(candidate)));
}

/** @param {Array<{handle: number, maskedSelectors: string[]}>} requests */
export const getMaskRects = (requests) => requests.map(getElementMaskRects);

/** @param {MeasurementRequest[]} requests */
export function measureElements(requests) {
  stopBoundsTracking();
  return Promise.all(requests.map(measureElement));
}

/**
 * @param {number} handle
 * @param {Array<[string, string]>} declarations each a property and a value
 */
export const computeExpectedStyles = (handle, declarations) =>
  declarations.map(([property, value]) => computeExpectedStyle(getElement(handle), property, value));

/** @param {string[]} selectors */
export const findInvalidSelectors = (selectors) =>
  selectors.filter((selector) => selector.split('>>>').some((part) => !isValidSelector(part)));

/** @param {number} handle */
export const getSelector = (handle) => buildSelector(getElement(handle));

export const flushLayout = () => void document.documentElement.getBoundingClientRect();

export const getUrl = () => location.href;
