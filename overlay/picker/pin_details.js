// The read-only sections of a pin's panel: the result, its images, the notices, the proposal and the thread.

import { createElement, createButton } from './dom.js';
import { IS_CHINESE, MESSAGES } from './messages.js';
import { PIN_MESSAGES } from './pin_messages.js';

/** @typedef {import('./composer.js').DraftAssertion} DraftAssertion */
/** @typedef {{note?: string | null, assertion?: string | null, answer?: string | null}} UnsentText the edited fields */

/**
 * @typedef {object} NoteSummary
 * @property {string} id
 * @property {number} number
 * @property {string} selector
 * @property {string} note
 * @property {string} url or the path of a document
 * @property {string} verdict empty if the pair has no current verdict
 * @property {string} status `open`, or the reason why it was closed
 * @property {string} request what the agent awaits from the user: `question`, `proposal`, or empty
 */

/**
 * @typedef {object} PinDetails
 * @property {NoteSummary} summary
 * @property {string} assertion
 * @property {boolean} needsAssertion whether `assertion` is only a placeholder
 * @property {string} reasonCode or an error code; empty without a verdict
 * @property {{cause: string, message: string, chineseMessage: string, before: string, after: string}} result
 * @property {boolean} isRegression
 * @property {boolean} isMeasured whether the pair has a baseline
 * @property {Array<{base64Png: string, width: number}>} images those of the baseline and of the last check
 * @property {string | null} confirmedAssertion null unless the pair was edited since the user confirmed it
 * @property {string[]} edits what differs from the confirmed pair
 * @property {string[]} chineseEdits
 * @property {Array<{kind: string, node: string, detail: string, chineseDetail: string, text: string}>} sideEffects
 * @property {Array<{isFromUser: boolean, text: string}>} messages
 * @property {DraftAssertion | null} proposal
 * @property {boolean} isAgentListening
 * @property {boolean} isBusy whether the binary is running an action
 * @property {UnsentText} unsent
 */

/** The image of a full-width row would be illegible at the panel's width, so it scrolls at this scale. */
const MIN_STRIP_SCALE = 0.8;
const MIN_STRIP_ASPECT_RATIO = 4;
const MAX_SIDE_BY_SIDE_WIDTH = 260;
const MAX_IMAGE_HEIGHT = 120;
/** The offsets of the width and the height in a PNG file. */
const PNG_SIZE_OFFSETS = [16, 20];
const MIN_CONTENT_COLUMNS = 5;
const CONTENT_MARGIN = 24;

/** The reasons for which the binary's message says more than the localized text. */
const DETAILED_REASONS = ['not_seen', 'unconfirmed_edit', 'assertion_fails'];

/** @param {DraftAssertion} draft */
export const getDraftLabel = (draft) => (IS_CHINESE ? draft.chinese : draft.english);

/** @param {NoteSummary} summary */
export const createVerdictBadge = ({ verdict, status }) =>
  status === 'open'
    ? createElement('b', { className: `verdict ${verdict}` }, MESSAGES.verdicts[verdict])
    : createElement('b', { className: 'verdict DONE' }, MESSAGES.resolved);

/** @param {boolean} isListening */
export const createAgentStatus = (isListening) =>
  createElement(
    'span',
    { className: `agent-status${isListening ? ' listening' : ''}` },
    isListening ? PIN_MESSAGES.listening : PIN_MESSAGES.notListening,
  );

/** @param {PinDetails} details */
export function renderReason({ summary, reasonCode, result, isRegression }) {
  if (!reasonCode) return [];
  const key = result.cause || reasonCode;
  const text = PIN_MESSAGES.reasons[key] ?? PIN_MESSAGES.checkFailed;
  const hasDetail = summary.verdict === 'ERROR' || DETAILED_REASONS.includes(key);
  const detail = IS_CHINESE ? result.chineseMessage : result.message;
  return [
    createElement('p', { className: 'reason' }, isRegression ? `${text} ${PIN_MESSAGES.regression}` : text),
    ...(hasDetail && detail ? [createElement('div', { className: 'tip' }, detail)] : []),
  ];
}

/**
 * Shows the value and the image of the baseline, beside those of the last check.
 * @param {PinDetails} details
 */
export function renderComparison({ images, result, assertion, proposal }) {
  const isAboutPresence = (proposal?.assertion ?? assertion) === 'absent()';
  const localize = (/** @type {string} */ value) => (isAboutPresence && PIN_MESSAGES.presence[value]) || value;
  const captions = [
    [PIN_MESSAGES.before, localize(result.before)],
    [PIN_MESSAGES.after, localize(result.after)],
  ];
  const isWide = images.some(({ width }) => width > MAX_SIDE_BY_SIDE_WIDTH);
  // The image of a removed element shows one of its neighbors.
  const shownImages = isAboutPresence && result.after === 'gone' ? images.slice(0, 1) : images;
  const scrollers = shownImages.map((image, index) => createImageScroller(image, captions[index][0]));
  const syncScrollers = (/** @type {HTMLElement} */ source) =>
    scrollers.forEach((other) => other !== source && (other.scrollLeft = source.scrollLeft));
  for (const scroller of scrollers) scroller.onscroll = () => syncScrollers(scroller);
  return captions.slice(0, images.length).map(([label, value], index) => {
    const caption = createElement('figcaption', { title: value }, `${label} `, createElement('code', {}, value));
    const className = `${index ? 'now' : 'before'}${isWide ? ' wide' : ''}`;
    return createElement('figure', { className }, caption, scrollers[index] ?? '');
  });
}

/**
 * Returns an element that has the image's size at once, so that the card is placed for its final height.
 * @param {PinDetails['images'][number]} image
 * @param {string} label
 */
