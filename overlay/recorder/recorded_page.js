// The page under the overlay. In Element mode it still receives the pointer's movement, so that hover menus open.

import { getElement } from '../probe/dom.js';
import { getFrameDocument, listOwnerFrames } from './frames.js';
import { HoverHold } from './hover_hold.js';
import { Recorder } from './recorder.js';

/**
 * @typedef {{type: string, clientX: number, clientY: number, button: number, shiftKey: boolean, altKey?: boolean,
 *   ctrlKey?: boolean, metaKey?: boolean, time?: number}} PointerInput
 */

/**
 * Returns the time of `event` in the system's clock, which all windows share.
 * @param {Event} event
 * @param {Window} view the window that received it
 */
export const getEventTime = ({ timeStamp }, view = window) => Date.now() - (view.performance.now() - timeStamp);

export const PRESS_EVENTS =
  'pointerdown pointerup mousedown mouseup click dblclick auxclick contextmenu touchstart touchend'.split(' ');

export class RecordedPage {
  /** Whether presses select an element instead of reaching the page. */
  isSelecting = false;
  recorder;
  #hoverHold;
  /** @type {WeakSet<Node>} */
  #observedDocuments = new WeakSet();
  #options;
  #signal;

  /**
   * @param {object} options
   * @param {() => [string, string]} options.getRoute see `Recorder`
   * @param {boolean} options.hasOverlay whether the overlay is in this window, where it intercepts the presses itself
   * @param {(input: PointerInput) => void} options.onPointer receives the pointer events of the other windows
   * @param {AbortSignal} signal
   */
  constructor(options, signal) {
    this.#options = options;
    this.#signal = signal;
    this.#hoverHold = new HoverHold(signal);
    const { getRoute, hasOverlay: needsFeatures } = options;
    this.recorder = new Recorder({ getRoute, needsFeatures, onWindow: (view) => this.#addListeners(view) }, signal);
  }

  /** Returns the outermost frames that contain a document whose pointer events this window cannot observe. */
  listOpaqueFrames() {
    const frames = new Set([...document.querySelectorAll('iframe,embed,object'), ...this.recorder.listFrames()]);
    const isOpaque = (/** @type {Element} */ frame) => !this.#observedDocuments.has(getFrameDocument(frame) ?? frame);
    return [...frames].filter(isOpaque).map((frame) => listOwnerFrames(frame).at(-1) ?? frame);
  }

  /**
   * Keeps the selected elements visible if they depend on the current hover or focus.
   * @param {number[][]} paths
   */
  holdHover(paths) {
    if (this.#hoverHold.isHeld) return;
    const { hoveredElements } = this.recorder;
    // The handle of an element in a frame belongs to that frame's probe. The pointer is on that element.
    const elements = paths.flatMap((path) => (path.length > 1 ? hoveredElements.slice(0, 1) : getElement(path[0])));
    const styledRoots = this.recorder.findHoverRoots(elements);
    if (styledRoots) this.#hoverHold.holdHover(hoveredElements, styledRoots);
    this.#hoverHold.holdStyles(this.recorder.findFocusRoots(elements));
  }

  releaseHover() {
    this.#hoverHold.releaseHover();
  }

  /**
   * Returns the steps for `elements`, after the tooltips that they do not need have closed.
   * @param {Element[]} elements
   */
  async buildRecording(elements) {
    if (!this.#hoverHold.isHeld) await this.recorder.waitForPopupsToClose();
    return this.recorder.buildRecording(elements);
  }

  /** @param {Window} view */
  #addListeners(view) {
    this.#observedDocuments.add(view.document);
    const onEvent = (/** @type {Event} */ event) => {
      if (!this.isSelecting || !event.isTrusted) return;
      if (event.type !== 'pointermove') event.stopImmediatePropagation();
      if (!/^touch|move$/.test(event.type)) event.preventDefault();
      if (event.type.startsWith('pointer'))
        this.#options.onPointer({
          ...toTopInput(/** @type {PointerEvent} */ (event), view),
          time: getEventTime(event, view),
        });
    };
    const options = { capture: true, passive: false, signal: this.#signal };
    if (view !== window || !this.#options.hasOverlay)
      for (const type of [...PRESS_EVENTS, 'pointermove']) view.addEventListener(type, onEvent, options);
    this.#hoverHold.addListeners(view);
  }
}

/**
 * Converts an event in `view` to the coordinates of this window.
 * @param {PointerEvent} event
 * @param {Window} view
 * @returns {PointerInput}
 */
function toTopInput({ type, clientX, clientY, button, shiftKey, altKey, ctrlKey, metaKey }, view) {
  for (const frame of listOwnerFrames(view.document.documentElement)) {
    const [{ x, y, width }, style] = [frame.getBoundingClientRect(), getComputedStyle(frame)];
    const { offsetWidth } = /** @type {HTMLElement} */ (frame);
    const scale = width / (offsetWidth || 1);
    clientX = x + (clientX + frame.clientLeft + parseFloat(style.paddingLeft)) * scale;
    clientY = y + (clientY + frame.clientTop + parseFloat(style.paddingTop)) * scale;
  }
  return { type, clientX, clientY, button, shiftKey, altKey, ctrlKey, metaKey };
}
