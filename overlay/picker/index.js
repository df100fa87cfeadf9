// The overlay's connection to the binary. The binary polls for events, so the page has no binding to call. The overlay
// removes itself when the heartbeat stops. The binary calls each export, and declares it in src/page/probe/calls.rs.

import { awaitWithTimeout, getBox } from '../probe/dom.js';
import { findDeepestMatch } from '../recorder/frames.js';
import { RecordedPage } from '../recorder/recorded_page.js';
import { keepStateAcrossReload, keepStateInDocument, takeCarriedState } from './carried_state.js';
import { dispatchCommand } from './commands.js';
import { Overlay } from './overlay.js';

export { queryTargets } from './frame_targets.js';

/** @typedef {import('./overlay.js').PickerEvent & {query?: unknown[]}} OutgoingEvent */

const PICKER_LEASE_TIMEOUT_MS = 2500;
const POLL_TIMEOUT_MS = 400;

/**
 * Returns the path, which includes that of a hash router, and the whole URL without an empty fragment.
 * @returns {[string, string]}
 */
const getRoute = () => [
  location.pathname + (location.hash.match(/^#!?\/[^?]*/)?.[0] ?? ''),
  location.href.replace(/#$/, ''),
];

class PickerConnection {
  /** @type {OutgoingEvent[]} */
  #events = [];
  /** @type {Array<(targets: import('./hit_test.js').Target[]) => void>} */
  #pendingResolvers = [];
  #leaseTimer = 0;
  #abortController = new AbortController();
  /** @type {RecordedPage | undefined} */
  recordedPage;
  wakePoll = () => {};

  /**
   * @param {string} token
   * @param {{css: string, mode: import('./toolbar.js').Mode}} settings
   * @param {import('./composer.js').UnsavedNote} storedNote
   */
  constructor(token, settings, storedNote) {
    this.token = token;
    /** @type {import('./frame_targets.js').QueryRelay} */
    const relayQuery = (frame, ...query) =>
      new Promise((resolve) => {
        this.#pendingResolvers.push(resolve);
        this.#enqueueEvent({ kind: 'frameQuery', paths: [frame], query });
      });
    /** @type {import('./overlay.js').PageAdapter} */
    const page = {
      setSelecting: (isSelecting) => this.recordedPage && (this.recordedPage.isSelecting = isSelecting),
      listOpaqueRects: () => this.recordedPage?.listOpaqueFrames().map(getBox) ?? null,
      holdHover: (paths) => this.recordedPage?.holdHover(paths),
      releaseHover: () => this.recordedPage?.releaseHover(),
      reloadPage: () => setTimeout(() => location.reload()),
    };
    this.overlay = new Overlay({ ...settings, page }, (event) => this.#enqueueEvent(event), relayQuery);
    // The overlay's listeners come first, so the recorder receives only the input that reaches the page.
    this.recordedPage = new RecordedPage(
      { getRoute, hasOverlay: true, onPointer: (input) => this.overlay.handlePointer(input) },
      this.#abortController.signal,
    );
    const carriedState = takeCarriedState();
    this.overlay.composer.unsavedNote = carriedState?.unsavedNote ?? storedNote;
    this.overlay.toolbar.position = carriedState?.toolbarPosition ?? null;
    this.overlay.isPinDismissed = carriedState?.isPinDismissed === true;
    addEventListener('pagehide', () => keepStateAcrossReload(this.#state), { signal: this.#abortController.signal });
    this.overlay.resetSelection();
    this.restartLeaseTimer();
  }

  get #state() {
    const { composer, toolbar, isPinDismissed } = this.overlay;
    return { unsavedNote: composer.unsavedNote, toolbarPosition: toolbar.position, isPinDismissed };
  }

  restartLeaseTimer() {
    clearTimeout(this.#leaseTimer);
    this.#leaseTimer = setTimeout(() => this.closeConnection('expired'), PICKER_LEASE_TIMEOUT_MS);
  }

  /**
   * @param {'closed' | 'expired'} kind after `expired`, such as after system sleep, a running binary shows the overlay
   * again
   */
  closeConnection(kind) {
    clearTimeout(this.#leaseTimer);
    if (kind === 'expired') keepStateInDocument(this.#state);
    this.overlay.removeOverlay();
    this.#abortController.abort();
    if (currentConnection === this) currentConnection = null;
    this.#enqueueEvent({ kind });
  }

  /** Waits up to `POLL_TIMEOUT_MS` for the next event. Also returns the state that the binary tracks. */
  async pollEvent() {
    if (!this.#events.length)
      await awaitWithTimeout(POLL_TIMEOUT_MS, new Promise((resolve) => (this.wakePoll = () => resolve(undefined))));
    const { hasDetachedPins, composer } = this.overlay;
    return {
      event: this.#events.shift() ?? null,
      url: location.href,
      hasDetachedPins,
      unsavedNote: composer.unsavedNote,
    };
  }

  /**
   * Resolves the oldest pending query with `targets`. The binary responds to queries in order.
   * @param {import('./hit_test.js').Target[]} targets
   */
  resolveQuery(targets) {
    this.#pendingResolvers.shift()?.(targets);
  }

  /** @param {OutgoingEvent} event */
  #enqueueEvent(event) {
    if (event.kind === 'typed' && this.#events.at(-1)?.kind === 'typed') this.#events.pop();
    this.#events.push(event);
    this.wakePoll();
  }
}

/** @type {PickerConnection | null} */
let currentConnection = null;

/** @param {string} token */
const findConnection = (token) => (currentConnection?.token === token ? currentConnection : null);

/**
 * @param {string} token
 * @param {string} css
 * @param {import('./toolbar.js').Mode} mode
 * @param {import('./composer.js').UnsavedNote} storedNote
 */
export function showPicker(token, css, mode, storedNote) {
  // The overlay that this one replaces has the latest text.
  const previousNote = currentConnection?.overlay.composer.unsavedNote;
  currentConnection?.closeConnection('closed');
  currentConnection = new PickerConnection(token, { css, mode }, previousNote ?? storedNote);
}

/** @param {string} token */
export const hidePicker = (token) => findConnection(token)?.closeConnection('closed');

/** @param {string} token */
export const pollPickerEvent = (token) =>
  findConnection(token)?.pollEvent() ?? {
    event: { kind: currentConnection ? 'closed' : 'expired' },
    url: '',
    hasDetachedPins: false,
  };

/**
 * Returns the recorded steps that lead to the elements that match `selectors`.
 * @param {string[]} selectors
 */
export const getRecording = (selectors) =>
  currentConnection?.recordedPage?.buildRecording(selectors.flatMap((selector) => findDeepestMatch(selector) ?? []));

export const renewPicker = () => currentConnection?.restartLeaseTimer();

export const wakePicker = () => currentConnection?.wakePoll();

/** @param {import('./hit_test.js').Target[]} targets */
export const resolveFrameQuery = (targets) => currentConnection?.resolveQuery(targets);

/**
 * @param {import('./commands.js').OverlayCommand} name
 * @param {unknown[]} args
 */
export function sendOverlayCommand(name, args) {
  if (currentConnection) dispatchCommand(currentConnection.overlay, name, args);
}
