// Hit testing within one frame. frame_targets.js combines the results across frames.

import { findEnclosingControl } from './controls.js';
import { findNeighbors } from '../probe/neighbors.js';
import { getBoxPaint, paintsBox } from '../probe/paint.js';
import { measureLayouts } from '../probe/scroll.js';
import { getStableClasses, getStableId } from '../probe/selector.js';
import {
  LAYER_TAG,
  getAncestors,
  getBox,
  getChildren,
  containsPoint,
  getContentBounds,
  getElement,
  getHandle,
  isOverlapping,
  getParent,
} from '../probe/dom.js';

/** @typedef {import('../probe/dom.js').Rect} Rect */
/** @typedef {[number, number]} Point */
/** @typedef {'parent' | 'child' | 'previous' | 'next'} Direction */

/**
 * @typedef {object} Target
 * @property {number} handle
 * @property {string} name a label such as `button#submit`
 * @property {Rect} rect
 * @property {Rect} visibleRect
 * @property {Rect | null} contentRect for a frame, the rectangle of its viewport
 * @property {number} scale the scale factor of that viewport
 */

/** An element is selected if this fraction of it is inside the lasso. A quickly drawn lasso cuts off the corners. */
const MIN_ENCLOSED_RATIO = 0.7;
/** `MAX_SELECTED_NODES` in src/service/annotate/preview_session.rs. */
export const MAX_SELECTED_ELEMENTS = 50;
/** An SVG up to this width is selected as one icon, not as individual shapes. */
const MAX_ICON_WIDTH = 64;

/**
 * @param {Element} element
 * @returns {Target}
 */
function toTarget(element) {
  const handle = getHandle(element);
  const [{ rect, visibleRect, contentRect }] = measureLayouts([{ handle, part: null }]);
  const [id, [firstClass]] = [getStableId(element), getStableClasses(element)];
  const name = element.localName + (id ? `#${id}` : firstClass ? `.${firstClass}` : '');
  const isFrame = element instanceof HTMLIFrameElement;
  return {
    handle,
    name,
    rect,
    visibleRect,
    contentRect: isFrame ? contentRect : null,
    scale: isFrame ? rect.w / (element.offsetWidth || 1) : 1,
  };
}

/** @param {Element} element */
function hasArea(element) {
  const { width, height } = element.getBoundingClientRect();
  return width > 0 && height > 0;
}

/**
 * Returns the children that have an area, descending through those that have none.
 * @param {Element} element
 * @returns {Element[]}
 */
const getChildrenWithArea = (element) =>
  getChildren(element).flatMap((child) => {
    if (!(child instanceof Element) || child.localName === LAYER_TAG) return [];
    return hasArea(child) ? [child] : getComputedStyle(child).display === 'none' ? [] : getChildrenWithArea(child);
  });

/**
 * Whether `element` itself paints anything. An empty toast container does not, and is not what the user points at.
 * @param {Element} element
 */
const paintsContent = (element) =>
  element.checkVisibility({ opacityProperty: true, visibilityProperty: true }) &&
  (element.matches('img,svg,canvas,video,iframe,input,select,textarea,button') ||
    getChildren(element).some((child) => child instanceof Text && child.data.trim()) ||
    paintsBox(getBoxPaint(element, getComputedStyle(element))));

/**
 * Whether `element` reaches `point` only through an invisible pseudo-element, as a link that is stretched over its card.
 * @param {Element} element
 * @param {Point} point
 */
const isStretchedTo = (element, [x, y]) =>
  !containsPoint(getBox(element), x, y) &&
  ['::before', '::after'].some((pseudoElement) => {
    const style = getComputedStyle(element, pseudoElement);
    return style.content === '""' && style.position === 'absolute' && !paintsBox(getBoxPaint(element, style));
  });

/**
 * Returns the element that is painted at a point. Native hit testing skips elements that ignore pointer events, such as
 * a disabled button, so the descendants of its result are searched for those.
 * @param {Point} point
 */
