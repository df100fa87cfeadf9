// Graphics drawn over the page: outlines, the distance between two elements, and the lasso.

import { setBounds, createElement } from './dom.js';

/** @typedef {import('../probe/dom.js').Rect} Rect */
/** @typedef {import('./frame_targets.js').FrameTarget} FrameTarget */

const LABEL_HEIGHT = 32;

export class Highlights {
  element = createElement('div', { className: 'marks' });
  #renderedKey = '';

  /**
   * Outlines `targets`, labels the last one, and draws the distance between them if there are two.
   * @param {FrameTarget[]} targets
   * @param {number} zoom the scale factor of the page; displayed sizes are divided by it
   */
  showTargets(targets, zoom) {
    const key = JSON.stringify(targets);
    if (key === this.#renderedKey) return;
    this.#renderedKey = key;
    const outlines = targets.map(({ rect }, index) => {
      const box = createElement('div', { className: index ? 'outline other' : 'outline' });
      setBounds(box, rect);
      return box;
    });
    const lastTarget = targets.at(-1);
    if (lastTarget) {
      const { y, w, h } = lastTarget.rect;
      const label = createElement(
        'span',
        { className: 'label' },
        createElement('b', {}, lastTarget.name),
        ` ${Math.round(w / zoom)} × ${Math.round(h / zoom)}`,
      );
      // Put the label on the side away from the other element, or else below, where it covers the least of the spacing.
      const isAbove =
        y > LABEL_HEIGHT && (y + h + LABEL_HEIGHT > innerHeight || (targets.length > 1 && y < targets[0].rect.y));
      label.dataset.placement = isAbove ? 'above' : y + h + LABEL_HEIGHT > innerHeight ? 'inside' : 'below';
      outlines[outlines.length - 1].append(label);
    }
    this.element.replaceChildren(
      ...outlines,
      ...(targets.length === 2 ? createRulers(targets[0].rect, targets[1].rect, zoom) : []),
    );
  }
}

/**
 * Creates a ruler across the gap on each axis on which `a` and `b` are separate, or across each inset if they overlap.
 * @param {Rect} a
 * @param {Rect} b
 * @param {number} zoom
 */
function createRulers(a, b, zoom) {
  const axes = /** @type {const} */ ([
    ['x', 'w', 'y', 'h'],
    ['y', 'h', 'x', 'w'],
  ]);
  const isNested = axes.every(
    ([coordinate, size]) => a[coordinate] < b[coordinate] + b[size] && b[coordinate] < a[coordinate] + a[size],
  );
  return axes.flatMap(([coordinate, size, crossCoordinate, crossSize]) => {
    const edges = [a[coordinate], a[coordinate] + a[size], b[coordinate], b[coordinate] + b[size]].sort(
      (first, second) => first - second,
    );
    const isSeparate = a[coordinate] + a[size] <= b[coordinate] || b[coordinate] + b[size] <= a[coordinate];
    const spans = isNested ? [edges.slice(0, 2), edges.slice(2)] : isSeparate ? [edges.slice(1, 3)] : [];
    const center =
      (Math.max(a[crossCoordinate], b[crossCoordinate]) +
        Math.min(a[crossCoordinate] + a[crossSize], b[crossCoordinate] + b[crossSize])) /
      2;
    return spans.map(([from, to]) => {
      const ruler = createElement(
        'div',
        { className: `ruler along-${coordinate}` },
        createElement('span', {}, `${Number(((to - from) / zoom).toFixed(1))}px`),
      );
      setBounds(ruler, {
        x: 0,
        y: 0,
        w: 2,
        h: 2,
        [coordinate]: from,
        [size]: to - from,
        [crossCoordinate]: center - 1,
      });
      return ruler;
    });
  });
}

export class Lasso {
  element = document.createElementNS('http://www.w3.org/2000/svg', 'svg');
  #stroke = document.createElementNS('http://www.w3.org/2000/svg', 'polyline');
  /** @type {import('./hit_test.js').Point[]} */
  points = [];

  constructor() {
    this.element.classList.add('ink');
    this.element.append(this.#stroke);
  }

  /** @param {import('./hit_test.js').Point[]} points */
  setPoints(points) {
    this.points = points;
    this.#stroke.setAttribute('points', points.join(' '));
  }
}
