// Measures the contrast, size and line spacing of a text, and the contrast of an icon or a text field.

import { blendColors, computeContrast, parseColor } from './colors.js';
import { getArea } from './edges.js';
import { createFinding } from './finding.js';
import { listSvgColors, listSvgLabels } from './icons.js';
import { getImageColors } from './images.js';
import { TEXT_INPUT_TYPE } from './items.js';
import { getBackgroundKey, getContentKey, isPaintedAfter } from './paint_order.js';
import { getSurfaceKey, measurePermanentOverlap } from './surfaces.js';

/** @typedef {import('./boxes.js').Box} Box */
/** @typedef {import('./items.js').Item} Item */
/** @typedef {{rect: import('./edges.js').Edges, surfaces: import('./surfaces.js').Surface[]}} ItemPart */

/** A text that is at least this good in each respect has no finding. */
const MAX_REPORTED = { contrast: 3, iconContrast: 1.3, fontSize: 10, lineHeightRatio: 0.9 };
/** A text with one character on each of this many lines reads as a column. */
const MIN_SQUEEZED_LINES = 3;
/** A surface behind a smaller ratio of a line is not its backdrop. */
const MIN_BACKDROP_RATIO = 0.5;

/**
 * Returns the colors behind the content of `box`, also if they are those of one image that covers an ancestor.
 * @param {Box} box
 */
function getBackdrop(box) {
  if (box.backdrop) return box.backdrop;
  let painter = box;
  while (painter.parent && !painter.backgroundAlpha && painter.style.backgroundImage === 'none')
    painter = painter.parent;
  const { backgroundImage, style } = painter;
  const isCovering =
    style.backgroundSize === 'cover' && style.backgroundBlendMode === 'normal' && style.boxShadow === 'none';
  return backgroundImage && isCovering ? getImageColors(backgroundImage) : null;
}

/**
 * Returns the colors that may be behind `part` of `item`, or null if those are unknown.
 * @param {Item} item
 * @param {ItemPart} part
 */
function findBackdrop(item, { rect, surfaces }) {
  if (!surfaces.length) return getBackdrop(item.box);
  let filledAncestor = item.box;
  while (filledAncestor.parent && filledAncestor.backgroundAlpha < 1) filledAncestor = filledAncestor.parent;
  const textKey = getContentKey(item.box);
  let [topKey, topSurface] = [getBackgroundKey(filledAncestor), /** @type {typeof surfaces[0] | null} */ (null)];
  for (const surface of surfaces) {
    if (surface.kind === 'text' || surface.box === filledAncestor.parent) continue;
    const { width, height } = measurePermanentOverlap(surface, rect, item.container.space);
    // What is behind a transparent bar depends on the scroll position.
    const isBehind = surface.space !== item.container.space || width * height >= MIN_BACKDROP_RATIO * getArea(rect);
    const key = getSurfaceKey(surface);
    if (isBehind && isPaintedAfter(key, topKey) && isPaintedAfter(textKey, key)) [topKey, topSurface] = [key, surface];
  }
  if (!topSurface) return getBackdrop(item.box);
  const isOnlyLayer = item.box.backdrop === filledAncestor.backdrop && topSurface.space === item.container.space;
  const { kind, alpha, box } = topSurface;
  if (alpha < 1 || !isOnlyLayer) return null;
  if (kind === 'background') return getBackdrop(box);
  if (topSurface.color) return [topSurface.color];
  return box.element instanceof HTMLImageElement && box.style.filter === 'none' ? getImageColors(box.element) : null;
}

/**
 * Whether the computed colors of `box` do not tell how its text looks, or it is meant to be faint.
 * @param {Box} box
 */
function isContrastExempt(box) {
  const { style, element } = box;
  if (style.textShadow !== 'none' || style.webkitTextStrokeWidth !== '0px') return true;
  if (element.closest(':disabled,[aria-disabled=true],.disabled,[class*=-disabled],[inert]')) return true;
  return hasColorEffect(box);
}

/** @type {WeakMap<Box, boolean>} */
const colorEffectCache = new WeakMap();

/**
 * Whether `box` or an ancestor has a style that changes the colors of its text or of what is behind that.
 * @param {Box} box
 * @returns {boolean}
 */
