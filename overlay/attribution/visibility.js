// Finds the properties that cause low text contrast, and those that make an element invisible.

import { toSrgb } from '../probe/style.js';
import { LAYER_TAG, getBox, getChildren, getAncestors, isOverlapping, getRoot } from '../probe/dom.js';
import { scaleWeights } from './candidate.js';
import { findSetProperties, findSizeCandidates } from './sizes.js';
import { getPixelValue, getResolvedValue } from './spacing.js';

/** @typedef {import('./candidate.js').CandidateProperty} CandidateProperty */

const MAX_TEXT_ELEMENTS = 200;

/**
 * Returns the color in `property` as `[red, green, blue, alpha]`.
 * @type {(element: Element, property: string) => number[]}
 */
const getColorChannels = (element, property) =>
  [...(toSrgb(getResolvedValue(element, property)).match(/[\d.]+/g) ?? [0, 0, 0, 0]), 1].map(Number);

/**
 * Approximates luminance, which is enough to rank texts by contrast. The verdict uses measured pixels instead.
 * @param {number[]} channels
 */
const estimateLuminance = ([red, green, blue]) => 0.21 * red + 0.72 * green + 0.07 * blue;

/**
 * @param {Element} root
 * @returns {CandidateProperty[]} the candidates for the text with the lowest contrast in `root`
 */
export function findContrastCandidates(root) {
  const hasText = (/** @type {Element} */ element) =>
    element.checkVisibility() && getChildren(element).some((child) => child instanceof Text && child.data.trim());
  const textElements = [root, ...root.querySelectorAll('*')].slice(0, MAX_TEXT_ELEMENTS).filter(hasText);
  const texts = (textElements.length ? textElements : [root]).map((element) => {
    const ancestors = getAncestors(element);
    const hasBackgroundImage = (/** @type {Element} */ ancestor) =>
      getResolvedValue(ancestor, 'background-image') !== 'none';
    const backgroundElement = ancestors.find(
      (ancestor) => hasBackgroundImage(ancestor) || getColorChannels(ancestor, 'background-color')[3] > 0,
    );
    const hasFillColor = getResolvedValue(element, '-webkit-text-fill-color') !== getResolvedValue(element, 'color');
    const colorProperty = element instanceof SVGElement ? 'fill' : hasFillColor ? '-webkit-text-fill-color' : 'color';
    const [textChannels, translucentAncestors] = [
      getColorChannels(element, colorProperty),
      ancestors.filter((ancestor) => getPixelValue(ancestor, 'opacity') < 1),
    ];
    const opacity = translucentAncestors.reduce((product, ancestor) => product * getPixelValue(ancestor, 'opacity'), 1);
    const backgroundLuminance = backgroundElement
      ? estimateLuminance(getColorChannels(backgroundElement, 'background-color'))
      : 255;
    const distance = Math.abs(estimateLuminance(textChannels) - backgroundLuminance);
    // Of the two colors, the one that is closer to black or white has less range left to increase the contrast.
    const getHeadroom = (/** @type {number} */ luminance) => Math.min(luminance, 255 - luminance);
    const isBackgroundCause =
      getHeadroom(estimateLuminance(textChannels)) < Math.min(45, getHeadroom(backgroundLuminance)) &&
      textChannels[3] === 1;
    const candidates = [
      { element, property: colorProperty, weight: 1 },
      ...translucentAncestors.map((ancestor) => ({
        element: ancestor,
        property: 'opacity',
        weight: distance > 140 ? 1.3 : 0.6,
      })),
    ];
    if (backgroundElement) {
      const property = hasBackgroundImage(backgroundElement) ? 'background-image' : 'background-color';
      candidates.push({ element: backgroundElement, property, weight: isBackgroundCause ? 1.2 : 0.7 });
    }
    return { candidates, legibility: distance * textChannels[3] * opacity };
  });
  return texts.sort((a, b) => a.legibility - b.legibility)[0].candidates;
}

/**
 * @param {Element} element an invisible element
 * @returns {CandidateProperty[]}
 */
