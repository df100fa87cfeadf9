// Helpers that the accuracy benchmarks use to select a template's elements and build selectors for them.

/** @param {Element} element */
export const findDirectText = (element) =>
  [...element.childNodes].find((node) => node instanceof Text && node.data.trim());

/** @param {Element} element */
export function isVisible(element) {
  const { width, height, right } = element.getBoundingClientRect();
  return (
    width >= 6 &&
    height >= 6 &&
    height < 600 &&
    right > 0 &&
    element.checkVisibility({ opacityProperty: true, visibilityProperty: true })
  );
}

/**
 * @param {Element} element
 * @returns {string}
 */
export function buildSelector(element) {
  const parent = element.parentElement;
  return parent && element !== document.body
    ? `${buildSelector(parent)} > :nth-child(${[...parent.children].indexOf(element) + 1})`
    : 'body';
}
