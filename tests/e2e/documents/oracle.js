// Runs in a blank tab, whose Content Security Policy prevents test pages from running scripts or loading resources.

document.head.append(
  Object.assign(document.createElement('meta'), {
    httpEquiv: 'Content-Security-Policy',
    content: "default-src 'none'",
  }),
);

/**
 * Parses `source` into a new document with the scripting flag enabled, as for a loaded page.
 * @param {string} source
 * @returns {Promise<Document>}
 */
async function loadDocument(source) {
  const frame = document.createElement('iframe');
  frame.hidden = true;
  document.body.replaceChildren(frame);
  const page = frame.contentDocument;
  page.open();
  page.write(source);
  page.close();
  while (page.readyState === 'loading') await new Promise((resolve) => setTimeout(resolve));
  return page;
}

/**
 * Serializes the descendants of `parent` in the html5lib test format.
 * @param {Node} parent
 * @param {string} indent
 * @returns {string}
 */
function dumpTree(parent, indent = '| ') {
  const lines = [...parent.childNodes].map((node) => {
    if (node.nodeType === Node.TEXT_NODE) return `${indent}"${node.data}"\n`;
    if (node.nodeType === Node.COMMENT_NODE) return `${indent}<!-- ${node.data} -->\n`;
    if (node.nodeType === Node.PROCESSING_INSTRUCTION_NODE) return `${indent}<?>\n`;
    if (node.nodeType === Node.DOCUMENT_TYPE_NODE) {
      const ids = node.publicId || node.systemId ? ` "${node.publicId}" "${node.systemId}"` : '';
      return `${indent}<!DOCTYPE ${node.name}${ids}>\n`;
    }
    const namespacePrefix = { svg: 'svg ', MathML: 'math ' }[node.namespaceURI.split('/').pop()] ?? '';
    const attributes = [...node.attributes]
      .map(({ namespaceURI, prefix, localName, value }) => [
        namespaceURI ? `${prefix ?? 'xmlns'} ${localName}` : localName,
        value,
      ])
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .map(([name, value]) => `${indent}  ${name}="${value}"\n`);
    const childrenText =
      !namespacePrefix && node.localName === 'template'
        ? `${indent}  content\n${dumpTree(node.content, `${indent}    `)}`
        : dumpTree(node, `${indent}  `);
    return `${indent}<${namespacePrefix}${node.localName}>\n${attributes.join('')}${childrenText}`;
  });
  return lines.join('');
}

/**
 * Returns, for each selector, the document-order indexes of the elements that it matches.
 * @param {Document} page
 * @param {string[]} selectors
 */
function listMatches(page, selectors) {
  const elementIndexes = new Map([...page.querySelectorAll('*')].map((element, index) => [element, index]));
  return selectors.map((selector) => [...page.querySelectorAll(selector)].map((element) => elementIndexes.get(element)));
}

/**
 * Applies `patch` to `page` with DOM methods.
 * @param {Document} page
 * @param {{selector: string, action: string, content?: string, name?: string}} patch
 */
function applyPatch(page, { selector, action, content, name }) {
  const element = page.querySelector(selector);
  const insertPositions = { insert_before: 'beforebegin', prepend: 'afterbegin', append: 'beforeend', insert_after: 'afterend' };
  if (action in insertPositions) element.insertAdjacentHTML(insertPositions[action], content);
  if (action === 'replace') element.outerHTML = content;
  if (action === 'delete') element.remove();
  if (action === 'set_text') element.textContent = content;
  if (action === 'set_attribute') element.setAttribute(name, content);
  if (action === 'remove_attribute') element.removeAttribute(name);
}

/**
 * Serializes the elements and text of `node`, omitting comments, whitespace, and `tbody` and `colgroup` tags.
 * @param {Node} node
 * @returns {string}
 */
function serializeContent(node) {
  if (node.nodeType === Node.TEXT_NODE) return node.data.replace(/\s/g, '');
  const childrenText = [...node.childNodes].map(serializeContent).join('');
  if (node.nodeType !== Node.ELEMENT_NODE || ['tbody', 'colgroup'].includes(node.localName)) return childrenText;
  const attributes = [...node.attributes].map(({ name, value }) => ` ${name}=${value}`).sort();
  return `<${node.localName}${attributes.join('')}>${childrenText}</>`;
}

void Object.assign(globalThis, { loadDocument, dumpTree, listMatches, applyPatch, serializeContent });
