// The Versions tab: the document's version tree. A click shows a version, and Shift-click selects a second to compare.

import { createElement } from '../picker/dom.js';
import { LABELS } from './messages.js';
import { callTool, fetchAllPages } from './api_client.js';
import { createBadge, createAsyncButton, createTimeLabel, createSvgElement } from './widgets.js';

/**
 * A row of `get_version_history`.
 * @typedef {object} Version
 * @property {string} id
 * @property {string} label
 * @property {string | null} parent_id
 * @property {'file' | 'patch' | 'create'} cause
 * @property {string} created_at
 * @property {boolean} current
 * @property {number} patch_count
 * @property {Array<{action: string, selector: string}>} patches
 */

/** Must match the row height in preview.css. */
const ROW_HEIGHT = 56;
const LANE_WIDTH = 16;
/** Branches beyond this lane index share the last lane. */
const MAX_LANE_INDEX = 7;

export class VersionsPanel {
  element = createElement('div', {});
  /**
   * Oldest first.
   * @type {Version[]}
   */
  #versions = [];
  /** @type {Version[]} */
  #selected = [];
  #onSelect;

  /** @param {(chosen: Version[]) => void} onSelect */
  constructor(onSelect) {
    this.#onSelect = onSelect;
  }

  /** @param {string} file */
  async loadHistory(file) {
    this.#versions = await fetchAllPages('get_version_history', { version_id: file }, 'versions');
    this.#renderTree();
  }

  /** @param {Version[]} selected no version, one version to view, or two to compare */
  selectVersions(selected) {
    const getIndex = (/** @type {Version} */ version) => this.#versions.findIndex(({ id }) => id === version.id);
    this.#selected = selected;
    this.#renderTree();
    this.#onSelect(selected.toSorted((a, b) => getIndex(a) - getIndex(b)));
  }

  #renderTree() {
    const rows = assignLanes(this.#versions);
    const getLaneX = (/** @type {number} */ lane) => 22 + LANE_WIDTH * Math.min(lane, MAX_LANE_INDEX);
    const points = new Map(
      rows.map(({ version, lane }, row) => [version.id, [getLaneX(lane), ROW_HEIGHT * row + ROW_HEIGHT / 2]]),
    );
    const [lines, dots] = [createSvgElement('g', {}), createSvgElement('g', {})];
    for (const { id, parent_id: parent, current } of this.#versions) {
      const [[cx, cy] = [], parentPoint] = [points.get(id), points.get(parent ?? '')];
      if (parentPoint)
        lines.append(
          createSvgElement('path', {
            d: `M${parentPoint}V${cy - ROW_HEIGHT}C${parentPoint[0]} ${cy - ROW_HEIGHT / 2} ${cx} ${cy - ROW_HEIGHT / 2} ${cx} ${cy}`,
          }),
        );
      dots.append(createSvgElement('circle', { cx, cy, r: 5, class: current ? 'current' : '' }));
    }
    const focusedId = this.element.querySelector(':focus')?.closest('.version')?.id;
    const indent = getLaneX(rows.reduce((maxLane, { lane }) => Math.max(maxLane, lane), 0)) + LANE_WIDTH + 2;
    const graph = createSvgElement('svg', { 'aria-hidden': 'true' });
    graph.append(lines, dots);
    const tree = createElement(
      'div',
      { className: 'tree' },
      ...rows.map(({ version }) => this.#renderRow(version, indent)),
      graph,
    );
    this.element.replaceChildren(createElement('div', { className: 'head' }, LABELS.versionsHint), tree);
    if (focusedId) document.getElementById(focusedId)?.focus();
  }

  /**
   * @param {Version} version
   * @param {number} indent
   */
  #renderRow(version, indent) {
    const handleSelect = (/** @type {MouseEvent | KeyboardEvent} */ { shiftKey }) => {
      const other = this.#selected.findLast(({ id }) => id !== version.id);
      this.selectVersions(shiftKey && other ? [other, version] : [version]);
    };
    const checkOutVersion = async () => {
      await callTool('checkout_version', { version_id: version.id });
      this.selectVersions([]);
    };
    const row = createElement(
      'div',
      { className: 'version', id: `v-${version.id}`, tabIndex: 0, onclick: handleSelect },
      createElement(
        'div',
        { className: 'name' },
        createElement('b', { title: version.label }, version.label),
        createTimeLabel(version.created_at),
      ),
      createElement('span', { className: 'what' }, describeVersion(version)),
      version.current
        ? createBadge(LABELS.current, 'shown')
        : createAsyncButton('checkout', checkOutVersion, LABELS.checkOut),
    );
    row.onkeydown = (event) => void (event.key === 'Enter' && event.target === row && handleSelect(event));
    row.ariaCurrent = String(this.#selected.some(({ id }) => id === version.id));
    row.style.paddingLeft = `${indent}px`;
    return row;
  }
}

/** @param {Version} version */
function describeVersion({ cause, parent_id: parent, patch_count: count, patches }) {
  if (cause === 'file') return parent ? LABELS.editedExternally : LABELS.firstVersion;
  if (cause === 'create') return LABELS.writtenInFull;
  return count === 1 && patches[0] ? `${patches[0].action} ${patches[0].selector}` : LABELS.formatPatchCount(count);
}

/**
 * Orders `versions` with parents before children, and assigns lanes. The last child stays in its parent's lane, and the
 * other children move one lane to the right.
 * @param {Version[]} versions
 */
function assignLanes(versions) {
  const ids = new Set(versions.map(({ id }) => id));
  const children = Map.groupBy(versions, ({ parent_id: parent }) => (parent && ids.has(parent) ? parent : ''));
  const getChildRows = (/** @type {string} */ id, /** @type {number} */ lane) =>
    (children.get(id) ?? []).toReversed().map((version, index) => ({ version, lane: index ? lane + 1 : lane }));
  const rows = [];
  for (
    let pending = getChildRows('', 0), next;
    (next = pending.pop());
    pending.push(...getChildRows(next.version.id, next.lane))
  )
    rows.push(next);
  return rows;
}