function hasColorEffect(box) {
  const { style, parent, boxShadow } = box;
  const hasEffect =
    colorEffectCache.get(box) ??
    ((parent !== null && hasColorEffect(parent)) ||
      style.backgroundClip === 'text' ||
      style.mixBlendMode !== 'normal' ||
      /invert|brightness|contrast/.test(style.filter) ||
      style.borderImageSource !== 'none' ||
      /^rgb\(.* \d{3,}px inset/.test(boxShadow));
  colorEffectCache.set(box, hasEffect);
  return hasEffect;
}

/**
 * Returns a finding if none of `colors` has `minContrast` with any color that may be behind `part` of `item`.
 * @param {Item} item
 * @param {ItemPart} part
 * @param {import('./colors.js').Color[]} colors
 * @param {number} minContrast
 * @param {import('./colors.js').Color} [ownBackdrop] an opaque color that `item` itself paints behind `part`
 */
function findLowContrast(item, part, colors, minContrast, ownBackdrop) {
  const { opacity, groupBackdrop } = item.box;
  const backdrop = colors.length > 0 && (ownBackdrop ? [ownBackdrop] : findBackdrop(item, part));
  if (!backdrop || (opacity < 1 && !groupBackdrop)) return null;
  const applyOpacity = (/** @type {number[]} */ color) => blendColors(groupBackdrop?.[0] ?? color, color, opacity);
  let contrast = 1;
  for (const below of backdrop)
    for (const color of colors)
      contrast = Math.max(contrast, computeContrast(applyOpacity(blendColors(below, color)), applyOpacity(below)));
  return contrast < minContrast && !isContrastExempt(item.box) ? createFinding('lowContrast', item, contrast) : null;
}

/**
 * Returns the finding of the label with the lowest contrast.
 * @param {Item} item an SVG
 * @param {ItemPart} part
 * @param {ReturnType<typeof listSvgLabels>} labels
 */
function findFaintLabel(item, { surfaces }, labels) {
  const findings = labels.flatMap(
    ({ rect, color, backdrop }) =>
      findLowContrast(item, { rect, surfaces }, [color], MAX_REPORTED.contrast, backdrop) ?? [],
  );
  return findings.sort((a, b) => a.amount - b.amount)[0] ?? null;
}

/**
 * Returns a finding if `item` is an icon or a generated text that cannot be made out, or a field whose value could not.
 * @param {Item} item a rendered item other than a text
 * @param {ItemPart} part
 */
export function findFaintGraphic(item, part) {
  const { box, glyphStyle } = item;
  const labels = listSvgLabels(box);
  if (labels.length) return findFaintLabel(item, part, labels);
  const isField =
    box.element instanceof HTMLInputElement
      ? TEXT_INPUT_TYPE.test(box.element.type)
      : box.element.localName === 'textarea';
  const style = isField ? box.style : glyphStyle;
  const colors = style
    ? [parseColor(style.webkitTextFillColor)].filter((color) => isField || color[3])
    : listSvgColors(box);
  const isText = isField || /[\p{L}\p{N}]{2}/u.test(glyphStyle?.content ?? '');
  return findLowContrast(item, part, colors, isText ? MAX_REPORTED.contrast : MAX_REPORTED.iconContrast);
}

/**
 * @param {Item} item a rendered text
 * @param {ItemPart[]} parts its visible lines
 * @param {import('./finding.js').Finding[]} findings receives the results
 */
export function findLegibilityDefects(item, parts, findings) {
  const { box, fontSize, rects } = item;
  const lowContrast = findLowContrast(
    item,
    parts[0],
    [parseColor(box.style.webkitTextFillColor)],
    MAX_REPORTED.contrast,
  );
  if (lowContrast) findings.push(lowContrast);
  if (fontSize < MAX_REPORTED.fontSize) findings.push(createFinding('smallText', item, fontSize));
  if (rects.length < 2) return;
  if (rects.length >= Math.max(MIN_SQUEEZED_LINES, item.length) && rects[0].bottom <= rects[1].top) {
    // Live data anywhere in a table can take the width of a column.
    let scope = box.parent ?? box;
    for (let ancestor = scope; ancestor.parent; ancestor = ancestor.parent)
      if (ancestor.tag === 'table') scope = ancestor;
    findings.push({ ...createFinding('squeezedText', item, rects.length), scope });
  }
  const lineDistance = (rects.find(({ top }) => top > rects[0].top + 1)?.top ?? Infinity) - rects[0].top;
  const isHorizontal = lineDistance < fontSize && parseFloat(box.style.lineHeight) < parseFloat(box.style.fontSize);
  if (isHorizontal && lineDistance / fontSize < MAX_REPORTED.lineHeightRatio)
    findings.push(createFinding('overlappingLines', item, lineDistance / fontSize, box, true));
}
