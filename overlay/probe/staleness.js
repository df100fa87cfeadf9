// For each resource, the version that the tab loaded and the version that the server has now.

import { listCommonItems, parseMarkup } from './markup.js';
import {
  MAX_RESOURCE_COUNT,
  SOURCE_TYPE_PATTERN,
  fetchResource,
  getDocumentUrl,
  isProjectUrl,
  listResourceTimings,
  listScriptRequests,
  listStyleSheetUrls,
  mergeLoadedResources,
  parseHttpDate,
  readCache,
  readFirstCachedResponse,
  refetchResource,
} from './resources.js';
import { computeHash } from './dom.js';

/**
 * @typedef {import('./resources.js').FetchedResource} FetchedResource
 * @typedef {import('./resources.js').LoadedResource} LoadedResource
 *
 * @typedef {object} Version
 * @property {number | null} modifiedAt seconds
 * @property {number | null} size bytes
 * @property {number | null} bodyHash a hash
 *
 * @typedef {object} Asset
 * @property {string} url
 * @property {Version} loaded
 * @property {Version} served
 * @property {number | null} fetchedAt the latest time at which the tab can have requested it, on the server's clock
 * @property {boolean} isComparable false if equal versions do not prove that the tab is current
 * @property {boolean} mayBeUpdated whether the page can have applied a newer version without loading the URL again
 */

/** The scripts with which Vite, Turbopack and webpack apply an update to a running page. */
const HOT_RELOAD_CLIENT_PATTERN = /\/@vite\/client|hmr-client|\/_next\/static\/chunks\/webpack\.js|\.hot-update\./;
/** @type {Version} */
const UNKNOWN_VERSION = { modifiedAt: null, size: null, bodyHash: null };

/** @type {(response: FetchedResource) => Version} */
const toVersion = ({ modifiedAt, bytes, hash }) => ({ modifiedAt, size: bytes?.length ?? null, bodyHash: hash });

/** @type {(url: string, fields: Partial<Asset>) => Asset} */
const createAsset = (url, fields) => ({
  url,
  loaded: UNKNOWN_VERSION,
  served: UNKNOWN_VERSION,
  fetchedAt: null,
  isComparable: true,
  mayBeUpdated: false,
  ...fields,
});

const getNavigationTiming = () =>
  /** @type {PerformanceResourceTiming | undefined} */ (performance.getEntriesByType('navigation')[0]);

/** The document's `Last-Modified`. Without that header, `document.lastModified` is the current time. */
function getDocumentDate() {
  const modifiedAt = Date.parse(document.lastModified) / 1000;
  return Date.now() / 1000 - modifiedAt < 1.5 && performance.now() > 2000 ? null : modifiedAt;
}

/**
 * @param {LoadedResource[]} reported
 * @returns {Promise<Asset[]>} the document, its style sheets, and the other resources that are files
 */
export async function getResourceVersions(reported) {
  const loaded = mergeLoadedResources(reported);
  const loadedByUrl = new Map(loaded.map((resource) => [resource.url, resource]));
  const sheetUrls = new Set(listStyleSheetUrls(document.styleSheets));
  const scriptUrls = [...document.scripts].map((script) => script.src);
  const imageUrls = [...document.images].map((image) => image.currentSrc);
  const hasHotReload = [...scriptUrls, ...loadedByUrl.keys()].some((url) => HOT_RELOAD_CLIENT_PATTERN.test(url));
  // The modules that a development server generates on demand have no date, and hot reload keeps them current.
  const undatedScripts = hasHotReload ? [] : loaded.filter(({ kind, modifiedAt }) => kind === 'Script' && !modifiedAt);
  const byteComparedUrls = new Set([...sheetUrls, ...undatedScripts.map(({ url }) => url)]);
  const urls = new Set([
    ...byteComparedUrls,
    ...[...scriptUrls, ...imageUrls].filter((url) => !loadedByUrl.has(url)),
    ...loaded.filter((resource) => resource.modifiedAt && resource.kind !== 'Stylesheet').map(({ url }) => url),
  ]);
  urls.delete(getDocumentUrl());
  /** @type {(url: string) => boolean} */
  const isCode = (url) => url === getDocumentUrl() || sheetUrls.has(url) || loadedByUrl.get(url)?.kind === 'Script';
  const assets = await Promise.all([
    isProjectUrl(getDocumentUrl()) ? compareDocument() : [],
    ...[...urls]
      .filter(isProjectUrl)
      .slice(0, MAX_RESOURCE_COUNT)
      .map((url) => compareSubresource(url, loadedByUrl.get(url), byteComparedUrls.has(url))),
    ...listScriptRequests()
      .filter(({ name }) => !urls.has(name) && name !== getDocumentUrl())
      .map(compareScriptRequest),
  ]);
  return assets.flat().map((asset) => (hasHotReload && isCode(asset.url) ? { ...asset, mayBeUpdated: true } : asset));
}

