// The overlay's state: the mode, the hovered and selected elements, and the card's content. The overlay is in a closed
// shadow root in the top layer, and communicates with its host only through `sendEvent` and `relayQuery`.

import { getFocusedElement, hideFromScreenshots } from '../probe/stabilize.js';
import { getBox, createLayer, uniteRects } from '../probe/dom.js';
import { getEventTime } from '../recorder/recorded_page.js';
import { MAX_CLICK_DISTANCE } from '../recorder/recorder.js';
import { Toolbar } from './toolbar.js';
import { Card } from './card.js';
import { Composer } from './composer.js';
import { createElement } from './dom.js';
import { MAX_SELECTED_ELEMENTS } from './hit_test.js';
import { interceptInput } from './input.js';
import { Lasso, Highlights } from './highlights.js';
import { NoteList } from './note_list.js';
import { PinPanel } from './pin_panel.js';
import { Pins } from './pins.js';
import { TargetLocator } from './frame_targets.js';
import { MESSAGES } from './messages.js';
import { ZoomCompensation } from './visible_area.js';

/** @typedef {import('./frame_targets.js').FrameTarget} FrameTarget */
/** @typedef {import('./toolbar.js').Mode} Mode */

/**
 * @typedef {object} PickerEvent
 * @property {string} kind
 * @property {number[][]} [paths]
 * @property {import('./composer.js').Form} [form]
 * @property {string} [pairId]
 * @property {import('./pin_panel.js').PinEvent} [pin]
 * @property {Mode} [mode]
 * @property {string} [request] the blocked request that the user allows
 * @property {string[]} [sideEffects] those that a confirmed pin displayed
 */

/**
 * The page under the overlay, in this window or in the preview's frame.
 * @typedef {object} PageAdapter
 * @property {(isSelecting: boolean) => void} setSelecting
 * @property {() => import('../probe/dom.js').Rect[] | null} listOpaqueRects the areas in which the overlay does not
 *   receive the page's pointer events; null for the whole page
 * @property {(paths: number[][]) => unknown} holdHover keeps the popup around the selected elements open
 * @property {() => void} releaseHover
 * @property {() => void} reloadPage
 * @property {() => FrameTarget} [getTopFrame] returns the page's frame
 */

/** @type {Record<string, import('./hit_test.js').Direction>} */
const DIRECTIONS_BY_KEY = { ArrowUp: 'parent', ArrowDown: 'child', ArrowLeft: 'previous', ArrowRight: 'next' };
/** How often pins and outlines are repositioned, for layout changes that fire no scroll event. */
const POSITION_UPDATE_INTERVAL_MS = 100;
const MAX_RECENT_KEYS = 200;
/** The error of comparing the event times of two windows. */
const CLOCK_TOLERANCE_MS = 20;
const WHEEL_LINE_HEIGHT = 40;
const OPEN_POPOVER_SELECTOR = '[popover]:not([popover=manual]):popover-open';

