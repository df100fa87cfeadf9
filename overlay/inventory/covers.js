// Measures how much of a text or a control is painted over.

import { containsBox } from './boxes.js';
import { getArea, getHeight, getWidth } from './edges.js';
import { createFinding } from './finding.js';
import { getBackgroundKey, getContentKey, isPaintedAfter } from './paint_order.js';
import { getSurfaceKey, measurePermanentOverlap } from './surfaces.js';

/** @typedef {import('./boxes.js').Box} Box */
/** @typedef {import('./items.js').Item} Item */
/** @typedef {import('./surfaces.js').Surface} Surface */

const MIN_COVER_ALPHA = 0.7;
/** A cover of a smaller ratio of a line's height leaves its letters readable. */
const MIN_LINE_HEIGHT_RATIO = 0.25;
/** Letters that reach this far into those of another line collide with them. */
const MIN_COLLISION_HEIGHT_RATIO = 0.1;
/** The width of an average character, as a ratio of the font size. */
const CHARACTER_WIDTH_RATIO = 0.5;
/** A translucent fixed box over this ratio of the viewport is the mask of a dialog or a drawer. */
const MIN_MASK_AREA_RATIO = 0.9;

/**
 * Whether `cover` is part of a dialog, menu or popup that `item` is not in. Those exist to cover the page.
 * @param {Box} cover
 * @param {Item} item
 */
function isOverlay(cover, item) {
  for (
    let root = cover.positionedRoot;
    root && !containsBox(root, item.box);
    root = root.parent?.positionedRoot ?? null
  ) {
    if (root.overlay && !containsBox(root.overlay, item.box)) return true;
    const isFloating = root.position === 'absolute' && root.end - root.start > 2 && root.style.boxShadow !== 'none';
    if (isFloating) return true;
    // A navigation bar can have the role `menu` too, so only a wrapper around such a role counts.
    if (root.position === 'absolute' && root.element.querySelector('[role=menu],[role=listbox],[role=tooltip]'))
      return true;
  }
  return false;
}

/**
 * Lists the masks of the open dialogs and drawers.
 * @param {import('./items.js').PageTree} tree
 */
export function listMasks({ boxes, fixed }) {
  const isMask = (/** @type {Box} */ box) =>
    box.positionedRoot === box &&
    box.outer.space === fixed.space &&
    !box.hider &&
    box.backgroundAlpha > 0 &&
    box.backgroundAlpha * box.opacity < 1 &&
    getArea(box.rect) >= MIN_MASK_AREA_RATIO * getArea(fixed.space.port);
  return [...boxes.values()].filter(isMask);
}

/**
 * Returns a finding for the box that covers most of `item`.
 * @param {Item} item
 * @param {Array<{rect: import('./edges.js').Edges, surfaces: Surface[]}>} parts
 * @param {Box[]} masks
 */
export function findCover(item, parts, masks) {
  const isText = item.kind === 'text';
  const itemKey = isText ? getContentKey(item.box) : getBackgroundKey(item.box);
  const masksAbove = masks.map(getBackgroundKey).filter((key) => isPaintedAfter(key, itemKey));
  /** @type {Map<Box, number>} */
  const amounts = new Map();
  for (const { rect, surfaces } of parts) {
    /** @type {Map<Box, number>} */
    const partAmounts = new Map();
    for (const surface of surfaces) {
      // A label or an icon lies over its own field by design.
      if (surface.alpha < MIN_COVER_ALPHA || (!isText && surface.kind === 'text')) continue;
      const { width, height } = measurePermanentOverlap(surface, rect, item.container.space);
      const heightRatio = height / getHeight(rect);
      if (!width || heightRatio < (surface.kind === 'text' ? MIN_COLLISION_HEIGHT_RATIO : MIN_LINE_HEIGHT_RATIO))
        continue;
      const key = getSurfaceKey(surface);
      if (!isPaintedAfter(key, itemKey) || masksAbove.some((maskKey) => !isPaintedAfter(maskKey, key))) continue;
      if (isOverlay(surface.box, item)) continue;
      const amount = isText
        ? (width * heightRatio) / (item.fontSize * CHARACTER_WIDTH_RATIO)
        : (100 * width * height) / getArea(rect);
      partAmounts.set(surface.box, Math.max(amount, partAmounts.get(surface.box) ?? 0));
    }
    for (const [box, amount] of partAmounts) amounts.set(box, amount + (amounts.get(box) ?? 0));
  }
  if (!amounts.size) return null;
  const [cause, amount] = [...amounts].reduce((largest, next) => (next[1] > largest[1] ? next : largest));
  // A wide bar covers content by its height, and a tall one by its width.
  const isVertical = getWidth(cause.rect) > getHeight(cause.rect);
  const finding = createFinding(isText ? 'coveredText' : 'coveredControl', item, amount, cause, isVertical);
  // In the flow, any content of the nearest common ancestor can push the two together.
  if (cause.positionedRoot === item.box.positionedRoot)
    while (finding.scope.parent && !containsBox(finding.scope, item.box)) finding.scope = finding.scope.parent;
  return finding;
}
