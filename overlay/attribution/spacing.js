// Finds the spacers between two boxes: margins, padding, borders, gaps and offsets, on any element.

import { getBox, getChildren, isAbsolutelyPositioned, getAncestors, getParent } from '../probe/dom.js';

/** @typedef {'top' | 'right' | 'bottom' | 'left'} Side */

/**
 * A property that occupies space on one side of an element.
 * @typedef {object} Spacer
 * @property {Element} element
 * @property {string} property
 * @property {'margin' | 'gap' | 'offset' | 'padding' | 'border' | 'freeSpace' | 'between'} kind `freeSpace` is a
 * property that distributes free space, and `between` is the size of a third element between the two
 * @property {number} px the distance by which it moves the element away from that side
 * @property {number} depth the number of tree levels between `element` and the measured element
 * @property {string} [collapseKey] a key that is equal for margins that collapse together
 * @property {boolean} [isIneffective] whether it currently has no effect: it collapses into a larger margin, an
 * opposite margin cancels it, or its box has free space
 */

/** @type {Record<Side, Side>} */
export const OPPOSITE_SIDE = { top: 'bottom', bottom: 'top', left: 'right', right: 'left' };
const MAX_INTERVENING_ELEMENTS = 2;

/** @param {Side} side */
export const isVertical = (side) => side === 'top' || side === 'bottom';

/** @type {(element: Element, property: string) => string} */
export const getResolvedValue = (element, property) => getComputedStyle(element).getPropertyValue(property);

/**
 * Unlike the resolved value, the computed value keeps `auto` and percentages.
 * @type {(element: Element, property: string) => string}
 */
export const getComputedValue = (element, property) => String(element.computedStyleMap().get(property));

/** @type {(element: Element, property: string) => number} */
export const getPixelValue = (element, property) => parseFloat(getResolvedValue(element, property)) || 0;

/**
 * Returns the coordinate of the border edge on `side`, with the sign chosen so that it increases toward `side`.
 * @type {(element: Element, side: Side) => number}
 */
export function getEdgePosition(element, side) {
  const { x, y, w, h } = getBox(element);
  return { top: -y, left: -x, bottom: y + h, right: x + w }[side];
}

/**
 * Returns the rendered, in-flow children of `element`.
 * @type {(element: Element) => Element[]}
 */
export const getInFlowChildren = (element) =>
  getChildren(element)
    .filter((child) => child instanceof Element)
    .flatMap((child) => (getResolvedValue(child, 'display') === 'contents' ? getInFlowChildren(child) : [child]))
    .filter((child) => child.checkVisibility() && !isAbsolutelyPositioned(child));

/**
 * Returns the nearest ancestor that generates a box.
 * @type {(element: Element) => Element | null}
 */
export function getLayoutParent(element) {
  const parent = getParent(element);
  return parent && getResolvedValue(parent, 'display') === 'contents' ? getLayoutParent(parent) : parent;
}

/**
 * Returns the innermost element with a box that is, or contains, both `a` and `b`.
 * @type {(a: Element, b: Element) => Element}
 */
export function findCommonAncestor(a, b) {
  const ancestors = new Set(getAncestors(b));
  const isCommonAncestor = (/** @type {Element} */ ancestor) =>
    ancestors.has(ancestor) && getResolvedValue(ancestor, 'display') !== 'contents';
  return getAncestors(a).find(isCommonAncestor) ?? document.documentElement;
}

/**
 * Returns all spacers between `side` of `a` and the opposite side of `b`.
 * @param {Element} a
 * @param {Element} b
 * @param {Side} side
 * @returns {[Spacer[], Spacer[]]} the spacers of `a` and its ancestors, and all other spacers
 */
