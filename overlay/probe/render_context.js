// The render context: state that changes an element's pixels without being a change to the element.

import { hasUserInput } from './paint.js';
import { getBox, computeHash, getAncestors, toRect, toRelativeRect, getRoot } from './dom.js';

/**
 * @typedef {object} RenderContext
 * @property {import('./dom.js').Rect} coreRect the box, or its largest fragment if it wraps, relative to the box
 * @property {number} interactionHash a hash of the scroll positions and user input inside the element
 * @property {boolean} isPositionDependent whether its pixels depend on position: it is on an image or partly under a
 * fixed bar
 */

const MAX_INTERACTION_ELEMENTS = 5000;

/**
 * Hashes the backgrounds behind `element` and its subpixel offset.
 * @param {Element} element
 */
export function hashBackdrop(element) {
  const { x, y } = getBox(element);
  const ancestorStyles = getAncestors(element)
    .slice(1)
    .map((ancestor) => getComputedStyle(ancestor))
    .map((style) => [style.backgroundColor, style.backgroundImage, style.opacity, style.filter]);
  return computeHash(
    [x % 1, y % 1, ...ancestorStyles.flat().filter((value) => !/^(none|1|rgba\(0, 0, 0, 0\))$/.test(value))].join(),
  );
}

/**
 * @param {Element} element
 * @returns {RenderContext}
 */
export function getRenderContext(element) {
  const [box, ancestors] = [getBox(element), getAncestors(element)];
  const fragments = [...element.getClientRects()].map(toRect).sort((a, b) => b.w * b.h - a.w * a.h);
  const interactionState = [element, ...element.querySelectorAll('*')]
    .slice(0, MAX_INTERACTION_ELEMENTS)
    .flatMap((descendant) => {
      const inputState = hasUserInput(descendant) && (descendant.type === 'password' || descendant.value.length + 1);
      const isScrolled = descendant !== document.scrollingElement && (descendant.scrollLeft || descendant.scrollTop);
      return inputState || isScrolled ? [descendant.scrollLeft, descendant.scrollTop, inputState] : [];
    });
  /** @param {number} y */
  const isUnderFixedElement = (y) =>
    getAncestors(getRoot(element).elementFromPoint(box.x + box.w / 2, y) ?? element).some(
      (coveringElement) =>
        !ancestors.includes(coveringElement) && /fixed|sticky/.test(getComputedStyle(coveringElement).position),
    );
  const isOnImage = ancestors.slice(1).some((ancestor) => getComputedStyle(ancestor).backgroundImage !== 'none');
  return {
    coreRect: toRelativeRect(box, fragments.length > 1 ? fragments[0] : box),
    interactionHash: computeHash(interactionState.join()),
    isPositionDependent: isOnImage || isUnderFixedElement(box.y + 1) !== isUnderFixedElement(box.y + box.h - 1),
  };
}
