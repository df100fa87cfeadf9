// Makes rendering deterministic: suppresses hover, focus and selection, and freezes animations.

import { endLease, isLeased, overrideStyles, registerUndo } from './lease.js';
import {
  LAYER_TAG,
  adoptStyleSheet,
  awaitWithTimeout,
  getElement,
  getAncestors,
  waitForFrame,
  createLayer,
  getRoot,
  getShadowRoot,
} from './dom.js';

/** An animation with at most this much time remaining is finished instead of frozen. */
const MAX_REMAINING_ANIMATION_MS = 3000;
const MAX_HOVER_WAIT_FRAMES = 10;

/** @type {Set<Document | ShadowRoot>} */
const frozenRoots = new Set();

/** Returns the document and the shadow roots around and inside the measured elements. */
export const listFrozenRoots = () => [...frozenRoots];

/**
 * Hides the overlay and suppresses selection, focus and hover until the lease ends.
 * @param {boolean} shouldKeepHover
 * @param {boolean} shouldKeepFocus
 * @returns {Promise<void>}
 */
export async function suppressInteraction(shouldKeepHover, shouldKeepFocus) {
  document.querySelectorAll(LAYER_TAG).forEach(hideFromScreenshots);
  suppressSelection();
  if (shouldKeepFocus) hideCaret();
  else suppressFocus();
  if (shouldKeepHover || !suppressHover()) return;
  // The browser updates the hover state after one or two frames, and the page reacts in the frame after that.
  for (let frameCount = 0; frameCount < MAX_HOVER_WAIT_FRAMES && isHovered(); frameCount++) await waitForFrame();
  await waitForFrame();
}

/**
 * Hides `layer` until the lease ends. Does nothing if no lease is active.
 * @param {Element} layer
 */
export function hideFromScreenshots(layer) {
  if (!isLeased()) return;
  registerUndo(() => layer.removeAttribute('data-away'));
  layer.setAttribute('data-away', '');
}

/** Returns the page's focused element, including inside open shadow roots, or null. */
export function getFocusedElement() {
  let active = document.activeElement;
  while (active?.shadowRoot?.activeElement) active = active.shadowRoot.activeElement;
  return active === document.body || active?.localName === LAYER_TAG ? null : active;
}

/** @type {Element | null} */
let displacedFocus = null;

/** @param {Element | null} element the element of the page from which the overlay's card has taken the focus */
export function setDisplacedFocus(element) {
  displacedFocus = element;
}

/** Returns the element that the user left focused on the page, even while the card has the focus. */
export const getPageFocus = () => getFocusedElement() ?? displacedFocus;

function suppressSelection() {
  const selection = getSelection();
  if (!selection?.anchorNode || !selection.focusNode || selection.isCollapsed) return;
  const { anchorNode, anchorOffset, focusNode, focusOffset } = selection;
  registerUndo(() => selection.setBaseAndExtent(anchorNode, anchorOffset, focusNode, focusOffset));
  selection.removeAllRanges();
}

/**
 * Runs `callback` and stops the focus events that it causes from reaching the page, so that no field is validated and
 * no menu closes.
 * @param {() => void} callback
 * @returns {boolean} whether a `change` event was suppressed
 */
function runWithoutFocusEvents(callback) {
  const listenerController = new AbortController();
  let hasChangeEvent = false;
  for (const type of ['blur', 'focus', 'focusin', 'focusout', 'change']) {
    const suppressEvent = (/** @type {Event} */ event) => {
      hasChangeEvent ||= type === 'change';
      event.stopImmediatePropagation();
    };
    addEventListener(type, suppressEvent, { capture: true, signal: listenerController.signal });
  }
  callback();
  listenerController.abort();
  return hasChangeEvent;
}

/** A blinking caret would differ between two screenshots. */
function hideCaret() {
  const field = getFocusedElement();
  if (field) overrideStyles(field, { caretColor: 'transparent' });
}

function suppressFocus() {
  const field = getFocusedElement();
  if (!(field instanceof HTMLElement || field instanceof SVGElement) || field instanceof HTMLIFrameElement) return;
  const focusVisible = field.matches(':focus-visible');
  const selection = getSelection();
  const caret =
    field instanceof HTMLElement && field.isContentEditable && selection?.rangeCount ? selection.getRangeAt(0) : null;
  let hasPendingChange = false;
  registerUndo(() => {
    removeEventListener('keydown', endLease, true);
    if (getFocusedElement() || document.activeElement?.localName === LAYER_TAG) return;
    runWithoutFocusEvents(() => field.focus(/** @type {FocusOptions} */ ({ preventScroll: true, focusVisible })));
    if (caret) selection?.collapse(caret.startContainer, caret.startOffset);
    // The browser fires `change` only once per edit, so the suppressed event is dispatched when the user leaves the
    // field.
    const dispatchChange = () => field.dispatchEvent(new Event('change', { bubbles: true }));
    if (hasPendingChange) field.addEventListener('blur', dispatchChange, { once: true });
  });
  // A key press ends the lease, which restores focus to the field before the character is inserted.
  addEventListener('keydown', endLease, true);
  hasPendingChange = runWithoutFocusEvents(() => field.blur());
}

/** The body does not match `:hover` when the pointer is on a dialog or a popover, so all elements are tested. */
const isHovered = () => Boolean(document.querySelector(`:hover:not(:root,${LAYER_TAG})`));

