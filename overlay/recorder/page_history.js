// Compares successive scans of the page, and stores for each element what revealed it and what has changed it since.

import { LAYER_TAG, computeHash, getChildren, isElement, isText } from '../probe/dom.js';
import { getFrameDocument } from './frames.js';

/** @typedef {import('./inputs.js').Input} Input */

/**
 * What the user had done when a scan ran.
 * @typedef {object} ScanContext
 * @property {number} sequence orders the scan among the inputs
 * @property {Input | null} input the latest click, key or edit, unless it is too old to have an effect
 * @property {number} inputAgeMs
 * @property {Input | null} scroll the same for scrolling
 * @property {Element[]} pointerTrail the elements that the pointer has entered since the latest input, oldest first
 * @property {Set<Element>} enteredElements those that it has entered since the previous scan, with their ancestors
 * @property {Element[]} newlyHoveredElements those that it has entered since the latest input, and has been in
 *   at this scan or the previous one
 */

/**
 * The appearance of a subtree.
 * @typedef {object} Reveal
 * @property {Element} root
 * @property {ScanContext} context
 * @property {boolean} isStyleOnly whether no DOM mutation accompanied it, as with `:hover` and `:focus-within`
 * @property {boolean} isInEnteredElement whether it happened in an element that the pointer had just entered
 * @property {boolean} isNew whether `root` had never been visible before
 * @property {number} [hoverEndTime] when the pointer left both `root` and the element whose hover seemed to cause it
 * @property {boolean} [outlastsHover] whether `root` stayed visible after that
 * @property {Input} [hover] the input that stands for the hover that caused it
 */

/** @typedef {Array<{hash: number, input: Input | null}>} StateStack the distinct states since the reveal */

/**
 * @typedef {object} ElementHistory
 * @property {Element} element
 * @property {Map<string, ElementHistory>} [childrenBySlot] lets a re-rendered element inherit its predecessor's history
 * @property {number} lastVisibleScan
 * @property {Reveal | null} reveal null if the element has been visible since the first scan
 * @property {StateStack} attributeStates
 * @property {StateStack} contentStates
 */

/** @typedef {{isMutated: boolean, isAnimated: boolean, isEntered: boolean, reveal: Reveal | null}} InheritedFlags */

const MAX_SCANNED_ELEMENTS = 20000;
const MAX_STACK_SIZE = 60;
const MAX_HASHED_LENGTH = 400;
/** Classes that reflect the pointer, the focus or a transition. */
const TRANSIENT_CLASS = /hover|focus|ripple|wave|-(enter|leave|appear)\b/i;
const IGNORED_ATTRIBUTE = /^(id|value|tabindex|aria-(describedby|controls|activedescendant|owns))$|hover|focus/;
/** Clock times and relative times, which change without input. */
const TIME_PATTERN = /\d+:\d\d(:\d\d)?([.,]\d+)?|\d+\s*(\w+ ago|秒|分钟)/g;

/** @param {Element} element */
function hashAttributes(element) {
  let text = [...element.classList].filter((name) => !TRANSIENT_CLASS.test(name)).join();
  for (const name of element.getAttributeNames()) {
    const value = name === 'class' || IGNORED_ATTRIBUTE.test(name) ? null : element.getAttribute(name);
    if (value !== null && (value || name !== 'style')) text += ` ${name}=${value.slice(0, MAX_HASHED_LENGTH)}`;
  }
  return computeHash(text);
}

/**
 * @param {Element} element
 * @param {Node[]} children
 * @param {number} visibleChildCount
 */
function hashContent(element, children, visibleChildCount) {
  let text = '';
  for (const child of children) if (isText(child)) text += child.data.slice(0, MAX_HASHED_LENGTH);
  const { value, checked } = /** @type {HTMLInputElement} */ (element);
  const fieldState = /^(input|select|textarea)$/.test(element.localName) ? `${value}${checked}` : '';
  return computeHash(`${visibleChildCount} ${text.replace(TIME_PATTERN, '')}${fieldState}`);
}

/**
 * Pushes the state `hash`. A return to an earlier state discards the states after it, since their inputs cancel out.
 * @param {StateStack} stack
 * @param {number} hash
 * @param {Input | null} input
 */
function pushState(stack, hash, input) {
  const index = stack.findIndex((state) => state.hash === hash);
  if (index >= 0) stack.length = index + 1;
  else if (stack.length > 1 && (stack.at(-1)?.input === input || stack.length >= MAX_STACK_SIZE))
    stack[stack.length - 1] = { hash, input };
  else stack.push({ hash, input: stack.length ? input : null });
}

export class PageHistory {
  /** @type {WeakMap<Element, ElementHistory>} */
  #histories = new WeakMap();
  /** @type {WeakSet<Node>} */
  #mutatedNodes = new WeakSet();
  /** @type {Set<Element | null>} */
  #animatedElements = new Set();
  #scanCount = 0;
  #remainingElementCount = 0;
  /**
   * The reveals whose root was visible in the latest scan.
   * @type {Reveal[]}
   */
  visibleReveals = [];
  /**
   * The frames that were visible in the latest scan.
   * @type {Element[]}
   */
  visibleFrames = [];
  #onRoot;

