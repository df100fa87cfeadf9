// Selects the elements that can cover, clip or lie behind some others.

import { getChildren, getParent, getShadowRoot, isElement } from '../probe/dom.js';

/**
 * Calls `visit` with each element in `root`, including those in shadow roots.
 * @param {ParentNode} root
 * @param {(element: Element) => void} visit
 */
function visitDescendants(root, visit) {
  const elements = root.querySelectorAll('*');
  for (let i = 0, { length } = elements; i < length; i++) {
    const shadowRoot = getShadowRoot(elements[i]);
    visit(elements[i]);
    if (shadowRoot) visitDescendants(shadowRoot, visit);
  }
}

/**
 * Returns `targets` with their descendants, all elements that are in the viewport or within its height of a target,
 * and the ancestors of all those. The viewport has the fixed boxes, and the elements that have no box count as in it.
 * @param {Element[]} targets
 */
export function collectSurroundings(targets) {
  /** @type {Set<Element>} */
  const elements = new Set();
  const addWithAncestors = (/** @type {Element | null} */ element) => {
    for (let current = element; current && !elements.has(current); current = getParent(current)) elements.add(current);
  };
  const height = innerHeight;
  let [minY, maxY] = [Infinity, -Infinity];
  const addTarget = (/** @type {Element} */ element) => {
    const { top, bottom } = element.getBoundingClientRect();
    if (bottom > top) [minY, maxY] = [Math.min(minY, top - height), Math.max(maxY, bottom + height)];
    addWithAncestors(element);
    const children = element.localName === 'svg' ? [] : getChildren(element);
    children.filter(isElement).forEach(addTarget);
  };
  targets.forEach(addTarget);
  visitDescendants(document, (element) => {
    const { top, bottom } = element.getBoundingClientRect();
    if ((top <= height && bottom >= 0) || (top <= maxY && bottom >= minY)) addWithAncestors(element);
  });
  return elements;
}
