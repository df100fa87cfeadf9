// Decides when to scan the page, and tracks the pointer and the URL between scans.

import { computeHash, sleepFor } from '../probe/dom.js';
import { isLeased } from '../probe/lease.js';
import { findHoverTrigger } from './causes.js';
import { listAncestors } from './frames.js';
import { markPasswordFields } from './inputs.js';
import { PageHistory } from './page_history.js';

/** @typedef {import('./inputs.js').Input} Input */

/** A change that happens later than this after an input is not attributed to it. */
const INPUT_EFFECT_TIMEOUT_MS = 5000;
const SCROLL_EFFECT_TIMEOUT_MS = 2000;
const MIN_SCAN_INTERVAL_MS = 30;
/** The interval is at least this multiple of the last scan's duration, so that scans do not slow down a large page. */
const SCAN_BACKOFF_FACTOR = 6;
const MAX_TRAIL_LENGTH = 8;
const POPUP_CLOSE_TIMEOUT_MS = 800;
/** A longer storage value is data, not a preference. */
const MAX_PREFERENCE_LENGTH = 1000;

function hashStorage() {
  try {
    const entries = [localStorage, sessionStorage].flatMap((storage) => Object.entries(storage));
    return computeHash(`${entries.filter(([, value]) => value.length <= MAX_PREFERENCE_LENGTH).sort()}`);
  } catch {
    // A sandboxed document has no storage.
    return 0;
  }
}

