// Measures how far an item extends beyond the boxes that clip it or visibly enclose it.

import { findLargestExcess, getHeight, getWidth, intersectEdges } from './edges.js';
import { createFinding } from './finding.js';

/** @typedef {import('./boxes.js').Box} Box */
/** @typedef {import('./items.js').Item} Item */
/** @typedef {import('./finding.js').Finding} Finding */

const MIN_REPORTED_PX = 1;
/** A frame or a chart is often cropped a little, to hide its scrollbar or its margin. */
const MIN_EMBED_CROP_RATIO = 0.2;
const EMBED_TAG = /^(iframe|object|embed|canvas)$/;

/**
 * Whether `box` shows an ellipsis where it cuts text on the given axis.
 * @type {(box: Box, isVertical: boolean) => boolean}
 */
const hasEllipsis = ({ style }, isVertical) =>
  isVertical ? style.webkitLineClamp !== 'none' : style.textOverflow !== 'clip';

/**
 * Whether `box` is a frame or a chart in the flow. A positioned one can be the layer of a map, or a decoration.
 * @param {Box} box
 */
const isEmbeddedContent = (box) =>
  (EMBED_TAG.test(box.tag) || (box.tag === 'svg' && box.element.querySelector('text') !== null)) &&
  (box.positionedRoot !== box || box.tag === 'iframe');

/**
 * Returns a finding for the hidden `item` if it is a text that an ellipsis has replaced altogether.
 * @param {Item} item
 */
export function findTruncatedText(item) {
  const { kind, rects, hider, container } = item;
  const { distance, sideIndex } = findLargestExcess(rects, container.clip);
  const isVertical = sideIndex % 2 === 1;
  const isClipped =
    kind === 'text' && distance > 0 && !item.box.invisibleRoot && hider === container.clip.owners[sideIndex];
  // An ellipsis needs a visible line before it.
  const isTruncated =
    isClipped && hider && sideIndex > 1 && getHeight(hider.rect) >= item.fontSize && hasEllipsis(hider, isVertical);
  return isTruncated ? createFinding('truncated', item, distance, hider, isVertical) : null;
}

/**
 * @param {Item} item a rendered item
 * @param {Finding[]} findings receives the results
 */
export function findContainmentDefects(item, findings) {
  const { kind, rects, box, container } = item;
  const { clip, bounds } = container;
  // A painted box or an image is often cropped on purpose.
  const isEmbed = kind === 'image' && isEmbeddedContent(box);
  if (kind === 'text' || kind === 'control' || isEmbed) {
    const { distance, sideIndex } = findLargestExcess(rects, clip);
    const isVertical = sideIndex % 2 === 1;
    if (
      distance >= (isEmbed ? MIN_EMBED_CROP_RATIO * (isVertical ? getHeight : getWidth)(box.rect) : MIN_REPORTED_PX)
    ) {
      const clipper = clip.owners[sideIndex];
      const check = kind === 'text' && clipper && hasEllipsis(clipper, isVertical) ? 'truncated' : 'clipped';
      findings.push(createFinding(check, item, distance, clipper ?? box.positionedRoot ?? box, isVertical));
    }
  }
  if (!findLargestExcess(rects, bounds).distance || (kind === 'box' && box.display === 'inline')) return;
  const visibleRects = rects.map((rect) => intersectEdges(rect, clip));
  const { distance, sideIndex } = findLargestExcess(visibleRects, bounds);
  const enclosingBox = bounds.owners[sideIndex];
  if (enclosingBox && distance >= MIN_REPORTED_PX)
    findings.push(createFinding('overflow', item, distance, enclosingBox, sideIndex % 2 === 1));
}

/**
 * Returns a finding if the page scrolls horizontally. Its cause is the outermost box that reaches furthest.
 * @param {import('./items.js').PageTree} tree
 */
export function findPageOverflow({ page, boxes, items }) {
  const { rangeX, port } = page.space;
  if (Math.abs(rangeX) < MIN_REPORTED_PX || !items.length) return null;
  let [cause, largestExcess] = [items[0].box, 0];
  /** @type {(box: Box, rect: import('./edges.js').Edges, container: import('./boxes.js').Container) => void} */
  const compareExcess = (box, rect, { space, clip }) => {
    const { left, right } = intersectEdges(rect, clip);
    const excess = rangeX > 0 ? right - port.right : port.left - left;
    if (space === page.space && !box.hider && excess > largestExcess + 1) [cause, largestExcess] = [box, excess];
  };
  for (const box of boxes.values()) compareExcess(box, box.rect, box.outer);
  for (const { box, rects, container } of items) for (const rect of rects) compareExcess(box, rect, container);
  const item = items[Math.min(cause.start, items.length - 1)];
  return { ...createFinding('pageOverflow', item, Math.abs(rangeX), cause), scope: cause.parent ?? cause };
}
