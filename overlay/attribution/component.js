// Reads the source location that a framework records for an element. This is the only file that runs in the page's main
// world, because those properties are visible only there. It reads properties and runs no component code.

/**
 * @typedef {object} TagSite a tag that rendered an element or encloses it
 * @property {string} file a path or a URL
 * @property {number} [line] 1-based
 * @property {number} [column] 1-based
 * @property {string} [name] the component whose source has the tag
 * @property {string} [tag] the tag's name, unless it is the element's own tag
 * @property {string} [scopeId] the attribute with which Vue scopes the styles of that component
 * @property {boolean} [isServed] whether the position refers to the served script rather than to its source
 * @property {boolean} [isEnclosing] whether the tag only encloses the element
 * @property {Array<[string, string | null]>} [props] the tag's props; the value is null unless it is a primitive
 * @property {string[]} [texts] the first strings that the tag displays
 */

/**
 * @param {...any} elements
 * @returns {Array<{sites: TagSite[]} | null>} the tags of each element, innermost first
 */
export function getComponentLocations(...elements) {
  const isLibrary = (/** @type {string} */ file) => /node_modules|\/\.vite\/|\/@vite\/|\/\.angular\//.test(file);
  const getComponentName = (/** @type {any} */ type) =>
    type?.displayName ||
    type?.name ||
    type?.__name ||
    (type?.$$typeof && type.render?.name) ||
    type?.type?.name ||
    undefined;

  const MAX_DEPTH = 30;
  const MAX_SITES = 40;
  const MAX_PROP_LENGTH = 200;
  const MAX_TEXT_COUNT = 3;

  /** @type {(props: any) => Array<[string, string | null]>} */
  const describeProps = (props) =>
    Object.entries(Object.getOwnPropertyDescriptors(props ?? {}))
      .filter(([name]) => !/^(on[A-Z]|ref_|__|(children|key|ref|modelValue)$)/.test(name))
      .map(([name, { value }]) => {
        const isShort = /string|number|boolean/.test(typeof value) && String(value).length <= MAX_PROP_LENGTH;
        return [name, isShort ? String(value).toWellFormed() : null];
      });

  /** @type {(node: any) => string[]} */
  function listTexts(node) {
    const texts = [];
    const walker = node instanceof Element ? document.createTreeWalker(node, NodeFilter.SHOW_TEXT) : undefined;
    while (texts.length < MAX_TEXT_COUNT && walker?.nextNode()) {
      const text = walker.currentNode.nodeValue?.trim().replace(/\s+/g, ' ');
      if (text && text.length <= MAX_PROP_LENGTH) texts.push(text.toWellFormed());
    }
    return texts;
  }

  /**
   * React keeps two copies of each fiber. Returns the current (committed) copies of `fiber` and its ancestors.
   * @type {(fiber: any) => any[]}
   */
  function listCurrentFibers(fiber) {
    const ancestors = [];
    for (let ancestor = fiber; ancestor; ancestor = ancestor.return) ancestors.push(ancestor);
    const fibers = [ancestors.pop().stateNode?.current];
    for (const pathFiber of ancestors.reverse()) {
      let current = fibers[0]?.child;
      while (current && current !== pathFiber && current !== pathFiber.alternate) current = current.sibling;
      fibers.unshift(current);
    }
    return fibers[0] ? fibers : [];
  }

  /**
   * Returns the location of the code that created a React element. It follows the frames of the JSX runtime, which
   * Emotion wraps.
   * @type {(error: any) => TagSite}
   */
  function parseCreationStack(error) {
    const frames = String(error?.stack).split('\n').slice(2);
    const frame = frames.find((text) => !/^\s*at (\S+\.)?(jsx\w*|createElement) /.test(text)) ?? '';
    const [, url = '', line, column] = /((?:about|https?|file|webpack[\w-]*):\/\/.+):(\d+):(\d+)\)?$/.exec(frame) ?? [];
    // The frame of a server component has the form `about://React/Server/ENCODED_URL?COUNTER`.
    const [, serverUrl] = /^about:\/\/React\/[^/]+\/(.+)\?\d+$/.exec(url) ?? [];
    return { file: serverUrl ? decodeURI(serverUrl) : url, line: Number(line), column: Number(column), isServed: true };
  }

  /** @type {(fiber: any, parent: any) => TagSite} */
  function getFiberLocation(fiber, parent) {
    const { fileName, lineNumber, columnNumber } = fiber._debugSource ?? {};
    if (fileName) return { file: fileName, line: lineNumber, column: columnNumber };
    // A fiber keeps its original stack after a hot reload. The React element in the parent's props has the current
    // stack.
    const childElements = [parent?.memoizedProps?.children ?? parent?.memoizedProps].flat(MAX_DEPTH);
    const element = childElements.find((child) => child?.props === fiber.memoizedProps);
    const site = parseCreationStack((element ?? fiber)._debugStack);
    const owner = fiber._debugOwner;
    // The `elementType` of a lazy component, which a client component in a server component is, wraps its type.
    const unwrapLazy = (/** @type {any} */ type) => type?._payload?.value ?? type?._payload?._result?.default ?? type;
    const wasReloaded = [owner, owner?.alternate].some((copy) => copy?.type !== unwrapLazy(copy?.elementType));
    return !element && wasReloaded ? { file: site.file } : site;
  }

  /** @type {(element: any) => TagSite[]} */
  function getReactSites(element) {
    let owner = element[Object.keys(element).find((key) => key.startsWith('__reactFiber$')) ?? ''];
    const fibers = owner ? listCurrentFibers(owner) : [];
    // A server component has a record with a name in place of a fiber.
    const getOwnerName = (/** @type {any} */ record) => getComponentName(record?.type) ?? record?.name;
    const texts = listTexts(element);
    return fibers.flatMap((fiber, index) => {
      const isEnclosing = !owner || (fiber !== owner && fiber.alternate !== owner);
      /** @type {TagSite[]} */
      const sites = [getFiberLocation(fiber, fibers[index + 1])];
      if (sites[0].file && !isLibrary(sites[0].file)) {
        const tag = typeof fiber.type === 'string' ? fiber.type : (getComponentName(fiber.type) ?? 'Anonymous');
        const [name, props] = [getOwnerName(fiber._debugOwner), describeProps(fiber.memoizedProps)];
        sites[0] = { ...sites[0], name, tag: index ? tag : undefined, isEnclosing, props, texts };
      }
      if (isEnclosing) return sites;
      for (owner = fiber._debugOwner; owner && !('stateNode' in owner); owner = owner.owner)
        sites.push({ ...parseCreationStack(owner.debugStack), name: getOwnerName(owner.owner), tag: owner.name });
      return sites;
    });
  }

  /**
   * Returns the static vnode that contains `element`. Vue inserts a run of static markup with a single vnode.
   * @type {(element: any) => any}
   */
  function findStaticVnode(element) {
    let outermost = element;
    while (outermost.parentNode && !outermost.parentNode.__vnode && !outermost.parentNode._vnode)
      outermost = outermost.parentNode;
    const isBefore = (/** @type {any} */ a, /** @type {any} */ b) => a === b || a.compareDocumentPosition(b) === 4;
    const vnodes = [outermost.parentNode?.__vnode ?? outermost.parentNode?._vnode];
    for (const vnode of vnodes) {
      if (vnode?.staticCount && isBefore(vnode.el, outermost) && isBefore(outermost, vnode.anchor)) return vnode;
      const children = vnode?.component?.subTree ?? vnode?.suspense?.activeBranch ?? vnode?.children;
      if (typeof children === 'object' && (vnode === vnodes[0] || typeof vnode.type !== 'string'))
        vnodes.push(...[children].flat());
    }
  }

  /** @type {(element: any) => TagSite[]} */
  function getVue3Sites(element) {
    const ownVnode = element.__vnode ?? findStaticVnode(element);
    // Slot content belongs to the component that defines it, not to the component that renders it.
    let owner = ownVnode?.ctx ?? element.__vueParentComponent;
    if (!owner) return [];
    const describeVnode = (/** @type {any} */ vnode, /** @type {any} */ context) => ({
      file: context?.type.__file,
      name: getComponentName(context?.type),
      scopeId: context?.type.__scopeId,
      props: vnode && !vnode.staticCount ? describeProps(vnode.props) : undefined,
      texts: listTexts(vnode?.el),
    });
    /** @type {TagSite[]} */
    const sites = [describeVnode(ownVnode, owner)];
    let instance = element.__vueParentComponent ?? owner;
    const addComponentSites = (/** @type {any} */ outerInstance) => {
      for (; instance && instance !== outerInstance; instance = instance.parent) {
        const [context, isEnclosing] = [instance.vnode.ctx ?? instance.parent, instance !== owner];
        const tag = getComponentName(instance.type) ?? instance.type.__file?.match(/([^/]+)\.vue$/)?.[1];
        sites.push({ ...describeVnode(instance.vnode, context), tag: tag ?? 'Anonymous', isEnclosing });
        if (!isEnclosing) owner = context;
      }
    };
    for (let ancestor = element.parentElement; ancestor && instance; ancestor = ancestor.parentElement) {
      if (!ancestor.__vnode) continue;
      addComponentSites(ancestor.__vueParentComponent);
      sites.push({
        ...describeVnode(ancestor.__vnode, ancestor.__vnode.ctx),
        tag: ancestor.localName,
        isEnclosing: true,
      });
    }
    addComponentSites(undefined);
    const inspectorLocation = element.getAttribute('data-v-inspector') ?? element.__vnode?.props?.__v_inspector;
    const [, file, line, column] = /^(.+):(\d+):(\d+)$/.exec(inspectorLocation ?? '') ?? [];
    if (file) sites[0] = { file, line: Number(line), column: Number(column), name: sites[0].name };
    return sites;
  }

  /**
   * Returns the Vue 2 vnode of `element` and its ancestors up to `vnode`, or undefined if `vnode` does not contain it.
   * @type {(vnode: any, element: Element) => any[] | undefined}
   */
  function findVnodePath(vnode, element) {
    if (vnode?.elm === element && !vnode.componentInstance) return [vnode];
    for (const child of vnode?.componentInstance ? [vnode.componentInstance._vnode] : (vnode?.children ?? [])) {
      const path = findVnodePath(child, element);
      if (path) return [...path, vnode];
    }
  }

  /** @type {(element: any) => TagSite[]} */
  function getVue2Sites(element) {
    let host = element;
    while (host && !host.__vue__) host = host.parentElement;
    const path = findVnodePath(host?.__vue__.$root._vnode, element) ?? [];
    let owner = path[0]?.context;
    return path.map(({ context, componentInstance, componentOptions, data, tag, elm }, index) => {
      const isEnclosing = index > 0 && componentInstance !== owner;
      if (!isEnclosing) owner = context;
      const style = data?.staticStyle ?? data?.style;
      const classes = (data?.staticClass ?? data?.class) && { class: data.staticClass };
      return {
        file: context?.$options.__file,
        name: context?.$options.name ?? context?.$options.__name,
        scopeId: context?.$options._scopeId ?? undefined,
        tag: index ? (componentOptions?.tag ?? tag) : undefined,
        isEnclosing,
        props: describeProps({ ...data?.attrs, ...componentOptions?.propsData, ...classes, ...(style && { style }) }),
        texts: listTexts(elm),
      };
    });
  }

  /**
   * Returns the inputs of an Angular component, whose bindings leave no attribute on its host element.
   * @type {(component: any) => Array<[string, unknown]>}
   */
  const listAngularInputs = (component) =>
    Object.entries(component?.constructor.ɵcmp?.inputs ?? {}).map(([name, property]) => {
      const value = Object.getOwnPropertyDescriptor(component, [property].flat()[0])?.value;
      // A signal keeps its state under its only symbol.
      return [name, typeof value === 'function' ? value[Object.getOwnPropertySymbols(value)[0]]?.value : value];
    });

  /** @type {(element: any) => TagSite[]} */
  function getAngularSites(element) {
    const { getComponent, getOwningComponent, getHostElement } = /** @type {any} */ (window).ng ?? {};
    const sites = [];
    for (let node = element, host = element; getOwningComponent && node; node = node.parentElement) {
      const [component, isEnclosing] = [getOwningComponent(node), node !== host];
      if (!component) break;
      if (!isEnclosing) host = getHostElement(component);
      const { filePath, className } = component.constructor.ɵcmp?.debugInfo ?? {};
      const attributes = [...node.attributes].filter(({ name }) => !/^(_ng|ng-)/.test(name));
      sites.push({
        file: filePath,
        name: className,
        tag: node === element ? undefined : node.localName,
        isEnclosing,
        props: describeProps({
          ...Object.fromEntries(listAngularInputs(getComponent(node))),
          ...Object.fromEntries(attributes.map(({ name, value }) => [name, value])),
        }),
        texts: listTexts(node),
      });
    }
    return sites;
  }

  /** @type {(element: any) => TagSite[]} */
  function getSvelteSites(element) {
    const { loc, parent } = element.__svelte_meta ?? {};
    if (!loc) return [];
    // Svelte 4, detected by the `char` field, counts lines from 0.
    /** @type {TagSite[]} */
    const locations = [{ file: loc.file, line: loc.line + Number('char' in loc), column: loc.column + 1 }];
    for (let ancestor = parent, depth = 0; ancestor && depth < MAX_DEPTH; ancestor = ancestor.parent, depth++) {
      if (ancestor.componentTag)
        locations.push({
          file: ancestor.file,
          line: ancestor.line,
          column: ancestor.column + 1,
          tag: ancestor.componentTag,
        });
    }
    return locations;
  }

  return elements.map((element) => {
    try {
      const sites = [getReactSites, getVue3Sites, getVue2Sites, getAngularSites, getSvelteSites]
        .flatMap((getSites) => getSites(element))
        .filter(({ file }) => file && !isLibrary(file));
      return sites.length ? { sites: sites.slice(0, MAX_SITES) } : null;
    } catch {
      return null;
    }
  });
}
