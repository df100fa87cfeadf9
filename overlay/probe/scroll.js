// Measures an element's position and visible part, and scrolls it into view using only user-scrollable containers.

import { registerUndo } from './lease.js';
import { getBox, getElement, getParent, uniteRects } from './dom.js';

/** @typedef {import('./dom.js').Rect} Rect */

/**
 * A box that clips its content: the viewport, or an element whose `overflow` is not `visible`.
 * @typedef {object} ScrollPort
 * @property {Element} element the element that scrolls
 * @property {Rect} rect
 * @property {number} scale viewport pixels per CSS pixel of the element
 * @property {{x: boolean, y: boolean}} clips
 * @property {{x: boolean, y: boolean}} scrolls whether the user can scroll it on each axis
 */

export const AXES = /** @type {const} */ ([
  { coordinate: 'x', size: 'w', offset: 'scrollLeft', extent: 'scrollWidth' },
  { coordinate: 'y', size: 'h', offset: 'scrollTop', extent: 'scrollHeight' },
]);

/** @type {Set<Element>} */
const savedScrollElements = new Set();

/**
 * Registers an undo that restores the scroll position of `element`, once per lease.
 * @param {Element} element
 */
function saveScrollPosition(element) {
  if (savedScrollElements.has(element)) return;
  const { scrollLeft: left, scrollTop: top } = element;
  registerUndo(() => {
    savedScrollElements.delete(element);
    element.scrollTo({ left, top, behavior: 'instant' });
  });
  savedScrollElements.add(element);
}

/** Saves all nonzero scroll positions. Call it before resizing the viewport, which can change any of them. */
export function saveAllScrollPositions() {
  for (const element of document.querySelectorAll('*'))
    if (element.scrollTop || element.scrollLeft) saveScrollPosition(element);
}

/**
 * @param {Element} element
 * @param {number} left
 * @param {number} top
 * @returns {boolean} whether the scroll position changed
 */
function scrollElement(element, left, top) {
  const { scrollLeft, scrollTop } = element;
  if (left === scrollLeft && top === scrollTop) return false;
  saveScrollPosition(element);
  element.scrollTo({ left, top, behavior: 'instant' });
  return element.scrollLeft !== scrollLeft || element.scrollTop !== scrollTop;
}

/** Returns the element whose `overflow` propagates to the viewport. */
const getViewportOverflowElement = () =>
  getComputedStyle(document.documentElement).overflow === 'visible' && document.body
    ? document.body
    : document.documentElement;

/**
 * @param {boolean} isScrollable
 * @returns {ScrollPort}
 */
export function getViewportPort(isScrollable) {
  const element = document.scrollingElement ?? document.documentElement;
  const style = getComputedStyle(getViewportOverflowElement());
  const rect = { x: 0, y: 0, w: visualViewport?.width ?? innerWidth, h: visualViewport?.height ?? innerHeight };
  const allowsScrolling = (/** @type {string} */ overflow) =>
    isScrollable && overflow !== 'hidden' && overflow !== 'clip';
  return {
    element,
    rect,
    scale: 1,
    clips: { x: true, y: true },
    scrolls: { x: allowsScrolling(style.overflowX), y: allowsScrolling(style.overflowY) },
  };
}

/**
 * Returns the ports that clip `element`, innermost first, and whether its layout depends on their scroll positions.
 * @param {Element} element
 * @param {Map<Element, {ports: ScrollPort[], isScrollDependent: boolean}>} portCache results for other elements of the
 * batch
 * @returns {{ports: ScrollPort[], isScrollDependent: boolean}}
 */
function getAncestorPorts(element, portCache) {
  const cached = portCache.get(element);
  if (cached) return cached;
  const style = getComputedStyle(element);
  const { position } = style;
  const followsScroll = position === 'sticky' || /scroll|view|--/.test(style.getPropertyValue('animation-timeline'));
  const isPositioned = (position === 'absolute' || position === 'fixed') && element instanceof HTMLElement;
  let container = getParent(element);
  if (isPositioned) {
    // `offsetParent` is the containing block, except that it returns the body for the initial containing block.
    container = element.matches(':modal,:popover-open') ? null : element.offsetParent;
    if (container === document.body && getComputedStyle(container).position === 'static') container = null;
  }
  let result;
  if (container) {
    const { ports, isScrollDependent } = getAncestorPorts(container, portCache);
    const containerPort = getScrollPort(container);
    result = {
      ports: containerPort ? [containerPort, ...ports] : ports,
      isScrollDependent: isScrollDependent || followsScroll,
    };
  } else {
    result = {
      ports: [getViewportPort(position !== 'fixed')],
      isScrollDependent: position === 'fixed' || followsScroll,
    };
  }
  portCache.set(element, result);
  return result;
}

