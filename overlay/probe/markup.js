// Separates the code in a generated HTML response from the tokens and data that the server wrote into it.

/**
 * @typedef {object} Markup
 * @property {string[]} items one for each attribute and text node, and for each element
 * @property {string} scripts the text of the inline scripts
 */

/** Elements that render nothing, and that servers use for tokens and for streaming. */
const METADATA_SELECTOR = 'meta,input[type=hidden],template,link:not([rel=stylesheet]),div[hidden]';

/**
 * Replaces each word that contains a digit. Times, counts and session tokens can change too rarely for two consecutive
 * requests to differ.
 * @param {string} text
 */
const maskNumbers = (text) => text.replace(/[\w.,:+/=-]+/g, (word) => (/\d/.test(word) ? '#' : word));

/**
 * @param {Element} element
 * @returns {string[]}
 */
function listElementItems(element) {
  const name = `${element.localName}.${element.getAttribute('class') ?? ''}`;
  const attributes = [...element.attributes].map((attribute) => {
    const isVisual = !/^(href|action|value|nonce|id|for|title|datetime|data-.*|aria-.*)$/.test(attribute.name);
    // A query is a cache key or a signature.
    const value = /^(src|href)$/.test(attribute.name) ? attribute.value.split('?')[0] : attribute.value;
    return `${name} ${attribute.name}=${isVisual ? value : maskNumbers(value)}`;
  });
  const texts = [...element.childNodes].flatMap((child) => {
    if (!(child instanceof Text) || !child.data.trim() || element.localName === 'script') return [];
    return [`${name} >${element.localName === 'style' ? child.data : maskNumbers(child.data)}`];
  });
  return [name, ...attributes, ...texts];
}

/**
 * @param {Uint8Array | null} bytes an HTML response
 * @returns {Markup}
 */
export function parseMarkup(bytes) {
  const parsed = new DOMParser().parseFromString(new TextDecoder().decode(bytes ?? undefined), 'text/html');
  const elements = parsed.querySelectorAll(`:not(${METADATA_SELECTOR},script:not([src]))`);
  return {
    // The order is not compared, because a server that streams sends its parts as they become ready.
    items: [...elements].flatMap(listElementItems).sort(),
    scripts: [...parsed.scripts].map((script) => (/json/.test(script.type) ? '' : script.text)).join(),
  };
}

/**
 * The items of `first` that are also in `second`.
 * @param {Markup} first
 * @param {Markup} second
 */
export function listCommonItems(first, second) {
  const secondItems = new Set(second.items);
  return first.items.filter((item) => secondItems.has(item));
}
