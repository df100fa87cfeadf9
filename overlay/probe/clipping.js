// Permanent clipping: the part of a box that no scroll position makes visible.

import { AXES, clipToSpan, getContentPorts, getScrollSpan } from './scroll.js';
import { getBox, getAncestors } from './dom.js';

/** @typedef {import('./dom.js').Rect} Rect */

/**
 * Returns the rectangle to which `clip`, `clip-path` or an SVG root clips `element`. A `clip-path` shape other than
 * `inset()` counts as the entire box.
 * @param {Element} element
 * @returns {Rect[]}
 */
function getClipRects(element) {
  const { clip, clipPath, position, overflow } = getComputedStyle(element);
  const isClippingSvg = element instanceof SVGSVGElement && !element.ownerSVGElement && overflow !== 'visible';
  const isClipped = clip.startsWith('rect') && /absolute|fixed/.test(position);
  if (!isClippingSvg && !isClipped && clipPath === 'none') return [];
  const { x, y, w, h } = getBox(element);
  if (isClipped) {
    const edges = clip.slice(5).split(',');
    const [top, right, bottom, left] = [0, w, h, 0].map((autoValue, i) =>
      /auto/.test(edges[i]) ? autoValue : parseFloat(edges[i]),
    );
    return [{ x: x + left, y: y + top, w: right - left, h: bottom - top }];
  }
  const insets = clipPath
    .match(/^inset\(([-\d.px% ]+)/)?.[1]
    .trim()
    .split(' ') ?? ['0'];
  const [top, right, bottom, left] = [0, 1, 2, 3].map((side) => {
    const inset = insets[side] ?? insets[side % 2] ?? insets[0];
    return parseFloat(inset) * (inset.endsWith('%') ? (side % 2 ? w : h) / 100 : 1);
  });
  return [{ x: x + left, y: y + top, w: w - left - right, h: h - top - bottom }];
}

/**
 * Creates a clipping function that caches its intermediate results for the duration of one traversal.
 * @returns {(owner: Element, rect: Rect) => Rect} the part of `rect`, in `owner`, that can be scrolled into view
 */
export function createClipper() {
  const portCache = new Map();
  /** @type {Map<Element, Rect[]>} */
  const clipRects = new Map();
  /** @type {(rect: Rect, ports: import('./scroll.js').ScrollPort[], line: Element[], axis: typeof AXES[number]) => Rect} */
  const clipAlongAxis = (rect, ports, ancestors, axis) => {
    const [clippedRect, { coordinate, size }] = [{ ...rect }, axis];
    // The content of a scroller is reachable if the scroller itself is not clipped away by its ancestors.
    const scroller = ports.find((port) => port.rect[size] > 0 && getScrollSpan(port, axis));
    const [portIndex, ancestorIndex] = scroller
      ? [ports.indexOf(scroller), ancestors.indexOf(scroller.element)]
      : [ports.length, -1];
    const bounds = [
      ...ports.slice(0, portIndex).flatMap((port) => (port.clips[coordinate] ? port.rect : [])),
      ...ancestors
        .slice(0, ancestorIndex < 0 ? undefined : ancestorIndex)
        .flatMap((element) => clipRects.get(element) ?? []),
    ];
    for (const bound of bounds) clipToSpan(clippedRect, axis, bound[coordinate], bound[size]);
    const span = scroller && getScrollSpan(scroller, axis);
    if (!span) return clippedRect;
    const isScrollerHidden =
      portIndex + 1 < ports.length &&
      clipAlongAxis(scroller.rect, ports.slice(portIndex + 1), ancestors.slice(ancestorIndex), axis)[size] < 1;
    clipToSpan(clippedRect, axis, span[0], isScrollerHidden ? 0 : span[1]);
    return clippedRect;
  };
  return (owner, rect) => {
    const [ports, ancestors] = [getContentPorts(owner, portCache), getAncestors(owner)];
    for (const element of ancestors) if (!clipRects.has(element)) clipRects.set(element, getClipRects(element));
    return AXES.reduce((clippedRect, axis) => clipAlongAxis(clippedRect, ports, ancestors, axis), rect);
  };
}

/**
 * Returns by how many pixels `rect` extends beyond `bound`, as `[horizontal, vertical]`.
 * @param {Rect} rect
 * @param {Rect} bound
 */
export const measureExcess = (rect, bound) =>
  AXES.map(({ coordinate, size }) =>
    Math.max(0, bound[coordinate] - rect[coordinate], rect[coordinate] + rect[size] - bound[coordinate] - bound[size]),
  );

/**
 * Whether a clipped rectangle is large enough to be seen: at least 2 pixels in each dimension.
 * @param {Rect} rect
 */
export const hasVisibleSize = ({ w, h }) => Math.min(w, h) >= 2;
