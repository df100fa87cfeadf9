// The layout box of an element, with what it inherits from its ancestors: scrolling, clipping, opacity and backdrop.
// All coordinates are those that the page would have with every scroll offset at zero.

import { getClipPathBounds } from './shapes.js';
import { blendColors, parseColor, parseGradientColors } from './colors.js';
import { SIDES, UNBOUNDED, getArea, getHeight, getWidth, translateEdges } from './edges.js';
import { computeHash } from '../probe/dom.js';
import { getStableClasses, getStableId } from '../probe/selector.js';

/** @typedef {import('./edges.js').Edges} Edges */
/** @typedef {import('./colors.js').Color} Color */

/**
 * Content that moves together when the user scrolls.
 * @typedef {object} ScrollSpace
 * @property {ScrollSpace | null} parent
 * @property {Edges} port the area through which the content shows
 * @property {number} offsetX the current scroll offset, including those of the enclosing spaces
 * @property {number} offsetY
 * @property {number} rangeX the scroll offset that is furthest from zero, which is negative in a reversed scroller
 * @property {number} rangeY
 * @property {boolean} isSticky
 */

/**
 * Four edges, each with the box that imposes it, in the order of `SIDES`.
 * @typedef {Edges & {owners: Array<Box | null>}} Limits
 */

/**
 * What a containing block passes to the boxes in it.
 * @typedef {object} Container
 * @property {ScrollSpace} space
 * @property {Limits} clip beyond this, no scroll position shows anything
 * @property {Limits} bounds the nearest painted edges, which in-flow content should stay within
 */

/** @typedef {{page: Container, fixed: Container, boxes: Map<Element, Box>}} BoxTree */

const STATE_ATTRIBUTES = new Set(['style', 'hidden', 'open', 'aria-hidden', 'aria-expanded', 'data-state']);
const OVERLAY_ROLE = /^(dialog|alertdialog|menu|listbox|tooltip)$/;
/** Below this, an element counts as not rendered. */
const MIN_OPACITY = 0.05;
/** A clip of at most this size is a way to hide an element, as for text that only a screen reader reads. */
const MAX_HIDING_CLIP_PX = 2;
const MAX_BACKDROP_COLORS = 8;

/** @type {Limits} */
const NO_LIMITS = { ...UNBOUNDED, owners: [null, null, null, null] };
/** @type {Map<string, number[]>} */
const classHashCache = new Map();
/** @type {Map<string, boolean[]>} */
const borderSideCache = new Map();
/** @type {string[]} */
const NO_ATTRIBUTES = [];
const ALL_SIDES = SIDES.map(() => true);

/** @type {(hash: number, value: number) => number} */
export const combineHashes = (hash, value) => Math.imul(hash ^ (hash >>> 15) ^ Math.imul(value, 31), 0x01000193) >>> 0;

/** @type {(ancestor: Box, box: Box) => boolean} */
export const containsBox = (ancestor, box) => ancestor.order <= box.order && box.order <= ancestor.lastOrder;

/**
 * Returns the hashes of `tag` with the stable classes of `element`, and with all its classes.
 * @param {Element} element
 * @param {string} tag
 * @param {string | null} classNames
 */
function getClassHashes(element, tag, classNames) {
  const key = classNames ? `${tag} ${classNames}` : tag;
  let hashes = classHashCache.get(key);
  if (!hashes) {
    hashes = [`${tag} ${getStableClasses(element).join(' ')}`, `${tag} ${classNames ?? ''}`].map(computeHash);
    classHashCache.set(key, hashes);
  }
  return hashes;
}

/**
 * Returns `classHash` combined with the attributes that can show or hide `element`.
 * @param {Element} element
 * @param {string[]} names the names of all its attributes
 * @param {number} [classHash]
 */
export function hashStateAttributes(
  element,
  names = element.getAttributeNames(),
  classHash = getClassHashes(element, element.localName, element.getAttribute('class'))[1],
) {
  let hash = classHash;
  for (const name of names)
    if (STATE_ATTRIBUTES.has(name)) hash = combineHashes(hash, computeHash(name + element.getAttribute(name)));
  return hash;
}

