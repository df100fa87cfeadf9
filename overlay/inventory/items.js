// Lists the page's items in tree order: its text runs, controls, images and painted boxes.

import { Box, combineHashes, createViewportContainers, isInputButton } from './boxes.js';
import { UNBOUNDED, getHeight, getWidth, translateEdges } from './edges.js';
import { findGlyphStyle } from './icons.js';
import {
  EDITABLE_SELECTOR,
  LAYER_TAG,
  computeHash,
  getChildren,
  getShadowRoot,
  isElement,
  isText,
} from '../probe/dom.js';
import { measureTextMetrics } from '../probe/text_metrics.js';

/** @typedef {import('./edges.js').Edges} Edges */

/**
 * @typedef {object} Item
 * @property {'text' | 'control' | 'image' | 'box'} kind
 * @property {number} index
 * @property {Box} box the element, or the parent of a text
 * @property {number} contentHash of the text, the URL of an image, or the signature of another element
 * @property {number} pathHash
 * @property {number} length the number of characters of a text
 * @property {boolean} isWord whether it is a text with a letter or a digit
 * @property {CSSStyleDeclaration | null} glyphStyle the style of the generated text of an empty element
 * @property {Edges[]} rects the box, or for each line of a text the band that its letters occupy
 * @property {number} fontSize as rendered, in pixels
 * @property {import('./boxes.js').Container} container
 * @property {Box | null} hider
 * @property {'rendered' | 'hidden' | 'unknown'} state
 */

/**
 * @typedef {object} PageTree
 * @property {Item[]} items
 * @property {Map<Element, Box>} boxes
 * @property {import('./boxes.js').Container} page
 * @property {import('./boxes.js').Container} fixed
 */

/** The rest of a larger page is not measured. */
const MAX_ELEMENT_COUNT = 50_000;
const MAX_DEPTH = 400;
/** The height of a line's letters without their descenders, as a ratio of the font size. */
export const INK_HEIGHT_RATIO = 0.72;
const MIN_VISIBLE_PX = 1;

const UNRENDERED_TAGS = new Set([...'head script style template noscript datalist br wbr'.split(' '), LAYER_TAG]);
const CONTROL_TAGS = new Set('button input select textarea progress meter'.split(' '));
const IMAGE_TAGS = new Set('img svg video canvas iframe object embed'.split(' '));
export const TEXT_INPUT_TYPE = /^(text|search|email|url|tel|password|number)$/;

/**
 * Returns the hash and the length of `text` with its white space collapsed. All digits hash alike, so that a clock or a
 * counter stays the same item. One loop is several times faster than `computeHash` after two replacements.
 * @param {string} text
 */
function summarizeText(text) {
  let hash = 0x811c9dc5;
  let length = 0;
  let isAfterSpace = false;
  for (let i = 0; i < text.length; i++) {
    const code = text.charCodeAt(i);
    if (code <= 32 || (code > 127 && /\s/.test(text[i]))) {
      isAfterSpace = length > 0;
      continue;
    }
    if (isAfterSpace) hash = Math.imul(hash ^ 32, 0x01000193);
    hash = Math.imul(hash ^ (code >= 48 && code <= 57 ? 48 : code), 0x01000193);
    length += isAfterSpace ? 2 : 1;
    isAfterSpace = false;
  }
  return { hash: hash >>> 0, length };
}

/** @param {string} text */
export const hashText = (text) => summarizeText(text).hash;

/**
 * @param {Set<Element> | null} includedElements if given, all other elements are omitted with their subtrees
 * @returns {PageTree}
 */
