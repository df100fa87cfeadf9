// The signature: a description of everything an element paints. It complements the pixel comparison.

import {
  serializeMinorStyles,
  isControl,
  getBoxPaint,
  paintsBox,
  getPositionStyles,
  measurePaintOverflow,
  getTextPaint,
} from './paint.js';
import { loadAndHashImage } from './image_hash.js';
import { hashBackdrop, getRenderContext } from './render_context.js';
import {
  EDITABLE_SELECTOR,
  LAYER_TAG,
  getBox,
  getChildren,
  collapseWhitespace,
  getContentBounds,
  computeHash,
  isEditable,
  getParent,
  toRelativeRect,
  getRoot,
  uniteRects,
} from './dom.js';

/** @typedef {import('./dom.js').Rect} Rect */

/**
 * Rectangles are relative to the element's box.
 * @typedef {object} Signature
 * @property {Record<string, string>} targetStyles the styles that are painted on the element itself
 * @property {Record<string, string>} textStyles the text styles, if the element directly contains text
 * @property {Record<string, string>} positionStyles the element's margins and offsets
 * @property {number} positionHash a hash of the element's position relative to the root, its parent and its siblings
 * @property {string} excerpt the start of the element's text
 * @property {boolean} hasEditableContent whether `excerpt` is empty because the user may have typed it
 * @property {Contents | null} contents
 *
 * @typedef {object} Contents
 * @property {number[]} styleHashes a hash for each painted descendant and pseudo-element, and for each text style
 * @property {number[]} dataHashes a hash for each text, drawing and URL, all of which live data can change
 * @property {Array<[number, number]>} imageHashes for each image file, the hashes of its URL and its pixels
 * @property {number} layoutHash a hash of the positions of those parts
 * @property {Rect[]} pixelOnlyRects images and controls whose content only a screenshot captures
 * @property {number} minorStylesHash a hash of styles that rarely have a visible effect
 * @property {number} backdropHash a hash of the ancestor backgrounds and subpixel offset, which also affect the pixels
 * @property {import('./render_context.js').RenderContext} renderContext
 * @property {Rect} paintBounds the bounding box of everything that the element paints
 */

/** Beyond this many elements, only text and layout are read. */
const MAX_STYLED_ELEMENTS = 5000;
const MAX_HASHED_IMAGES = 60;
/** Matches clock times with seconds and relative times such as "3 minutes ago", which differ on every load. */
export const VOLATILE_TIME_PATTERN = /\b\d\d?:\d\d:\d\d(\.\d+)?\b|\b\d+ ?[a-z]{1,7} ago\b|\d+ ?(秒|分钟|小时)前/gi;
const TEXTLESS_INPUT_TYPES = ['checkbox', 'radio', 'range', 'color'];
const PIXEL_ONLY_SELECTOR =
  'video,iframe,frame,object,embed,progress,meter,input:is([type=range],[type=file],[type=color])';

/** @param {Element} element */
export const hasDirectText = (element) =>
  isControl(element)
    ? !TEXTLESS_INPUT_TYPES.includes(element.getAttribute('type') ?? '')
    : getChildren(element).some((child) => child instanceof Text && child.data.trim());

/** @param {Element} element */
export const getElementPaint = (element) => ({
  ...getBoxPaint(element, getComputedStyle(element)),
  ...getTextPaint(getComputedStyle(element)),
});

/**
 * @param {Element} element
 * @param {Set<Element> | null} excludedElements elements with dynamic content; null omits `contents` entirely
 * @returns {Promise<Signature>}
 */
export async function computeSignature(element, excludedElements) {
  const hasEditableContent = isEditable(element) || element.querySelector(EDITABLE_SELECTOR) !== null;
  return {
    targetStyles: getBoxPaint(element, getComputedStyle(element)),
    textStyles: hasDirectText(element) ? getTextPaint(getComputedStyle(element)) : {},
    positionStyles: getPositionStyles(element),
    positionHash: hashPosition(element),
    excerpt: hasEditableContent ? '' : collapseWhitespace((element.textContent ?? '').slice(0, 2000), 60),
    hasEditableContent,
    contents: excludedElements && (await computeContents(element, excludedElements)),
  };
}