/**
 * Returns the two containers of the viewport: that of the page, and that of fixed elements.
 * @returns {{page: Container, fixed: Container}}
 */
export function createViewportContainers() {
  classHashCache.clear();
  const scroller = document.scrollingElement ?? document.documentElement;
  const { clientWidth, clientHeight, scrollWidth, scrollHeight } = scroller;
  const port = { left: 0, top: 0, right: clientWidth, bottom: clientHeight };
  const { overflowX, overflowY } = getComputedStyle(getViewportOverflowElement());
  const { direction } = getComputedStyle(document.body ?? document.documentElement);
  const rangeX = /hidden|clip/.test(overflowX) ? 0 : (scrollWidth - clientWidth) * (direction === 'rtl' ? -1 : 1);
  // A page is locked while a dialog is open, and its content is reachable again afterwards.
  const isLocked = /hidden|clip/.test(overflowY) && !scrollY && !hasOpenDialog();
  const rangeY = isLocked ? 0 : scrollHeight - clientHeight;
  const fixedSpace = { parent: null, port, offsetX: 0, offsetY: 0, rangeX: 0, rangeY: 0, isSticky: false };
  const space = { ...fixedSpace, parent: fixedSpace, offsetX: scrollX, offsetY: scrollY, rangeX, rangeY };
  return {
    page: { space, clip: { ...NO_LIMITS, ...getScrollableArea(space) }, bounds: NO_LIMITS },
    fixed: { space: fixedSpace, clip: { ...NO_LIMITS, ...port }, bounds: NO_LIMITS },
  };
}

const hasOpenDialog = () =>
  [...document.querySelectorAll(':modal,[role=dialog],[aria-modal=true]')].some((dialog) => dialog.checkVisibility());

const getViewportOverflowElement = () =>
  getComputedStyle(document.documentElement).overflow === 'visible' && document.body
    ? document.body
    : document.documentElement;

/** @param {ScrollSpace} space */
const getScrollableArea = ({ port, rangeX, rangeY }) => ({
  left: port.left + Math.min(0, rangeX),
  top: port.top + Math.min(0, rangeY),
  right: port.right + Math.max(0, rangeX),
  bottom: port.bottom + Math.max(0, rangeY),
});

/** A measured element. Each read of the DOM costs about a microsecond, so a value is read once, and only if needed. */
export class Box {
  element;
  tag;
  attributeNames;
  /** @type {Box | null} */
  parent;
  /** @type {number} the index in tree order */
  order;
  /** @type {number} */
  depth;
  /** @type {number} of the tag and the stable classes */
  signatureHash;
  /** @type {number} of the tag and classes, and the signatures of two ancestors; equal for repeated elements */
  slotHash;
  /** @type {number} of the child indices from the nearest stable id */
  pathHash;
  /** @type {number} of the attributes by which scripts change state, here and on all ancestors */
  attributeHash;
  style;
  /** @type {number} including that of the ancestors */
  opacity;
  /** @type {Box | null} the outermost box that hides this one with `display` or `opacity`, or by having no area */
  hider;
  /** @type {Box | null} the nearest box, itself included, that is absolutely positioned or fixed */
  positionedRoot;
  /** @type {Box | null} the nearest dialog, menu or tooltip, itself included */
  overlay;
  /** @type {boolean} whether the browser has not laid out the contents yet */
  isSkipped;
  /** @type {boolean} whether it or an ancestor has a negative `z-index` */
  hasNegativeZ;
  /** @type {Color[] | null} the colors behind its content, before `opacity`; null if there is an image */
  backdrop;
  /** @type {Color[] | null} the colors behind the outermost translucent ancestor */
  groupBackdrop;
  /** @type {Container} the container that it is in */
  outer;
  /** @type {Container} the container of its content */
  inner;
  /** The `order` of its last descendant. */
  lastOrder = 0;
  /** The index of the first item in the subtree, and the index after the last. */
  start = 0;
  end = 0;
  display = 'none';
  position = 'static';
  /** @type {Box | null} the outermost box that `visibility` is inherited from, if it is not `visible` */
  invisibleRoot = null;
  backgroundAlpha = 0;
  /** The URL of its background image, if it has only that one. */
  backgroundUrl = '';
  /** @type {HTMLImageElement | null} set by `loadBackgroundImages` */
  backgroundImage = null;
  boxShadow = 'none';
  hasPaintedEdge = false;
  /** Whether it has a layout box. Otherwise `rect` is that of its parent. */
  hasLayout = false;
  /** @type {Edges | null} */
  #rect = null;

