// The preview: a toolbar, the viewport with the document, and the side panel.

import { createElement } from '../picker/dom.js';
import { IS_CHINESE, MESSAGES } from '../picker/messages.js';
import { ActivityPanel } from './activity.js';
import { Comparison } from './comparison.js';
import { LABELS } from './messages.js';
import { ApiError, HAS_TOKEN, callTool, fetchAllPages, connectWebSocket } from './api_client.js';
import { checkNotes, isCheckable, renderNotes } from './notes.js';
import { createBadge, createAsyncButton, createToggleGroup, coalesceCalls, createIcon } from './widgets.js';
import { VersionsPanel } from './versions.js';

/**
 * The message that the binary sends on connect, and after each change to the document or to a file that it uses.
 * @typedef {object} DocumentMessage
 * @property {string} file
 * @property {string} version_id
 * @property {string} label
 * @property {string} url
 * @property {boolean} watch
 * @property {number} reload_revision changes whenever the frame must be reloaded
 * @property {string[]} style_sheets the paths of the style sheets that were edited since then
 */

const MODES = /** @type {const} */ (['browse', 'element', 'region']);
const DEVICES = /** @type {const} */ (['phone', 'tablet', 'desktop']);
const TABS = /** @type {const} */ (['notes', 'activity', 'versions']);
/** Up to this width, preview.css puts the panel below the document. */
const MAX_PHONE_WINDOW_WIDTH = 640;
const TOAST_TIMEOUT_MS = 7000;
/** How long the document must be unchanged before the notes are checked again. */
const RECHECK_DELAY_MS = 700;
/**
 * The limit per change. Several may be needed, because a slower check of an earlier version can overwrite a verdict.
 */
const MAX_RECHECKS = 3;