/** @returns {Promise<Asset[]>} */
async function compareDocument() {
  const [url, timing] = [getDocumentUrl(), getNavigationTiming()];
  const [cached, served] = await Promise.all([readFirstCachedResponse(url, 0), fetchResource(url)]);
  if (served?.modifiedAt) return compareFile(url, { modifiedAt: getDocumentDate(), cached, served, timing });
  const isLoadedResponse = cached?.bytes?.length === timing?.decodedBodySize;
  if (served && cached && isLoadedResponse && cached.hash === served.hash) return [];
  const repeated = served && cached && isLoadedResponse && (await refetchResource(url, served));
  if (!repeated) return [createAsset(url, { isComparable: false })];
  // The bytes differ. Only a difference outside the tokens and numbers proves an edit.
  const [loadedMarkup, servedMarkup, repeatedMarkup] = [cached, served, repeated].map(({ bytes }) =>
    parseMarkup(bytes),
  );
  const stableMarkup = { ...servedMarkup, items: listCommonItems(servedMarkup, repeatedMarkup) };
  const hasStableSize = servedMarkup.items.length === repeatedMarkup.items.length;
  /** @type {(markup: import('./markup.js').Markup) => Version} */
  const toMarkupVersion = (markup) => ({
    modifiedAt: null,
    size: hasStableSize ? markup.items.length : null,
    bodyHash: computeHash(listCommonItems(stableMarkup, markup).join('\n')),
  });
  const versions = { loaded: toMarkupVersion(loadedMarkup), served: toMarkupVersion(servedMarkup) };
  return [createAsset(url, { ...versions, isComparable: false })];
}

/**
 * @param {string} url
 * @param {LoadedResource | undefined} resource
 * @param {boolean} comparesBytes false compares only the dates
 * @returns {Promise<Asset[]>}
 */
async function compareSubresource(url, resource, comparesBytes) {
  const modifiedAt = resource?.modifiedAt ?? null;
  if (resource?.servedDate) {
    const served = { ...UNKNOWN_VERSION, modifiedAt: parseHttpDate(resource.servedDate) };
    return [createAsset(url, { loaded: { ...UNKNOWN_VERSION, modifiedAt }, served })];
  }
  const [cached, served] = await Promise.all([
    comparesBytes || !modifiedAt ? readCache(url) : null,
    fetchResource(url, { method: comparesBytes ? 'GET' : 'HEAD', cache: 'no-store' }),
  ]);
  if (!served) {
    const isLoadedCode = comparesBytes ? Boolean(resource ?? cached) : resource?.kind === 'Script';
    return isLoadedCode ? [createAsset(url, { isComparable: false })] : [];
  }
  if (!served.modifiedAt && !comparesBytes) return [];
  const timing = listResourceTimings().find(({ name, initiatorType }) => name === url && initiatorType !== 'fetch');
  return compareFile(url, { modifiedAt, cached, served, timing });
}

/**
 * A URL that a script fetched is requested again only if the cache shows that it is a file. Any other may be an API.
 * @param {PerformanceResourceTiming & {contentType?: string}} timing
 * @returns {Promise<Asset[]>}
 */
async function compareScriptRequest(timing) {
  const cached = await readFirstCachedResponse(timing.name, timing.startTime);
  const isSource = SOURCE_TYPE_PATTERN.test(cached?.contentType ?? timing.contentType ?? '');
  const served = cached?.modifiedAt ? await fetchResource(timing.name) : null;
  if (!served) return isSource ? [createAsset(timing.name, { isComparable: false })] : [];
  const assets = await compareFile(timing.name, { modifiedAt: null, cached, served, timing });
  // A data file can change with no edit, and the page may poll it.
  return assets.map((asset) => ({ ...asset, mayBeUpdated: !isSource }));
}

/**
 * @param {string} url
 * @param {object} versions
 * @param {number | null} versions.modifiedAt the date of the loaded response, if the browser reported it
 * @param {FetchedResource | null} versions.cached
 * @param {FetchedResource} versions.served
 * @param {PerformanceResourceTiming | undefined} versions.timing of the tab's own request
 * @returns {Promise<Asset[]>}
 */
async function compareFile(url, { modifiedAt, cached, served, timing }) {
  // If another tab has refreshed the cache entry, that is not the response that this tab loaded.
  const bodyHash = !modifiedAt || cached?.modifiedAt === modifiedAt ? (cached?.hash ?? null) : null;
  const loaded = {
    modifiedAt: modifiedAt ?? cached?.modifiedAt ?? null,
    size: timing?.decodedBodySize || null,
    bodyHash,
  };
  const hasOtherBytes = served.bytes && (loaded.size !== served.bytes.length || bodyHash !== served.hash);
  if (loaded.modifiedAt !== served.modifiedAt || hasOtherBytes) {
    const repeated = await refetchResource(url, served);
    const isGenerated =
      repeated && (repeated.modifiedAt !== served.modifiedAt || (!served.modifiedAt && repeated.hash !== served.hash));
    if (isGenerated) return served.bytes ? [createAsset(url, { isComparable: false })] : [];
  }
  // A date in the future is not the time at which the file was saved.
  const isDated = timing && served.date && served.modifiedAt && served.modifiedAt <= served.date;
  // The server wrote `Date` after `requestTime`, however long it took to respond.
  const fetchedAt = isDated ? Number(served.date) + 1 - (served.requestTime - timing.startTime) / 1000 : null;
  const isComparable = Boolean(loaded.modifiedAt ?? loaded.bodyHash);
  return [
    createAsset(url, { loaded, served: toVersion(served), fetchedAt, isComparable: isComparable || !served.bytes }),
  ];
}
