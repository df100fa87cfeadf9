// Describes an element by the properties that a note can refer to.

import { LAYER_TAG, collapseWhitespace, getAncestors, getBox, getContentBounds, getElement } from './dom.js';
import { findColumnCells } from './element_groups.js';
import { buildSelector, getStableClasses, getStableId } from './selector.js';
import { toSrgb } from './style.js';

const MAX_VISITS = 160;
const MAX_TEXT_LENGTH = 80;
/** These are read from the element that draws the first text. */
const TEXT_STYLES = (
  'color font-size font-weight font-family font-style line-height letter-spacing text-transform text-shadow ' +
  'text-decoration-line'
).split(' ');
const BOX_STYLES = [
  ...'background-color background-image border-radius border-width border-color box-shadow opacity fill stroke cursor'.split(
    ' ',
  ),
  ...'display flex-direction column-gap text-align text-overflow overflow-x padding'.split(' '),
  ...['top', 'right', 'bottom', 'left'].flatMap((side) =>
    ['padding-*', 'border-*-width', 'border-*-color'].map((name) => name.replace('*', side)),
  ),
];
/** `ICON_SELECTOR` in `src/draft/content.rs` has the same value. */
const ICON_SELECTOR = ':is(svg, img, i)';
export const ATOMIC_ELEMENT_SELECTOR = 'img,svg,video,canvas,iframe,input,select,textarea,button,hr,progress,meter';

/** @param {number[]} handles */
export function describeElements(handles) {
  return handles.map(getElement).map((element) => {
    const getAttributes = (/** @type {string[]} */ names) => names.map((name) => element.getAttribute(name));
    const normalizeTexts = (/** @type {Array<string | null>} */ texts) =>
      texts.flatMap((text) => collapseWhitespace(text ?? '', MAX_TEXT_LENGTH) || []);
    const labels = element.matches('input,select,textarea') ? /** @type {HTMLInputElement} */ (element).labels : null;
    const hasDirectText = getDirectTextNodes(element).length > 0;
    const textElement = (!hasDirectText && getLeadingTextNodes(element)[0]?.parentElement) || element;
    const [firstCell] = element.localName === 'th' ? findColumnCells(element).cells : [];
    return {
      localSelector: buildSelector(element),
      firstCellSelector: firstCell ? buildSelector(firstCell) : '',
      tag: element.localName,
      text: getTextExcerpt(element),
      captions: normalizeTexts([
        ...getAttributes(['aria-label', 'placeholder', 'alt', 'title']),
        labels?.[0]?.textContent ?? null,
      ]),
      names: normalizeTexts([
        getStableId(element),
        ...getStableClasses(element).slice(0, 4),
        ...getAttributes(['type', 'role', 'name']),
      ]),
      hasVisibleBox: hasVisibleBox(element),
      hasDirectText,
      isPainted: isPainted(element) || !element.firstElementChild,
      isOverflowing: element.scrollWidth > element.clientWidth + 1 || element.scrollHeight > element.clientHeight + 2,
      styles: { ...readStyles(element, BOX_STYLES), ...readStyles(textElement, TEXT_STYLES) },
      backdrop: findBackdrop(textElement),
      lineCount: countLines(element),
      contentWidth: getContentBounds(element).w,
      iconCount: [...element.querySelectorAll(ICON_SELECTOR)].slice(0, MAX_VISITS).filter(occupiesSpace).length,
    };
  });
}

/**
 * @param {Element} element
 * @param {string[]} names
 */
function readStyles(element, names) {
  const style = getComputedStyle(element);
  return Object.fromEntries(names.map((name) => [name, toSrgb(style.getPropertyValue(name))]));
}

/**
 * Returns the nearest opaque background color at or behind `element`.
 * @param {Element} element
 */
function findBackdrop(element) {
  for (const ancestor of getAncestors(element)) {
    const color = toSrgb(getComputedStyle(ancestor).backgroundColor);
    if (color.startsWith('rgb(')) return color;
  }
  return getComputedStyle(element).colorScheme === 'dark' ? 'rgb(18, 18, 18)' : 'rgb(255, 255, 255)';
}

/**
 * Whether `element` paints anything itself, unlike a wrapper.
 * @param {Element} element
 */
export const isPainted = (element) =>
  element.matches(`${ATOMIC_ELEMENT_SELECTOR},i`) || getDirectTextNodes(element).length > 0 || hasVisibleBox(element);

/** @param {Element} element */
export function occupiesSpace(element) {
  if (element.localName === LAYER_TAG) return false;
  const { w, h } = getBox(element);
  const isBoxless = getComputedStyle(element).display === 'contents';
  return w * h > 1 && (isBoxless || element.checkVisibility({ visibilityProperty: true, opacityProperty: true }));
}

/** @param {Element} element */
export function hasVisibleBox(element) {
  const { backgroundColor, backgroundImage, borderWidth, boxShadow } = getComputedStyle(element);
  return `${backgroundColor} ${backgroundImage} ${borderWidth} ${boxShadow}` !== 'rgba(0, 0, 0, 0) none 0px none';
}

/** @param {Element} element */
function getDirectTextNodes(element) {
  const texts = [];
  for (
    let child = element.firstChild, visitCount = 0;
    child && visitCount < MAX_VISITS;
    child = child.nextSibling, visitCount++
  ) {
    if (child instanceof Text && child.data.trim()) texts.push(child);
  }
  return texts;
}

/**
 * Returns the first visible text nodes in `element`. Text that the user typed into a field is not included.
 * @param {Element} element
 */
function getLeadingTextNodes(element) {
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  const texts = [];
  for (let visitCount = 0; visitCount < MAX_VISITS && walker.nextNode(); visitCount++) {
    const text = /** @type {Text} */ (walker.currentNode);
    const parent = text.parentElement;
    if (text.data.trim() && parent?.localName !== 'textarea' && parent?.checkVisibility()) texts.push(text);
  }
  return texts;
}

/** @param {Element} element */
function getTextExcerpt(element) {
  const fragments = getLeadingTextNodes(element).map((text) => text.data.slice(0, 4 * MAX_TEXT_LENGTH));
  return collapseWhitespace(fragments.join(' '), MAX_TEXT_LENGTH);
}

/** @param {Element} element */
function countLines(element) {
  let [lineCount, bottom] = [0, -Infinity];
  const range = new Range();
  for (const text of getLeadingTextNodes(element)) {
    range.selectNodeContents(text);
    for (const { y, height } of range.getClientRects()) {
      if (y + height * 0.75 > bottom) [lineCount, bottom] = [lineCount + 1, y + height];
    }
  }
  return lineCount;
}