/** @param {Element} element */
export function hashPosition(element) {
  const [box, parent] = [getBox(element), getParent(element)];
  const referenceElements = [
    document.documentElement,
    parent,
    findRenderedSibling(element, false),
    findRenderedSibling(element, true),
    parent && findRenderedSibling(parent, true),
  ];
  const corners = referenceElements.map((reference) =>
    reference ? formatBox({ ...getBox(reference), w: 0, h: 0 }, box) : '',
  );
  return computeHash(corners.join());
}

/**
 * Returns the nearest sibling that takes part in layout, so that a new `<style>` or `<script>` is not a change.
 * @param {Element} element
 * @param {boolean} isForward
 * @returns {Element | null}
 */
function findRenderedSibling(element, isForward) {
  let sibling = /** @type {Element | null} */ (element);
  do sibling = (isForward ? sibling?.nextElementSibling : sibling?.previousElementSibling) ?? null;
  while (sibling && (sibling.localName === LAYER_TAG || getComputedStyle(sibling).display === 'none'));
  return sibling;
}

/**
 * Formats `box` relative to `origin` in integer pixels. Adding 0.007 keeps half pixels off the rounding boundary.
 * @param {Rect} box
 * @param {{x: number, y: number}} origin
 */
const formatBox = (box, origin) =>
  [box.x - origin.x, box.y - origin.y, box.w, box.h].map((px) => Math.round(px + 0.007)).join(' ');

/**
 * Extends `rect`, the box of the positioned `element`, by the pseudo-elements that it places outside, such as the
 * asterisk of a required field.
 * @param {Element} element
 * @param {Rect} rect
 */
const includePositionedPseudos = (element, rect) =>
  ['::before', '::after'].reduce((bounds, name) => {
    const { content, position, left, top, width, height } = getComputedStyle(element, name);
    const [x, y, w, h] = [left, top, width, height].map(parseFloat);
    const isPlaced = content !== 'none' && position === 'absolute' && !Number.isNaN(x + y + w + h);
    return isPlaced ? uniteRects(bounds, { x: rect.x + x, y: rect.y + y, w, h }) : bounds;
  }, rect);

/**
 * @param {Element} root
 * @param {Set<Element>} excludedElements
 * @returns {Promise<Contents>}
 */
