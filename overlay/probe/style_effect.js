// Tests whether a declaration does anything: it is reverted for one capture, unless its effect is in no screenshot.

import { getAncestors, getBox, getElement, getParent } from './dom.js';
import { registerUndo } from './lease.js';
import { hashPosition } from './signature.js';
import { findStyleCarriers } from './style_carriers.js';

const GENERIC_FONT_FAMILY = /^(serif|sans-serif|monospace|cursive|fantasy|math|system-ui|ui-[a-z-]+)$/;
/** The aliases of the system font, which a list has one of for each platform. */
const SYSTEM_FONT_ALIAS = /^(-apple-system|BlinkMacSystemFont)$/;

/** @type {Array<() => void>} */
let restoreCallbacks = [];

/**
 * Gives the elements that draw each property of `declarations` its value, until `restoreStyles` or the lease's end.
 * @param {number} handle
 * @param {Array<[string, string]>} declarations
 * @returns {boolean} whether that moved or resized the element, or moved its neighbors
 */
export function revertStyles(handle, declarations) {
  registerUndo(restoreStyles);
  const element = getElement(handle);
  const describeLayout = () => `${hashPosition(element)} ${getBox(element).w} ${getBox(element).h}`;
  const layout = describeLayout();
  const targets = declarations.map(([property]) => new Set([element, ...findStyleCarriers(element, property)]));
  declarations.forEach(([property, value], index) => {
    for (const target of targets[index]) {
      if (!(target instanceof HTMLElement || target instanceof SVGElement)) continue;
      const [cssText, hasAttribute] = [target.style.cssText, target.hasAttribute('style')];
      restoreCallbacks.push(() => {
        target.style.cssText = `${cssText};transition:none!important`;
        getComputedStyle(target).getPropertyValue(property);
        target.style.cssText = cssText;
        // Reading the attribute first makes the browser synchronize it, or it would come back empty.
        if (!hasAttribute && target.getAttribute('style') !== null) target.removeAttribute('style');
      });
      target.style.setProperty('transition', 'none', 'important');
      target.style.setProperty(property, value, 'important');
    }
  });
  return layout !== describeLayout();
}

export function restoreStyles() {
  for (const restore of restoreCallbacks.reverse()) restore();
  restoreCallbacks = [];
}

/**
 * Whether the first font family of `element` draws any of its text.
 * @param {Element} element
 */
function usesFirstFontFamily(element) {
  const { fontFamily, fontWeight, fontStyle } = getComputedStyle(findStyleCarriers(element, 'font-family')[0]);
  const [family] = fontFamily.match(/^("(\\.|[^"])*"|[^,]+)/) ?? [fontFamily];
  const context = document.createElement('canvas').getContext('2d');
  if (!context || GENERIC_FONT_FAMILY.test(family) || SYSTEM_FONT_ALIAS.test(family)) return true;
  // A font that has the widths of the fallback, as Chinese fonts do, still differs in its ascent.
  const measureText = (/** @type {string} */ families) => {
    context.font = `${fontStyle} ${fontWeight} 72px ${families}`;
    const { width, fontBoundingBoxAscent } = context.measureText(element.textContent?.slice(0, 200) || 'Ag');
    return `${width} ${fontBoundingBoxAscent}`;
  };
  return ['serif', 'monospace'].some((fallback) => measureText(`${family}, ${fallback}`) !== measureText(fallback));
}

/**
 * Whether scrolling can make `element` stick: it has an inset, room in its parent, and a scroll container that scrolls.
 * @param {Element} element
 */
function canStick(element) {
  const style = getComputedStyle(element);
  const isScrollContainer = (/** @type {Element} */ ancestor) =>
    ancestor !== document.documentElement &&
    !(ancestor === document.body && getComputedStyle(document.documentElement).overflow === 'visible') &&
    /auto|scroll|hidden/.test(getComputedStyle(ancestor).overflow);
  const ancestors = getAncestors(element).slice(1);
  const scroller = ancestors.find(isScrollContainer);
  const isTablePart = style.display.startsWith('table-');
  const parent = isTablePart
    ? element.closest('table')
    : ancestors.find((ancestor) => getComputedStyle(ancestor).display !== 'contents');
  const container = parent ?? getParent(element) ?? element;
  const [box, containerBox] = [getBox(element), getBox(container)];
  const axes = /** @type {const} */ ([
    [['top', 'bottom'], 'h', 'scrollHeight', 'clientHeight'],
    [['left', 'right'], 'w', 'scrollWidth', 'clientWidth'],
  ]);
  return axes.some(([sides, size, scrollSize, clientSize]) => {
    const containerStyle = getComputedStyle(container);
    const padding = sides.reduce(
      (sum, side) => sum + parseFloat(containerStyle.getPropertyValue(`padding-${side}`)),
      0,
    );
    const room = (container === scroller ? container[scrollSize] : containerBox[size]) - padding - box[size];
    // The page may scroll once it has more content, but a box that grows with its content never does.
    const canScroll = !scroller || scroller[scrollSize] > scroller[clientSize];
    return sides.some((side) => style[side] !== 'auto') && room > 2 && canScroll;
  });
}

/**
 * Whether `property` takes effect on an element, if that can be determined without a screenshot.
 * @param {number} handle
 * @param {string} property
 * @returns {boolean | null}
 */
export function testStyleEffect(handle, property) {
  const element = getElement(handle);
  const style = getComputedStyle(element);
  if (property === 'position' && style.position === 'sticky') return canStick(element);
  if (/^font(-family)?$/.test(property) && !usesFirstFontFamily(element)) return false;
  const [, line, suffix] = property.match(/^(outline|border(?:-top|-right|-bottom|-left)?)(-width|-style)?$/) ?? [];
  if (line) {
    const sides = line === 'border' ? ['top', 'right', 'bottom', 'left'].map((side) => `border-${side}`) : [line];
    const drawnSides = sides.filter((side) => parseFloat(style.getPropertyValue(`${side}-width`)) > 0);
    const isTransparent = (/** @type {string} */ side) => /^rgba.*, 0\)$/.test(style.getPropertyValue(`${side}-color`));
    // `border: 0` resets both the width and the style, so reverting only one of them draws nothing.
    const hasNoStyle = sides.every((side) => style.getPropertyValue(`${side}-style`) === 'none');
    if (!drawnSides.length && (suffix === '-width' || hasNoStyle)) return true;
    if (drawnSides.length && drawnSides.every(isTransparent)) return false;
  }
  return null;
}
