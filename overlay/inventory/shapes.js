// Computes the areas that a `clip-path` keeps and that a `box-shadow` paints.

import { parseColor } from './colors.js';
import { getHeight, getWidth } from './edges.js';

/** @typedef {import('./edges.js').Edges} Edges */

/** A computed length or percentage, or a sum of the two. */
const LENGTH = /calc\([^()]*\)|-?[\d.]+(?:px|%)/g;
const SHADOW = /([a-z]+\([^()]*\)) (\S+)px (\S+)px (\S+)px (\S+)px( inset)?/g;
/** A fainter shadow neither hides a text nor changes its contrast by much. */
const MIN_SHADOW_ALPHA = 0.7;

/**
 * @param {string} length a match of `LENGTH`
 * @param {number} base what 100% is, in pixels
 */
const resolveLength = (length, base) =>
  (length.replace(/([+-]) /g, '$1').match(/-?[\d.]+(px|%)/g) ?? []).reduce(
    (sum, term) => sum + parseFloat(term) * (term.endsWith('%') ? base / 100 : 1),
    0,
  );

/**
 * Returns the bounding box of a basic shape, or null for any other `clipPath`.
 * @param {string} clipPath a computed `clip-path`
 * @param {Edges} rect the border box
 * @returns {Edges | null}
 */
export function getClipPathBounds(clipPath, rect) {
  const [, shape, parameters] = /^(inset|polygon|circle|ellipse)\((.*)\)/.exec(clipPath) ?? [];
  if (!shape || /min\(|max\(|clamp\(/.test(parameters)) return null;
  const size = [getWidth(rect), getHeight(rect)];
  const [lengths, position = []] = parameters.split(/\b(?:at|round) /).map((part) => part.match(LENGTH) ?? []);
  const resolvePairs = (/** @type {string[]} */ values) => values.map((value, i) => resolveLength(value, size[i % 2]));
  let offsets;
  if (shape === 'inset') {
    const [top, right = top, bottom = top, left = right] = lengths;
    const insets = resolvePairs([left, top, right, bottom]);
    offsets = [insets[0], insets[1], size[0] - insets[2], size[1] - insets[3]];
  } else if (shape === 'polygon') {
    const [xs, ys] = [0, 1].map((axis) => resolvePairs(lengths).filter((_, i) => i % 2 === axis));
    offsets = [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)];
  } else {
    if (/farthest/.test(parameters) || (shape === 'ellipse' && lengths.length === 1)) return null;
    const [x, y] = resolvePairs(position.length ? position : ['50%', '50%']);
    let radii = [Math.min(x, size[0] - x), Math.min(y, size[1] - y)].map(Math.abs);
    if (shape === 'circle')
      radii.fill(lengths[0] ? resolveLength(lengths[0], Math.hypot(...size) / Math.SQRT2) : Math.min(...radii));
    else if (lengths.length) radii = resolvePairs(lengths);
    offsets = [x - radii[0], y - radii[1], x + radii[0], y + radii[1]];
  }
  const [left, top, right, bottom] = offsets.map((offset, i) => offset + (i % 2 ? rect.top : rect.left));
  return { left, top, right, bottom };
}

/**
 * Lists the rectangles outside `box` that its shadows paint in a nearly opaque color. The blurred margin is omitted.
 * @param {import('./boxes.js').Box} box
 */
export function listShadowParts(box) {
  return [...box.boxShadow.matchAll(SHADOW)].flatMap(([, colorText, ...lengths]) => {
    const [color, [x, y, blur, spread]] = [parseColor(colorText), lengths.map(Number)];
    if (color[3] < MIN_SHADOW_ALPHA || lengths[4]) return [];
    const [{ rect }, growth] = [box, spread - blur / 2];
    const [left, top] = [rect.left + x - growth, rect.top + y - growth];
    const [right, bottom] = [rect.right + x + growth, rect.bottom + y + growth];
    return [
      { left, top, right: Math.min(right, rect.left), bottom },
      { left, top, right, bottom: Math.min(bottom, rect.top) },
      { left: Math.max(left, rect.right), top, right, bottom },
      { left, top: Math.max(top, rect.bottom), right, bottom },
    ].map((part) => ({ rect: part, color }));
  });
}