async function computeContents(root, excludedElements) {
  const box = getBox(root);
  const toRootRelative = (/** @type {Rect} */ rect) => toRelativeRect(box, rect);
  /** @type {Contents} */
  const contents = {
    styleHashes: [],
    dataHashes: [],
    imageHashes: [],
    layoutHash: 0,
    pixelOnlyRects: [],
    minorStylesHash: 0,
    backdropHash: hashBackdrop(root),
    renderContext: getRenderContext(root),
    paintBounds: toRootRelative(box),
  };
  /** @type {Array<{source: HTMLImageElement | HTMLCanvasElement | string, rect: Rect}>} */
  const images = [];
  /** @type {string[]} */
  const layout = [];
  let [styledCount, lastTextHash] = [0, 0];

  /** @type {(rect: Rect, paint: Record<string, string>) => void} */
  const addPaint = (rect, paint) => {
    const paintOverflow = measurePaintOverflow(paint);
    const paintBounds = toRootRelative({
      x: rect.x - paintOverflow,
      y: rect.y - paintOverflow,
      w: rect.w + 2 * paintOverflow,
      h: rect.h + 2 * paintOverflow,
    });
    if (rect.w || rect.h) contents.paintBounds = uniteRects(contents.paintBounds, paintBounds);
    const urlMatches = `${paint['background-image']} ${paint['mask-image']} ${paint.content}`.matchAll(
      /url\("((?!data:|#)[^"]+)"\)/g,
    );
    for (const [, source] of urlMatches) images.push({ source, rect });
  };

  /** @type {(element: Element, origin: {x: number, y: number}) => void} */
  const visitElement = (element, origin) => {
    const style = getComputedStyle(element);
    if (style.display === 'none' || element.localName === LAYER_TAG || (element !== root && style.opacity === '0'))
      return;
    if (element !== root && excludedElements.has(element)) return;
    const [rect, isVisible, isDynamic] = [
      getBox(element),
      style.visibility === 'visible',
      excludedElements.has(element),
    ];
    const textStyles =
      isVisible && styledCount < MAX_STYLED_ELEMENTS && hasDirectText(element) ? getTextPaint(style) : null;
    // A text style is recorded only where it changes, so that wrapping the same text in a new element is not a change.
    const addTextStyle = () => {
      const hash = textStyles ? computeHash(JSON.stringify(textStyles)) : lastTextHash;
      if (hash !== lastTextHash) contents.styleHashes.push((lastTextHash = hash));
    };
    if (isControl(element) || element instanceof HTMLOptionElement) addTextStyle();
    if (isVisible && styledCount++ < MAX_STYLED_ELEMENTS) {
      const paint = getBoxPaint(element, style);
      contents.minorStylesHash = computeHash(contents.minorStylesHash + serializeMinorStyles(style));
      const visiblePaints = [...(element === root ? [] : [paint]), ...getPseudoPaints(element, style)].filter(
        (paintStyles) => Object.keys(paintStyles).length,
      );
      contents.styleHashes.push(...visiblePaints.map((paintStyles) => computeHash(JSON.stringify(paintStyles))));
      [paint, ...visiblePaints].forEach((paintStyles) => addPaint(rect, paintStyles));
      if (visiblePaints.length && style.position !== 'static') addPaint(includePositionedPseudos(element, rect), {});
      if (paintsBox(paint)) layout.push(formatBox(rect, origin));
    }
    if (isVisible && !isDynamic) {
      const data = serializeContentAttributes(element, style);
      if (data) contents.dataHashes.push(computeHash(data));
      if (element instanceof HTMLImageElement || element instanceof HTMLCanvasElement)
        images.push({ source: element, rect });
      else if (isPixelOnly(element)) contents.pixelOnlyRects.push(toRootRelative(rect));
      if (data || element instanceof HTMLCanvasElement) layout.push(formatBox(rect, origin));
    }
    if (isControl(element) && element.localName !== 'select') return;
    // Compensates for the element's scroll position, so that scrolling by the user is not a change.
    const childOrigin =
      element === document.scrollingElement
        ? origin
        : { x: origin.x - element.scrollLeft, y: origin.y - element.scrollTop };
    for (const child of getChildren(element)) {
      if (child instanceof Element) visitElement(child, childOrigin);
      else if (child instanceof Text && isVisible && child.data.trim()) {
        const textBox = getContentBounds(child);
        addTextStyle();
        addPaint(textBox, textStyles ?? {});
        if (isDynamic) continue;
        contents.dataHashes.push(computeHash(collapseWhitespace(child.data).replace(VOLATILE_TIME_PATTERN, '')));
        layout.push(formatBox(textBox, childOrigin));
      }
    }
  };
  visitElement(root, box);

  const pixelHashes = await Promise.all(
    images.map(({ source }, i) => (i < MAX_HASHED_IMAGES ? loadAndHashImage(source) : null)),
  );
  images.forEach(({ source, rect }, i) => {
    const pixelHash = pixelHashes[i];
    if (pixelHash === null) contents.pixelOnlyRects.push(toRootRelative(rect));
    else if (source instanceof HTMLCanvasElement) contents.dataHashes.push(pixelHash);
    else contents.imageHashes.push([computeHash(typeof source === 'string' ? source : source.currentSrc), pixelHash]);
  });
  contents.layoutHash = computeHash(layout.join());
  return contents;
}