export function buildPageTree(includedElements = null) {
  /** @type {PageTree} */
  const tree = { ...createViewportContainers(), items: [], boxes: new Map() };
  // The range is reused, because the document updates each live range on every mutation.
  const [range, maxDepth] = [new Range(), document.designMode === 'on' ? 0 : MAX_DEPTH];
  /** @type {(element: Element, tag: string, parent: Box | null, childIndex: number) => void} */
  const visitElement = (element, tag, parent, childIndex) => {
    const box = new Box(element, tag, parent, childIndex, tree);
    box.start = tree.items.length;
    if (addElementItems(tree, box) && box.depth < maxDepth) {
      // Following sibling links is several times faster than listing the children.
      const flatChildren = tag === 'slot' || getShadowRoot(element) ? getChildren(element).values() : null;
      let elementCount = 0;
      let child = flatChildren ? flatChildren.next().value : element.firstChild;
      for (; child; child = flatChildren ? flatChildren.next().value : child.nextSibling) {
        if (isText(child)) addText(tree, box, child, range);
        else if (isElement(child) && (includedElements?.has(child) ?? true)) {
          const childTag = child.localName;
          if (!UNRENDERED_TAGS.has(childTag) && tree.boxes.size < MAX_ELEMENT_COUNT)
            visitElement(child, childTag, box, elementCount++);
        }
      }
    }
    box.end = tree.items.length;
    box.lastOrder = tree.boxes.size - 1;
  };
  visitElement(document.documentElement, document.documentElement.localName, null, 0);
  return tree;
}

/**
 * Adds the items that the element of `box` itself makes, and returns whether its children can make more.
 * @param {PageTree} tree
 * @param {Box} box
 */
function addElementItems(tree, box) {
  const { element, tag } = box;
  if (IMAGE_TAGS.has(tag)) {
    const source = tag === 'img' && element.getAttribute('src');
    const item = addItem(tree, 'image', box, source ? computeHash(source) : box.signatureHash, [box.rect]);
    if (element instanceof HTMLImageElement) {
      // A broken image with an empty `alt` has no area, although no style hides it.
      const isCollapsed = source && !element.naturalWidth && item.hider === box && !box.hider && !box.invisibleRoot;
      if (!element.complete) item.state = 'unknown';
      else if (isCollapsed) [item.state, item.hider] = ['rendered', null];
    }
    return false;
  }
  // What the user typed is neither read nor hashed.
  if (CONTROL_TAGS.has(tag) || (box.attributeNames.includes('contenteditable') && element.matches(EDITABLE_SELECTOR))) {
    addItem(tree, 'control', box, box.signatureHash, [box.rect]);
    if (tag === 'button') return true;
    if (element instanceof HTMLInputElement || element instanceof HTMLSelectElement) addFieldText(tree, box, element);
    return false;
  }
  const glyphStyle = findGlyphStyle(box);
  if (glyphStyle || box.hasPaintedEdge || box.backgroundUrl || tag === 'table')
    addItem(tree, 'box', box, box.signatureHash, [box.rect]).glyphStyle = glyphStyle;
  return true;
}

/** @type {(rect: Edges, clip: Edges) => boolean} */
const isVisibleIn = (rect, clip) =>
  Math.min(rect.right, clip.right) - Math.max(rect.left, clip.left) >= MIN_VISIBLE_PX &&
  Math.min(rect.bottom, clip.bottom) - Math.max(rect.top, clip.top) >= MIN_VISIBLE_PX;

/**
 * Returns the box that hides all of `rects`, which are those of an item in `box`.
 * @param {Box} box
 * @param {Edges[]} rects
 * @param {import('./boxes.js').Limits} clip
 */
function findClipper(box, rects, clip) {
  if (!rects.some((rect) => isVisibleIn(rect, UNBOUNDED))) return box;
  const { left, top, right } = rects[0];
  const sideIndex = right <= clip.left + 1 ? 0 : left >= clip.right - 1 ? 2 : top < clip.top ? 1 : 3;
  return clip.owners[sideIndex] ?? box.positionedRoot ?? box;
}

/**
 * @param {PageTree} tree
 * @param {Item['kind']} kind
 * @param {Box} box
 * @param {number} contentHash
 * @param {Edges[]} rects
 */
function addItem(tree, kind, box, contentHash, rects) {
  const container = kind === 'text' ? box.inner : box.outer;
  const { clip } = container;
  let hider = box.hider ?? box.invisibleRoot;
  if (!hider && !rects.some((rect) => isVisibleIn(rect, clip))) hider = findClipper(box, rects, clip);
  /** @type {Item} */
  const item = {
    kind,
    index: tree.items.length,
    box,
    contentHash,
    pathHash: combineHashes(box.pathHash, kind.length),
    length: 0,
    isWord: false,
    glyphStyle: null,
    rects,
    fontSize: 0,
    container,
    hider,
    state: box.isSkipped ? 'unknown' : hider ? 'hidden' : 'rendered',
  };
  tree.items.push(item);
  return item;
}