export function findSpacersBetween(a, b, side) {
  const commonAncestor = findCommonAncestor(a, b);
  const [pathA, pathB] = [
    collectAncestorSpacers(a, side, commonAncestor),
    collectAncestorSpacers(b, OPPOSITE_SIDE[side], commonAncestor),
  ];
  if (commonAncestor === a || commonAncestor === b) return [pathA.spacers, pathB.spacers];
  const [from, to] = [getEdgePosition(pathA.top, side), -getEdgePosition(pathB.top, OPPOSITE_SIDE[side])];
  const marginPx =
    getPixelValue(pathA.top, `margin-${side}`) + getPixelValue(pathB.top, `margin-${OPPOSITE_SIDE[side]}`);
  const sharedSpacers = findSpacersInSpan(commonAncestor, side, [from, to], marginPx, true, 1);
  if (
    hasCollapsibleMargins(pathA.top) &&
    hasCollapsibleMargins(pathB.top) &&
    sharedSpacers.every(({ element }) => element === commonAncestor)
  ) {
    const collapseKeys = [getCollapseKey(pathA.top, side), getCollapseKey(pathB.top, OPPOSITE_SIDE[side])];
    for (const spacer of [...pathA.spacers, ...pathB.spacers])
      if (spacer.collapseKey === collapseKeys[1]) spacer.collapseKey = collapseKeys[0];
  }
  [pathA.spacers, pathB.spacers].forEach(markCanceledSpacers);
  collapseMargins([...pathA.spacers, ...pathB.spacers]);
  return [pathA.spacers, [...pathB.spacers, ...sharedSpacers]];
}

/**
 * Returns all spacers between `side` of `element` and the same side of `outerElement`, excluding the padding of
 * `outerElement`.
 * @param {Element} element
 * @param {Side} side
 * @param {Element} outerElement
 * @returns {Spacer[]}
 */
export function findSpacersWithin(element, side, outerElement) {
  if (element === outerElement) return [];
  const { spacers, top: outermost, depth } = collectAncestorSpacers(element, side, outerElement);
  return collapseMargins(markCanceledSpacers([...spacers, ...findSpacersToEdge(outermost, side, depth + 1)]));
}

/** @type {(element: Element, side: Side, depth: number) => Spacer[]} */
export function getPaddingAndBorderSpacers(element, side, depth) {
  if (/^table-(row|header|footer)/.test(getResolvedValue(element, 'display'))) return [];
  return [
    createSpacer(element, `padding-${side}`, 'padding', depth),
    createSpacer(element, `border-${side}-width`, 'border', depth),
  ];
}

/** @type {(element: Element, property: string, kind: Spacer['kind'], depth: number, px?: number) => Spacer} */
const createSpacer = (element, property, kind, depth, px = getPixelValue(element, property)) => ({
  element,
  property,
  kind,
  px,
  depth,
});

/**
 * Collects the spacers from `element` up to the child of `outerElement` that contains it.
 * @param {Element} element
 * @param {Side} side
 * @param {Element} outerElement
 */
function collectAncestorSpacers(element, side, outerElement) {
  /** @type {Spacer[]} */
  const spacers = [];
  let [outermost, depth] = [element, 0];
  if (element === outerElement) return { spacers, top: outermost, depth };
  spacers.push(...getCollapsedChildMargins(element, side, 1));
  for (;;) {
    spacers.push(...getMarginSpacers(outermost, side, depth), ...getOffsetSpacers(outermost, side, depth));
    const container = getLayoutParent(outermost);
    if (!container || container === outerElement) return { spacers, top: outermost, depth };
    depth++;
    const innerSpacers = findSpacersToEdge(outermost, side, depth);
    const isIneffective = innerSpacers.some(
      ({ kind, property, px }) => kind === 'freeSpace' && px >= 2 && /^(align|justify|text)-/.test(property),
    );
    spacers.push(
      ...innerSpacers,
      ...getPaddingAndBorderSpacers(container, side, depth).map((spacer) => ({ ...spacer, isIneffective })),
    );
    outermost = container;
  }
}

/**
 * Whether the vertical margins of `element` collapse with those of its siblings.
 * @param {Element} element
 */
const hasCollapsibleMargins = (element) =>
  !/^inline/.test(getResolvedValue(element, 'display')) &&
  getResolvedValue(element, 'float') === 'none' &&
  !/flex|grid/.test(getResolvedValue(getLayoutParent(element) ?? element, 'display'));

