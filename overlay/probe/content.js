// How much of its content a page has loaded, and whether more is still arriving.

import { isRendered } from './actions.js';
import { computeHash, getAncestors, getBox, getElement } from './dom.js';
import { waitForIdleDom } from './stabilize.js';

const MAX_CANVAS_COUNT = 20;
const CANVAS_SAMPLE_SIZE = 32;
const MAX_REQUEST_COUNT = 100;

/** @returns {number[]} a hash of the pixels of each canvas that is not blank */
function hashPaintedCanvases() {
  const canvases = [...document.querySelectorAll('canvas')].filter((canvas) => canvas.width && canvas.height);
  return canvases.slice(0, MAX_CANVAS_COUNT).flatMap((canvas) => {
    const context = new OffscreenCanvas(CANVAS_SAMPLE_SIZE, CANVAS_SAMPLE_SIZE).getContext('2d');
    if (!context) return [];
    try {
      context.imageSmoothingQuality = 'high';
      context.drawImage(canvas, 0, 0, CANVAS_SAMPLE_SIZE, CANVAS_SAMPLE_SIZE);
      const pixels = new Uint32Array(context.getImageData(0, 0, CANVAS_SAMPLE_SIZE, CANVAS_SAMPLE_SIZE).data.buffer);
      return pixels.some(Boolean) ? [computeHash(pixels)] : [];
    } catch {
      // A cross-origin image was drawn on it.
      return [0];
    }
  });
}

/** @returns {number[]} a hash of the path of each completed `fetch` and XHR, without the segments that are ids */
function hashRequestPaths() {
  const entries = /** @type {PerformanceResourceTiming[]} */ (performance.getEntriesByType('resource'));
  const requests = entries.filter((entry) => /^(fetch|xmlhttprequest)$/.test(entry.initiatorType));
  const hashes = requests.map((entry) => computeHash(new URL(entry.name).pathname.replace(/[^/]*\d[^/]*/g, '')));
  return [...new Set(hashes)].slice(0, MAX_REQUEST_COUNT);
}

export function measureContent() {
  return {
    requestHashes: hashRequestPaths(),
    textLength: document.body?.innerText.length ?? 0,
    paintedCanvasCount: hashPaintedCanvases().length,
    loadedFontCount: [...document.fonts].filter((font) => font.status === 'loaded').length,
  };
}

/**
 * Returns the opacity of each element including that of its ancestors, or null if the element is not rendered.
 * @param {number[]} handles
 */
export function measureOpacities(handles) {
  const getOpacity = (/** @type {Element} */ element) =>
    getAncestors(element).reduce((opacity, ancestor) => opacity * Number(getComputedStyle(ancestor).opacity), 1);
  return handles.map(getElement).map((element) => (isRendered(element) ? getOpacity(element) : null));
}

/** @param {HTMLImageElement} image */
function isLoadingInViewport(image) {
  if (image.complete) return false;
  const { y, h } = getBox(image);
  return y < innerHeight && y + h >= 0 && image.checkVisibility();
}

/**
 * Resolves once the DOM has not changed for `idleMs`, or after `timeoutMs`.
 * @param {number} idleMs
 * @param {number} timeoutMs
 * @returns {Promise<boolean>} whether the DOM and the canvases were idle, and no font or visible image is loading
 */
export async function waitForIdlePage(idleMs, timeoutMs) {
  const canvasHashes = hashPaintedCanvases().join();
  const isDomIdle = await waitForIdleDom(idleMs, timeoutMs);
  return (
    isDomIdle &&
    document.fonts.status !== 'loading' &&
    ![...document.images].some(isLoadingInViewport) &&
    canvasHashes === hashPaintedCanvases().join()
  );
}