/**
 * @param {PageTree} tree
 * @param {Box} box
 * @param {string} text
 * @param {Edges[]} lines each is narrowed to the band that its letters occupy
 * @param {number} fontSize
 */
function addTextItem(tree, box, text, lines, fontSize) {
  const radius = (fontSize * INK_HEIGHT_RATIO) / 2;
  for (const line of lines) {
    const center = (line.top + line.bottom) / 2;
    line.top = center - radius;
    line.bottom = center + radius;
  }
  const { hash, length } = summarizeText(text);
  const item = addItem(tree, 'text', box, hash, lines);
  item.length = length;
  item.isWord = /[\p{L}\p{N}]/u.test(text);
  item.fontSize = fontSize;
}

/**
 * @param {PageTree} tree
 * @param {Box} box
 * @param {Text} node
 * @param {Range} range
 */
function addText(tree, box, node, range) {
  const text = node.data;
  if (!/\S/.test(text)) return;
  if (box.hider || box.isSkipped) return addTextItem(tree, box, text, [], 0);
  range.selectNodeContents(node);
  const { offsetX, offsetY } = box.inner.space;
  const lines = [];
  const clientRects = range.getClientRects();
  for (let i = 0, { length } = clientRects; i < length; i++) {
    const line = translateEdges(clientRects[i], offsetX, offsetY);
    if (line.right > line.left) lines.push(line);
  }
  let fontSize = parseFloat(box.style.fontSize);
  const heightRatio = lines.length ? getHeight(lines[0]) / fontSize : 1;
  // The height of a line's box is about 1.2 times its font size, unless a transform or `zoom` scales it.
  if ((heightRatio < 1 || heightRatio > 1.4) && box.element instanceof HTMLElement && box.element.offsetHeight)
    fontSize *= Math.min(getHeight(box.rect) / box.element.offsetHeight, getWidth(box.rect) / box.element.offsetWidth);
  addTextItem(tree, box, text, lines, fontSize);
}

/**
 * Returns the placeholder of a text field, whether or not it shows now, the label of a button, or the default option.
 * @param {HTMLInputElement | HTMLSelectElement} field
 */
function getFieldText(field) {
  if (field instanceof HTMLInputElement)
    return isInputButton(field) ? field.defaultValue : TEXT_INPUT_TYPE.test(field.type) ? field.placeholder : '';
  const option = [...field.options].find(({ defaultSelected }) => defaultSelected) ?? field.options[0];
  return field.multiple || field.size > 1 ? '' : (option?.label ?? '');
}

/**
 * @param {PageTree} tree
 * @param {Box} box
 * @param {HTMLInputElement | HTMLSelectElement} field
 */
function addFieldText(tree, box, field) {
  const text = getFieldText(field);
  if (!text.trim()) return;
  if (box.hider || box.isSkipped) return addTextItem(tree, box, text, [], 0);
  const { style, rect } = box;
  const scale = getWidth(rect) / (field.offsetWidth || 1);
  const start = rect.left + (field.clientLeft + parseFloat(style.paddingLeft)) * scale;
  const end = rect.left + (field.clientLeft + field.clientWidth - parseFloat(style.paddingRight)) * scale;
  const width =
    measureTextMetrics(text, TEXT_INPUT_TYPE.test(field.type) ? getComputedStyle(field, '::placeholder') : style)
      .width * scale;
  const alignment = style.textAlign.replace(style.direction === 'rtl' ? 'start' : 'end', 'right');
  const left =
    start + Math.max(0, end - start - width) * (alignment === 'center' ? 0.5 : Number(alignment === 'right'));
  addTextItem(tree, box, text, [{ ...rect, left, right: left + width }], parseFloat(style.fontSize) * scale);
}
