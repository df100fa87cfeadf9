// Rectangles as their four edges, which may be infinite.

/** @typedef {{left: number, top: number, right: number, bottom: number}} Edges */

export const SIDES = /** @type {const} */ (['left', 'top', 'right', 'bottom']);

/** @type {Edges} */
export const UNBOUNDED = { left: -Infinity, top: -Infinity, right: Infinity, bottom: Infinity };

/** @type {(edges: Edges, dx: number, dy: number) => Edges} */
export const translateEdges = ({ left, top, right, bottom }, dx, dy) => ({
  left: left + dx,
  top: top + dy,
  right: right + dx,
  bottom: bottom + dy,
});

/** @type {(a: Edges, b: Edges) => Edges} */
export const intersectEdges = (a, b) => ({
  left: Math.max(a.left, b.left),
  top: Math.max(a.top, b.top),
  right: Math.min(a.right, b.right),
  bottom: Math.min(a.bottom, b.bottom),
});

/** @type {(a: Edges, b: Edges) => boolean} */
export const hasIntersection = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;

/** @param {Edges} edges */
export const getWidth = ({ left, right }) => Math.max(0, right - left);

/** @param {Edges} edges */
export const getHeight = ({ top, bottom }) => Math.max(0, bottom - top);

/** @param {Edges} edges */
export const getArea = (edges) => getWidth(edges) * getHeight(edges);

/**
 * Returns the side on which `rects` extend furthest beyond `bounds`, and the distance. It is 0 if they are inside.
 * @param {Edges[]} rects
 * @param {Edges} bounds
 */
export function findLargestExcess(rects, bounds) {
  const largest = { distance: 0, sideIndex: 0 };
  for (const { left, top, right, bottom } of rects) {
    if (left >= bounds.left && top >= bounds.top && right <= bounds.right && bottom <= bounds.bottom) continue;
    [bounds.left - left, bounds.top - top, right - bounds.right, bottom - bounds.bottom].forEach((distance, i) => {
      if (distance > largest.distance) [largest.distance, largest.sideIndex] = [distance, i];
    });
  }
  return largest;
}
