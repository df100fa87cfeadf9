// Finds the colors in which an icon is drawn (a small SVG, or the generated text of an empty element), and those of
// the labels in a larger SVG.

import { parseColor } from './colors.js';
import { getArea, getHeight, getWidth, hasIntersection, intersectEdges, translateEdges } from './edges.js';

/** @typedef {import('./boxes.js').Box} Box */

const MAX_ICON_SIDE_PX = 64;
const MAX_SHAPE_COUNT = 12;
/** The labels of an SVG with more shapes are not measured. */
const MAX_CHART_SHAPE_COUNT = 500;
const SHAPE_SELECTOR = 'path,circle,ellipse,rect,line,polyline,polygon,text,use,image,foreignObject';
const OWN_PAINT_SELECTOR =
  '[style],[class],:is([fill],[stroke]):not([fill=none],[fill=currentColor],[stroke=currentColor])';

/**
 * Returns the style of the text that a pseudo-element of the empty `box` generates, if there is one.
 * @param {Box} box
 */
export function findGlyphStyle(box) {
  const { element, hider, isSkipped, attributeNames } = box;
  if (hider || isSkipped || !attributeNames.includes('class') || element.firstChild || !getWidth(box.rect)) return null;
  const styles = ['::before', '::after'].map((name) => getComputedStyle(element, name));
  const style = styles.find(({ content }) => /^".*\S.*"$/.test(content));
  return style && !parseColor(style.backgroundColor)[3] && style.backgroundImage === 'none' ? style : null;
}

/**
 * Whether `shape` has colors that its own style does not tell.
 * @param {Element} shape
 */
function hasOtherPaint(shape) {
  if (!(shape instanceof SVGUseElement)) return shape.matches('image,foreignObject');
  const symbol = document.getElementById(shape.href.baseVal.slice(1));
  return !symbol || symbol.hasAttribute('fill') || Boolean(symbol.querySelector(OWN_PAINT_SELECTOR));
}

/** @param {import('./edges.js').Edges} rect */
export const hasIconSize = (rect) => Math.max(getWidth(rect), getHeight(rect)) <= MAX_ICON_SIDE_PX;

/**
 * Returns the fills and strokes of `box`, or an empty list unless it is an SVG icon whose colors are known.
 * @param {Box} box
 */
export function listSvgColors({ element, tag, rect }) {
  if (tag !== 'svg' || !hasIconSize(rect)) return [];
  const shapes = [...element.querySelectorAll(SHAPE_SELECTOR)];
  if (shapes.length > MAX_SHAPE_COUNT || shapes.some(hasOtherPaint)) return [];
  const paints = shapes.map((shape) => getComputedStyle(shape)).flatMap(({ fill, stroke }) => [fill, stroke]);
  return paints.some((paint) => paint.startsWith('url'))
    ? []
    : paints.filter((paint) => paint !== 'none').map(parseColor);
}

/**
 * Lists the labels of `box` whose backdrop is known, if it is an SVG that is no icon. `backdrop` is the color of the
 * opaque rectangle behind a label. Without one, the page shows through.
 * @param {Box} box
 */
export function listSvgLabels({ element, tag, rect: svgRect, outer: { space } }) {
  if (tag !== 'svg' || hasIconSize(svgRect) || !element.querySelector('text')) return [];
  const elements = [...element.querySelectorAll(SHAPE_SELECTOR)];
  const shapes = (elements.length > MAX_CHART_SHAPE_COUNT ? [] : elements).flatMap((shape) => {
    const isLabel = shape.localName === 'text';
    const { fill, fillOpacity, opacity, stroke } = getComputedStyle((isLabel && shape.querySelector('tspan')) || shape);
    const color = /^(none|url|context)/.test(fill) ? null : parseColor(fill);
    const isBlank = fill === 'none' || color?.[3] === 0 || fillOpacity === '0' || shape.localName === 'line';
    const isVisible = shape.checkVisibility({ opacityProperty: true, visibilityProperty: true });
    if (isBlank || !isVisible || shape.closest('defs,clipPath,mask,symbol,pattern,marker')) return [];
    const rect = translateEdges(shape.getBoundingClientRect(), space.offsetX, space.offsetY);
    const isPlain = isLabel ? stroke === 'none' : color?.[3] === 1 && fillOpacity === '1' && opacity === '1';
    return getArea(rect) ? [{ shape, rect, isLabel, color: isPlain ? color : null }] : [];
  });
  return shapes.flatMap(({ shape, rect, isLabel, color }, index) => {
    if (!isLabel || !color || !shape.textContent?.trim()) return [];
    const below = shapes.findLast((other, i) => i < index && !other.isLabel && hasIntersection(other.rect, rect));
    const isEnclosed = below?.shape.localName === 'rect' && getArea(intersectEdges(below.rect, rect)) >= getArea(rect);
    return !below || (isEnclosed && below.color) ? [{ rect, color, backdrop: below?.color ?? undefined }] : [];
  });
}
