// Indexes everything that the page paints, and finds what overlaps an item at every scroll position.

import { parseColor } from './colors.js';
import { getArea, getHeight, getWidth, hasIntersection, intersectEdges, translateEdges } from './edges.js';
import { getBackgroundKey, getContentKey, getPseudoElementKey } from './paint_order.js';
import { listShadowParts } from './shapes.js';

/** @typedef {import('./boxes.js').Box} Box */
/** @typedef {import('./boxes.js').ScrollSpace} ScrollSpace */
/** @typedef {import('./edges.js').Edges} Edges */
/** @typedef {import('./items.js').Item} Item */

/**
 * A painted rectangle.
 * @typedef {object} Surface
 * @property {'background' | 'image' | 'text' | 'pseudo' | 'shadow'} kind
 * @property {Box} box
 * @property {Edges} rect
 * @property {ScrollSpace} space
 * @property {number} alpha
 * @property {import('./paint_order.js').PaintKey} [key]
 * @property {import('./colors.js').Color} [color] that of a shadow
 */

/** @typedef {{bands: Map<number, Surface[]>, tallSurfaces: Surface[]}} SurfaceIndex */

const BAND_HEIGHT_PX = 64;
const MAX_BANDS_PER_SURFACE = 64;
/** Content cannot be scrolled clear into a gap beside a fixed box that is below this ratio of the scroll port. */
const MIN_GAP_RATIO = 0.25;

/** @param {Surface} surface */
export const getSurfaceKey = (surface) =>
  (surface.key ??= /background|shadow/.test(surface.kind) ? getBackgroundKey(surface.box) : getContentKey(surface.box));

/**
 * @param {import('./items.js').PageTree} tree
 * @returns {SurfaceIndex}
 */
export function indexSurfaces({ boxes, items }) {
  /** @type {SurfaceIndex} */
  const index = { bands: new Map(), tallSurfaces: [] };
  /** @type {(kind: Surface['kind'], box: Box, rect: Edges, alpha: number, key?: number[], color?: number[]) => void} */
  const addSurface = (kind, box, unclippedRect, alpha, key, color) => {
    const { clip, space } = kind === 'text' || kind === 'pseudo' ? box.inner : box.outer;
    const rect = intersectEdges(unclippedRect, clip);
    if (!getArea(rect)) return;
    const surface = { kind, box, rect, space, alpha: alpha * box.opacity, key, color };
    const firstBand = getBand(rect.top);
    const lastBand = getBand(rect.bottom);
    if (lastBand - firstBand > MAX_BANDS_PER_SURFACE) return void index.tallSurfaces.push(surface);
    for (let band = firstBand; band <= lastBand; band++)
      if (!index.bands.get(band)?.push(surface)) index.bands.set(band, [surface]);
  };
  for (const box of boxes.values()) {
    if (box.hider || box.invisibleRoot || box.isSkipped || box.depth <= 2) continue;
    if (box.backgroundAlpha || box.backdrop !== box.parent?.backdrop) {
      const { offsetX, offsetY } = box.outer.space;
      const fragments = box.display === 'inline' ? [...box.element.getClientRects()] : [];
      const rects = fragments.length > 1 ? fragments.map((rect) => translateEdges(rect, offsetX, offsetY)) : [box.rect];
      for (const rect of rects) addSurface('background', box, rect, box.backgroundAlpha);
    }
    if (box.boxShadow !== 'none')
      for (const { rect, color } of listShadowParts(box)) addSurface('shadow', box, rect, color[3], undefined, color);
    if (box.position === 'static') continue;
    for (const { rect, alpha, key } of listPseudoElements(box)) addSurface('pseudo', box, rect, alpha, key);
  }
  for (const { kind, box, rects, state } of items)
    if (state !== 'hidden' && !box.isSkipped && (kind === 'text' || kind === 'image'))
      for (const rect of rects) addSurface(kind, box, rect, 1);
  return index;
}

/** @param {number} y */
const getBand = (y) => Math.floor(y / BAND_HEIGHT_PX);

/**
 * Lists the painted pseudo-elements that the positioned `box` places: those that are absolutely positioned in it, and
 * the glyph of an icon font, if that is its only content.
 * @param {Box} box
 */
function listPseudoElements(box) {
  return ['::before', '::after'].flatMap((name, isAfter) => {
    const style = getComputedStyle(box.element, name);
    if (style.content === 'none' || style.display === 'none' || style.visibility !== 'visible') return [];
    const hasGlyph = /^".*\S.*"$/.test(style.content);
    if (style.position !== 'absolute') {
      if (!hasGlyph || box.positionedRoot !== box || box.element.hasChildNodes()) return [];
      return [{ rect: getGlyphRect(box.rect, style), alpha: 1, key: getContentKey(box) }];
    }
    const [left, top, width, height] = [style.left, style.top, style.width, style.height].map(parseFloat);
    const { e: translationX, f: translationY, a: scaleX, d: scaleY } = new DOMMatrix(style.transform);
    const x = box.rect.left + box.element.clientLeft + left + parseFloat(style.marginLeft) + translationX;
    const y = box.rect.top + box.element.clientTop + top + parseFloat(style.marginTop) + translationY;
    const rect = { left: x, top: y, right: x + width, bottom: y + height };
    const alpha = parseColor(style.backgroundColor)[3];
    if ((!alpha && !hasGlyph && style.backgroundImage === 'none') || !Number(style.opacity)) return [];
    // The rectangle of a scaled or rotated pseudo-element is not exact, so it covers nothing.
    const isExact = scaleX === 1 && scaleY === 1 && style.translate === 'none' && style.scale === 'none';
    const order = isAfter ? box.lastOrder + 0.75 : box.order + 0.25;
    return [
      {
        rect: alpha || !hasGlyph ? rect : getGlyphRect(rect, style),
        alpha: isExact ? (alpha || Number(hasGlyph)) * Number(style.opacity) : 0,
        key: getPseudoElementKey(box, parseInt(style.zIndex) || 0, order),
      },
    ];
  });
}

