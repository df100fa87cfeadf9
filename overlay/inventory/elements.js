// Measures the defects of single elements: broken or stretched images, collapsed bars, and tables whose columns do not line up.

import { getHeight, getWidth, hasIntersection, intersectEdges } from './edges.js';
import { createFinding } from './finding.js';

/** @typedef {import('./boxes.js').Box} Box */
/** @typedef {import('./items.js').Item} Item */

const MIN_REPORTED_STRETCH = 1.05;
/** A smaller image is a spacer or a placeholder, which is meant to be stretched. */
const MIN_IMAGE_SIDE_PX = 12;
const MAX_TABLE_ROWS = 200;
const MAX_SAMPLED_ROWS = 5;

/**
 * @param {Item} item
 * @param {HTMLImageElement} image
 */
export function findImageDefect(item, image) {
  const { naturalWidth, naturalHeight, currentSrc, width, height } = image;
  if (!naturalWidth) return image.getAttribute('src') ? createFinding('brokenImage', item, 1) : null;
  // A vector image keeps its aspect ratio inside any box.
  const isVector = /^data:image\/svg|\.svg([?#]|$)/.test(currentSrc);
  if (isVector || Math.min(naturalWidth, naturalHeight) < MIN_IMAGE_SIDE_PX || !width || !height) return null;
  const ratio = (width * naturalHeight) / (height * naturalWidth);
  const stretch = Math.max(ratio, 1 / ratio);
  const isStretched = stretch >= MIN_REPORTED_STRETCH && item.box.style.objectFit === 'fill';
  return isStretched ? createFinding('stretchedImage', item, stretch, item.box, ratio < 1) : null;
}

/**
 * An inline style is not judged, since a script may have set it from data.
 * @param {Item} item a box with a `backgroundImage`
 */
export function findBrokenBackground(item) {
  const { backgroundImage, element } = item.box;
  const isInline = element.getAttribute('style')?.includes('url(');
  return backgroundImage?.naturalWidth || isInline ? null : createFinding('brokenImage', item, 1);
}

/**
 * Returns a finding if `item` is an empty filled box, such as a bar of a chart, that has lost one of its dimensions.
 * @param {Item} item a hidden box
 */
export function findCollapsedBox(item) {
  const { box } = item;
  if (box.hider || box.invisibleRoot || !box.backgroundAlpha || box.element.firstChild) return null;
  const [width, height] = [getWidth(box.rect), getHeight(box.rect)];
  return !width !== !height ? createFinding('collapsed', item, 1, box, !height) : null;
}

/**
 * Returns a finding if the header of `table` has another number of columns than most of its rows, or is not above them.
 * @param {Item} item
 * @param {HTMLTableElement} table
 * @param {Map<Element, Box>} boxes
 */
export function findColumnMismatch(item, table, boxes) {
  const rows = [...table.rows].slice(0, MAX_TABLE_ROWS).filter((row) => boxes.get(row)?.display === 'table-row');
  /** @type {Array<{lastRowIndex: number, colSpan: number}>} */
  let spanningCells = [];
  const columnCounts = rows.map((row, rowIndex) => {
    const cells = [...row.cells].filter((cell) => boxes.get(cell)?.display !== 'none');
    spanningCells = spanningCells.filter(({ lastRowIndex }) => lastRowIndex >= rowIndex);
    spanningCells.push(...cells.map(({ rowSpan, colSpan }) => ({ lastRowIndex: rowIndex + rowSpan - 1, colSpan })));
    // A row of one cell is a caption or a message, whose `colspan` is often approximate.
    return cells.length > 1 ? spanningCells.reduce((sum, { colSpan }) => sum + colSpan, 0) : 0;
  });
  const [headerCount, ...bodyCounts] = columnCounts.filter(Boolean);
  const medianCount = bodyCounts.sort((a, b) => a - b)[bodyCounts.length >> 1] ?? headerCount;
  const mismatchCount = Math.abs(medianCount - headerCount) || countDisplacedColumns(table, boxes);
  return mismatchCount ? createFinding('columnMismatch', item, mismatchCount) : null;
}

/**
 * Returns how many cells of the visible header of `table` are not above their cell in the next row of single cells, as
 * after a change of `display` on the cells, the rows or the body.
 * @param {HTMLTableElement} table
 * @param {Map<Element, Box>} boxes
 */
function countDisplacedColumns(table, boxes) {
  const isVisible = (/** @type {Box} */ box) =>
    !box.hider && !box.invisibleRoot && !box.isSkipped && hasIntersection(box.rect, box.outer.clip);
  const [header, ...rows] = [...table.rows].slice(0, MAX_SAMPLED_ROWS).map((row) => {
    const hasSpan = [...row.cells].some(({ colSpan, rowSpan }) => colSpan > 1 || rowSpan > 1);
    return hasSpan ? [] : [...row.cells].flatMap((cell) => boxes.get(cell) ?? []).filter(({ hider }) => !hider);
  });
  if (!header?.every((box) => box.tag === 'th' && isVisible(box))) return 0;
  const cells = rows.find((row) => row.length === header.length && row.at(-1)?.tag === 'td') ?? [];
  return cells.filter((cell, i) => {
    const overlap = getWidth(intersectEdges(cell.rect, header[i].rect));
    const isInFlow = [cell, header[i]].every(({ position }) => position === 'static' || position === 'relative');
    return isInFlow && overlap < Math.min(getWidth(cell.rect), getWidth(header[i].rect)) / 2;
  }).length;
}
