// Hashes the pixels of images, to detect a changed file at an unchanged URL.

import { computeHash, awaitWithTimeout } from './dom.js';

/** Larger images are scaled down to this many pixels per side before hashing. */
const MAX_IMAGE_SIDE = 1024;
const IMAGE_DECODE_TIMEOUT_MS = 1000;

/**
 * @param {HTMLImageElement | HTMLCanvasElement} image
 * @returns {number | null} null if the pixels cannot be read, as for a cross-origin image or a WebGL canvas
 */
export function hashImage(image) {
  const naturalSize =
    image instanceof HTMLImageElement ? [image.naturalWidth, image.naturalHeight] : [image.width, image.height];
  const [w, h] = naturalSize.map((side) => Math.min(side || 150, MAX_IMAGE_SIDE));
  const context = new OffscreenCanvas(w, h).getContext('2d', { willReadFrequently: true });
  if (!context) return null;
  try {
    context.drawImage(image, 0, 0, w, h);
    const pixels = new Uint32Array(context.getImageData(0, 0, w, h).data.buffer);
    return pixels.some((pixel) => pixel !== 0) ? computeHash(pixels) : null;
  } catch {
    return null;
  }
}

/**
 * Waits for an image to load, then hashes its pixels.
 * @param {HTMLImageElement | HTMLCanvasElement | string} source an element, or the URL of a CSS image
 * @returns {Promise<number | null>}
 */
export async function loadAndHashImage(source) {
  const image = typeof source === 'string' ? Object.assign(new Image(), { src: source }) : source;
  if (image instanceof HTMLImageElement && !image.complete) {
    await awaitWithTimeout(
      IMAGE_DECODE_TIMEOUT_MS,
      image.decode().catch(() => {}),
    );
  }
  return hashImage(image);
}