  /**
   * @param {Element} element
   * @param {string} tag its `localName`
   * @param {Box | null} parent
   * @param {number} childIndex
   * @param {BoxTree} tree
   */
  constructor(element, tag, parent, childIndex, tree) {
    const names = element.hasAttributes() ? element.getAttributeNames() : NO_ATTRIBUTES;
    const classHashes = getClassHashes(element, tag, names.includes('class') ? element.getAttribute('class') : null);
    const id = names.includes('id') && getStableId(element);
    this.element = element;
    this.tag = tag;
    this.attributeNames = names;
    this.parent = parent;
    this.order = tree.boxes.size;
    this.depth = (parent?.depth ?? 0) + 1;
    this.signatureHash = classHashes[0];
    this.slotHash = combineHashes(
      combineHashes(classHashes[1], parent?.signatureHash ?? 0),
      parent?.parent?.signatureHash ?? 0,
    );
    this.pathHash = id ? computeHash(id) : combineHashes(parent?.pathHash ?? 0, childIndex + 1);
    this.attributeHash = combineHashes(parent?.attributeHash ?? 0, hashStateAttributes(element, names, classHashes[1]));
    this.style = getComputedStyle(element);
    this.opacity = parent?.opacity ?? 1;
    this.hider = parent?.hider ?? null;
    this.positionedRoot = parent?.positionedRoot ?? null;
    this.overlay = parent?.overlay ?? null;
    this.isSkipped = parent?.isSkipped ?? false;
    this.hasNegativeZ = parent?.hasNegativeZ ?? false;
    this.backdrop = parent ? parent.backdrop : getCanvasColors();
    this.groupBackdrop = parent && parent.opacity < 1 ? parent.groupBackdrop : this.backdrop;
    this.outer = parent?.inner ?? tree.page;
    this.inner = this.outer;
    tree.boxes.set(element, this);
    if (!this.hider && !this.isSkipped) measureBox(this, tree);
  }

  /** @returns {Edges} */
  get rect() {
    const { offsetX, offsetY, port } = this.outer.space;
    return (this.#rect ??= this.hasLayout
      ? translateEdges(this.element.getBoundingClientRect(), offsetX, offsetY)
      : (this.parent?.rect ?? port));
  }
}

/** The canvas of a frame is transparent, so its color is unknown. */
function getCanvasColors() {
  const { colorScheme } = getComputedStyle(document.documentElement);
  const prefersDark = matchMedia('(prefers-color-scheme: dark)').matches;
  const scheme = colorScheme === 'normal' ? document.querySelector('meta[name=color-scheme]') : null;
  const schemes = scheme?.getAttribute('content') ?? colorScheme;
  const isDark = schemes.includes('dark') && (prefersDark || !schemes.includes('light'));
  return window === top ? [isDark ? [18, 18, 18, 1] : [255, 255, 255, 1]] : null;
}

/**
 * @param {Box} box
 * @param {BoxTree} tree
 */
