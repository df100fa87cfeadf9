// Describes an element without anything that depends on the machine: no pixels, no laid-out sizes and no origin.

import { isControl, getBoxPaint, getTextPaint } from './paint.js';
import { VOLATILE_TIME_PATTERN, serializeContentAttributes, hasDirectText } from './signature.js';
import { runWithScratchElement } from './style.js';
import { LAYER_TAG, getChildren, collapseWhitespace, computeHash, isEditable } from './dom.js';

/**
 * @typedef {object} ElementStyles
 * @property {string} tag
 * @property {Record<string, number>} hashes one for each property of the target element; one in all for a descendant
 * @property {number[]} lengths the pixel values of its layout properties
 * @property {number[]} fontUnits the pixel values of 1ch, 1ex and 1lh, if it has lengths
 *
 * @typedef {object} Appearance
 * @property {ElementStyles[]} elements the target element and its rendered descendants
 * @property {string} text
 * @property {string} images
 * @property {boolean} isComplete whether it covers everything that the element draws
 */

const MAX_APPEARANCE_ELEMENTS = 2000;
const MAX_APPEARANCE_IMAGES = 60;
const IMAGE_FETCH_TIMEOUT_MS = 5000;
/** Read as computed values (`auto`, `50%`), which unlike resolved values do not depend on the text's size. */
const LAYOUT_PROPERTIES = `display visibility position float box-sizing width height min-width min-height max-width
  max-height aspect-ratio margin-top margin-right margin-bottom margin-left padding-top padding-right padding-bottom
  padding-left top right bottom left translate transform row-gap column-gap flex-direction flex-wrap flex-grow
  flex-shrink flex-basis order align-items align-self align-content justify-items justify-self justify-content
  grid-template-columns grid-template-rows grid-auto-flow grid-column-start grid-column-end grid-row-start grid-row-end
  column-count text-align text-indent vertical-align white-space-collapse text-wrap-mode word-break overflow-wrap
  -webkit-line-clamp overflow-x overflow-y z-index list-style-type border-collapse direction zoom`.split(/\s+/);
const CONTENT_ATTRIBUTES = 'type placeholder disabled checked selected size rows cols colspan rowspan'.split(' ');
const OPAQUE_ELEMENTS = 'canvas,iframe,frame,object,embed';

/**
 * @param {Element} root
 * @param {Set<Element>} skipped the ignored and dynamic elements; for `root`, only its own text is left out
 * @returns {Promise<Appearance>}
 */
export async function getAppearance(root, skipped) {
  /** @type {Element[]} */
  const elements = [];
  /** @type {string[]} */
  const texts = [];
  const collect = (/** @type {Element} */ element) => {
    if (element !== root && (skipped.has(element) || element.localName === LAYER_TAG)) return;
    const style = getComputedStyle(element);
    if (style.display === 'none') return;
    elements.push(element);
    if (!skipped.has(element)) texts.push(describeAttributes(element, style));
    if (isEditable(element) || element.localName === 'textarea') return;
    for (const child of getChildren(element)) {
      if (child instanceof Element) collect(child);
      else if (child instanceof Text && !skipped.has(element)) texts.push(child.data);
    }
  };
  collect(root);

  const urls = elements.filter((element) => !skipped.has(element)).flatMap(listImageUrls);
  const styles = runWithScratchElement((scratch) => {
    const readStyles = createStyleReader(scratch, urls);
    return elements.slice(0, MAX_APPEARANCE_ELEMENTS).map((element) => readStyles(element, element === root));
  });
  const uniqueUrls = [...new Set(urls)];
  const images = await Promise.all(uniqueUrls.map((url, index) => describeImage(url, index < MAX_APPEARANCE_IMAGES)));
  return {
    elements: styles,
    text: removeOrigins(collapseWhitespace(texts.join('')).replace(VOLATILE_TIME_PATTERN, '')),
    images: urls.map((url) => images[uniqueUrls.indexOf(url)]).join(' '),
    isComplete:
      elements.length <= MAX_APPEARANCE_ELEMENTS &&
      uniqueUrls.length <= MAX_APPEARANCE_IMAGES &&
      !elements.some((element) => element.matches(OPAQUE_ELEMENTS)),
  };
}

/**
 * The attributes that draw. A field's `value` is left out, because frameworks copy typed text into it.
 * @param {Element} element
 * @param {CSSStyleDeclaration} style
 */
function describeAttributes(element, style) {
  if (element instanceof SVGElement) return ` ${serializeContentAttributes(element, style)} `;
  const isButton = element.matches('input:is([type=button],[type=submit],[type=reset])');
  const names = [...CONTENT_ATTRIBUTES, ...(isButton ? ['value'] : [])].filter((name) => element.hasAttribute(name));
  return names.map((name) => ` ${name}=${element.getAttribute(name)} `).join('');
}

/**
 * Every candidate image of an element, since `currentSrc` depends on the screen.
 * @param {Element} element
 * @returns {string[]}
 */
function listImageUrls(element) {
  if (!element.matches('img,video,source,image,use,input[type=image]')) return [];
  const candidates = (element.getAttribute('srcset') ?? '').split(/,\s+/).map((item) => item.trim().split(/\s/)[0]);
  const names = element.matches('video,video source') ? ['poster'] : ['src', 'href', 'xlink:href'];
  return [...names.map((name) => element.getAttribute(name) ?? ''), ...candidates]
    .filter((url) => url && !url.startsWith('#') && URL.canParse(url, element.baseURI))
    .map((url) => new URL(url, element.baseURI).href);
}