/**
 * Returns a key that is equal for margins at the same edge position, which collapse.
 * @type {(element: Element, side: Side) => string}
 */
const getCollapseKey = (element, side) => `${side} ${Math.round(getEdgePosition(element, side))}`;

/** @type {(element: Element, side: Side, depth: number) => Spacer[]} */
function getMarginSpacers(element, side, depth) {
  const display = getResolvedValue(element, 'display');
  const isText = display === 'inline' && !element.matches('img,svg,video,canvas,iframe,input');
  if ((isText && isVertical(side)) || /^table-(?!caption)/.test(display)) return [];
  const collapseKey = isVertical(side) ? getCollapseKey(element, side) : undefined;
  return [{ ...createSpacer(element, `margin-${side}`, 'margin', depth), collapseKey }];
}

/**
 * Returns the margins of first or last descendants that collapse through `element`.
 * @type {typeof getMarginSpacers}
 */
function getCollapsedChildMargins(element, side, depth) {
  const children =
    isVertical(side) && /^(block|list-item)$/.test(getResolvedValue(element, 'display')) && getInFlowChildren(element);
  const edgeChild = children && children.at(side === 'top' ? 0 : -1);
  if (
    !edgeChild ||
    !hasCollapsibleMargins(edgeChild) ||
    Math.abs(getEdgePosition(edgeChild, side) - getEdgePosition(element, side)) > 0.5
  )
    return [];
  return [
    ...getMarginSpacers(edgeChild, side, depth).filter(({ px }) => px),
    ...getCollapsedChildMargins(edgeChild, side, depth + 1),
  ];
}

/** @param {Spacer[]} spacers */
function collapseMargins(spacers) {
  for (const spacer of spacers) {
    const isLargerMargin = (/** @type {Spacer} */ other) =>
      other.collapseKey === spacer.collapseKey && other.px > spacer.px && spacer.px >= 0;
    if (spacer.collapseKey && spacers.some(isLargerMargin)) spacer.isIneffective = true;
  }
  return spacers;
}

/**
 * Marks a row's negative margin and its column's equal padding (a grid gutter) as ineffective, because they sum to
 * zero.
 * @param {Spacer[]} spacers
 */
function markCanceledSpacers(spacers) {
  for (const negativeMargin of spacers.filter(({ kind, px }) => kind === 'margin' && px < 0)) {
    const compensation = spacers.findLast(
      ({ px, depth }) => px === -negativeMargin.px && depth === negativeMargin.depth - 1,
    );
    if (compensation) negativeMargin.isIneffective = compensation.isIneffective = true;
  }
  return spacers;
}

/** @type {typeof getMarginSpacers} */
function getOffsetSpacers(element, side, depth) {
  const spacers = [];
  const position = getResolvedValue(element, 'position');
  for (const edge of position === 'static' || position === 'sticky' ? [] : [side, OPPOSITE_SIDE[side]]) {
    const px = getPixelValue(element, edge) * (edge === side ? 1 : -1);
    if (getComputedValue(element, edge) !== 'auto') spacers.push(createSpacer(element, edge, 'offset', depth, px));
  }
  const { e, f } = new DOMMatrix(getResolvedValue(element, 'transform'));
  const [x, y = 0] = getResolvedValue(element, 'translate').split(' ').map(parseFloat);
  const shifts = isVertical(side) ? { transform: f, translate: y } : { transform: e, translate: x };
  for (const [property, px] of Object.entries(shifts)) {
    if (px)
      spacers.push(createSpacer(element, property, 'offset', depth, side === 'top' || side === 'left' ? px : -px));
  }
  return spacers;
}

/**
 * Returns the spacers between the margin of `child` and the padding of its container.
 * @type {typeof getMarginSpacers}
 */