function measureBox(box, tree) {
  const { element, tag, attributeNames, parent, style } = box;
  box.display = style.display;
  const isInClosedDetails = parent?.tag === 'details' && !parent.attributeNames.includes('open') && tag !== 'summary';
  if (box.display === 'none' || isInClosedDetails) return void (box.hider = box);
  if (style.visibility !== 'visible') box.invisibleRoot = parent?.invisibleRoot ?? box;
  if (box.display === 'contents') return;
  box.opacity *= Number(style.opacity);
  if (box.opacity < MIN_OPACITY) return void (box.hider = box);
  if (tag === 'dialog' || attributeNames.includes('popover')) box.overlay = box;
  else if (attributeNames.includes('role') && OVERLAY_ROLE.test(element.getAttribute('role') ?? '')) box.overlay = box;
  box.position = style.position;
  if (box.position !== 'static') applyPosition(box, tree);
  box.hasLayout = true;
  box.inner = box.outer;
  if (!box.invisibleRoot) applyPaint(box);
  if (box.display === 'inline' || box.depth === 1) return;
  applyClipPath(box);
  applyClip(box);
}

/**
 * @param {Box} box
 * @param {BoxTree} tree
 */
function applyPosition(box, tree) {
  const { element, position, style } = box;
  box.hasNegativeZ ||= Number(style.zIndex) < 0;
  if (position === 'sticky') {
    const { space } = box.outer;
    // Scrolling does not reveal what a box that sticks to the top or left covers before any scrolling.
    const isAtRest = !space.offsetX && !space.offsetY && style.bottom === 'auto' && style.right === 'auto';
    if (!isAtRest)
      box.outer = { ...box.outer, space: { ...space, parent: space, rangeX: 0, rangeY: 0, isSticky: true } };
  } else if (position !== 'relative') {
    const isTopLayer = box.overlay === box && element.matches(':modal,:popover-open');
    const offsetParent = element instanceof HTMLElement ? element.offsetParent : element.parentElement;
    let block = isTopLayer || !offsetParent ? undefined : tree.boxes.get(offsetParent);
    // `offsetParent` is the body for the initial containing block.
    if (block?.element === document.body && block.position === 'static') block = undefined;
    // A box is taken out of the flow in order to place it freely, so no painted edge bounds it.
    box.outer = { ...(block?.inner ?? (position === 'fixed' ? tree.fixed : tree.page)), bounds: NO_LIMITS };
    box.positionedRoot = box;
    if (style.clip !== 'auto' && isEmptyClip(style.clip)) box.hider = box;
  }
}

/** @param {string} clip a computed `clip`, such as `rect(0px, 0px, 0px, 0px)` */
function isEmptyClip(clip) {
  const [top, right, bottom, left] = clip.slice(5).split(',').map(parseFloat);
  return right - left <= MAX_HIDING_CLIP_PX || bottom - top <= MAX_HIDING_CLIP_PX;
}

/** @param {Element} element */
export const isInputButton = (element) => /^(button|submit|reset)$/i.test(element.getAttribute('type') ?? '');

/** @param {Box} box */
const isRowOrGroup = ({ display }) => display === 'table-row' || display.endsWith('-group');

/**
 * Applies the background, borders and shadow of `box` to its backdrop and bounds.
 * @param {Box} box
 */
