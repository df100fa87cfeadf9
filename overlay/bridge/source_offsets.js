// Maps each element of the page to its offset in the source. The server adds an attribute with the byte offset to every
// start tag. It is removed here before any page script runs, so an element that a script clones has no offset.

const OFFSET_ATTRIBUTE = 'data-nodepact';

/** @type {WeakMap<Element, number>} */
const offsetsByElement = new WeakMap();
/** @type {Map<number, Element>} */
const elementsByOffset = new Map();

/** @param {Element} element */
function extractSourceOffset(element) {
  const offset = element.getAttribute(OFFSET_ATTRIBUTE);
  if (offset === null) return;
  element.removeAttribute(OFFSET_ATTRIBUTE);
  offsetsByElement.set(element, Number(offset));
  // Misnested markup creates several elements from one tag. The offset maps to the first of them.
  if (!elementsByOffset.has(Number(offset))) elementsByOffset.set(Number(offset), element);
}

/**
 * Records offsets until the document is parsed. The parser delivers pending mutation records before it runs each
 * script.
 */
export function recordSourceOffsets() {
  /** @param {MutationRecord[]} records */
  const handleMutations = (records) => {
    for (const { target, addedNodes } of records) {
      for (const node of [target, ...addedNodes]) if (node instanceof Element) extractSourceOffset(node);
    }
  };
  const observer = new MutationObserver(handleMutations);
  observer.observe(document, { subtree: true, childList: true, attributeFilter: [OFFSET_ATTRIBUTE] });
  const finishRecording = () => {
    observer.disconnect();
    document.querySelectorAll(`[${OFFSET_ATTRIBUTE}]`).forEach(extractSourceOffset);
  };
  document.addEventListener('readystatechange', finishRecording, { once: true });
}

/** @param {Element} element */
export const getSourceOffset = (element) => offsetsByElement.get(element) ?? null;

/** @param {number} offset */
export function findElementByOffset(offset) {
  const element = elementsByOffset.get(offset);
  return element?.isConnected ? element : undefined;
}