/**
 * @param {Element} element
 * @returns {ScrollPort | null}
 */
export function getScrollPort(element) {
  const { overflowX, overflowY, display } = getComputedStyle(element);
  const isOverflowVisible = overflowX === 'visible' && overflowY === 'visible';
  if (isOverflowVisible || display === 'inline' || display === 'contents' || !(element instanceof HTMLElement))
    return null;
  if (element === document.documentElement || element === getViewportOverflowElement()) return null;
  const box = getBox(element);
  const scale = element.offsetWidth ? box.w / element.offsetWidth : 1;
  const [x, y] = [box.x + element.clientLeft * scale, box.y + element.clientTop * scale];
  const allowsScrolling = (/** @type {string} */ overflow) => overflow === 'auto' || overflow === 'scroll';
  return {
    element,
    rect: { x, y, w: element.clientWidth * scale, h: element.clientHeight * scale },
    scale,
    clips: { x: overflowX !== 'visible', y: overflowY !== 'visible' },
    scrolls: { x: allowsScrolling(overflowX), y: allowsScrolling(overflowY) },
  };
}

/**
 * Returns the ports that clip the content of `container`, innermost first.
 * @param {Element} container
 * @param {Parameters<typeof getAncestorPorts>[1]} portCache
 */
export const getContentPorts = (container, portCache) =>
  [getScrollPort(container) ?? [], getAncestorPorts(container, portCache).ports].flat();

/**
 * @typedef {object} NodeLayout
 * @property {Rect} rect the border box
 * @property {Rect} visibleRect the part that no port clips
 * @property {Rect} scrollport the part of the viewport into which the element can be scrolled
 * @property {boolean} canScrollX whether horizontal scrolling would reveal more of the element
 * @property {boolean} canScrollY
 * @property {boolean} isScrollDependent whether the element or an ancestor is fixed, sticky or has a scroll-driven
 * animation
 * @property {number[]} scrollOffsets the left and top offsets of each port that scrolls, outermost first
 * @property {Rect} contentRect the content box, which for a frame is its viewport
 */

/**
 * Clips `rect` in place, on one axis, to the range from `start` to `start + length`.
 * @param {Rect} rect
 * @param {typeof AXES[number]} axis
 * @param {number} start
 * @param {number} length
 */
export function clipToSpan(rect, { coordinate, size }, start, length) {
  const clippedStart = Math.max(rect[coordinate], start);
  rect[size] = Math.max(0, Math.min(rect[coordinate] + rect[size], start + length) - clippedStart);
  rect[coordinate] = clippedStart;
}

/**
 * Returns `[start, length]` of the user-scrollable area of a port, or null if the port cannot scroll on this axis.
 * @param {ScrollPort} port
 * @param {typeof AXES[number]} axis
 * @returns {[number, number] | null}
 */
export function getScrollSpan({ element, rect, scale, scrolls }, { coordinate, size, offset, extent }) {
  const length = element[extent] * scale;
  if (!scrolls[coordinate] || length <= rect[size] + scale) return null;
  // Scroll offsets are negative in a right-to-left, `vertical-rl` or reversed scroller.
  const { display, flexDirection } = getComputedStyle(element);
  // The viewport takes its writing mode and direction from the body.
  const { direction, writingMode } = getComputedStyle(
    element === document.scrollingElement ? (document.body ?? element) : element,
  );
  const isInlineAxis = writingMode.startsWith('horizontal') === (coordinate === 'x');
  const isFlowReversed = isInlineAxis
    ? (direction === 'rtl') !== (writingMode === 'sideways-lr')
    : writingMode.endsWith('-rl');
  const isFlexReversed =
    element !== document.scrollingElement &&
    display.includes('flex') &&
    flexDirection === (isInlineAxis ? 'row-reverse' : 'column-reverse');
  const isReversed = element[offset] < 0 || (!element[offset] && isFlexReversed !== isFlowReversed);
  return [rect[coordinate] - element[offset] * scale - (isReversed ? length - rect[size] : 0), length];
}

/** @param {ScrollPort[]} ports */
const filterScrollablePorts = (ports) => ports.filter((port) => port.scrolls.x || port.scrolls.y).reverse();

/**
 * @param {Array<{handle: number, part: Rect | null}>} targets elements; `part` is relative to the element's box
 * @returns {NodeLayout[]}
 */