function findElementAt([x, y]) {
  /** @type {(root: Document | ShadowRoot) => Element | undefined} */
  const hitTestRoot = (root) => {
    const stack = root
      .elementsFromPoint(x, y)
      .filter((element) => element.localName !== LAYER_TAG && element.getRootNode() === root);
    // Skip transparent elements, because one that covers the page would be the result of every hit test.
    const isTransparentCover = (/** @type {Element} */ element, /** @type {number} */ depth) =>
      !element.shadowRoot &&
      (!paintsContent(element) || isStretchedTo(element, [x, y])) &&
      stack.slice(depth + 1).some((elementBelow) => !elementBelow.contains(element) && paintsContent(elementBelow));
    const match = stack.find((element, depth) => !isTransparentCover(element, depth));
    return (match?.shadowRoot && hitTestRoot(match.shadowRoot)) ?? match;
  };
  /** @type {(element: Element) => Element | undefined} */
  const findPointerlessDescendant = (element) => {
    const ignoresPointer = (/** @type {Element} */ child) =>
      getComputedStyle(child).pointerEvents === 'none' || child.closest('[inert]');
    const childrenAtPoint = getChildrenWithArea(element).filter(
      (child) => containsPoint(getBox(child), x, y) && ignoresPointer(child),
    );
    return childrenAtPoint
      .map((child) => findPointerlessDescendant(child) ?? (paintsContent(child) ? child : undefined))
      .findLast(Boolean);
  };
  const hitElement = hitTestRoot(document);
  const match = hitElement && (findPointerlessDescendant(hitElement) ?? hitElement);
  const svg = match?.closest('svg');
  return svg && getBox(svg).w <= MAX_ICON_WIDTH ? svg : match;
}

/**
 * Whether `point` is inside `polygon`. It uses the winding number, so that circling twice gives the same result.
 * @param {Point} point
 * @param {Point[]} polygon
 */
function isEnclosed([x, y], polygon) {
  let winding = 0;
  polygon.forEach(([x0, y0], i) => {
    const [x1, y1] = polygon[(i + 1) % polygon.length];
    if (y0 <= y !== y1 <= y && x < x0 + ((y - y0) * (x1 - x0)) / (y1 - y0)) winding += y0 < y1 ? 1 : -1;
  });
  return winding !== 0;
}

/**
 * Returns the outermost elements inside `polygon`, largest first. One more than the limit tells the caller to refuse.
 * @param {Point[]} polygon
 * @returns {Element[]}
 */
function findEnclosedElements(polygon) {
  const [xs, ys] = [polygon.map(([x]) => x), polygon.map(([, y]) => y)];
  const [left, top] = [Math.min(...xs), Math.min(...ys)];
  const bounds = { x: left, y: top, w: Math.max(...xs) - left, h: Math.max(...ys) - top };
  const sampleRatios = [0.1, 0.3, 0.5, 0.7, 0.9];
  const isMostlyEnclosed = (/** @type {Rect} */ { x, y, w, h }) =>
    isOverlapping(bounds, { x, y, w, h }) &&
    sampleRatios.flatMap((xRatio) =>
      sampleRatios.filter((yRatio) => isEnclosed([x + w * xRatio, y + h * yRatio], polygon)),
    ).length >=
      MIN_ENCLOSED_RATIO * 25;
  /** @type {(element: Element) => Element[]} */
  const searchSubtree = (element) => {
    const [box, children] = [getBox(element), getChildrenWithArea(element)];
    if (!paintsContent(element)) {
      // A wrapper that paints nothing is selected only if it contains several enclosed elements.
      const enclosedChildren = children.flatMap(searchSubtree);
      return enclosedChildren.length > 1 && isMostlyEnclosed(box) && element !== document.body
        ? [element]
        : enclosedChildren;
    }
    // A heading is as wide as its container, but the user circles only its text.
    const isSelected =
      isMostlyEnclosed(box) || (!children.length && element.firstChild && isMostlyEnclosed(getContentBounds(element)));
    const centerElement = findElementAt([box.x + box.w / 2, box.y + box.h / 2]);
    const isCovered =
      isSelected &&
      centerElement &&
      !element.contains(centerElement) &&
      !centerElement.contains(element) &&
      centerElement.getRootNode() === element.getRootNode();
    return isSelected ? (isCovered ? [] : [element]) : children.flatMap(searchSubtree);
  };
  const getArea = (/** @type {Element} */ element) => getBox(element).w * getBox(element).h;
  const enclosedElements = searchSubtree(document.body ?? document.documentElement).sort(
    (a, b) => getArea(b) - getArea(a),
  );
  // If nothing is enclosed, as with a scribble or a loop inside a large element, select the element under the center.
  const elementBelow = findElementAt([bounds.x + bounds.w / 2, bounds.y + bounds.h / 2]);
  return enclosedElements.length || !elementBelow || elementBelow.matches('html,body')
    ? enclosedElements.slice(0, MAX_SELECTED_ELEMENTS + 1)
    : [findEnclosingControl(elementBelow)];
}

