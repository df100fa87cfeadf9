// Measures the defects that only a control can have.

import { createFinding } from './finding.js';
import { getHeight } from './edges.js';
import { INK_HEIGHT_RATIO, TEXT_INPUT_TYPE } from './items.js';

/** @typedef {import('./items.js').Item} Item */

/** @param {Element} element */
const isToggle = (element) => element instanceof HTMLInputElement && /^(checkbox|radio)$/.test(element.type);

/** @param {Element} element */
const hasGeneratedBox = (element) =>
  ['::before', '::after'].some((name) => getComputedStyle(element, name).content !== 'none');

/**
 * Whether the hidden `item` is a checkbox or a radio button that the next element draws instead.
 * @param {Item} item
 */
export function isDrawnBySibling({ box, hider }) {
  const sibling = box.tag === 'input' && hider === box && isToggle(box.element) && box.element.nextElementSibling;
  if (!sibling || isToggle(sibling) || !sibling.checkVisibility({ opacityProperty: true })) return false;
  return !sibling.textContent?.trim() || hasGeneratedBox(sibling);
}

/**
 * Returns a finding if `item` ignores the pointer because of an ancestor, and does not look disabled. A modal dialog
 * locks the whole body by design.
 * @param {Item} item
 */
function findPointerLock(item) {
  const { box } = item;
  if (box.opacity < 1 || box.style.pointerEvents !== 'none' || box.element.matches(':disabled,progress,meter'))
    return null;
  let cause = box;
  while (cause.parent?.style.pointerEvents === 'none') cause = cause.parent;
  return cause === box || cause.depth <= 2 ? null : createFinding('unclickable', item, 1, cause);
}

/**
 * Returns a finding if `item` is a single-line field that is too short for its value. The value is centered in the
 * content box. A text field clips it to the padding box, and a select to the content box.
 * @param {Item} item
 */
function findClippedValue(item) {
  const { element, style, rect } = item.box;
  const isSelect = element instanceof HTMLSelectElement && !element.multiple && element.size <= 1;
  if (!isSelect && !(element instanceof HTMLInputElement && TEXT_INPUT_TYPE.test(element.type))) return null;
  const [top, bottom] = [parseFloat(style.paddingTop), parseFloat(style.paddingBottom)];
  const availableHeight = element.clientHeight - (isSelect ? top + bottom : Math.abs(top - bottom));
  const excess = parseFloat(style.fontSize) * INK_HEIGHT_RATIO - availableHeight;
  return excess >= 1 && getHeight(rect) > 2 ? createFinding('clipped', item, excess, item.box, true) : null;
}

/**
 * Returns a finding if `item` is a checkbox or a radio button that paints nothing, as after `appearance: none`.
 * @param {Item} item
 */
function findBlankToggle(item) {
  const { element, style, hasPaintedEdge } = item.box;
  const isBlank =
    !hasPaintedEdge && isToggle(element) && style.appearance === 'none' && style.backgroundImage === 'none';
  const isDrawn = !isBlank || hasGeneratedBox(element) || isDrawnBySibling({ ...item, hider: item.box });
  return isDrawn ? null : createFinding('lowContrast', item, 1);
}

/** @param {Item} item a rendered control */
export const listControlDefects = (item) =>
  item.box.tag === 'button'
    ? [findPointerLock(item)]
    : [findPointerLock(item), findClippedValue(item), findBlankToggle(item)];