/** @returns {boolean} whether the pointer was over the page */
function suppressHover() {
  if (!isHovered()) return false;
  const { host } = createLayer('position:fixed;inset:0;opacity:0');
  registerUndo(() => host.remove());
  host.popover = 'manual';
  document.documentElement.append(host);
  host.showPopover();
  if (document.querySelector(':modal')) {
    // With a modal dialog open, the blocking layer is inert, but it still makes the browser repeat its hover hit test.
    const sheet = new CSSStyleSheet();
    sheet.replaceSync('*,::before,::after,::backdrop{pointer-events:none!important}');
    registerUndo(adoptStyleSheet(document, sheet));
  }
  return true;
}

/**
 * Freezes every animation at a deterministic time: an infinite animation at its start, a finite animation at its end.
 * @param {number[]} handles elements whose shadow roots are also frozen, on every call until the lease ends
 * @returns {boolean} whether an animation was finished, to which page scripts may react in the next frame
 */
export function freezeAnimations(handles) {
  if (!frozenRoots.size) registerUndo(() => frozenRoots.clear());
  frozenRoots.add(document);
  for (const element of handles.map(getElement)) {
    for (const ancestor of getAncestors(element)) frozenRoots.add(getRoot(ancestor));
    for (const descendant of [element, ...element.querySelectorAll('*')]) {
      const shadowRoot = getShadowRoot(descendant);
      if (shadowRoot) frozenRoots.add(shadowRoot);
    }
  }
  let hasFinishedAny = false;
  for (const root of frozenRoots) {
    for (const animation of root.getAnimations()) hasFinishedAny = freezeAnimation(animation) || hasFinishedAny;
    for (const smilAnimation of root.querySelectorAll('animate,animateTransform,animateMotion'))
      freezeSvgAnimations(smilAnimation.closest('svg'));
  }
  return hasFinishedAny;
}

/** @param {Animation} animation */
const isRunning = ({ playState, playbackRate, id, timeline }) =>
  playState === 'running' && playbackRate !== 0 && id !== 'nodepact' && timeline instanceof DocumentTimeline;

/** @param {Animation} animation */
const isShort = (animation) =>
  animation instanceof CSSTransition ||
  Number(animation.effect?.getComputedTiming().endTime) - Number(animation.currentTime) <= MAX_REMAINING_ANIMATION_MS;

/**
 * Finishes the animations of the document that would end soon.
 * @returns {boolean} whether there were any
 */
export function finishShortAnimations() {
  const animations = document.getAnimations().filter((animation) => isRunning(animation) && isShort(animation));
  for (const animation of animations) animation.finish();
  return animations.length > 0;
}

/**
 * Finishes short animations, and resolves once the DOM has not changed for `idleMs`, or after `timeoutMs`.
 * @param {number} idleMs
 * @param {number} timeoutMs
 * @returns {Promise<boolean>} whether the DOM was idle, and no short animation started meanwhile
 */
export async function waitForIdleDom(idleMs, timeoutMs) {
  finishShortAnimations();
  /** @type {MutationObserver | undefined} */
  let observer;
  const idlePeriod = new Promise((resolve) => {
    // The callback of a timer that a long task delayed can run before the work that the task has scheduled.
    const startTimer = () => setTimeout(() => (timer = setTimeout(resolve, idleMs / 2, true)), idleMs / 2);
    let timer = startTimer();
    observer = new MutationObserver(() => {
      clearTimeout(timer);
      timer = startTimer();
    });
    observer.observe(document, { subtree: true, childList: true, characterData: true, attributes: true });
  });
  const isIdle = await awaitWithTimeout(timeoutMs, idlePeriod);
  observer?.disconnect();
  return !finishShortAnimations() && Boolean(isIdle);
}

/**
 * @param {Animation} animation
 * @returns {boolean} whether `animation` was finished
 */
function freezeAnimation(animation) {
  const { playbackRate, currentTime, effect } = animation;
  if (!isRunning(animation) || !effect) return false;
  const { endTime, duration, delay = 0 } = effect.getComputedTiming();
  const end = Number(endTime);
  if (isShort(animation)) {
    animation.finish();
    return true;
  }
  // Unlike `pause()`, a playback rate of 0 does not override `animation-play-state` afterwards.
  registerUndo(() => {
    if (animation.playState !== 'idle') Object.assign(animation, { currentTime, playbackRate });
  });
  animation.playbackRate = 0;
  animation.currentTime = end === Infinity ? Math.max(delay, 0) : end - 0.01;
  // A blinking element is frozen at a time at which it is visible.
  const target = effect instanceof KeyframeEffect ? effect.target : null;
  if (end === Infinity && target && !target.checkVisibility({ opacityProperty: true, visibilityProperty: true })) {
    animation.currentTime = Math.max(delay, 0) + Number(duration) * 0.6;
  }
  return false;
}

/** @param {SVGSVGElement | null} svg */
function freezeSvgAnimations(svg) {
  if (!svg || svg.animationsPaused()) return;
  const time = svg.getCurrentTime();
  registerUndo(() => {
    svg.setCurrentTime(time);
    svg.unpauseAnimations();
  });
  svg.pauseAnimations();
  svg.setCurrentTime(0);
}