class Preview {
  #title = createElement('h1', {});
  #versionBadge = createBadge('', 'shown');
  #connectionStatus = createElement('div', { className: 'pulse', role: 'status' });
  #banner = createElement('div', { className: 'banner', role: 'status', hidden: true });
  #toast = createElement('div', { className: 'toast', role: 'alert', hidden: true });
  #openCount = Object.assign(createBadge('', 'shown'), { hidden: true });
  #modes = createToggleGroup(
    'modes',
    MODES,
    (mode) => [createIcon(mode), createElement('span', {}, MESSAGES[mode])],
    (mode) => this.#viewport.setMode(mode),
  );
  #devices = createToggleGroup(
    'devices',
    DEVICES,
    (device) => [createIcon(device)],
    (device) => (sessionStorage.setItem('device', device), this.#setDevice(device)),
  );
  #tabs = createToggleGroup(
    'tabs',
    TABS,
    (tab) => [LABELS[tab], tab === 'notes' ? this.#openCount : ''],
    (tab) => this.#openTab(tab),
  );
  #sections = TABS.map((tab) => createElement('section', { className: tab, ariaLabel: LABELS[tab] }));
  #activity = new ActivityPanel();
  #comparison = new Comparison(() => this.#versions.selectVersions([]));
  #versions = new VersionsPanel((selected) => this.#onVersionsSelected(selected));
  /** @type {DocumentMessage | undefined} */
  #document;
  /** @type {import('./notes.js').Note[]} */
  #notes = [];
  /**
   * The earlier version that the viewport shows, if any.
   * @type {import('./versions.js').Version | undefined}
   */
  #viewedVersion;
  #errorMessage = '';
  #hasNavigatedAway = false;
  #hasNewAssets = false;
  #remainingRechecks = 0;
  #timers = { toast: 0, recheck: 0 };
  /** @type {(event: object) => boolean} */
  #sendEvent = () => false;
  /** @type {import('./viewport.js').PreviewViewport} */
  // @ts-expect-error `startPreview` assigns this field before any use.
  #viewport;

  async startPreview() {
    const frame = createElement('iframe', { src: '/preview/viewport.html', title: 'nodepact' });
    const loaded = new Promise((resolve) => (frame.onload = resolve));
    this.#buildLayout(frame);
    const sheets = ['picker', 'pin_panel'].map(async (name) => (await fetch(`/picker/${name}.css`)).text());
    const css = (await Promise.all([...sheets, loaded.then(() => '')])).join('');
    this.#viewport = new /** @type {any} */ (frame.contentWindow).PreviewViewport(css, {
      send: (/** @type {object} */ event) =>
        this.#sendEvent(event) || this.#viewport.handleCommand('showError', [LABELS.lostHint, null, LABELS.lostHint]),
      onMode: this.#modes.show,
      onNavigatedAway: (/** @type {boolean} */ hasNavigatedAway) => (
        (this.#hasNavigatedAway = hasNavigatedAway),
        this.#updateBanner()
      ),
    });
    const defaultDevice = innerWidth <= MAX_PHONE_WINDOW_WIDTH ? 'phone' : 'desktop';
    this.#setDevice(DEVICES.find((device) => device === sessionStorage.getItem('device')) ?? defaultDevice);
    if (HAS_TOKEN) this.#sendEvent = connectWebSocket((message) => this.#handleMessage(message));
    else this.#showError(LABELS.missingToken);
    // After a click in the toolbar or the panel, the arrow keys must still reach a deck.
    addEventListener('pointerup', () =>
      setTimeout(() => getSelection()?.isCollapsed && this.#viewport.focusDocument()),
    );
    addEventListener('unhandledrejection', ({ reason }) => this.#showToast(describeError(reason)));
    addEventListener(
      'keydown',
      ({ altKey, shiftKey, code }) => altKey && shiftKey && code === 'KeyP' && this.#viewport.setMode('element'),
    );
  }

  /** @param {HTMLIFrameElement} frame */
  #buildLayout(frame) {
    const panel = createElement('aside', {}, this.#tabs.element, ...this.#sections);
    const toggle = createAsyncButton('toggle', () => (panel.hidden = !panel.hidden), createIcon('panel'));
    const names = [...MODES.map((mode) => MESSAGES[mode]), ...DEVICES.map((device) => LABELS[device]), LABELS.panel];
    [...this.#modes.buttons, ...this.#devices.buttons, toggle].forEach(
      (button, index) => (button.title = button.ariaLabel = names[index]),
    );
    const toolbar = createElement(
      'header',
      {},
      createElement('div', {}, createElement('i', { className: 'logo' }), this.#title, this.#versionBadge),
      createElement('div', {}, this.#modes.element, this.#devices.element),
      createElement('div', {}, this.#connectionStatus, toggle),
    );
    this.#sections[1].append(this.#activity.element);
    this.#sections[2].append(this.#versions.element);
    document.documentElement.lang = IS_CHINESE ? 'zh' : 'en';
    document.body.append(
      toolbar,
      createElement('main', {}, this.#banner, frame, this.#comparison.element, this.#toast),
      panel,
    );
    this.#modes.show('browse');
    this.#openTab('notes');
  }

  /** @param {any} message */
  #handleMessage(message) {
    if (message.kind === 'command') this.#viewport.handleCommand(message.name, message.args);
    else if (message.kind === 'document') this.#onDocument(message);
    else if (message.kind === 'unsaved') this.#viewport.unsavedNoteStore.adoptStoredNote(message.note);
    else if (message.kind === 'activity') {
      if (message.first) {
        this.#activity.clearEntries();
        this.#viewport.restoreUnsavedNote();
      }
      this.#activity.addEntries(message.events);
      if (!message.first) this.#recheckConfirmedNotes(message.events);
      if (message.events.some((/** @type {{event: string}} */ { event }) => event !== 'call'))
        void this.#refreshPanels();
    } else {
      if (message.kind === 'lost') this.#showConnectionStatus('lost', 'NOT_DONE');
      this.#showError(message.kind === 'lost' ? LABELS.lostHint : describeError(new ApiError(message.error)));
      // The history of a deleted file is how the user restores it.
      if (message.file) void this.#versions.loadHistory(message.file);
    }
  }

  /** @param {string} text */
  #showError(text) {
    this.#errorMessage = text;
    this.#updateBanner();
  }

  /** @param {DocumentMessage} message */
  #onDocument(message) {
    // If the version is unchanged, then a style sheet, a script or an image changed.
    this.#hasNewAssets ||= !this.#errorMessage && this.#document?.version_id === message.version_id;
    const canSwap = !this.#errorMessage && this.#document?.reload_revision === message.reload_revision;
    [this.#document, this.#errorMessage] = [message, ''];
    document.title = `${message.file} · nodepact`;
    this.#title.textContent = message.file;
    this.#showConnectionStatus(message.watch ? 'live' : 'still', message.watch ? 'DONE' : 'ERROR');
    if (this.#viewedVersion?.id === message.version_id) this.#versions.selectVersions([]);
    else if (canSwap) void this.#viewport.swapStyleSheets(message.style_sheets);
    else this.#updateViewport();
    this.#remainingRechecks = MAX_RECHECKS;
    void this.#refreshPanels();
  }

  #refreshPanels = coalesceCalls(async () => {
    const parameters = { version_id: this.#document?.watch ? this.#document.file : this.#document?.version_id };
    if (!parameters.version_id || this.#errorMessage) return;
    const notes = (await fetchAllPages('get_annotations', parameters, 'annotations')).filter((note) => !note.error);
    if (JSON.stringify(notes) !== JSON.stringify(this.#notes) || !this.#sections[0].firstChild) {
      const openCount = notes.filter(({ status }) => status === 'open').length;
      Object.assign(this.#openCount, { textContent: String(openCount), hidden: !openCount });
      this.#sections[0].replaceChildren(...renderNotes(notes, this.#viewport));
      this.#viewport.setNotes((this.#notes = notes));
    }
    clearTimeout(this.#timers.recheck);
    this.#timers.recheck = setTimeout(() => this.#recheckNotes(), RECHECK_DELAY_MS);
    await this.#versions.loadHistory(parameters.version_id);
  });

  /** Checks the notes whose document has changed since their verdict or, if they have none, since they were made. */
  #recheckNotes = coalesceCalls(async () => {
    const staleNotes = this.#notes.filter(
      (note) =>
        isCheckable(note) && (this.#hasNewAssets || (note.verdict ? note.outdated : note.noted_on !== note.version_id)),
    );
    this.#hasNewAssets = false;
    if (staleNotes.length && this.#remainingRechecks-- > 0) await checkNotes(staleNotes).catch(() => {});
  });

  /** @param {import('./activity.js').LogEntry[]} events */
  #recheckConfirmedNotes(events) {
    const ids = events.filter(({ event }) => event === 'confirmed').map(({ pair }) => pair.anchor_id);
    const notes = this.#notes.filter((note) => ids.includes(note.anchor_id) && note.verdict && isCheckable(note));
    if (notes.length) checkNotes(notes).catch(() => {});
  }

  /** @param {import('./versions.js').Version[]} selected */
  #onVersionsSelected(selected) {
    if (selected.length === 2)
      return this.#comparison.showVersions(selected, (version) => this.#getVersionUrl(version));
    this.#comparison.closeView();
    const viewedVersion = selected.find(({ id }) => id !== this.#document?.version_id);
    if (viewedVersion?.id === this.#viewedVersion?.id) return;
    this.#viewedVersion = viewedVersion;
    this.#updateViewport();
  }

  #updateViewport() {
    this.#versionBadge.textContent = this.#viewedVersion?.label ?? this.#document?.label ?? '';
    this.#modes.buttons.slice(1).forEach((button) => (button.disabled = Boolean(this.#viewedVersion)));
    this.#updateBanner();
    void this.#viewport.showDocument(
      this.#getVersionUrl(this.#viewedVersion),
      this.#title.textContent ?? '',
      Boolean(this.#viewedVersion),
    );
  }

  /** @param {import('./versions.js').Version | undefined} version undefined for the file's current content */
  #getVersionUrl(version) {
    return `${this.#document?.url}${version ? `&version=${encodeURIComponent(version.id)}` : ''}`;
  }

  #updateBanner() {
    const viewedVersion = this.#viewedVersion;
    /** @type {Array<Node | string>} */
    let children = [];
    if (this.#errorMessage) children = [this.#errorMessage];
    else if (this.#hasNavigatedAway)
      children = [LABELS.navigatedAway, createAsyncButton('back', () => this.#updateViewport(), LABELS.back)];
    else if (viewedVersion) {
      const checkOutButton = createAsyncButton(
        'checkout primary',
        () => callTool('checkout_version', { version_id: viewedVersion.id }),
        LABELS.checkOut,
      );
      children = [
        LABELS.formatViewingBanner(viewedVersion.label),
        checkOutButton,
        createAsyncButton('back', () => this.#versions.selectVersions([]), LABELS.toCurrent),
      ];
    }
    this.#banner.replaceChildren(...children);
    this.#banner.hidden = !children.length;
  }

  /**
   * @param {'live' | 'still' | 'lost'} state
   * @param {string} colorClass
   */
  #showConnectionStatus(state, colorClass) {
    this.#connectionStatus.className = `pulse ${colorClass}`;
    this.#connectionStatus.replaceChildren(createElement('span', {}, LABELS[state]));
  }

  /** @param {import('./viewport.js').Device} device */
  #setDevice(device) {
    this.#devices.show(device);
    this.#viewport.setDevice(device);
    this.#comparison.setDevice(device);
  }

  /** @param {(typeof TABS)[number]} tab */
  #openTab(tab) {
    this.#tabs.show(tab);
    this.#sections.forEach((section, index) => (section.hidden = TABS[index] !== tab));
  }

  /** @param {string} text */
  #showToast(text) {
    Object.assign(this.#toast, { textContent: text, hidden: false });
    clearTimeout(this.#timers.toast);
    this.#timers.toast = setTimeout(() => (this.#toast.hidden = true), TOAST_TIMEOUT_MS);
  }
}

/** @param {unknown} error */
function describeError(error) {
  if (!(error instanceof ApiError)) return LABELS.lostHint;
  return error.code === 'not_done' ? LABELS.notDone : error.message;
}

// A different token in the URL fragment means a different preview, so reload.
addEventListener('hashchange', () => location.reload());
// The document's frame is on 127.0.0.1, and receives its cookie only if this page is on the same site.
if (location.hostname === '127.0.0.1') await new Preview().startPreview();
else location.hostname = '127.0.0.1';
