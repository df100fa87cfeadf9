// Runs inside a template page. `injectDefect` finds a declaration whose modified value breaks a measurement of a random
// element, and `evaluateAttribution` tests whether editing the declaration that nodepact reported can fix it. Shares no code with
// nodepact.

import { findDirectText, buildSelector, isVisible } from '../verdict_accuracy/nodes.js';
import { parseDeclarations, getSourceLocation, findMatchingRules, evaluateWithBody, replaceValue } from './sheets.js';

/**
 * @typedef {{kind: string, selectors: string[], word: string}} Metric `word` is a side or a property
 * @typedef {Metric & {operator: string, expected: number | string}} Expectation
 * @typedef {{file: string, line: number, column: number}} SourceLocation
 * @typedef {SourceLocation & {selector: string, declaration: string | null, add?: string, class?: string}} ReportedRule
 */

const KINDS = ['gap', 'style', 'gap', 'height', 'inside', 'style', 'gap', 'width', 'aligned', 'contrast'];
const PROPERTIES = ['color', 'background-color', 'font-size', 'font-weight', 'padding-left', 'border-top-left-radius'];
const LENGTH_PATTERN = /(?<![\w#.(-])(-?\d*\.?\d+)(px|r?em|%)|(?<![\w#.(-])0(?![\w.%])/g;
const COLOR_PATTERN = /#[\da-f]{3,8}\b|rgba?\([\d\s.,]+\)|^(white|black)$/i;
const MAX_ELEMENT_ATTEMPTS = 8;

/** @type {(element: Element) => Element[]} */
const getAncestors = (element) => [element, ...(element.parentElement ? getAncestors(element.parentElement) : [])];
/** @type {(element: Element, property: string) => string} */
const getStyleValue = (element, property) => getComputedStyle(element).getPropertyValue(property);
const hasOpaqueBackground = (/** @type {Element} */ element) =>
  getStyleValue(element, 'background-color').startsWith('rgb(');
const isContentElement = (/** @type {Element} */ element) =>
  findDirectText(element) || hasOpaqueBackground(element) || element.matches('img,input,select,i');

/** @type {(element: Element, property: string) => number} */
function computeLuminance(element, property) {
  const channels = (getStyleValue(element, property).match(/[\d.]+/g) ?? []).map(
    (channel) => (Number(channel) / 255) ** 2.2,
  );
  return 0.05 + 0.2126 * channels[0] + 0.7152 * channels[1] + 0.0722 * channels[2];
}

/** @type {(topic: Metric) => number | string} */
function measureMetric({ kind, selectors, word }) {
  const nodes = selectors.map((selector) => /** @type {Element} */ (document.querySelector(selector)));
  const [a, b] = nodes.map((node) => node.getBoundingClientRect());
  if (kind === 'gap') return word === 'top' ? a.top - b.bottom : a.left - b.right;
  if (kind === 'inside') return Math.min(a.top - b.top, a.left - b.left, b.right - a.right, b.bottom - a.bottom);
  if (kind === 'aligned') return Math.abs(word === 'top' ? a.top - b.top : a.left - b.left);
  if (kind === 'width' || kind === 'height') return a[kind];
  if (kind === 'style') return getStyleValue(nodes[0], word);
  const backgroundElement = getAncestors(nodes[0]).find(hasOpaqueBackground);
  const ratio =
    computeLuminance(nodes[0], 'color') /
    (backgroundElement ? computeLuminance(backgroundElement, 'background-color') : 1.05);
  return Math.max(ratio, 1 / ratio);
}

/** @type {(expectation: Expectation) => boolean} */
function isSatisfied(expectation) {
  const [actual, { kind, operator, expected }] = [measureMetric(expectation), expectation];
  if (operator === '==') return actual === expected;
  return operator === '>=' ? actual >= expected : actual <= expected && (kind !== 'gap' || Number(actual) >= 0);
}

/**
 * Returns the element in `candidates` that is nearest above `node` or to its left, according to `side`.
 * @param {Element} node
 * @param {Element[]} candidates
 * @param {string} side
 */
function findNeighbor(node, candidates, side) {
  const a = node.getBoundingClientRect();
  const distances = candidates.map((other) => {
    const b = other.getBoundingClientRect();
    const isAdjacent = side === 'top' ? b.left < a.right && a.left < b.right : b.top < a.bottom && a.top < b.bottom;
    return { other, px: isAdjacent ? (side === 'top' ? a.top - b.bottom : a.left - b.right) : -1 };
  });
  return distances.filter(({ px }) => px >= 0 && px < 80).sort((first, second) => first.px - second.px)[0]?.other;
}

/**
 * Returns an expectation that restores `before`, or `false` if the change is too small for a user to report.
 * @param {Metric} metric
 * @param {number | string} before
 * @param {number | string} after
 * @returns {Expectation | false}
 */
function buildExpectation(metric, before, after) {
  if (typeof before === 'string' || typeof after === 'string')
    return before !== after && { ...metric, operator: '==', expected: before };
  if (metric.kind === 'contrast')
    return before >= 3.2 && after < 2.6 && after > 1.3 && { ...metric, operator: '>=', expected: 3 };
  if (metric.kind === 'aligned')
    return before < 0.5 && after >= 4 && after < 60 && { ...metric, operator: '<=', expected: 1 };
  if (Math.abs(before - after) < 4 || after < 0 || before < 0) return false;
  if (after < before) return { ...metric, operator: '>=', expected: Math.floor(before) };
  return metric.kind !== 'inside' && { ...metric, operator: '<=', expected: Math.ceil(before) };
}

/** @param {Expectation} expectation */
function formatAssertion({ kind, selectors: [a, b], word, operator, expected }) {
  if (kind === 'aligned') return `aligned(${a}, ${b}, ${word})`;
  return `${kind}(${{ gap: `${b}, ${a}`, inside: `${a}, ${b}`, style: word }[kind] ?? ''}) ${operator} ${expected}`;
}

/** Returns the measured elements with their ancestors, adjacent siblings and descendants. @param {Metric} metric */
function listRelatedElements({ selectors }) {
  const nodes = selectors.map((selector) => /** @type {Element} */ (document.querySelector(selector)));
  const relatives = nodes
    .flatMap(getAncestors)
    .flatMap((element) => [element, element.previousElementSibling, element.nextElementSibling]);
  const descendants = nodes.flatMap((node) => [...node.querySelectorAll('*')].slice(0, 30));
  return [...new Set([...relatives, ...descendants])].filter((element) => element !== null);
}

function disableAnimations() {
  const sheet = new CSSStyleSheet();
  sheet.replaceSync('*{transition:none!important;animation:none!important}');
  document.adoptedStyleSheets = [sheet];
}

/**
 * @param {number} seed
 * @param {number} round
 */
export async function injectDefect(seed, round) {
  const getRandomIndex = (/** @type {number} */ bound) =>
    ((seed = (Math.imul(seed, 1103515245) + 12345) >>> 0) >>> 8) % bound;
  /** @type {<T>(items: T[]) => T} */
  const chooseRandom = (items) => items[getRandomIndex(items.length)];
  disableAnimations();
  const candidates = [...document.body.querySelectorAll('*')].filter(
    (element) => element instanceof HTMLElement && isVisible(element) && isContentElement(element),
  );
  const kind = KINDS[round % KINDS.length];
  for (let attempt = 0; attempt < MAX_ELEMENT_ATTEMPTS; attempt++) {
    const [node, side] = [chooseRandom(candidates), chooseRandom(['top', 'top', 'left'])];
    const others = {
      gap: findNeighbor(node, candidates, side),
      inside: getAncestors(node).slice(1).find(hasOpaqueBackground),
    };
    const referenceElements =
      kind === 'inside' ? [others.inside] : kind === 'gap' || kind === 'aligned' ? [others.gap] : [];
    const word =
      kind === 'style' ? chooseRandom(PROPERTIES) : kind === 'aligned' ? (side === 'top' ? 'left' : 'top') : side;
    const isTextMetric = kind === 'contrast' || (kind === 'style' && /^(color|font)/.test(word));
    if (
      referenceElements.some((element) => !element || element.matches('html,body')) ||
      (isTextMetric && !findDirectText(node))
    )
      continue;
    const metric = {
      kind,
      word,
      selectors: [node, ...referenceElements].map((element) => buildSelector(/** @type {Element} */ (element))),
    };
    const [before, factor] = [measureMetric(metric), chooseRandom([0.25, 2])];
    const declarations = (await findMatchingRules(listRelatedElements(metric))).flatMap(parseDeclarations);
    while (declarations.length) {
      const [declaration] = declarations.splice(getRandomIndex(declarations.length), 1);
      const { rule, value, offset } = declaration;
      const injectedValue = value
        .replace(LENGTH_PATTERN, (zero, size, unit) => (unit && unit !== '%' ? `${size * factor}${unit}` : zero))
        .replace(COLOR_PATTERN, '#a9aaab')
        .replace(/^([1-9]00|bold)$/, '200');
      if (injectedValue === value) continue;
      const expectation = evaluateWithBody(rule, replaceValue(rule.body, rule.from, declaration, injectedValue), () =>
        buildExpectation(metric, before, measureMetric(metric)),
      );
      if (!expectation) continue;
      const [location, text] = [
        getSourceLocation(rule.sheet, offset),
        replaceValue(rule.sheet.text, 0, declaration, injectedValue),
      ];
      const what = `${rule.live.selectorText.slice(0, 80)} { ${declaration.name}: ${value} → ${injectedValue} }`;
      return { expectation, assertion: formatAssertion(expectation), location, text, what };
    }
  }
  return null;
}

/** @type {(a: SourceLocation, b: SourceLocation) => boolean} */
const isSameLocation = (a, b) => a.file === b.file && a.line === b.line && a.column === b.column;

/**
 * Finds the declaration that nodepact reported: by its location in a style sheet, or by its text for a class or a
 * `style` attribute.
 * @param {ReportedRule} reported
 * @param {import('./sheets.js').Rule[]} rules
 * @param {Element[]} elements
 */
function findDeclaration(reported, rules, elements) {
  const isInlineStyle = reported.selector === 'style attribute';
  const attributes = elements.map((element) => {
    const [live, body] = [/** @type {any} */ (element), element.getAttribute('style') ?? ''];
    return { sheet: { path: '', text: body }, start: 0, from: 0, body, live };
  });
  return (isInlineStyle ? attributes : rules).flatMap(parseDeclarations).findLast(({ rule, offset, name, value }) => {
    if (!isInlineStyle && !reported.class) return isSameLocation(getSourceLocation(rule.sheet, offset), reported);
    const isRule = isInlineStyle || rule.live.selectorText.split(', ').includes(`.${reported.class}`);
    return reported.line && isRule && reported.declaration?.replace(' !important', '') === `${name}: ${value}`;
  });
}

/**
 * Returns whether `expectation` currently fails (`fails`), the index of the injected rule in `reportedRules` (`rank`),
 * and whether changing only the first rule's value can satisfy `expectation` (`isFixable`).
 * @param {Expectation} expectation
 * @param {SourceLocation} injectedLocation
 * @param {ReportedRule[]} reportedRules
 */
export async function evaluateAttribution(expectation, injectedLocation, reportedRules) {
  disableAnimations();
  const elements = listRelatedElements(expectation);
  const [rules, reported] = [await findMatchingRules(elements), reportedRules.at(0)];
  const declarations = reportedRules.map((reportedRule) => findDeclaration(reportedRule, rules, elements));
  const rank = declarations.findIndex(
    (candidate) =>
      candidate && isSameLocation(getSourceLocation(candidate.rule.sheet, candidate.offset), injectedLocation),
  );
  const [declaration] = declarations;
  const rule =
    reported?.add && rules.find(({ sheet, start }) => isSameLocation(getSourceLocation(sheet, start), reported));
  const lengths = Array.from({ length: 200 }, (_, step) => `${step < 120 ? step / 2 : 60 * 1.04 ** (step - 120)}px`);
  const values = { style: [String(expectation.expected)], contrast: ['#000', '#fff'] }[expectation.kind] ?? lengths;
  /** @type {string[]} */
  const valueParts = declaration?.value.match(/(?:[^\s(]|\((?:[^()]|\([^()]*\))*\))+/g) ?? [];
  // Replace either the entire value or one component of a shorthand.
  const listEdits = (/** @type {string} */ value) => [
    value,
    ...valueParts.map((_, index) => valueParts.with(index, value).join(' ')),
  ];
  const isFixedBy = (/** @type {string} */ value) =>
    declaration
      ? [...new Set(listEdits(value))].some((edit) => {
          const { rule: ownerRule } = declaration;
          return evaluateWithBody(ownerRule, replaceValue(ownerRule.body, ownerRule.from, declaration, edit), () =>
            isSatisfied(expectation),
          );
        })
      : rule && evaluateWithBody(rule, `${rule.body};${reported?.add}:${value}`, () => isSatisfied(expectation));
  return { fails: !isSatisfied(expectation), rank, isFixable: rank === 0 || values.some(isFixedBy) };
}