/**
 * @param {Element} element
 * @param {Direction} direction
 */
function findAdjacentElement(element, direction) {
  if (direction === 'child') return getChildrenWithArea(element)[0];
  let parent = getParent(element);
  while (parent && !hasArea(parent)) parent = getParent(parent);
  if (direction === 'parent') return parent === document.documentElement ? null : parent;
  const siblings = parent ? getChildrenWithArea(parent) : [];
  return siblings[siblings.indexOf(element) + (direction === 'next' ? 1 : -1)];
}

/**
 * Returns the part of `rect`, the visible part of `element`, below the sticky or fixed boxes that cover its top.
 * @param {Element} element
 * @param {Rect} rect
 * @returns {Rect}
 */
function excludePinnedCovers(element, rect) {
  if (rect.w < 1 || rect.h < 1) return { ...rect, h: 0 };
  const stack = document.elementsFromPoint(rect.x + rect.w - Math.min(4, rect.w / 2), rect.y + 0.5);
  const ancestors = getAncestors(element);
  const elementsAbove = stack.slice(
    0,
    Math.max(
      0,
      stack.findIndex((other) => ancestors.includes(other)),
    ),
  );
  const isPinnedCover = (/** @type {Element} */ other) =>
    !ancestors.includes(other) && !element.contains(other) && /fixed|sticky/.test(getComputedStyle(other).position);
  const cover = elementsAbove
    .filter((other) => other.localName !== LAYER_TAG && paintsContent(other))
    .flatMap(getAncestors)
    .find(isPinnedCover);
  const bottom = cover ? getBox(cover).y + getBox(cover).h : rect.y;
  return bottom > rect.y ? excludePinnedCovers(element, { ...rect, y: bottom, h: rect.y + rect.h - bottom }) : rect;
}

/**
 * Scrolls the nearest box around `element` that the user can scroll further by `left` and `top`.
 * @param {Element} element
 * @param {number} left
 * @param {number} top
 * @returns {boolean} whether anything scrolled
 */
export function scrollAncestor(element, left, top) {
  const isScrollable = (/** @type {Element} */ ancestor) => /auto|scroll/.test(getComputedStyle(ancestor).overflow);
  const isPageLocked = [document.documentElement, document.body].some(
    (root) => root && /hidden|clip/.test(getComputedStyle(root).overflowY),
  );
  return [...getAncestors(element).filter(isScrollable), isPageLocked ? null : document.scrollingElement].some(
    (box) => {
      const previousPosition = `${box?.scrollLeft} ${box?.scrollTop}`;
      box?.scrollBy({ left, top, behavior: 'instant' });
      return previousPosition !== `${box?.scrollLeft} ${box?.scrollTop}`;
    },
  );
}

/** The queries that a frame supports. */
export const TARGET_QUERIES = {
  /** @param {Point} point */
  atPoint: (point) => [findElementAt(point)].flatMap((element) => (element ? [toTarget(element)] : [])),
  /** @param {Point} point */
  controlAtPoint: (point) =>
    [findElementAt(point)].flatMap((element) => (element ? [toTarget(findEnclosingControl(element))] : [])),
  /** @param {number} handle */
  neighbors: (handle) => findNeighbors(handle, false).map(getElement).map(toTarget),
  /** @param {number} handle */
  uncovered(handle) {
    const target = toTarget(getElement(handle));
    return [{ ...target, visibleRect: excludePinnedCovers(getElement(handle), target.visibleRect) }];
  },
  /** @param {{handle: number, left: number, top: number}} scroll the result is empty if nothing scrolled */
  scroll: ({ handle, left, top }) =>
    scrollAncestor(getElement(handle), left, top) ? [toTarget(getElement(handle))] : [],
  /** @param {Point[]} polygon */
  inPolygon: (polygon) => findEnclosedElements(polygon).map(toTarget),
  /** @param {{handle: number, direction: Direction}} step handle 0 selects the frame's body */
  adjacent({ handle, direction }) {
    const element = handle ? findAdjacentElement(getElement(handle), direction) : document.body;
    element?.scrollIntoView({ block: 'nearest', inline: 'nearest', behavior: 'instant' });
    return element ? [toTarget(element)] : [];
  },
  /** @param {number} handle */
  byHandle: (handle) => [toTarget(getElement(handle))],
};