function createImageScroller({ base64Png, width: cssWidth }, label) {
  const bytes = Uint8Array.from(atob(base64Png), (character) => character.charCodeAt(0));
  const [width, height] = PNG_SIZE_OFFSETS.map((offset) => new DataView(bytes.buffer).getUint32(offset));
  // A Content Security Policy can block an `img`, but not a canvas.
  const canvas = createElement('canvas', { width, height, role: 'img', ariaLabel: label });
  const isStrip = width >= MIN_STRIP_ASPECT_RATIO * height;
  const scroller = createElement('div', { className: isStrip ? 'image strip' : 'image' }, canvas);
  scroller.style.width = `${isStrip ? cssWidth : Math.min(cssWidth, (MAX_IMAGE_HEIGHT * width) / height)}px`;
  if (isStrip) canvas.style.minWidth = `${cssWidth * MIN_STRIP_SCALE}px`;
  const drawBitmap = (/** @type {ImageBitmap} */ bitmap) => {
    canvas.getContext('2d')?.drawImage(bitmap, 0, 0);
    const [left, top] = isStrip ? findContentStart(canvas) : [0, 0];
    scroller.scrollTo(left * canvas.offsetWidth - CONTENT_MARGIN, top * canvas.offsetHeight - CONTENT_MARGIN);
  };
  createImageBitmap(new Blob([bytes])).then(drawBitmap, console.warn);
  return scroller;
}

/**
 * Returns where the leftmost content is, as fractions of the width and the height of `canvas`. In text or an image,
 * unlike in a margin or a border, each column of pixels differs from the previous one.
 * @param {HTMLCanvasElement} canvas
 */
function findContentStart(canvas) {
  const { width, height } = canvas;
  const pixels = new Uint32Array(canvas.getContext('2d')?.getImageData(0, 0, width, height).data.buffer ?? []);
  const findDifferingRow = (/** @type {number} */ x) => {
    for (let y = 0; y < height; y++) if (pixels[y * width + x] !== pixels[y * width + x - 1]) return y;
    return -1;
  };
  for (let x = 1, runLength = 0; x < width; x++) {
    const y = findDifferingRow(x);
    runLength = y < 0 ? 0 : runLength + 1;
    if (runLength >= MIN_CONTENT_COLUMNS) return [(x - runLength) / width, y / height];
  }
  return [0, 0];
}

/**
 * Lists the side effects and the edits of a pair, with the one button that accepts both.
 * @param {PinDetails} details
 * @param {() => void} confirm
 */
export function renderUnconfirmed({ sideEffects, confirmedAssertion, assertion, edits, chineseEdits }, confirm) {
  /** @type {HTMLElement[]} */
  const nodes = sideEffects.map(({ kind, node, detail, chineseDetail }) =>
    createElement(
      'div',
      { className: 'side-effect' },
      `${PIN_MESSAGES.sideEffects[kind] ?? kind} `,
      createElement('code', {}, node),
      createElement('div', { className: 'tip' }, IS_CHINESE ? chineseDetail : detail),
    ),
  );
  if (confirmedAssertion === null)
    return nodes.length ? [...nodes, createButton('accept-side-effects', confirm, MESSAGES.acceptSideEffects)] : [];
  const summary = confirmedAssertion === assertion ? MESSAGES.pairEdited : MESSAGES.assertionEdited(confirmedAssertion);
  return [
    ...nodes,
    createElement('p', { className: 'message edited' }, summary),
    createElement('div', { className: 'tip' }, IS_CHINESE ? chineseEdits.join('；') : edits.join('; ')),
    createButton('confirm-edit', confirm, MESSAGES.confirmEdit),
  ];
}

/**
 * Explains why the replay did not reach the pair's state, with the buttons that can correct it.
 * @param {import('./pins.js').ReplayFailure | undefined} failure
 * @param {{allowRequest: (request: string) => void, recordSteps: () => void}} actions
 */
export function renderReplayFailure(failure, { allowRequest, recordSteps }) {
  if (!failure) return [];
  const createAllowButton = (/** @type {string} */ request) =>
    createButton('allow-request', () => allowRequest(request), MESSAGES.formatAllowRequest(request));
  return [
    createElement('p', { className: 'message unreproduced' }, MESSAGES.notReproduced),
    createElement('div', { className: 'tip' }, IS_CHINESE ? failure.chineseMessage : failure.message),
    ...(failure.requests.length ? [createElement('span', { className: 'caption' }, MESSAGES.requestBlocked)] : []),
    ...failure.requests.map(createAllowButton),
    createButton('record-steps', recordSteps, MESSAGES.recordSteps),
  ];
}

/**
 * @param {DraftAssertion | null} proposal
 * @param {{accept: () => void, decline: () => void}} actions
 */
export function renderProposal(proposal, { accept, decline }) {
  if (!proposal) return [];
  return [
    createElement('span', { className: 'caption' }, PIN_MESSAGES.proposal),
    createElement('b', {}, getDraftLabel(proposal)),
    createElement('code', {}, proposal.assertion),
    createElement(
      'div',
      { className: 'choices' },
      createButton('accept primary', accept, PIN_MESSAGES.accept),
      createButton('decline', decline, PIN_MESSAGES.decline),
    ),
  ];
}

/** @param {PinDetails} details */
export const renderThread = ({ messages }) =>
  messages.map(({ isFromUser, text }) =>
    createElement(
      'p',
      { className: isFromUser ? 'from-user' : 'from-agent' },
      createElement('b', {}, isFromUser ? PIN_MESSAGES.user : PIN_MESSAGES.agent),
      text,
    ),
  );