function applyPaint(box) {
  const { style, backdrop: parentBackdrop } = box;
  const color = parseColor(style.backgroundColor);
  const image = style.backgroundImage;
  let isFilled = false;
  if (color[3] > 0) {
    box.backgroundAlpha = color[3];
    box.backdrop = color[3] >= 1 ? [color] : (parentBackdrop?.map((below) => blendColors(below, color)) ?? null);
    const [above, below] = [box.backdrop?.[0], parentBackdrop?.[0]];
    isFilled = !above || !below || above.some((channel, i) => Math.abs(channel - below[i]) > 2);
  }
  if (image !== 'none' && style.backgroundClip !== 'text') {
    box.backgroundUrl = /^url\("([^"\\]*)"\)$/.exec(image)?.[1] ?? '';
    const [stops, colorsBelow] = [parseGradientColors(image), box.backdrop];
    const stopAlpha = Math.min(...(stops ?? [[0, 0, 0, 0]]).map((stop) => stop[3]));
    const coversBox = style.backgroundSize === 'cover' || (stops && style.backgroundSize === 'auto');
    if (coversBox) box.backgroundAlpha = Math.max(box.backgroundAlpha, stops ? stopAlpha : 1);
    isFilled ||= Boolean(coversBox);
    const blendedStops = stops && colorsBelow?.flatMap((below) => stops.map((stop) => blendColors(below, stop)));
    box.backdrop = blendedStops ? [...blendedStops, ...(coversBox ? [] : (colorsBelow ?? []))] : null;
    if (box.backdrop && box.backdrop.length > MAX_BACKDROP_COLORS) box.backdrop = null;
  }
  // The backgrounds of the root and the body paint the canvas. The cells of a row have its height.
  if (box.depth <= 2 || isRowOrGroup(box)) return;
  if (box.display !== 'inline') box.boxShadow = style.boxShadow;
  isFilled ||= box.boxShadow !== 'none';
  if (!isFilled && style.borderStyle === 'none') return;
  const paintedSides = isFilled ? ALL_SIDES : listBorderSides(style);
  box.hasPaintedEdge = paintedSides.includes(true);
  if (box.hasPaintedEdge && box.display !== 'inline')
    box.inner = { ...box.inner, bounds: replaceLimits(box.inner.bounds, box.rect, box, (i) => paintedSides[i]) };
}

/**
 * Returns whether each of `SIDES` has a visible border. Reading two shorthands is cheaper than their eight longhands.
 * @param {CSSStyleDeclaration} style
 */
function listBorderSides(style) {
  const key = `${style.borderWidth};${style.borderColor}`;
  let sides = borderSideCache.get(key);
  if (!sides) {
    const hasBorder = (/** @type {string} */ side) =>
      style.getPropertyValue(`border-${side}-width`) !== '0px' &&
      parseColor(style.getPropertyValue(`border-${side}-color`))[3] > 0;
    borderSideCache.set(key, (sides = SIDES.map(hasBorder)));
  }
  return sides;
}

/**
 * Returns `limits` with each side that `shouldReplace` selects, by its index in `SIDES`, taken from `edges`.
 * @param {Limits} limits
 * @param {Edges} edges
 * @param {Box | null} owner
 * @param {(sideIndex: number) => boolean} shouldReplace
 */
function replaceLimits(limits, edges, owner, shouldReplace) {
  const { left, top, right, bottom, owners } = limits;
  const isReplaced = [shouldReplace(0), shouldReplace(1), shouldReplace(2), shouldReplace(3)];
  return {
    left: isReplaced[0] ? edges.left : left,
    top: isReplaced[1] ? edges.top : top,
    right: isReplaced[2] ? edges.right : right,
    bottom: isReplaced[3] ? edges.bottom : bottom,
    owners: owners.map((oldOwner, i) => (isReplaced[i] ? owner : oldOwner)),
  };
}

/**
 * Whether the side of `edges` with the index `i` in `SIDES` is on or inside that of `other`.
 * @type {(edges: Edges, other: Edges, i: number) => boolean}
 */
const isSideInside = (edges, other, i) => (edges[SIDES[i]] - other[SIDES[i]]) * (i < 2 ? 1 : -1) >= 0;

/** @param {Box} box */
function applyClipPath(box) {
  const { clipPath } = box.style;
  const edges = clipPath !== 'none' && getClipPathBounds(clipPath, box.rect);
  if (!edges) return;
  if (!getArea(edges) && getArea(box.rect)) box.hider = box;
  const { clip } = box.inner;
  box.inner = { ...box.inner, clip: replaceLimits(clip, edges, box, (i) => isSideInside(edges, clip, i)) };
}

/**
 * Applies the `overflow` of `box`, and its other ways to hide its content, to `box.inner`.
 * @param {Box} box
 */