export class Scanner {
  pageHistory = new PageHistory((root) => this.#observeRoot(root));
  #observer = new MutationObserver((records) => this.#onMutations(records));
  /** @type {WeakSet<Node>} */
  #observedRoots = new WeakSet();
  #sequence = 0;
  /** @type {{input: Input | null, time: number}} */
  #latestInput = { input: null, time: -Infinity };
  /** @type {{input: Input | null, time: number}} */
  #latestScroll = { input: null, time: -Infinity };
  /** @type {Element[]} */
  #pointerTrail = [];
  /**
   * The element under the pointer and its ancestors.
   * @type {Element[]}
   */
  hoveredElements = [];
  /** @type {Set<Element>} */
  #enteredElements = new Set();
  /** @type {Element[]} */
  #elementsHoveredAtInput = [];
  /** @type {Element[]} */
  #elementsHoveredAtScan = [];
  #isInputScanned = true;
  #storageHash = 0;
  #lastActivityTime = -Infinity;
  #nextScanTime = 0;
  #timer = 0;
  #signal;
  #callbacks;

  /**
   * @param {{onRoot: (root: Document | ShadowRoot) => void, onScan: () => void}} callbacks `onRoot` is called once for
   *   each document and open shadow root
   * @param {AbortSignal} signal
   */
  constructor(callbacks, signal) {
    this.#callbacks = callbacks;
    this.#signal = signal;
    signal.addEventListener('abort', () => this.#observer.disconnect());
  }

  takeSequenceNumber() {
    return ++this.#sequence;
  }

  /**
   * Attributes the next changes to `input`.
   * @param {Input | null} input null for an input that must not be recorded
   */
  setLatestInput(input) {
    this.#latestInput = { input, time: performance.now() };
    [this.#pointerTrail, this.#isInputScanned, this.#elementsHoveredAtInput] = [[], false, this.hoveredElements];
    this.#elementsHoveredAtScan = [];
    // The effect of a click or a key must be scanned before that of the next hover. Typing can wait.
    if (input && input.action !== 'type') {
      clearTimeout(this.#timer);
      this.#timer = this.#nextScanTime = 0;
    }
    this.scheduleScan();
  }

  /** @param {Input | null} input */
  isLatestInput(input) {
    return this.#latestInput.input === input;
  }

  /** @param {Input} input */
  setLatestScroll(input) {
    this.#latestScroll = { input, time: performance.now() };
    this.scheduleScan();
  }

  /**
   * @param {Element} element the element that is now under the pointer
   * @param {boolean} hasMoved false if the page has rendered it under the position of the last click
   */
  addHover(element, hasMoved) {
    const ancestors = listAncestors(element);
    if (!hasMoved) return void (this.hoveredElements = this.#elementsHoveredAtInput = ancestors);
    for (const ancestor of ancestors) if (!this.hoveredElements.includes(ancestor)) this.#enteredElements.add(ancestor);
    this.hoveredElements = ancestors;
    this.#pointerTrail = [...this.#pointerTrail.slice(1 - MAX_TRAIL_LENGTH), element];
    this.scheduleScan();
  }

  /** Scans soon, and after each mutation for the next `INPUT_EFFECT_TIMEOUT_MS`. */
  scheduleScan() {
    this.#lastActivityTime = performance.now();
    this.#startTimer();
  }

  scanPage() {
    clearTimeout(this.#timer);
    this.#timer = 0;
    // A measurement changes the page temporarily.
    if (this.#signal.aborted || isLeased()) return;
    const startTime = performance.now();
    const inputAgeMs = startTime - this.#latestInput.time;
    const input = inputAgeMs < INPUT_EFFECT_TIMEOUT_MS ? this.#latestInput.input : null;
    const scroll = startTime - this.#latestScroll.time < SCROLL_EFFECT_TIMEOUT_MS ? this.#latestScroll.input : null;
    // The first scan after an input shows that input's effect, wherever the pointer has moved since.
    const [pointerTrail, enteredElements] = this.#isInputScanned
      ? [this.#pointerTrail, this.#enteredElements]
      : [[], new Set()];
    this.pageHistory.addMutations(this.#observer.takeRecords());
    // A late scan sees the effect of a hover only after the pointer has moved on, as from a trigger into its menu.
    const newlyHoveredElements = [...this.#elementsHoveredAtScan, ...this.hoveredElements].filter(
      (element) => !this.#elementsHoveredAtInput.includes(element),
    );
    this.#elementsHoveredAtScan = this.hoveredElements;
    const sequence = this.takeSequenceNumber();
    this.pageHistory.scanPage({
      sequence,
      input,
      inputAgeMs,
      scroll,
      pointerTrail,
      enteredElements,
      newlyHoveredElements,
    });
    this.#markLastingReveals();
    const storageHash = hashStorage();
    if (input && storageHash !== this.#storageHash) input.hasWrittenStorage = true;
    [this.#storageHash, this.#enteredElements, this.#isInputScanned] = [storageHash, new Set(), true];
    this.#callbacks.onScan();
    const endTime = performance.now();
    this.#nextScanTime = endTime + Math.max(MIN_SCAN_INTERVAL_MS, (endTime - startTime) * SCAN_BACKOFF_FACTOR);
  }

  /** Resolves when the popups that a hover opened have closed, or after `POPUP_CLOSE_TIMEOUT_MS`. */
  async waitForPopupsToClose() {
    const isOpenPopup = (/** @type {import('./page_history.js').Reveal} */ reveal) =>
      !reveal.isStyleOnly && !reveal.outlastsHover && findHoverTrigger(reveal, reveal.root);
    const deadline = performance.now() + POPUP_CLOSE_TIMEOUT_MS;
    do {
      await sleepFor(this.pageHistory.visibleReveals.some(isOpenPopup) ? MIN_SCAN_INTERVAL_MS : 0);
      this.scanPage();
    } while (this.pageHistory.visibleReveals.some(isOpenPopup) && performance.now() < deadline);
  }

  /** A popup that a hover opened closes soon after the pointer has left, so one that stays does not need the hover. */
  #markLastingReveals() {
    const now = performance.now();
    for (const reveal of this.pageHistory.visibleReveals) {
      if (reveal.outlastsHover || !reveal.context.pointerTrail.length) continue;
      const owners = [reveal.root, ...reveal.context.pointerTrail.slice(-2), reveal.hover?.element];
      // A submenu is a separate popup, and the pointer in it keeps its parent menu open.
      const isHovered = this.hoveredElements.some(
        (element) =>
          owners.includes(element) ||
          (this.pageHistory.getHistory(element)?.reveal?.context.sequence ?? 0) >= reveal.context.sequence,
      );
      reveal.hoverEndTime = isHovered ? undefined : (reveal.hoverEndTime ?? now);
      reveal.outlastsHover = now - (reveal.hoverEndTime ?? now) > POPUP_CLOSE_TIMEOUT_MS;
    }
  }

  #startTimer() {
    this.#timer ||= setTimeout(() => this.scanPage(), Math.max(0, this.#nextScanTime - performance.now()));
  }

  /** @param {MutationRecord[]} records */
  #onMutations(records) {
    this.pageHistory.addMutations(records);
    if (this.#latestInput.input) this.#latestInput.input.hasMutatedDom = true;
    // A new frame needs listeners before the user's first input in it, which the top document does not receive.
    const isFrameAdded = records.some(({ addedNodes }) =>
      [...addedNodes].some(({ nodeName }) => nodeName === 'IFRAME'),
    );
    if (isFrameAdded || performance.now() - this.#lastActivityTime < INPUT_EFFECT_TIMEOUT_MS) this.#startTimer();
  }

  /** @param {Document | ShadowRoot} root */
  #observeRoot(root) {
    markPasswordFields(root);
    if (this.#observedRoots.has(root)) return;
    this.#observedRoots.add(root);
    this.#observer.observe(root, { subtree: true, childList: true, attributes: true, characterData: true });
    this.#callbacks.onRoot(root);
  }
}
