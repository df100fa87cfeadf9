// Parses the text of a template's linked style sheets, and associates each rule with its CSSOM rule so that edits can
// be tested.

/**
 * @typedef {{path: string, text: string}} StyleSheetSource
 * @typedef {{sheet: StyleSheetSource, start: number, from: number, body: string, live: CSSStyleRule}} Rule
 *   `start` is the offset of the selector in the style sheet, and `from` is the offset of the body
 * @typedef {{rule: Rule, offset: number, name: string, value: string, length: number}} Declaration
 */

/** @type {(rules: CSSRuleList) => CSSStyleRule[]} */
const flattenRules = (rules) =>
  [...rules].flatMap((rule) =>
    rule instanceof CSSStyleRule ? [rule] : rule instanceof CSSGroupingRule ? flattenRules(rule.cssRules) : [],
  );

/**
 * Returns the rules that match at least one of `elements`.
 * @param {Element[]} elements
 * @returns {Promise<Rule[]>}
 */
export async function findMatchingRules(elements) {
  const [rules, scratchSheet] = [/** @type {Rule[]} */ ([]), new CSSStyleSheet()];
  for (const { href, cssRules } of [...document.styleSheets].filter((styleSheet) =>
    styleSheet.href?.startsWith(location.origin),
  )) {
    const sheet = { path: new URL(String(href)).pathname.slice(1), text: await (await fetch(String(href))).text() };
    const matching = flattenRules(cssRules).filter((rule) =>
      elements.some((element) => element.matches(rule.selectorText)),
    );
    const rulesByText = Map.groupBy(matching, (rule) => rule.cssText);
    const textWithoutComments = sheet.text.replace(/\/\*.*?\*\//gs, (comment) => ' '.repeat(comment.length));
    for (const { 1: selector, 2: body, index } of textWithoutComments.matchAll(/(?<=^|[{};])([^{};]+)\{([^{}]*)\}/g)) {
      scratchSheet.replaceSync(`${selector}{${body}}`);
      const live = rulesByText.get(scratchSheet.cssRules[0]?.cssText)?.shift();
      if (live)
        rules.push({ sheet, start: index + selector.search(/\S/), from: index + selector.length + 1, body, live });
    }
  }
  return rules;
}

/** @type {(rule: Rule) => Declaration[]} */
export const parseDeclarations = (rule) =>
  [...rule.body.matchAll(/([\w-]+)\s*:\s*((?:[^;(!]|\([^)]*\))*)/g)].map(
    ({ 0: matchText, 1: name, 2: value, index }) => ({
      rule,
      offset: rule.from + index,
      name,
      value: value.trim(),
      length: matchText.length,
    }),
  );

/**
 * @param {string} text
 * @param {number} textOffset the offset of `text` in its style sheet
 * @param {Declaration} declaration
 * @param {string} value
 */
export const replaceValue = (text, textOffset, { offset, name, length }, value) =>
  `${text.slice(0, offset - textOffset)}${name}:${value}${text.slice(offset - textOffset + length)}`;

/**
 * Returns the result of `read` while the body of `rule` is temporarily replaced with `body`.
 * @template T
 * @param {Rule} rule
 * @param {string} body
 * @param {() => T} read
 */
export function evaluateWithBody(rule, body, read) {
  rule.live.style.cssText = body;
  const result = read();
  rule.live.style.cssText = rule.body;
  return result;
}

/** @type {(sheet: StyleSheetSource, offset: number) => {file: string, line: number, column: number}} */
export function getSourceLocation({ path, text }, offset) {
  const lines = text.slice(0, offset).split('\n');
  return { file: path, line: lines.length, column: [...lines[lines.length - 1]].length + 1 };
}