  /** @param {(root: Document | ShadowRoot) => void} onRoot called in each scan for each document and shadow root */
  constructor(onRoot) {
    this.#onRoot = onRoot;
  }

  /** @param {MutationRecord[]} records */
  addMutations(records) {
    for (const { type, target, addedNodes } of records)
      for (const node of type === 'attributes' ? [target] : addedNodes) this.#mutatedNodes.add(node);
  }

  /**
   * Returns the history of `element` if it was visible in the latest scan.
   * @param {Element} element
   */
  getHistory(element) {
    const history = this.#histories.get(element);
    return history?.lastVisibleScan === this.#scanCount ? history : undefined;
  }

  /**
   * Attributes the differences from the previous scan to `context`.
   * @param {ScanContext} context
   */
  scanPage(context) {
    [this.#remainingElementCount, this.visibleReveals, this.visibleFrames] = [MAX_SCANNED_ELEMENTS, [], []];
    this.#scanCount++;
    this.#enterRoot(document);
    const flags = { isMutated: false, isAnimated: false, isEntered: false, reveal: null };
    const root = document.documentElement;
    if (root) this.#scanElement(this.#findHistory(root), flags, context);
    this.#mutatedNodes = new WeakSet();
    this.#animatedElements.clear();
  }

  /** @param {Document | ShadowRoot} root */
  #enterRoot(root) {
    this.#onRoot(root);
    for (const { effect, playState } of root.getAnimations())
      if (playState === 'running') this.#animatedElements.add(/** @type {KeyframeEffect} */ (effect)?.target);
  }

  /**
   * @param {Element} element
   * @param {ElementHistory} [parent]
   * @param {number} [index] the index of `element` among the child elements of `parent`
   * @returns {ElementHistory}
   */
  #findHistory(element, parent, index) {
    let history = this.#histories.get(element);
    if (history?.element === element) return history;
    const slot = `${element.localName} ${index}`;
    history = parent?.childrenBySlot?.get(slot);
    if (!history || history.element.isConnected)
      history = { element, lastVisibleScan: -1, reveal: null, attributeStates: [], contentStates: [] };
    history.element = element;
    this.#histories.set(element, history);
    if (parent) (parent.childrenBySlot ??= new Map()).set(slot, history);
    return history;
  }

  /**
   * @param {ElementHistory} history
   * @param {InheritedFlags} inherited
   * @param {ScanContext} context
   * @returns {boolean} whether the element or one of its descendants is visible
   */
  #scanElement(history, inherited, context) {
    const { element } = history;
    if (this.#remainingElementCount-- <= 0) return false;
    if (!element.checkVisibility() && getComputedStyle(element).display !== 'contents') return false;
    // An element that is fading in or expanding counts as visible from the first frame.
    const isAnimated = inherited.isAnimated || this.#animatedElements.has(element);
    const { width, height } = element.getBoundingClientRect();
    const hasArea = width > 0 && height > 0;
    if (!hasArea && !isAnimated && !element.matches('html,body') && getComputedStyle(element).overflow !== 'visible')
      return false;

    const isVisible = hasArea && element.checkVisibility({ visibilityProperty: true, opacityProperty: !isAnimated });
    const wasVisible = history.lastVisibleScan === this.#scanCount - 1;
    const isMutated = inherited.isMutated || this.#mutatedNodes.has(element);
    const isEntered = inherited.isEntered || (wasVisible && context.enteredElements.has(element));
    let { reveal } = inherited;
    if (isVisible && !wasVisible) {
      const isNew = history.lastVisibleScan < 0;
      if (this.#scanCount > 1)
        reveal ??= { root: element, context, isStyleOnly: !isMutated, isInEnteredElement: isEntered, isNew };
      Object.assign(history, { reveal, attributeStates: [], contentStates: [] });
    }
    if (isVisible) history.lastVisibleScan = this.#scanCount;
    if (isVisible && history.reveal?.root === element) this.visibleReveals.push(history.reveal);

    if (/^(iframe|embed|object)$/.test(element.localName)) this.visibleFrames.push(element);
    const frameDocument = getFrameDocument(element);
    const innerRoot = frameDocument ?? element.shadowRoot;
    if (innerRoot) this.#enterRoot(innerRoot);
    const children = frameDocument ? [...frameDocument.children] : getChildren(element);
    const flags = { isMutated, isAnimated, isEntered, reveal };
    let [index, visibleChildCount] = [0, 0];
    for (const child of children) {
      if (!isElement(child) || child.localName === LAYER_TAG) continue;
      if (this.#scanElement(this.#findHistory(child, history, index++), flags, context)) visibleChildCount++;
    }
    // Until the next input, a change continues the reveal, whatever caused that.
    const input = isEntered || history.reveal?.context.input === context.input ? null : context.input;
    pushState(
      history.attributeStates,
      hashAttributes(element),
      context.newlyHoveredElements.includes(element) ? null : input,
    );
    pushState(history.contentStates, hashContent(element, children, visibleChildCount), input);
    return isVisible || visibleChildCount > 0;
  }
}
