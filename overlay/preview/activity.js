// The Activity tab: the project's log entries from all processes, newest first.

import { createElement } from '../picker/dom.js';
import { MESSAGES } from '../picker/messages.js';
import { LABELS } from './messages.js';
import { createBadge, createTimeLabel, createEmptyState } from './widgets.js';

/**
 * An entry of the activity log. Its keys depend on `event`.
 * @typedef {{seq: number, at: string, event: string} & Record<string, any>} LogEntry
 */

const MAX_LOG_ENTRIES = 300;

export class ActivityPanel {
  element = createElement('div', { className: 'log' });

  clearEntries() {
    this.element.replaceChildren(createEmptyState(LABELS.noActivity));
  }

  /** @param {LogEntry[]} events oldest first */
  addEntries(events) {
    if (events.length) this.element.querySelector('.empty')?.remove();
    this.element.prepend(...events.slice(-MAX_LOG_ENTRIES).map(renderLogEntry).reverse());
    while (this.element.childElementCount > MAX_LOG_ENTRIES) this.element.lastElementChild?.remove();
  }
}

/** @param {LogEntry} entry */
function renderLogEntry(entry) {
  const [tag, title, detail, outcome] = describeLogEntry(entry);
  return createElement(
    'div',
    { className: 'event' },
    tag,
    createElement('b', {}, title),
    outcome,
    createElement('span', { className: 'detail', title: detail }, detail),
    createTimeLabel(entry.at),
  );
}

/**
 * @param {LogEntry} logged
 * @returns {[Node, string, string, Node | string]}
 */
function describeLogEntry({
  event,
  door: frontend,
  command,
  args,
  outcome,
  ms: durationMs,
  verdict,
  node,
  assertion,
  pair,
  annotation,
  file,
  label,
}) {
  if (event === 'call') {
    const argumentTexts = Object.values(args ?? {}).map((value) =>
      typeof value === 'string' ? value : JSON.stringify(value),
    );
    const result = createElement(
      'span',
      { className: `outcome ${outcome}` },
      `${LABELS.outcomes[outcome] ?? outcome} · ${durationMs} ms`,
    );
    return [createBadge(frontend, `frontend ${frontend}`), command, argumentTexts.join('  '), result];
  }
  const dot = createElement('i', { className: `dot ${verdict ?? ''}` });
  if (event === 'verdict') return [dot, MESSAGES.verdicts[verdict] ?? verdict, `${node}  ${assertion}`, ''];
  return [dot, LABELS.events[event] ?? event, pair?.annotation ?? annotation ?? `${file ?? ''} ${label ?? ''}`, ''];
}