/**
 * A hash of the file's bytes, which survives a bundler's renaming; else its URL.
 * @param {string} url
 * @param {boolean} mayFetch
 */
async function describeImage(url, mayFetch) {
  const isInline = /^(data|blob):/.test(url);
  if (mayFetch && (isInline || url.startsWith(`${location.origin}/`))) {
    // Fetching the exact URL would evict the image from the resource tree, which the staleness check reads.
    const requestUrl = isInline ? url : url.replace(/#.*|$/, url.includes('?') ? '&nodepact' : '?nodepact');
    try {
      const response = await fetch(requestUrl, {
        cache: 'no-store',
        signal: AbortSignal.timeout(IMAGE_FETCH_TIMEOUT_MS),
      });
      if (response.ok) return String(computeHash(new Uint8Array(await response.arrayBuffer())));
    } catch {
      // The URL identifies an image that cannot be fetched.
    }
  }
  return removeOrigins(url);
}

/** @param {string} text */
const removeOrigins = (text) =>
  text.replaceAll(location.origin, '').replace(/(https?:\/\/)?(localhost|127\.0\.0\.1|\[::1\]):\d+/g, '');

/**
 * Returns the pixel values of `1ch`, `1ex` and `1lh`. They are resolved on `element` itself, in properties that do not
 * affect layout, because under an emulated pixel ratio another element's copy of the font can be hinted differently.
 * @param {Element} element
 */
function measureFontUnits(element) {
  const keyframe = { scrollMarginTop: '1ch', scrollMarginRight: '1ex', scrollMarginBottom: '1lh' };
  const animation = element.animate([keyframe, keyframe], { fill: 'both' });
  const { scrollMarginTop, scrollMarginRight, scrollMarginBottom } = getComputedStyle(element);
  animation.cancel();
  return [scrollMarginTop, scrollMarginRight, scrollMarginBottom].map((length) => parseFloat(length) || 0);
}

/**
 * @param {HTMLElement} scratch an element with initial styles
 * @param {string[]} urls receives the URL of each image that a style names
 * @returns {(element: Element, isRoot: boolean) => ElementStyles}
 */
function createStyleReader(scratch, urls) {
  const defaultFamily = getComputedStyle(scratch).fontFamily;
  const controlFonts = ['button', 'textarea'].map((tag) => {
    const { fontFamily, fontSize } = getComputedStyle(scratch.appendChild(document.createElement(tag)));
    return `${fontFamily} ${fontSize}`;
  });
  /** @param {CSSStyleDeclaration} style */
  const getTextStyles = (style) => {
    const styles = getTextPaint(style);
    // The browser's default fonts differ between machines.
    const isDefault =
      style.fontFamily === defaultFamily || controlFonts.includes(`${style.fontFamily} ${style.fontSize}`);
    if (isDefault) delete styles['font-family'];
    return styles;
  };

  /** @type {Map<string, number[]>} */
  const unitsByFont = new Map();
  /** @type {(element: Element, style: CSSStyleDeclaration) => number[]} */
  const getFontUnits = (element, { fontFamily, fontSize, fontWeight, fontStyle, lineHeight }) => {
    const font = `${fontStyle} ${fontWeight} ${fontSize}/${lineHeight} ${fontFamily}`;
    if (!unitsByFont.has(font)) unitsByFont.set(font, measureFontUnits(element));
    return unitsByFont.get(font) ?? [];
  };

  return (element, isRoot) => {
    const [style, computed] = [getComputedStyle(element), element.computedStyleMap()];
    const hasText = hasDirectText(element) || isEditable(element);
    const styles = { ...getBoxPaint(element, style), ...(hasText ? getTextStyles(style) : {}) };
    /** @type {number[]} */
    const lengths = [];
    for (const name of LAYOUT_PROPERTIES) {
      styles[name] = String(computed.get(name)).replace(/-?[\d.]+(e[-+]?\d+)?px/g, (length) =>
        parseFloat(length) && lengths.push(parseFloat(length)) ? 'px' : '0',
      );
    }
    for (const pseudo of ['::before', '::after']) {
      const pseudoStyle = getComputedStyle(element, pseudo);
      const { content, display } = pseudoStyle;
      if (/^(none|normal)$/.test(content) || display === 'none') continue;
      // The translation in a resolved matrix may be a percentage of a laid-out size.
      const transform = pseudoStyle.transform.split(',').slice(0, 4).join();
      const paint = {
        ...getBoxPaint(element, pseudoStyle),
        ...getTextStyles(pseudoStyle),
        content,
        display,
        transform,
      };
      styles[pseudo] = Object.entries(paint).join();
    }
    if (style.display.includes('list-item')) styles['::marker'] = getComputedStyle(element, '::marker').color;
    if (isControl(element)) styles['::placeholder'] = getComputedStyle(element, '::placeholder').color;
    const entries = Object.entries(styles).map(([name, value]) => [
      name,
      value.replace(/url\("((?:[^"\\]|\\.)*)"\)/g, (_, url) => {
        if (!url.startsWith('#')) urls.push(url);
        return 'url';
      }),
    ]);
    return {
      tag: element.localName,
      hashes: isRoot
        ? Object.fromEntries(entries.map(([name, value]) => [name, computeHash(value)]))
        : { style: computeHash(entries.join()) },
      lengths,
      fontUnits: lengths.length ? getFontUnits(element, style) : [],
    };
  };
}
