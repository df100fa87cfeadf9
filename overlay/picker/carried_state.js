// Carries the overlay's state to its next instance in this tab, which the binary may not have polled in time.

/**
 * @typedef {object} CarriedState
 * @property {import('./composer.js').UnsavedNote} unsavedNote
 * @property {import('./visible_area.js').Position | null} toolbarPosition
 * @property {boolean} isPinDismissed
 */

const STORAGE_KEY = 'nodepact:overlay';

/** @type {CarriedState | null} */
let stateInMemory = null;

/** @param {CarriedState} state */
export function keepStateInDocument(state) {
  stateInMemory = state;
}

/**
 * Keeps `state` in `sessionStorage` until the overlay is shown in the next document.
 * @param {CarriedState} state
 */
export function keepStateAcrossReload(state) {
  try {
    if (state.unsavedNote.note || state.toolbarPosition || state.isPinDismissed)
      sessionStorage.setItem(STORAGE_KEY, JSON.stringify(state));
  } catch {
    // Without storage, the binary restores the note as it last polled it.
  }
}

/** @returns {CarriedState | null} */
export function takeCarriedState() {
  let state = stateInMemory;
  stateInMemory = null;
  try {
    const text = sessionStorage.getItem(STORAGE_KEY);
    sessionStorage.removeItem(STORAGE_KEY);
    state ??= JSON.parse(text ?? 'null');
  } catch {
    // The document has no storage, or the page has overwritten the entry.
  }
  const { note, assertion, targetKey } = state?.unsavedNote ?? {};
  return [note, assertion, targetKey].every((value) => typeof value === 'string') ? state : null;
}
