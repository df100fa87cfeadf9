// Determines which of an element's styles affect what it paints.

import { toSrgb } from './style.js';

const SIDES = ['top', 'right', 'bottom', 'left'];

/** Properties that are painted regardless of the element's content. */
const BOX_STYLES = `background-color background-image box-shadow filter backdrop-filter clip-path mask-image
  border-image-source mix-blend-mode transform rotate scale`.split(/\s+/);
const BACKGROUND_STYLES = 'background-size background-position background-repeat background-clip'.split(' ');
const CORNER_STYLES = 'top-left top-right bottom-right bottom-left'
  .split(' ')
  .map((corner) => `border-${corner}-radius`);
/** Properties that are painted only if the element contains text. */
const TEXT_STYLES = `color font-family font-size font-weight font-style font-stretch font-variant line-height
  font-feature-settings font-variation-settings letter-spacing word-spacing text-transform text-shadow text-overflow
  -webkit-text-fill-color -webkit-text-stroke-width`.split(/\s+/);
const DECORATION_STYLES = ['text-decoration', 'text-underline-offset'];
const SHAPE_STYLES = `fill fill-opacity fill-rule stroke stroke-width stroke-opacity stroke-dasharray stroke-dashoffset
  stroke-linecap stroke-linejoin d r rx ry`.split(/\s+/);
const CONTROL_STYLES = 'appearance accent-color color-scheme text-align resize'.split(' ');
const IMAGE_STYLES = 'object-fit object-position image-rendering'.split(' ');

/** Properties whose visible effect depends on more than the element's own style. */
const MINOR_STYLES = `overflow z-index background-blend-mode background-origin border-image mask column-rule perspective
  scrollbar-color text-emphasis -webkit-text-stroke-color paint-order vector-effect counter-reset`.split(/\s+/);

/** Matches values that paint nothing. They are omitted to keep the signature small. */
const UNPAINTED_VALUE = /^(none|normal|auto|0px|rgba\(\d+, \d+, \d+, 0\)|)$/;

/**
 * Returns the styles that are painted on the box of an element or pseudo-element. A border color is included only if
 * there is a border, so that a style with no visible effect never counts as a change.
 * @param {Element} element
 * @param {CSSStyleDeclaration} style
 * @returns {Record<string, string>}
 */
export function getBoxPaint(element, style) {
  /** @type {Record<string, string>} */
  const paint = {};
  const addProperties = (/** @type {string[]} */ names) => Object.assign(paint, getPaintedValues(style, names));
  addProperties(BOX_STYLES);
  if (paint['background-image']) addProperties(BACKGROUND_STYLES);
  const isOpaque = /^[a-z-]+-gradient\(/.test(paint['background-image']) && !/rgba|url/.test(paint['background-image']);
  if (isOpaque && !paint['background-size'] && style.backgroundBlendMode === 'normal') delete paint['background-color'];
  if (style.borderStyle !== 'none' || style.outlineStyle !== 'none') {
    for (const prefix of [...SIDES.map((side) => `border-${side}`), 'outline']) {
      const [lineStyle, width, color] = ['style', 'width', 'color'].map((part) =>
        style.getPropertyValue(`${prefix}-${part}`),
      );
      // The browser rounds a width down to integer device pixels, so the value depends on the device pixel ratio.
      const isPainted = lineStyle !== 'none' && parseFloat(width) > 0 && !UNPAINTED_VALUE.test(color);
      if (isPainted) paint[prefix] = `${Math.ceil(parseFloat(width) - 0.01)}px ${lineStyle} ${toSrgb(color)}`;
    }
    if (paint.outline) addProperties(['outline-offset']);
  }
  const isMedia = element.matches('img,video,canvas,iframe');
  if (isMedia || Object.keys(paint).length || style.overflow !== 'visible') addProperties(CORNER_STYLES);
  if (style.opacity !== '1') paint.opacity = style.opacity;
  if (style.textDecorationLine !== 'none') addProperties(DECORATION_STYLES);
  if (isMedia) addProperties(IMAGE_STYLES);
  if (element instanceof SVGGraphicsElement && !(element instanceof SVGSVGElement)) addProperties(SHAPE_STYLES);
  if (isControl(element)) addProperties(CONTROL_STYLES);
  return paint;
}

/**
 * Returns the styles that apply to text directly inside an element.
 * @param {CSSStyleDeclaration} style
 */
export function getTextPaint(style) {
  const paint = getPaintedValues(style, TEXT_STYLES);
  if (paint['-webkit-text-fill-color'] === paint.color) delete paint['-webkit-text-fill-color'];
  return paint;
}

/**
 * @param {CSSStyleDeclaration} style
 * @param {string[]} names
 */
function getPaintedValues(style, names) {
  /** @type {Record<string, string>} */
  const values = {};
  for (const name of names) {
    const value = style.getPropertyValue(name);
    if (!UNPAINTED_VALUE.test(value)) values[name] = toSrgb(value);
  }
  return values;
}

/** @param {CSSStyleDeclaration} style */
export const serializeMinorStyles = (style) => MINOR_STYLES.map((name) => style.getPropertyValue(name)).join();

/** @param {Element} element */
export const isControl = (element) => ['input', 'textarea', 'select', 'progress', 'meter'].includes(element.localName);

/**
 * Whether `paint` includes a background, border or box shadow, which makes the edges of the box visible.
 * @param {Record<string, string>} paint
 */
export const paintsBox = (paint) => Object.keys(paint).some((name) => /^(background|border|box-shadow)/.test(name));

/**
 * Whether `element` is a field whose value differs from its default value.
 * @param {Element} element
 * @returns {element is HTMLInputElement | HTMLTextAreaElement}
 */
export const hasUserInput = (element) =>
  (element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement) &&
  element.value !== element.defaultValue;

/**
 * Returns how many pixels the shadows, outline and filters in `paint` extend beyond the box.
 * @param {Record<string, string>} paint
 */
export function measurePaintOverflow(paint) {
  const effects = ['box-shadow', 'text-shadow', 'filter', 'outline', 'outline-offset'].map((name) => paint[name] ?? '');
  const extents = effects
    .join(' ')
    .replace(/rgba?\([^)]*\)/g, '')
    .split(',')
    .map((effect) =>
      (effect.includes('inset') ? [] : (effect.match(/[\d.]+(?=px)/g) ?? [])).reduce((sum, px) => sum + Number(px), 0),
    );
  return Math.max(0, ...extents);
}

/**
 * Returns the non-default positioning properties of `element`, as computed values rather than resolved pixels.
 * @param {Element} element
 * @returns {Record<string, string>}
 */
export function getPositionStyles(element) {
  const computed = element.computedStyleMap();
  const names = [
    ...SIDES.map((side) => `margin-${side}`),
    ...SIDES,
    'translate',
    'float',
    'align-self',
    'justify-self',
    'order',
  ];
  const values = names.map((name) => [name, String(computed.get(name))]);
  return Object.fromEntries(
    values.filter(([name, value]) => !(name.startsWith('margin') ? /^0px$/ : /^(auto|none|0)$/).test(value)),
  );
}