function findSpacersToEdge(child, side, depth) {
  const container = getLayoutParent(child);
  if (!container || isAbsolutelyPositioned(child)) return [];
  const edge = getPaddingAndBorderSpacers(container, side, depth).reduce(
    (position, { px }) => position - px,
    getEdgePosition(container, side),
  );
  const spacers = findSpacersInSpan(
    container,
    side,
    [getEdgePosition(child, side), edge],
    getPixelValue(child, `margin-${side}`),
    false,
    depth,
  );
  const freeSpace = spacers.find(({ kind }) => kind === 'freeSpace')?.px;
  const alignmentProperties = freeSpace
    ? ['float', isVertical(side) ? 'vertical-align' : 'justify-self', 'align-self']
    : [];
  const setProperties = alignmentProperties.filter(
    (property) => !/^(none|auto|baseline)$/.test(getResolvedValue(child, property)),
  );
  return [
    ...setProperties.map((property) => createSpacer(child, property, 'freeSpace', depth - 1, freeSpace)),
    ...spacers,
  ];
}

/**
 * Returns the spacers in a span of `box`: its gap, the children in the span, and the properties that distribute free
 * space.
 * @param {Element} box
 * @param {Side} side
 * @param {[number, number]} span the start and end positions, increasing toward `side`
 * @param {number} marginPx how much of the span the margins at its ends occupy
 * @param {boolean} endsAtChild whether the span ends at a child rather than at the edge of `box`
 * @param {number} depth
 * @returns {Spacer[]}
 */
function findSpacersInSpan(box, side, [from, to], marginPx, endsAtChild, depth) {
  const [display, isVerticalAxis] = [getResolvedValue(box, 'display'), isVertical(side)];
  const [dimension, gap] = isVerticalAxis ? ['height', 'row-gap'] : ['width', 'column-gap'];
  const isInSpan = (/** @type {Element} */ child) =>
    -getEdgePosition(child, OPPOSITE_SIDE[side]) > from - 0.5 && getEdgePosition(child, side) < to + 0.5;
  const interveningChildren = to - from - marginPx > 0.5 ? getInFlowChildren(box).filter(isInSpan) : [];
  /** @type {Spacer[]} */
  const spacers = [];
  if (/flex|grid/.test(display) && (endsAtChild || interveningChildren.length))
    spacers.push(createSpacer(box, gap, 'gap', depth));
  const table = /^table/.test(display) && box.closest('table');
  if (table && getResolvedValue(table, 'border-collapse') === 'separate')
    spacers.push(createSpacer(table, 'border-spacing', 'gap', depth));
  for (const interveningChild of interveningChildren.slice(0, MAX_INTERVENING_ELEMENTS)) {
    const margin = [side, OPPOSITE_SIDE[side]]
      .flatMap((edge) => getMarginSpacers(interveningChild, edge, depth + 1))
      .filter(({ px }) => px);
    const extent =
      getComputedValue(interveningChild, dimension) === 'auto'
        ? []
        : [createSpacer(interveningChild, dimension, 'between', depth + 1)];
    spacers.push(...margin.map((spacer) => ({ ...spacer, depth: depth + 4, collapseKey: undefined })), ...extent);
  }
  const freeSpace = spacers.reduce((remainder, { px }) => remainder - px, to - from - marginPx);
  if (interveningChildren.length || freeSpace < 1) return spacers;
  const isMainAxis = getResolvedValue(box, 'flex-direction').startsWith('column') === isVerticalAxis;
  let properties = [isVerticalAxis ? 'line-height' : endsAtChild ? 'font-size' : 'text-align'];
  if (display.includes('flex')) properties = [isMainAxis ? 'justify-content' : 'align-items'];
  if (display.includes('grid'))
    properties = isVerticalAxis
      ? ['align-items', 'grid-template-rows', 'grid-auto-rows']
      : ['justify-items', 'justify-content', 'grid-template-columns'];
  if (!endsAtChild)
    properties.unshift(...(getComputedValue(box, dimension).endsWith('%') ? [] : [dimension]), `min-${dimension}`);
  const setProperties = properties.filter(
    (property) => !/^(normal|auto|none|start|left|0px)$/.test(getComputedValue(box, property)),
  );
  return [...spacers, ...setProperties.map((property) => createSpacer(box, property, 'freeSpace', depth, freeSpace))];
}
