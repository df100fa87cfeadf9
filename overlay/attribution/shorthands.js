// Determines which properties can set a longhand, and which elements are matched by the same rules.

import { getLonghands } from '../probe/style.js';
import { getParent } from '../probe/dom.js';

/** @type {Map<string, string[]> | undefined} */
let settersByLonghand;

/**
 * Builds the map from each longhand to the properties that set it, by expanding every property the browser supports.
 */
function buildSetterTable() {
  /** @type {Map<string, string[]>} */
  const table = new Map();
  const { style } = document.createElement('div');
  for (const key in style) {
    const property = key.replace(/[A-Z]|^webkit/g, (start) => `-${start.toLowerCase()}`);
    for (const longhand of getLonghands(property, style))
      table.set(longhand, [...(table.get(longhand) ?? []), property]);
  }
  return table;
}

/**
 * Returns the logical names of a physical `longhand`, and the reverse, in the writing mode of `element`.
 * @param {Element} element
 * @param {string} longhand
 */
function getWritingModeAliases(element, longhand) {
  const { writingMode, direction } = getComputedStyle(element);
  const isHorizontal = writingMode === 'horizontal-tb';
  const blockSides = isHorizontal
    ? ['top', 'bottom']
    : writingMode.endsWith('rl')
      ? ['right', 'left']
      : ['left', 'right'];
  const inlineSides = isHorizontal ? ['left', 'right'] : ['top', 'bottom'];
  if (direction === 'rtl') inlineSides.reverse();
  const names = [
    ['inline-size', isHorizontal ? 'width' : 'height'],
    ['block-size', isHorizontal ? 'height' : 'width'],
  ];
  ['start', 'end'].forEach((edge, edgeIndex) => {
    names.push([`inset-block-${edge}`, blockSides[edgeIndex]], [`inset-inline-${edge}`, inlineSides[edgeIndex]]);
    names.push([`-block-${edge}`, `-${blockSides[edgeIndex]}`], [`-inline-${edge}`, `-${inlineSides[edgeIndex]}`]);
    ['start', 'end'].forEach((inlineEdge, inlineIndex) => {
      const corner = isHorizontal
        ? [blockSides[edgeIndex], inlineSides[inlineIndex]]
        : [inlineSides[inlineIndex], blockSides[edgeIndex]];
      names.push([`border-${edge}-${inlineEdge}-radius`, `border-${corner.join('-')}-radius`]);
    });
  });
  return names.flatMap(([logical, physical]) => [
    longhand.replace(logical, physical),
    longhand.replace(physical, logical),
  ]);
}

/** @type {Map<string, string[]>} */
const setterCache = new Map();

/**
 * Returns every property that sets `longhand` on `element`: itself, shorthands, aliases and logical names.
 * @param {Element} element
 * @param {string} longhand
 * @returns {string[]}
 */
export function getSetterProperties(element, longhand) {
  if (longhand.startsWith('--')) return [longhand];
  const { writingMode, direction } = getComputedStyle(element);
  const key = `${writingMode} ${direction} ${longhand}`;
  let setters = setterCache.get(key);
  if (!setters) {
    const table = (settersByLonghand ??= buildSetterTable());
    const names = [longhand, ...getWritingModeAliases(element, longhand)];
    setterCache.set(
      key,
      (setters = [...new Set([longhand, ...names.flatMap((name) => table.get(name) ?? []), 'all'])]),
    );
  }
  return setters;
}

/**
 * Groups the elements that match the same rules, as do their ancestors, so that the binary queries one element per
 * group.
 * @param {Element[]} elements
 * @returns {Map<Element, Element>} the first element of each element's group. Empty if a style sheet cannot be read.
 */
export function findStyleDuplicates(elements) {
  /** @type {Map<Element, string>} */
  const matchedRules = new Map();
  let lastId = 0;
  /** @type {(rules: CSSRuleList, outer: string) => void} */
  const visitRules = (rules, parentSelector) => {
    for (const rule of rules) {
      // The selector alone does not determine whether these rules apply.
      if (rule instanceof CSSContainerRule || rule instanceof CSSScopeRule) throw new RangeError();
      let selector = parentSelector;
      if (rule instanceof CSSStyleRule) {
        selector = parentSelector
          ? rule.selectorText.replace(/(?<!\\)&/g, `:is(${parentSelector})`)
          : rule.selectorText;
        // Tags and classes are compared below, so a selector that contains nothing else need not be evaluated.
        const matches = /[#[:+~]/.test(selector) ? document.querySelectorAll(selector) : [];
        lastId++;
        for (const match of matches) matchedRules.set(match, `${matchedRules.get(match) ?? ''} ${lastId}`);
      }
      if (rule instanceof CSSImportRule && rule.styleSheet) visitRules(rule.styleSheet.cssRules, '');
      else if (rule instanceof CSSStyleRule || rule instanceof CSSGroupingRule) visitRules(rule.cssRules, selector);
    }
  };
  try {
    for (const sheet of [...document.styleSheets, ...document.adoptedStyleSheets]) visitRules(sheet.cssRules, '');
  } catch {
    return new Map();
  }
  /** @type {Map<string, Element>} */
  const firstByKey = new Map();
  /** @type {(element: Element | null) => string} */
  const getGroupKey = (element) => {
    if (!element) return '';
    if (element.getRootNode() !== document || element.shadowRoot || element.localName.includes('-'))
      return String(++lastId);
    const attributes = ['class', 'style', 'type', 'hidden'].map((name) => element.getAttribute(name));
    return JSON.stringify([element.localName, attributes, matchedRules.get(element)]) + getGroupKey(getParent(element));
  };
  const pairWithFirst = (/** @type {Element} */ element) => {
    const groupKey = getGroupKey(element);
    if (!firstByKey.has(groupKey)) firstByKey.set(groupKey, element);
    return /** @type {const} */ ([element, firstByKey.get(groupKey) ?? element]);
  };
  return new Map(elements.map(pairWithFirst));
}