export function findHidingCandidates(element) {
  const ancestors = getAncestors(element);
  /** @type {(property: string, hides: (value: string) => boolean, weight: number) => CandidateProperty[]} */
  const findInAncestors = (property, isHiding, weight) =>
    ancestors
      .filter((ancestor) => isHiding(getResolvedValue(ancestor, property)))
      .map((ancestor) => ({ element: ancestor, property, weight }));
  const definiteCauses = [
    ...findInAncestors('display', (value) => value === 'none', 1),
    ...findInAncestors('content-visibility', (value) => value === 'hidden', 1),
    ...findInAncestors('visibility', (value) => value !== 'visible', 1).filter(
      (candidate) => candidate.element === element,
    ),
    ...findInAncestors('opacity', (value) => Number(value) < 0.35, 1),
  ];
  if (definiteCauses.length) return definiteCauses;

  const box = getBox(element);
  const clippingAncestors = ancestors
    .slice(1)
    .filter((ancestor) => getResolvedValue(ancestor, 'overflow') !== 'visible' && !ancestor.matches('html,body'));
  const collapsedSizeCandidates = [element, ...clippingAncestors].flatMap((ancestor) => [
    ...(getBox(ancestor).w < 2 ? findSizeCandidates(ancestor, 'width', true) : []),
    ...(getBox(ancestor).h < 2 ? findSizeCandidates(ancestor, 'height', true) : []),
    ...(Math.min(getBox(ancestor).w, getBox(ancestor).h) < 2 ? findZeroSizeCandidates(ancestor) : []),
  ]);
  const excludingAncestors = clippingAncestors.filter((ancestor) => !isOverlapping(getBox(ancestor), box));
  const isOffscreen =
    excludingAncestors.length || box.x + box.w + scrollX <= 0 || box.y + box.h + scrollY <= 0 || box.x >= innerWidth;
  const offsetProperties = ['left', 'top', 'right', 'bottom', 'margin-left', 'margin-top'];
  const offsetCandidates = (isOffscreen ? ancestors : []).flatMap((ancestor) =>
    findSetProperties(ancestor, offsetProperties, 1.1).filter(
      ({ property }) => Math.abs(getPixelValue(ancestor, property)) >= Math.min(box.w, box.h),
    ),
  );
  const isActiveValue = (/** @type {string} */ value) => !/^(none|auto)$/.test(value);
  return [
    ...collapsedSizeCandidates,
    ...offsetCandidates,
    ...['clip-path', 'clip', 'mask-image', 'filter'].flatMap((property) =>
      findInAncestors(property, isActiveValue, 0.9),
    ),
    ...['transform', 'translate', 'scale'].flatMap((name) =>
      findInAncestors(name, isActiveValue, isOffscreen || collapsedSizeCandidates.length ? 1.15 : 0.3),
    ),
    ...excludingAncestors.flatMap((ancestor) => [
      { element: ancestor, property: 'overflow-y', weight: 0.6 },
      ...findSetProperties(ancestor, ['height', 'max-height'], 0.7),
    ]),
    ...findOcclusionCandidates(element),
    ...scaleWeights(findContrastCandidates(element), 0.2),
  ];
}

/** @type {(element: Element) => CandidateProperty[]} */
const findZeroSizeCandidates = (element) =>
  ['max-height', 'max-width', 'font-size']
    .filter((property) => getResolvedValue(element, property) === '0px')
    .map((property) => ({ element, property, weight: 1.2 }));

/**
 * Returns the properties that position the element covering the center of `element`. A covering element that ignores
 * pointer events is not detected.
 * @param {Element} element
 * @returns {CandidateProperty[]}
 */
function findOcclusionCandidates(element) {
  const { x, y, w, h } = getBox(element);
  const stack = getRoot(element).elementsFromPoint(x + w / 2, y + h / 2);
  const topElement = stack.find((hitElement) => hitElement.localName !== LAYER_TAG);
  if (!topElement || getAncestors(topElement).includes(element) || getAncestors(element).includes(topElement))
    return [];
  const coverAncestors = getAncestors(topElement).filter((ancestor) => !getAncestors(element).includes(ancestor));
  const cover =
    coverAncestors.findLast((ancestor) => getResolvedValue(ancestor, 'position') !== 'static') ?? topElement;
  return [
    ...findSetProperties(cover, ['z-index'], 1),
    ...(getResolvedValue(cover, 'position') === 'static'
      ? []
      : [{ element: cover, property: 'position', weight: 0.95 }]),
    ...findSetProperties(cover, ['margin-top', 'margin-left', 'transform'], 0.5),
  ];
}