function applyClip(box) {
  const { element, style } = box;
  const { contentVisibility, overflow } = style;
  if (contentVisibility === 'hidden') box.hider = box;
  if (contentVisibility === 'auto')
    box.isSkipped = element.firstElementChild?.checkVisibility({ contentVisibilityAuto: true }) === false;
  if (overflow === 'visible' || !(element instanceof HTMLElement) || isRowOrGroup(box)) return;
  if (element === document.body && element === getViewportOverflowElement()) return;
  const { rect } = box;
  const [overflowX, overflowY = overflowX] = overflow.split(' ');
  const isClipping = [overflowX !== 'visible', overflowY !== 'visible'];
  if ([getWidth(rect), getHeight(rect)].some((size, axis) => isClipping[axis] && size <= MAX_HIDING_CLIP_PX)) {
    // A box with no area does not clip the positioned descendants of another containing block.
    const clip = replaceLimits(box.inner.clip, { ...rect, right: rect.left, bottom: rect.top }, box, () => true);
    box.inner = { ...box.inner, clip };
    return;
  }
  // A field clips only its placeholder or its label.
  if (box.tag === 'input' && !box.attributeNames.includes('placeholder') && !isInputButton(element)) return;
  const { clientLeft, clientTop, clientWidth, clientHeight, offsetWidth, offsetHeight } = element;
  const scale = getWidth(rect) / (offsetWidth || 1);
  // The sizes are rounded, so only their differences are used.
  const port = {
    left: rect.left + clientLeft * scale,
    top: rect.top + clientTop * scale,
    right: rect.right - (offsetWidth - clientWidth - clientLeft) * scale,
    bottom: rect.bottom - (offsetHeight - clientHeight - clientTop) * scale,
  };
  const { clip, bounds, space: parentSpace } = box.inner;
  const ranges = measureScrollRanges(box, [overflowX, overflowY], [clientWidth, clientHeight]).map(
    (range) => range * scale,
  );
  const isPortVisible =
    port.left < clip.right && clip.left < port.right && port.top < clip.bottom && clip.top < port.bottom;
  if (!isPortVisible) ranges.fill(0);
  const scrolledSpace = {
    parent: parentSpace,
    port,
    offsetX: parentSpace.offsetX + (ranges[0] && element.scrollLeft * scale),
    offsetY: parentSpace.offsetY + (ranges[1] && element.scrollTop * scale),
    rangeX: ranges[0],
    rangeY: ranges[1],
    isSticky: parentSpace.isSticky,
  };
  const area = getScrollableArea(scrolledSpace);
  box.inner = {
    space: ranges[0] || ranges[1] ? scrolledSpace : parentSpace,
    clip: replaceLimits(
      clip,
      area,
      box,
      (i) => isClipping[i % 2] && (ranges[i % 2] !== 0 || isSideInside(area, clip, i)),
    ),
    bounds: replaceLimits(bounds, UNBOUNDED, null, (i) => isClipping[i % 2]),
  };
}

/**
 * Returns the horizontal and vertical scroll offset of `box` that is furthest from zero. A box with hidden overflow
 * counts as a scroller if a script has scrolled it or given it a scrollbar.
 * @param {Box} box
 * @param {string[]} overflows
 * @param {number[]} clientSize
 */
function measureScrollRanges({ element, style, display }, overflows, [clientWidth, clientHeight]) {
  const excesses = [element.scrollWidth - clientWidth, element.scrollHeight - clientHeight];
  return excesses.map((excess, axis) => {
    if (excess < 1) return 0;
    const offset = axis ? element.scrollTop : element.scrollLeft;
    const hasScriptScrollbar = /scroll|\bps\b/i.test(element.getAttribute('class') ?? '');
    if (!/auto|scroll/.test(overflows[axis]) && !offset && !hasScriptScrollbar) return 0;
    const isFlexReversed =
      display.includes('flex') && style.flexDirection === (axis ? 'column-reverse' : 'row-reverse');
    const isReversed = offset ? offset < 0 : isFlexReversed !== (!axis && style.direction === 'rtl');
    return isReversed ? -excess : excess;
  });
}
