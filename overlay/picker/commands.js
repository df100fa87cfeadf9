// The commands that the binary sends to the overlay, both on a page and in the preview. It declares them in
// src/page/probe/calls.rs.

import { IS_CHINESE, MESSAGES } from './messages.js';

/** @typedef {import('./overlay.js').Overlay} Overlay */
/** @typedef {keyof typeof COMMANDS} OverlayCommand */

const COMMANDS = {
  /** @type {(overlay: Overlay, formState: import('./composer.js').FormState) => void} */
  showForm: (overlay, formState) => overlay.openComposer(formState),
  /** @type {(overlay: Overlay, drafts: import('./composer.js').DraftAssertion[]) => void} */
  showDrafts: (overlay, drafts) => overlay.composer.setDrafts(drafts),
  /** @type {(overlay: Overlay, text: string, column: number | null, chinese: string) => void} */
  showError: (overlay, text, column, chinese) => overlay.showError(IS_CHINESE ? chinese : text, column),
  /** @param {Overlay} overlay */
  offerGuard: (overlay) => overlay.composer.offerGuard(),
  /** @type {(overlay: Overlay, action: 'saved' | 'resolved' | 'confirmed' | 'allowed' | 'removed', id: string) => void} */
  confirmAction: (overlay, action, id) => overlay.finishAction(`${MESSAGES[action]} ${id}`),
  /** @param {Overlay} overlay */
  restartRecording: (overlay) => overlay.restartRecording(),
  /** @param {Overlay} overlay */
  showRecordingHint: (overlay) => {
    overlay.isRerecording = true;
    overlay.resetSelection();
  },
  /** @type {(overlay: Overlay, failures: import('./pins.js').ReplayFailure[]) => void} */
  setReplayFailures: (overlay, failures) => overlay.pins.setReplayFailures(failures),
  /** @type {(overlay: Overlay, pins: import('./pins.js').Pin[]) => void} */
  setPins: (overlay, pins) => {
    overlay.pins.setPins(pins);
    overlay.pinPanel.requestRefresh(overlay.pins.findPin(overlay.pinPanel.pairId)?.replayFailure);
    void overlay.updatePositions();
  },
  /** @type {(overlay: Overlay, notes: import('./pin_details.js').NoteSummary[], isListening: boolean) => void} */
  setNoteList: (overlay, notes, isListening) => overlay.noteList.setNotes(notes, isListening),
  /** @type {(overlay: Overlay, details: import('./pin_details.js').PinDetails, shouldOpen: boolean) => void} */
  showPin: (overlay, details, shouldOpen) => void overlay.showPin(details, shouldOpen),
  /** @type {(overlay: Overlay, ...args: Parameters<Overlay['pinPanel']['setDrafts']>) => void} */
  showPinDrafts: (overlay, note, drafts, hasNewRequest) => overlay.pinPanel.setDrafts(note, drafts, hasNewRequest),
  /** @type {(overlay: Overlay, pairId: string, saved: import('./pin_details.js').UnsentText) => void} */
  finishPinSave: (overlay, pairId, saved) => overlay.pinPanel.finishSave(pairId, saved),
};

/**
 * @param {Overlay} overlay
 * @param {OverlayCommand} name
 * @param {unknown[]} args
 */
export const dispatchCommand = (overlay, name, args) => Reflect.apply(COMMANDS[name], null, [overlay, ...args]);