/** @type {(rect: Edges, style: CSSStyleDeclaration) => Edges} */
function getGlyphRect(rect, style) {
  const [x, y, radius] = [(rect.left + rect.right) / 2, (rect.top + rect.bottom) / 2, parseFloat(style.fontSize) / 2];
  return intersectEdges(rect, { left: x - radius, top: y - radius, right: x + radius, bottom: y + radius });
}

/**
 * Lists the surfaces that overlap `rect`, a part of `item`, at the start or the end of its scroll range. Its own
 * surfaces are omitted, as are the backgrounds of its ancestors unless it may be behind them.
 * @param {SurfaceIndex} index
 * @param {Item} item
 * @param {Edges} rect
 */
export function listOverlappingSurfaces({ bands, tallSurfaces }, { box: itemBox, kind, container }, rect) {
  /** @type {Surface[]} */
  const surfaces = [];
  /** @type {(candidates: Surface[], area: Edges) => void} */
  const addOverlapping = (candidates, area) => {
    for (const surface of candidates) {
      if (!hasIntersection(surface.rect, area) || (area !== rect && surface.space === container.space)) continue;
      const { box } = surface;
      const isAncestor = box.order <= itemBox.order && itemBox.order <= box.lastOrder;
      const isOwnContent = kind !== 'text' && itemBox.order <= box.order && box.order <= itemBox.lastOrder;
      if (isOwnContent || (box === itemBox && surface.kind !== 'pseudo')) continue;
      if (isAncestor && surface.kind === 'background' && !itemBox.hasNegativeZ) continue;
      if (!surfaces.includes(surface)) surfaces.push(surface);
    }
  };
  const { rangeX, rangeY } = container.space;
  for (const area of rangeX || rangeY ? [rect, translateEdges(rect, -rangeX, -rangeY)] : [rect]) {
    const [firstBand, lastBand] = [getBand(area.top), getBand(area.bottom)];
    for (let band = firstBand; band <= Math.min(lastBand, firstBand + MAX_BANDS_PER_SURFACE); band++)
      addOverlapping(bands.get(band) ?? [], area);
    addOverlapping(tallSurfaces, area);
  }
  return surfaces;
}

/**
 * Returns how far the content of `space` can be scrolled relative to `other`.
 * @param {ScrollSpace} space
 * @param {ScrollSpace} other
 */
function getRelativeRange(space, other) {
  const sharedSpaces = new Set();
  for (let /** @type {ScrollSpace | null} */ shared = other; shared; shared = shared.parent) sharedSpaces.add(shared);
  let [x, y] = [0, 0];
  for (let /** @type {ScrollSpace | null} */ own = space; own && !sharedSpaces.has(own); own = own.parent)
    [x, y] = [x + own.rangeX, y + own.rangeY];
  return { x, y };
}

/**
 * Returns the size of the overlap of `surface` with `rect` that no scrolling removes. `rect` is in `space`.
 * @param {Surface} surface
 * @param {Edges} rect
 * @param {ScrollSpace} space
 * @returns {{width: number, height: number}}
 */
export function measurePermanentOverlap(surface, rect, space) {
  if (surface.space === space) {
    const overlap = intersectEdges(surface.rect, rect);
    return { width: getWidth(overlap), height: getHeight(overlap) };
  }
  // A sticky box has a position in the flow, to which it can be scrolled.
  if (surface.space.isSticky || space.isSticky) return { width: 0, height: 0 };
  const [ownRange, surfaceRange] = [getRelativeRange(space, surface.space), getRelativeRange(surface.space, space)];
  const { port } = space;
  const [minGapX, minGapY] = [getWidth(port) * MIN_GAP_RATIO, getHeight(port) * MIN_GAP_RATIO];
  // What is scrolled out of the port beyond the surface is not visible either.
  const extendToPort = (/** @type {Edges} */ { left, top, right, bottom }) => ({
    left: ownRange.x && left - port.left < minGapX ? -Infinity : left,
    top: ownRange.y && top - port.top < minGapY ? -Infinity : top,
    right: ownRange.x && port.right - right < minGapX ? Infinity : right,
    bottom: ownRange.y && port.bottom - bottom < minGapY ? Infinity : bottom,
  });
  const overlaps = [
    intersectEdges(extendToPort(surface.rect), rect),
    intersectEdges(
      extendToPort(translateEdges(surface.rect, -surfaceRange.x, -surfaceRange.y)),
      translateEdges(rect, -ownRange.x, -ownRange.y),
    ),
  ];
  return { width: Math.min(...overlaps.map(getWidth)), height: Math.min(...overlaps.map(getHeight)) };
}