export class Overlay {
  #layer = createLayer('position:fixed;width:0;height:0;pointer-events:none');
  #zoomCompensation = new ZoomCompensation(this.#layer.host);
  #inputBlocker = createElement('div', { className: 'glass' });
  #highlights = new Highlights();
  #lasso = new Lasso();
  #card = new Card();
  toolbar = new Toolbar(
    (mode) => this.setMode(mode),
    () => this.#sendEvent({ kind: 'closed' }),
  );
  pins = new Pins((pin) => this.openPin(pin.id));
  noteList = new NoteList((pairId) => this.openPin(pairId));
  pinPanel = new PinPanel(
    this.#card,
    (event) => this.#sendEvent(event),
    (status) => this.resetSelection(status),
  );
  composer = new Composer(this.#card, (kind, form) => {
    if (kind === 'canceled') this.resetSelection();
    this.#sendEvent({ kind, form });
  });
  /** @type {'pointing' | 'composing' | 'editing'} */
  #phase = 'pointing';
  /**
   * The selected elements, with the note's target element first.
   * @type {FrameTarget[]}
   */
  #selected = [];
  /** @type {FrameTarget | undefined} */
  #hovered;
  /** Runs tasks that wait for a frame's response in order. */
  #queue = Promise.resolve();
  /** @type {unknown} */
  #latestHover;
  /** @type {import('./hit_test.js').Point | null} */
  #pressPoint = null;
  /**
   * The characters typed while a selection waits for a frame's response, or null if none is waiting.
   * @type {string | null}
   */
  #earlyText = null;
  /**
   * The latest characters typed while pointing. The preview's frame reports a click in a message, which they can precede.
   * @type {Array<{key: string, time: number}>}
   */
  #recentKeys = [];
  /** Whether the user has selected anything since this overlay was shown. */
  #hasSelected = false;
  #isUpdatingPositions = false;
  #abortController = new AbortController();
  /** Whether the element of any pin is missing from the page. */
  hasDetachedPins = false;
  #mode;
  #sendEvent;
  #targetLocator;
  #page;
  /** Whether the next selection replaces a pair whose state was not reproduced. */
  isRerecording = false;
  /** Whether the user has closed a pin's panel and has opened none since. After a reload, the binary may not know yet. */
  isPinDismissed = false;

  /**
   * @param {{css: string, mode: Mode, page: PageAdapter}} settings
   * @param {(event: PickerEvent) => void} sendEvent
   * @param {import('./frame_targets.js').QueryRelay} relayQuery
   */
  constructor({ css, mode, page }, sendEvent, relayQuery) {
    this.#mode = mode;
    this.#page = page;
    this.#sendEvent = sendEvent;
    this.#targetLocator = new TargetLocator(relayQuery, () => page.getTopFrame?.() ?? null);
    const [{ host, shadow }, sheet, { signal }] = [this.#layer, new CSSStyleSheet(), this.#abortController];
    sheet.replaceSync(css);
    shadow.adoptedStyleSheets = [sheet, this.#zoomCompensation.sheet];
    shadow.append(
      this.#inputBlocker,
      this.#highlights.element,
      this.#lasso.element,
      this.pins.element,
      this.toolbar.element,
      this.#card.element,
      this.noteList.element,
    );
    this.toolbar.element.querySelector('.done')?.before(this.noteList.button);
    host.popover = 'manual';
    // After a reload, the overlay may come back in the middle of a check.
    hideFromScreenshots(host);
    const handler = {
      capturesPageInput: () => this.#mode !== 'browse' || this.#phase !== 'pointing',
      allowsHover: () => this.#isSelectingElement,
      onPointer: this.handlePointer.bind(this),
      onShift: (/** @type {boolean} */ isHeld) =>
        this.#card.setTransparent(isHeld && this.#phase === 'composing' && this.#selected.length > 0),
      onLeave: () => this.#updateHover(async () => undefined),
      onKey: this.#onKey.bind(this),
      onInput: (/** @type {Element | null} */ field) =>
        void (this.#phase === 'editing'
          ? this.pinPanel.handleInput(field)
          : this.#phase === 'composing' && this.composer.handleInput(field)),
    };
    interceptInput(this.#layer, handler, signal);
    addEventListener('scroll', () => this.updatePositions(), { capture: true, signal });
    for (const type of ['scroll', 'resize'])
      visualViewport?.addEventListener(type, () => this.updatePositions(), { signal });
    // The preview forwards the wheel to its frame by itself.
    if (!page.getTopFrame) this.#inputBlocker.addEventListener('wheel', (event) => this.#onWheel(event));
    const timer = setInterval(() => this.updatePositions(), POSITION_UPDATE_INTERVAL_MS);
    signal.addEventListener('abort', () => clearInterval(timer));
    this.resetSelection();
  }

  removeOverlay() {
    this.#abortController.abort();
    this.#card.closeDialog();
    this.#layer.host.remove();
  }

  /**
   * Clears the selection and returns to the `pointing` phase.
   * @param {string} [status]
   */
  resetSelection(status) {
    this.isPinDismissed ||= this.#phase === 'editing';
    this.pinPanel.closePanel();
    this.#card.closeDialog();
    this.#page.releaseHover();
    this.#lasso.setPoints([]);
    [this.#selected, this.#hovered] = [[], undefined];
    this.#moveToTop();
    this.#enterPhase('pointing', status);
  }

  /** Reloads the page in browse mode, so that the user's steps are recorded from the start. */
  restartRecording() {
    this.resetSelection();
    this.setMode('browse');
    this.#page.reloadPage();
  }

  /** @param {import('./composer.js').FormState} formState */
  openComposer(formState) {
    const isOpen = this.#phase === 'composing';
    // The user has closed the card before its measurement finished.
    if (!isOpen && this.#hasSelected) return;
    this.isRerecording = false;
    this.composer.showForm(formState, isOpen);
    if (!isOpen) this.#openCard('composing');
  }

  /**
   * Closes the card whose action the binary has completed, unless the user has started another note since.
   * @param {string} status
   */
  finishAction(status) {
    if (this.#phase === 'composing' && !this.composer.isSubmitted) return;
    if (this.composer.isSubmitted) this.composer.clearUnsavedNote();
    this.resetSelection(status);
  }

  /**
   * @param {string} message
   * @param {number | null} column
   */
  showError(message, column) {
    if (this.#phase === 'composing') this.composer.showError(message, column);
    else if (this.#phase === 'editing') this.#card.showMessage(message);
    else this.resetSelection(message);
  }

  /** Focuses the note field, if the card is open. */
  focusCard() {
    if (this.#card.element.open) this.#card.note.focus({ preventScroll: true });
  }

  /** Moves the pins and outlines to the current positions of their elements. */
  async updatePositions() {
    this.#updatePanels();
    if (this.#isUpdatingPositions) return;
    this.#isUpdatingPositions = true;
    if (!this.#layer.host.isConnected) this.#moveToTop();
    this.#updateInputBlocker();
    const activeTargets = [...this.#selected, ...(this.#hovered ? [this.#hovered] : [])];
    const [areAllPinsFound, ...updatedTargets] = await Promise.all([
      this.pins.updatePositions(this.#targetLocator),
      ...activeTargets.map(({ path }) => this.#targetLocator.findByPath(path)),
    ]);
    activeTargets.forEach((target, index) => Object.assign(target, updatedTargets[index]));
    [this.hasDetachedPins, this.#isUpdatingPositions] = [!areAllPinsFound, false];
    this.#drawHighlights();
  }

  #updatePanels() {
    this.#zoomCompensation.updateStyles();
    this.toolbar.updatePosition();
    this.noteList.updatePosition();
    this.#card.updatePosition();
  }

  /** Moves the overlay above anything that the page has since added to the top layer. */
  #moveToTop() {
    const { host, shadow } = this.#layer;
    const focused = /** @type {HTMLElement | null} */ (shadow.activeElement);
    if (host.isConnected) host.hidePopover();
    else document.documentElement.append(host);
    host.showPopover();
    if (focused?.closest('.bar')) focused.focus();
  }

  get #isSelectingElement() {
    return this.#mode === 'element' && this.#phase === 'pointing';
  }

  /**
   * Hides the input blocker in browse mode and while a popover is open, because a click on it would dismiss the
   * popover. In element mode it covers only what cannot report the pointer, because it would end the page's hover.
   */
  #updateInputBlocker() {
    const isBrowsing = this.#mode === 'browse' && this.#phase === 'pointing';
    const rects = this.#isSelectingElement ? this.#page.listOpaqueRects() : null;
    const outline = rects?.map(({ x, y, w, h }) => `M${x} ${y}h${w}v${h}h${-w}z`).join('');
    this.#page.setSelecting(!isBrowsing);
    this.#inputBlocker.style.clipPath = outline ? `path("${outline}")` : '';
    this.#inputBlocker.hidden = isBrowsing || outline === '' || Boolean(document.querySelector(OPEN_POPOVER_SELECTOR));
  }

  /**
   * @param {'pointing' | 'composing' | 'editing'} phase
   * @param {string} [status]
   */
  #enterPhase(phase, status) {
    this.#phase = phase;
    this.noteList.setOpen(false);
    const hasUnsavedNote = this.#mode !== 'browse' && this.composer.unsavedNote.note.trim();
    const hint = this.isRerecording ? MESSAGES.rerecording[this.#mode] : hasUnsavedNote ? MESSAGES.noteKept : undefined;
    this.toolbar.showMode(this.#mode, status ?? hint);
    this.#inputBlocker.classList.toggle('drawing', this.#mode === 'region' && phase === 'pointing');
    this.toolbar.element.classList.toggle('rerecording', this.isRerecording);
    this.toolbar.element.hidden = this.pins.element.hidden = phase === 'composing' || phase === 'editing';
    this.#updateInputBlocker();
    this.#updatePanels();
    this.#drawHighlights();
  }

  /** @param {Mode} mode */
  setMode(mode) {
    if (this.#phase !== 'pointing') return;
    this.#mode = mode;
    this.#sendEvent({ kind: 'mode', mode });
    this.resetSelection();
  }

  /** @param {'composing' | 'editing'} phase */
  #openCard(phase) {
    this.#lasso.setPoints([]);
    this.#enterPhase(phase);
    this.#card.openDialog(
      this.#selected.length ? this.#selected.map(({ rect }) => rect).reduce(uniteRects) : undefined,
    );
  }

  /**
   * Requests the panel of a note, which need not have a pin.
   * @param {string} pairId
   */
  openPin(pairId) {
    if (this.#phase === 'editing') this.resetSelection();
    if (this.#phase !== 'pointing') return;
    this.isPinDismissed = false;
    this.#sendEvent({ kind: 'pin', pairId, pin: { action: 'open' } });
  }

  /**
   * @param {import('./pin_details.js').PinDetails} details
   * @param {boolean} shouldOpen
   */
  async showPin(details, shouldOpen) {
    if (!shouldOpen || this.#phase !== 'pointing') return this.pinPanel.updateDetails(details);
    if (this.isPinDismissed)
      return this.#sendEvent({ kind: 'pin', pairId: details.summary.id, pin: { action: 'close' } });
    const pin = this.pins.findPin(details.summary.id);
    const target = pin?.path && (await this.#targetLocator.findByPath(pin.path));
    if (this.#phase !== 'pointing') return;
    this.composer.isSubmitted = false;
    [this.#selected, this.#hovered] = [target?.isVisible ? [target] : [], undefined];
    this.pinPanel.openPanel(details, pin?.replayFailure);
    this.#openCard('editing');
  }

  #drawHighlights() {
    const secondTargets =
      this.#hovered && String(this.#hovered.path) !== String(this.#selected[0]?.path) ? [this.#hovered] : [];
    this.#highlights.showTargets(
      secondTargets.length ? [...this.#selected.slice(0, 1), ...secondTargets] : this.#selected,
      this.#targetLocator.zoom,
    );
  }

  /** @param {() => Promise<unknown> | void} task */
  #enqueueTask(task) {
    this.#queue = this.#queue.then(task).then(() => this.#drawHighlights(), console.warn);
  }

  /** @param {() => Promise<FrameTarget | undefined>} findTarget */
  #updateHover(findTarget) {
    // Only the latest pointer position is queried; earlier queued requests are skipped.
    const latestRequest = (this.#latestHover = findTarget);
    this.#enqueueTask(async () => void (latestRequest === this.#latestHover && (this.#hovered = await findTarget())));
  }

  /**
   * Selects the hovered element as the note's target, or as the related element if a target is already selected.
   * @param {boolean} shouldAwaitSecond whether to wait for a second element
   */
  async #selectHovered(shouldAwaitSecond) {
    const target = this.#hovered;
    if (target && this.#needsNewSelection) return this.#submitSelection([target]);
    if (!target || String(target.path) === String(this.#selected[0]?.path)) return;
    if (!shouldAwaitSecond || this.#selected.length)
      return this.#submitSelection([...this.#selected.slice(0, 1), target]);
    this.#selected = [target];
    this.#enterPhase('pointing', MESSAGES.selectSecond);
  }

  get #needsNewSelection() {
    return this.#phase === 'composing' && this.composer.needsSelection;
  }

  /**
   * Opens the card for `targets` at once. The binary measures them while the user types.
   * @param {FrameTarget[]} targets
   */
  async #submitSelection(targets) {
    if (!targets.length) return this.resetSelection(MESSAGES.emptyRegion);
    if (targets.length > MAX_SELECTED_ELEMENTS)
      return this.resetSelection(MESSAGES.formatRegionLimit(MAX_SELECTED_ELEMENTS));
    const paths = targets.map(({ path }) => path);
    await this.#page.holdHover(paths);
    const [isOpen, isAddingRelated] = [
      this.#phase === 'composing',
      !this.#needsNewSelection && this.#phase === 'composing',
    ];
    [this.#selected, this.#hovered, this.#hasSelected] = [targets, undefined, true];
    this.#sendEvent({ kind: isAddingRelated ? 'related' : 'selected', paths });
    if (isOpen) this.composer.restartMeasurement();
    else this.composer.startNote(targets[0], this.isRerecording);
    this.#openCard('composing');
    const { note } = this.#card;
    if (this.#earlyText) note.setRangeText(this.#earlyText, note.selectionStart, note.selectionEnd, 'end');
    this.#earlyText = null;
    if (this.#card.note.value) this.composer.handleInput(null);
    const neighbors = await this.#targetLocator.findNeighbors(paths[0]);
    this.#card.avoidRects(neighbors.map(({ rect }) => rect));
  }

  /**
   * Runs `select`, and collects the characters that are typed until it opens the card.
   * @param {() => Promise<unknown>} select
   * @param {number} [clickTime] when the user clicked, if that was in another window
   */
  #enqueueSelection(select, clickTime = Infinity) {
    const laterKeys = this.#recentKeys.splice(0).filter(({ time }) => time >= clickTime - CLOCK_TOLERANCE_MS);
    if (this.#phase === 'pointing') this.#earlyText ??= laterKeys.map(({ key }) => key).join('');
    this.#enqueueTask(() => select().finally(() => (this.#earlyText = null)));
  }

  /** @param {import('../recorder/recorded_page.js').PointerInput} input in the coordinates of this window */
  handlePointer({ type, clientX, clientY, button, shiftKey, altKey, ctrlKey, metaKey, time }) {
    /** @type {import('./hit_test.js').Point} */
    const point = [clientX, clientY];
    const { points: lassoPoints } = this.#lasso;
    if (type === 'pointerdown') this.#pressPoint = point;
    if (this.#phase === 'pointing' && this.#mode === 'region') {
      if ((type === 'pointerdown' && button === 0) || lassoPoints.length)
        this.#lasso.setPoints([...lassoPoints, point]);
      if (type === 'pointerup' && lassoPoints.length)
        this.#enqueueSelection(async () => this.#submitSelection(await this.#targetLocator.findInPolygon(lassoPoints)));
    } else if (this.#phase === 'pointing' || (this.#phase === 'composing' && this.#selected.length)) {
      const isSelecting = this.#phase === 'pointing' || shiftKey || this.#needsNewSelection;
      const findTarget = () => this.#targetLocator.findAtPoint(point, altKey || ctrlKey || metaKey);
      if (type === 'pointermove') this.#updateHover(async () => (isSelecting ? findTarget() : undefined));
      const [pressX, pressY] = this.#pressPoint ?? point;
      const isClick = Math.hypot(clientX - pressX, clientY - pressY) <= MAX_CLICK_DISTANCE;
      if (type !== 'pointerup' || button !== 0 || !isSelecting || !isClick) return;
      this.#enqueueSelection(async () => {
        this.#hovered = await findTarget();
        await this.#selectHovered(shiftKey);
      }, time);
    }
  }

  /**
   * Scrolls what is under the input blocker. The browser would scroll only the top document.
   * @param {WheelEvent} event
   */
  #onWheel(event) {
    if (event.ctrlKey) return;
    event.preventDefault();
    const { clientX, clientY, deltaX, deltaY, deltaMode } = event;
    const unit = deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : WHEEL_LINE_HEIGHT;
    this.#enqueueTask(() => this.#targetLocator.scrollAtPoint([clientX, clientY], deltaX * unit, deltaY * unit));
  }

  /**
   * @param {KeyboardEvent} event
   * @param {Element | null} focused the overlay control that has focus
   */
  #onKey(event, focused) {
    const { key, code, altKey, shiftKey, ctrlKey, metaKey } = event;
    if (this.#isSelectingElement && this.#earlyText === null && [...key].length === 1 && !ctrlKey && !metaKey)
      this.#recentKeys = [...this.#recentKeys.slice(1 - MAX_RECENT_KEYS), { key, time: getEventTime(event) }];
    const isCardOpen = this.#phase === 'composing' || this.#phase === 'editing';
    if (altKey && shiftKey && code === 'KeyP') this.setMode(this.#mode === 'browse' ? 'element' : 'browse');
    else if (altKey || ctrlKey || metaKey || (this.#mode === 'browse' && !isCardOpen && !focused)) return false;
    else if (key === 'Tab') this.#cycleFocus(focused, shiftKey ? -1 : 1);
    else if (key === 'Escape' && this.noteList.isOpen) this.noteList.setOpen(false);
    else if (key === 'Escape' && isCardOpen) this.#card.cancel();
    else if (key === 'Escape' && this.#phase === 'pointing' && (this.#selected.length || this.#lasso.points.length))
      this.resetSelection();
    else if (key === 'Escape' && this.#phase === 'pointing') this.#sendEvent({ kind: 'closed' });
    else if (key === 'Enter' && focused?.localName === 'button')
      /** @type {import('./dom.js').ActionButton} */ (focused).activate();
    else if (key === 'Enter' && isCardOpen && !shiftKey) this.#card.save();
    else if (isCardOpen) return false;
    else if (this.#earlyText !== null && [...key].length === 1) this.#earlyText += key;
    else if (key === 'Enter') this.#enqueueSelection(() => this.#selectHovered(shiftKey));
    else if (key in DIRECTIONS_BY_KEY && this.#phase === 'pointing') this.#moveHover(DIRECTIONS_BY_KEY[key], focused);
    else return false;
    return true;
  }

  /**
   * @param {import('./hit_test.js').Direction} direction
   * @param {Element | null} focused
   */
  #moveHover(direction, focused) {
    /** @type {HTMLElement | null} */ (focused)?.blur();
    this.#enqueueTask(async () => {
      const startElement = getFocusedElement();
      const { x, y, w, h } = startElement ? getBox(startElement) : { x: 0, y: 0, w: innerWidth, h: innerHeight };
      const previousTarget = this.#hovered;
      this.#hovered = previousTarget
        ? ((await this.#targetLocator.findAdjacent(previousTarget, direction)) ?? previousTarget)
        : await this.#targetLocator.findAtPoint([x + w / 2, y + h / 2]);
    });
  }

  /**
   * Moves focus by `step` among the overlay's controls, so that Tab does not leave the overlay.
   * @param {Element | null} focused
   * @param {number} step
   */
  #cycleFocus(focused, step) {
    const allControls = /** @type {NodeListOf<HTMLElement>} */ (
      this.#layer.shadow.querySelectorAll('button:enabled,input,textarea')
    );
    const controls = [...allControls].filter((control) => control.checkVisibility());
    const focusedIndex = controls.findIndex((control) => control === focused);
    controls.at((focusedIndex < 0 ? Math.min(step, 0) : focusedIndex + step) % controls.length)?.focus();
  }
}