/**
 * Whether only a screenshot captures the content of `element`. A custom element with no children may have a closed
 * shadow root.
 * @param {Element} element
 */
const isPixelOnly = (element) =>
  element.matches(PIXEL_ONLY_SELECTOR) ||
  (element.localName.includes('-') && !element.shadowRoot && !element.firstElementChild) ||
  (element instanceof SVGElement && element.matches('image,use') && !getHref(element).startsWith('#'));

/** @param {Element} element */
const getHref = (element) => element.getAttribute('href') ?? element.getAttribute('xlink:href') ?? '';

/**
 * Returns the painted styles of each pseudo-element of `element`.
 * @param {Element} element
 * @param {CSSStyleDeclaration} style
 * @returns {Array<Record<string, string>>}
 */
function getPseudoPaints(element, style) {
  // Released baselines contain hashes of these objects as JSON, so `place` and the other keys must keep their spelling
  // and order.
  /** @type {Array<Record<string, string>>} */
  const paints = [];
  for (const pseudo of ['::before', '::after']) {
    const pseudoStyle = getComputedStyle(element, pseudo);
    const { content, display, width, height, inset, margin } = pseudoStyle;
    if (content === 'none' || content === 'normal' || display === 'none') continue;
    const paint = { ...getBoxPaint(element, pseudoStyle), ...(content === '""' ? {} : getTextPaint(pseudoStyle)) };
    if (Object.keys(paint).length) paints.push({ ...paint, content, place: `${width} ${height} ${inset} ${margin}` });
  }
  if (style.display.includes('list-item')) {
    const marker = getComputedStyle(element, '::marker');
    if (style.listStyleType !== 'none' || marker.content !== 'normal') {
      paints.push({ marker: `${style.listStyle} ${marker.content} ${marker.color} ${marker.font}` });
    }
  }
  if (element.hasAttribute('placeholder')) paints.push(getTextPaint(getComputedStyle(element, '::placeholder')));
  if (style.display !== 'inline' && !isControl(element) && hasDirectText(element)) {
    for (const pseudo of ['::first-letter', '::first-line']) {
      const { color, font } = getComputedStyle(element, pseudo);
      if (color !== style.color || font !== style.font) paints.push({ pseudo, color, font });
    }
  }
  return paints;
}

/**
 * Serializes the attributes that determine what `element` renders. Fields use their default value, not user input.
 * @param {Element} element
 * @param {CSSStyleDeclaration} style
 * @returns {string}
 */
export function serializeContentAttributes(element, style) {
  const serializeAttributes = (/** @type {string[]} */ names) =>
    JSON.stringify(names.map((name) => element.getAttribute(name)));
  if (element instanceof HTMLImageElement) {
    // Not `currentSrc`, which depends on the screen.
    const sources = [...(element.closest('picture')?.querySelectorAll('source') ?? [])].map((source) => source.srcset);
    return serializeAttributes(['src', 'srcset']) + sources + (element.naturalWidth ? '' : element.alt);
  }
  if (element instanceof HTMLTextAreaElement)
    return serializeAttributes(['placeholder', 'disabled']) + element.defaultValue;
  if (element instanceof HTMLOptionElement) return serializeAttributes(['selected', 'label']);
  if (isControl(element))
    return serializeAttributes(['type', 'value', 'placeholder', 'checked', 'disabled', 'min', 'max']);
  if (!(element instanceof SVGElement)) return '';
  const geometry = element.getAttributeNames().filter((name) => !/^(id|class|style|role|data-|aria-)/.test(name));
  const references = `${getHref(element)} ${style.fill} ${style.stroke} ${style.clipPath} ${style.filter}`.matchAll(
    /#([^\s")]+)/g,
  );
  const referencedMarkup = [...references].map(([, id]) => getRoot(element).getElementById(id)?.innerHTML);
  return [element.localName, serializeAttributes(geometry), style.stopColor, ...referencedMarkup].join('|');
}
