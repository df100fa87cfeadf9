// Repeats the user's steps after a reload. Writes are blocked from the first step until the user's next input.

import { blockWritesTemporarily, installGuards } from '../isolation/index.js';
import { isRendered } from '../probe/actions.js';
import { awaitWithTimeout, sleepFor } from '../probe/dom.js';
import { waitForIdleDom } from '../probe/stabilize.js';
import { findStepElement, findUniqueElement, getToggleState, listViewSteps } from './steps.js';
import { performStep } from './synthetic_input.js';

/** @typedef {import('./steps.js').ViewStep} ViewStep */

const POLL_INTERVAL_MS = 16;
const LOAD_TIMEOUT_MS = 3000;
/** After `load`, scripts count as initialized when the DOM has been unchanged for this long. */
const LOAD_IDLE_MS = 60;
/** How long a page that keeps changing is waited for, and how long a page may ignore input during a transition. */
const IDLE_TIMEOUT_MS = 800;
const ELEMENT_TIMEOUT_MS = 2000;
/** An element that exists is used after this long although it is hidden, as in a menu that only `:hover` opens. */
const VISIBILITY_TIMEOUT_MS = 400;

/**
 * Whether the page is already in the state that `step` leads to, or may be, so that repeating it could undo it.
 * @param {ViewStep} step
 * @param {Element | undefined} element
 */
function isStepRedundant({ action, toggleState, isPersisted, revealedSelector }, element) {
  if (action === 'type' || action === 'select') return false;
  const currentState = element ? getToggleState(element) : null;
  if (toggleState !== null && currentState !== null) return currentState === toggleState;
  if (!isPersisted) return false;
  if (action === 'press' || !revealedSelector) return true;
  return Boolean(findUniqueElement(revealedSelector)?.checkVisibility({ visibilityProperty: true }));
}

/**
 * Resolves to true once `condition` holds, or to false after `timeoutMs`.
 * @param {number} timeoutMs
 * @param {() => unknown} condition
 */
async function waitUntil(timeoutMs, condition) {
  for (const deadline = performance.now() + timeoutMs; !condition(); await sleepFor(POLL_INTERVAL_MS))
    if (performance.now() > deadline) return false;
  return true;
}

export class StepReplay {
  /**
   * The replayed steps, until the user's next input. They outlast a version of the document in which they fail.
   * @type {ViewStep[] | undefined}
   */
  #replayedSteps;
  #mutationCount = 0;
  #loaded = new Promise((resolve) => addEventListener('load', resolve));
  #recordedPage;
  #isGuarded;

  /**
   * Must run before the page's scripts.
   * @param {import('../recorder/recorded_page.js').RecordedPage} recordedPage
   * @param {boolean} isGuarded whether to install the guards, without which no step is replayed
   */
  constructor(recordedPage, isGuarded) {
    this.#recordedPage = recordedPage;
    this.#isGuarded = isGuarded;
    if (isGuarded) installGuards({ appUrl: location.href, isSupervised: false, preferences: null, sessionEntries: [] });
    const handleInput = (/** @type {Event} */ { isTrusted }) =>
      isTrusted && !recordedPage.isSelecting && this.#handleUserInput();
    for (const type of ['pointerdown', 'keydown', 'click', 'drop']) addEventListener(type, handleInput, true);
  }

  #handleUserInput = () => {};

  listSteps() {
    return this.#replayedSteps ?? listViewSteps(this.#recordedPage.recorder);
  }

  /** @param {ViewStep[]} steps */
  async replaySteps(steps) {
    if (!this.#isGuarded || this.#replayedSteps) return;
    this.#replayedSteps = steps;
    const observer = new MutationObserver(() => this.#mutationCount++);
    observer.observe(document, { subtree: true, childList: true, attributes: true, characterData: true });
    await awaitWithTimeout(LOAD_TIMEOUT_MS, this.#loaded);
    await waitForIdleDom(LOAD_IDLE_MS, IDLE_TIMEOUT_MS);
    const allowWrites = blockWritesTemporarily();
    try {
      await this.#performSteps(steps);
    } finally {
      observer.disconnect();
      this.#handleUserInput = () => {
        [this.#replayedSteps, this.#handleUserInput] = [undefined, () => {}];
        allowWrites();
      };
    }
  }

  /** @param {ViewStep[]} steps */
  async #performSteps(steps) {
    let [elementTimeoutMs, lastEffectiveStep] = [ELEMENT_TIMEOUT_MS, ''];
    for (const step of steps) {
      const findElement = () => (step.target ? findStepElement(step.target) : document.body);
      if (isStepRedundant(step, findElement())) continue;
      // After one element is missing, those that it would have revealed are missing too.
      if (!(await waitUntil(elementTimeoutMs, findElement))) elementTimeoutMs = 0;
      const element = findElement();
      if (!element || isStepRedundant(step, element)) continue;
      if (step.target) await waitUntil(VISIBILITY_TIMEOUT_MS, () => isRendered(element));
      const [mutationCount, stepKey] = [this.#mutationCount, `${step.action} ${step.target?.selector} ${step.text}`];
      const hasEffect = () => this.#mutationCount !== mutationCount;
      await this.#performStep(element, step);
      // A deck can ignore Next until a timer has ended the previous transition.
      if (stepKey === lastEffectiveStep && !(await waitUntil(IDLE_TIMEOUT_MS, hasEffect)))
        await this.#performStep(element, step);
      lastEffectiveStep = hasEffect() ? stepKey : '';
    }
  }

  /**
   * @param {Element} element
   * @param {ViewStep} step
   */
  async #performStep(element, step) {
    performStep(element, step, (target, event) => {
      this.#recordedPage.recorder.replayedEvents.add(event);
      return target.dispatchEvent(event);
    });
    await waitForIdleDom(POLL_INTERVAL_MS, LOAD_IDLE_MS);
  }
}
