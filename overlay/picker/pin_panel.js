// The panel of a saved note: it explains the verdict, and edits the note, its assertion and its thread. The binary
// stores each keystroke, so that no text is lost when the panel, the page or the binary goes away.

import { createElement, createButton } from './dom.js';
import { MESSAGES } from './messages.js';
import {
  createAgentStatus,
  createVerdictBadge,
  getDraftLabel,
  renderComparison,
  renderProposal,
  renderReason,
  renderReplayFailure,
  renderThread,
  renderUnconfirmed,
} from './pin_details.js';
import { PIN_MESSAGES } from './pin_messages.js';

/** @typedef {import('./pin_details.js').PinDetails} PinDetails */
/** @typedef {import('./pin_details.js').UnsentText} UnsentText */
/** @typedef {import('./pin_details.js').DraftAssertion} DraftAssertion */
/** @typedef {{action: string, text?: UnsentText, proposal?: string}} PinEvent */

const FIELD_NAMES = /** @type {const} */ (['note', 'assertion', 'answer']);
/** How long a button that accepts something is disabled after that has been replaced under the pointer. */
const REVIEW_DELAY_MS = 800;

export class PinPanel {
  #assertionInput = createElement('input', {
    className: 'assertion',
    ariaLabel: MESSAGES.assertion,
    placeholder: MESSAGES.customAssertion,
    spellcheck: false,
  });
  #answerInput = createElement('textarea', {
    className: 'answer',
    rows: 1,
    placeholder: PIN_MESSAGES.answer,
    ariaLabel: PIN_MESSAGES.answer,
  });
  #discardButton = createButton('discard link', () => this.#discardText(), PIN_MESSAGES.discard);
  /** @type {Map<string, {element: HTMLElement, key: string}>} */
  #sections = new Map();
  /**
   * Null while the panel is closed.
   * @type {PinDetails | null}
   */
  #details = null;
  /** @type {import('./pins.js').ReplayFailure | undefined} */
  #replayFailure;
  /** @type {{note: string, drafts: DraftAssertion[]} | null} */
  #draftSet = null;
  /** Whether the user has typed or chosen the assertion, which a draft then does not replace. */
  #isAssertionChosen = false;
  /** @type {'idle' | 'awaitingDrafts' | 'saving'} */
  #saveState = 'idle';
  #card;
  #sendEvent;
  #onClose;

  /**
   * @param {import('./card.js').Card} card
   * @param {(event: import('./overlay.js').PickerEvent) => void} sendEvent
   * @param {(status?: string) => void} onClose
   */
  constructor(card, sendEvent, onClose) {
    this.#card = card;
    this.#sendEvent = sendEvent;
    this.#onClose = onClose;
  }

  /** The id of the displayed pair, if the panel is open. */
  get pairId() {
    return this.#details?.summary.id;
  }

  /**
   * Fills the card. The caller opens it.
   * @param {PinDetails} details
   * @param {import('./pins.js').ReplayFailure | undefined} replayFailure
   */
  openPanel(details, replayFailure) {
    [this.#details, this.#replayFailure, this.#draftSet, this.#saveState] = [details, replayFailure, null, 'idle'];
    const names = 'drafts facts result comparison unconfirmed replay proposal thread footer tools'.split(' ');
    this.#sections = new Map(
      names.map((name) => [name, { element: createElement('div', { className: `section ${name}` }), key: '' }]),
    );
    const [drafts, facts, ...others] = [...this.#sections.values()].map(({ element }) => element);
    const [footer, tools] = others.splice(-2);
    const sendButton = createButton('send', () => this.#sendAnswer(), PIN_MESSAGES.send);
    const answerRow = createElement('div', { className: 'field' }, this.#answerInput, sendButton);
    const actions = { save: () => this.#saveText(), cancel: () => this.#onClose() };
    this.#card.setContent([facts, drafts, this.#assertionInput, ...others, answerRow, footer], actions, tools);
    this.#card.title.textContent = `${details.summary.number}. ${details.summary.selector}`;
    this.#setText(details.unsent);
    this.#renderSections();
  }

  closePanel() {
    if (this.#details) this.#sendAction({ action: 'close' });
    this.#details = null;
  }

  /**
   * Shows a later state of the pair. A field that the user has edited keeps its text.
   * @param {PinDetails} details
   */
  updateDetails(details) {
    if (details.summary.id !== this.pairId) return;
    const [editedText, oldText] = [this.#editedText, this.#storedText];
    this.#details = details;
    for (const name of FIELD_NAMES)
      if (!(name in editedText) && oldText[name] !== this.#storedText[name])
        this.#fields[name].value = this.#storedText[name];
    this.#renderSections();
  }

  /**
   * Requests the current details, after the pins have changed.
   * @param {import('./pins.js').ReplayFailure | undefined} replayFailure
   */
  requestRefresh(replayFailure) {
    this.#replayFailure = replayFailure;
    if (this.#details) this.#sendAction({ action: 'refresh' });
  }

  /** @param {Element | null} field the field that was edited */
  handleInput(field) {
    if (field === this.#assertionInput) this.#isAssertionChosen = true;
    if (this.#saveState === 'awaitingDrafts') this.#saveState = 'idle';
    this.#sendAction({ action: 'type', text: this.#editedText });
    if (field === this.#card.note) this.#requestDrafts();
    this.#card.showMessage('');
    this.#renderSections();
  }

  /**
   * @param {string} note the note for which `drafts` were made
   * @param {DraftAssertion[]} drafts
   * @param {boolean} hasNewRequest whether the first draft should replace the assertion
   */
  setDrafts(note, drafts, hasNewRequest) {
    if (!this.#details || note !== this.#card.note.value) return;
    const [previousAssertion, isAwaited] = [this.#assertionInput.value, this.#saveState === 'awaitingDrafts'];
    this.#draftSet = { note, drafts };
    if (!this.#isAssertionChosen)
      this.#assertionInput.value = hasNewRequest ? drafts[0].assertion : this.#storedText.assertion;
    this.#renderSections();
    if (!isAwaited) return;
    this.#saveState = 'idle';
    // The user has not seen this assertion yet.
    if (hasNewRequest && this.#assertionInput.value !== previousAssertion)
      this.#card.showMessage(PIN_MESSAGES.assertionReplaced);
    else this.#saveText();
  }

  /**
   * Closes the panel if the note or the assertion was saved, and no edit remains.
   * @param {string} pairId
   * @param {UnsentText} saved
   */
  finishSave(pairId, saved) {
    if (pairId !== this.pairId) return;
    this.#saveState = 'idle';
    const answer = this.#answerInput.value;
    if (saved.answer && answer.startsWith(saved.answer)) this.#answerInput.value = answer.slice(saved.answer.length);
    if (saved.assertion === this.#assertionInput.value) this.#assertionInput.value = this.#storedText.assertion;
    this.handleInput(null);
    if ((saved.note || saved.assertion) && !Object.keys(this.#editedText).length)
      this.#onClose(`${MESSAGES.saved} ${pairId}`);
  }

  get #fields() {
    return { note: this.#card.note, assertion: this.#assertionInput, answer: this.#answerInput };
  }

  /** The stored values, with the line breaks that a field would give them. */
  get #storedText() {
    const { summary, assertion = '', needsAssertion } = this.#details ?? {};
    return {
      note: summary?.note.replace(/\r\n?/g, '\n') ?? '',
      assertion: needsAssertion ? '' : assertion,
      answer: '',
    };
  }

  /** @returns {UnsentText} */
  get #editedText() {
    const [fields, stored] = [this.#fields, this.#storedText];
    const isEdited = (/** @type {keyof UnsentText} */ name) =>
      fields[name].value !== stored[name] && (name === 'note' || fields[name].value.trim() !== '');
    return Object.fromEntries(FIELD_NAMES.filter(isEdited).map((name) => [name, fields[name].value]));
  }

  /** @param {UnsentText} text */
  #setText(text) {
    for (const name of FIELD_NAMES) this.#fields[name].value = text[name] ?? this.#storedText[name];
    this.#isAssertionChosen = Boolean(text.assertion);
    this.#assertionInput.hidden = !this.#details?.needsAssertion;
    if (text.note || this.#details?.needsAssertion) this.#requestDrafts();
  }

  #discardText() {
    this.#draftSet = null;
    this.#setText({});
    this.handleInput(null);
    this.#card.note.focus();
  }

  #requestDrafts() {
    this.#sendAction({ action: 'draft', text: { note: this.#card.note.value } });
  }

  #sendAnswer() {
    const { answer } = this.#editedText;
    if (answer) this.#sendSave({ answer });
  }

  #saveText() {
    if (this.#answerInput.matches(':focus')) return this.#sendAnswer();
    const text = this.#editedText;
    if (!Object.keys(text).length) return this.#onClose();
    const isDraftPending = text.note && !this.#isAssertionChosen && this.#draftSet?.note !== text.note;
    if (!isDraftPending) this.#sendSave(text);
    else if (this.#saveState === 'idle') this.#saveState = 'awaitingDrafts';
  }

  /** @param {UnsentText} text */
  #sendSave(text) {
    if (this.#saveState === 'saving') return;
    this.#saveState = 'saving';
    this.#sendAction({ action: 'save', text });
  }

  /** @param {PinEvent} pin */
  #sendAction(pin) {
    this.#sendEvent({ kind: 'pin', pairId: this.pairId, pin });
  }

  /** @param {PinEvent} pin an action that must wait for the previous one */
  #startAction(pin) {
    if (!this.#details || this.#details.isBusy) return;
    this.#card.showMessage('');
    this.#sendAction(pin);
    this.updateDetails({ ...this.#details, isBusy: true });
  }

  #renderSections() {
    const details = this.#details;
    if (!details) return;
    const { summary, assertion, needsAssertion, proposal, result, isBusy } = details;
    const [pairId, editedText] = [summary.id, this.#editedText];
    const drafts = editedText.note || (needsAssertion && !proposal) ? (this.#draftSet?.drafts ?? []) : [];
    if (editedText.assertion) this.#assertionInput.hidden = false;
    else if (!this.#assertionInput.matches(':focus'))
      this.#assertionInput.hidden = !needsAssertion || Boolean(proposal);
    this.#discardButton.hidden = !editedText.note && !editedText.assertion;

    this.#renderSection('facts', [summary, assertion, needsAssertion], () => [
      needsAssertion
        ? createElement('span', { title: PIN_MESSAGES.needsAssertion }, PIN_MESSAGES.noAssertion)
        : createElement('code', {}, assertion),
      createButton('edit link', () => this.#editAssertion(), PIN_MESSAGES.edit),
      createVerdictBadge(summary),
    ]);
    this.#renderSection('drafts', [drafts, this.#assertionInput.value], () =>
      drafts.map(this.#createDraftButton, this),
    );
    this.#renderSection('result', [details.reasonCode, result, details.isRegression], () => renderReason(details));
    this.#renderSection('comparison', [details.images, result], () => renderComparison(details));
    const sideEffects = details.sideEffects.map(({ text }) => text);
    const form = { note: '', assertion, isGuard: false };
    this.#renderAcceptance('unconfirmed', [sideEffects, details.edits, assertion], () =>
      renderUnconfirmed(details, () => this.#sendEvent({ kind: 'confirmed', pairId, form, sideEffects })),
    );
    this.#renderSection('replay', [this.#replayFailure], () =>
      renderReplayFailure(this.#replayFailure, {
        allowRequest: (request) => this.#sendEvent({ kind: 'requestAllowed', pairId, request }),
        recordSteps: () => this.#sendEvent({ kind: 'recordingRequested', pairId }),
      }),
    );
    const text = { answer: PIN_MESSAGES.formatDecline(proposal?.assertion ?? '') };
    this.#renderAcceptance('proposal', [proposal], () =>
      renderProposal(proposal, {
        accept: () => this.#startAction({ action: 'accept', proposal: proposal?.assertion }),
        decline: () => this.#startAction({ action: 'decline', proposal: proposal?.assertion, text }),
      }),
    );
    const thread = this.#renderSection('thread', [details.messages], () => renderThread(details));
    if (thread) requestAnimationFrame(() => (thread.scrollTop = thread.scrollHeight));
    this.#renderSection('footer', [details.isAgentListening, isBusy], () => [
      createAgentStatus(details.isAgentListening),
      createElement('span', { className: 'busy', role: 'status' }, isBusy ? PIN_MESSAGES.working : ''),
      this.#discardButton,
      this.#createRemoveButton(),
    ]);
    this.#renderSection('tools', [summary.status, details.isMeasured], () => [
      ...(details.isMeasured ? [this.#createActionButton('check')] : []),
      ...(summary.status === 'open' ? [this.#createActionButton('resolve')] : []),
    ]);
    this.#card.updatePosition();
  }

  /**
   * Replaces the content of a section if `inputs` have changed, so that other updates leave the focus where it is.
   * @param {string} name
   * @param {unknown[]} inputs
   * @param {() => Node[]} render
   * @returns {HTMLElement | undefined} the section, if it has changed
   */
  #renderSection(name, inputs, render) {
    const [section, key] = [this.#sections.get(name), JSON.stringify(inputs)];
    if (!section || section.key === key) return;
    const hadFocus = section.element.matches(':focus-within');
    section.key = key;
    section.element.replaceChildren(...render());
    if (hadFocus) this.#card.note.focus({ preventScroll: true });
    return section.element;
  }

  /**
   * Like `#renderSection`. If it replaces something that the user could accept, its buttons are disabled briefly.
   * @param {string} name
   * @param {unknown[]} inputs
   * @param {() => Node[]} render
   */
  #renderAcceptance(name, inputs, render) {
    const isReplacement = this.#sections.get(name)?.element.hasChildNodes();
    const buttons = this.#renderSection(name, inputs, render)?.querySelectorAll('button') ?? [];
    for (const button of isReplacement ? buttons : []) {
      const { activate } = /** @type {import('./dom.js').ActionButton} */ (button);
      Object.assign(button, { disabled: true, activate: () => {} });
      setTimeout(() => Object.assign(button, { disabled: false, activate }), REVIEW_DELAY_MS);
    }
  }

  #editAssertion() {
    this.#assertionInput.hidden = false;
    this.#assertionInput.focus();
    this.#card.updatePosition();
  }

  /** @param {DraftAssertion} draft */
  #createDraftButton(draft) {
    const select = () => {
      const isSelected = this.#assertionInput.value === draft.assertion;
      this.#assertionInput.value = isSelected ? this.#storedText.assertion : draft.assertion;
      this.handleInput(this.#assertionInput);
    };
    const ariaPressed = String(this.#assertionInput.value === draft.assertion);
    return Object.assign(createButton('offer', select, getDraftLabel(draft)), { ariaPressed });
  }

  /** @param {'check' | 'resolve'} action */
  #createActionButton(action) {
    return createButton(action, () => this.#startAction({ action }), PIN_MESSAGES[action]);
  }

  #createRemoveButton() {
    const confirmOrRemove = () =>
      button.textContent === MESSAGES.confirmRemove
        ? this.#sendEvent({ kind: 'removed', pairId: this.pairId })
        : (button.textContent = MESSAGES.confirmRemove);
    const button = createButton('remove link', confirmOrRemove, MESSAGES.remove);
    return button;
  }
}