export function measureLayouts(targets) {
  const portCache = new Map();
  /** @type {Map<ScrollPort, Array<[number, number] | null>>} */
  const scrollSpans = new Map();
  return targets.map(({ handle, part }) => {
    const element = getElement(handle);
    const { ports, isScrollDependent } = getAncestorPorts(element, portCache);
    const rect = getBox(element);
    const visibleRect = part ? { ...part, x: rect.x + part.x, y: rect.y + part.y } : { ...rect };
    const availableRect = { ...ports[ports.length - 1].rect };
    const hasMore = { x: false, y: false };
    for (const port of ports) {
      const spans = scrollSpans.get(port) ?? AXES.map((axis) => getScrollSpan(port, axis));
      scrollSpans.set(port, spans);
      for (const axis of AXES) {
        const { coordinate, size } = axis;
        if (!port.clips[coordinate]) continue;
        const [start, length] = [port.rect[coordinate], port.rect[size]];
        const span = spans[AXES.indexOf(axis)];
        if (span) {
          clipToSpan(visibleRect, axis, ...span);
          hasMore[coordinate] ||=
            visibleRect[size] > 0 &&
            (visibleRect[coordinate] < start - 1 || visibleRect[coordinate] + visibleRect[size] > start + length + 1);
          availableRect[size] = Math.min(availableRect[size], length);
        }
        clipToSpan(visibleRect, axis, start, length);
      }
    }
    const scrollOffsets = filterScrollablePorts(ports).flatMap(({ element: { scrollLeft, scrollTop } }) => [
      scrollLeft,
      scrollTop,
    ]);
    return {
      rect,
      visibleRect,
      scrollport: availableRect,
      canScrollX: hasMore.x,
      canScrollY: hasMore.y,
      isScrollDependent,
      scrollOffsets,
      contentRect: getFrameContentBox(element, rect),
    };
  });
}

/**
 * @param {Element} element
 * @param {Rect} rect
 */
function getFrameContentBox(element, rect) {
  if (!element.matches('iframe,frame,object')) return rect;
  const style = getComputedStyle(element);
  const [left, top] = [parseFloat(style.paddingLeft), parseFloat(style.paddingTop)];
  const { offsetWidth } = /** @type {HTMLElement} */ (element);
  const scale = rect.w / (offsetWidth || 1);
  return {
    x: rect.x + (element.clientLeft + left) * scale,
    y: rect.y + (element.clientTop + top) * scale,
    w: (element.clientWidth - left - parseFloat(style.paddingRight)) * scale,
    h: (element.clientHeight - top - parseFloat(style.paddingBottom)) * scale,
  };
}

/**
 * Scrolls elements into view. Boxes with hidden overflow are not scrolled, because the user could not scroll them.
 * @param {object} request
 * @param {number[]} request.handles the ports of the first element are scrolled to show the bounding box of all
 * @param {Rect | null} request.part a rectangle relative to the first element, to show instead of that box
 * @param {number[] | null} request.scrollOffsets offsets from a `NodeLayout`, to restore instead
 * @param {number} request.verticalRatio the fraction of the free vertical space to leave above the box
 * @param {boolean} request.shouldForce whether to scroll even if the box is already visible
 * @returns {boolean} whether any scroll position changed
 */
export function scrollElementsIntoView({ handles, part, scrollOffsets, verticalRatio, shouldForce }) {
  const elements = handles.map(getElement);
  const getPorts = () => getAncestorPorts(elements[0], new Map()).ports;
  const getTargetBox = () => {
    const box = getBox(elements[0]);
    return part ? { ...part, x: box.x + part.x, y: box.y + part.y } : elements.map(getBox).reduce(uniteRects);
  };
  let hasScrolled = false;
  if (scrollOffsets) {
    filterScrollablePorts(getPorts()).forEach(({ element }, i) => {
      if (2 * i < scrollOffsets.length)
        hasScrolled = scrollElement(element, scrollOffsets[2 * i], scrollOffsets[2 * i + 1]) || hasScrolled;
    });
    return hasScrolled;
  }
  for (const port of getPorts()) {
    const box = getTargetBox();
    const [left, top] = AXES.map(({ coordinate, size, offset }) => {
      const [start, freeSpace] = [box[coordinate] - port.rect[coordinate], port.rect[size] - box[size]];
      const isVisible = start >= -1 && start <= freeSpace + 1;
      const shouldSkip = !port.scrolls[coordinate] || (isVisible && !shouldForce);
      const scrollDelta = (start - Math.max(freeSpace, 0) * (coordinate === 'y' ? verticalRatio : 0.5)) / port.scale;
      return port.element[offset] + (shouldSkip ? 0 : Math.round(scrollDelta));
    });
    hasScrolled = scrollElement(port.element, left, top) || hasScrolled;
  }
  return hasScrolled;
}
