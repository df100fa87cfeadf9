// The preview's two connections to the binary: HTTP for tool calls, and a WebSocket for live events.

import { IS_CHINESE } from '../picker/messages.js';

const RECONNECT_DELAY_MS = 1000;
/** The token is in the URL fragment, which is not sent in requests and is not visible to the document's frame. */
const TOKEN = location.hash.slice(1);
export const HAS_TOKEN = Boolean(TOKEN);

/** An error response from the binary, with its error code. */
export class ApiError extends Error {
  /** @param {{code: string, message: string, hint: string, details?: {message_zh?: string}}} error */
  constructor({ code, message, hint, details }) {
    const english = `${message[0].toUpperCase()}${message.slice(1)}. ${hint}`.replaceAll('`', '');
    super((IS_CHINESE && details?.message_zh) || english);
    this.code = code;
  }
}

/**
 * @param {string} tool
 * @param {object} parameters
 * @returns {Promise<any>}
 */
export async function callTool(tool, parameters) {
  const request = { method: 'POST', headers: { authorization: `Bearer ${TOKEN}` }, body: JSON.stringify(parameters) };
  const { data, error } = await (await fetch(`/v1/tools/${tool}`, request)).json();
  if (error) throw new ApiError(error);
  return data;
}

/**
 * Calls `tool` for every page of a paginated result, and returns the concatenated rows under `key`.
 * @param {string} tool
 * @param {object} parameters
 * @param {string} key
 * @returns {Promise<any[]>}
 */
export async function fetchAllPages(tool, parameters, key) {
  const rows = [];
  for (let offset = 0; offset !== undefined;) {
    const page = await callTool(tool, { ...parameters, offset });
    rows.push(...page[key]);
    offset = page.next_offset;
  }
  return rows;
}

/**
 * Opens a WebSocket and reconnects when it closes. `onMessage` receives `{kind: 'lost'}` on each close.
 * @param {(message: any) => void} onMessage
 * @returns {(event: object) => boolean} sends `event`, or returns false if the socket is not open
 */
export function connectWebSocket(onMessage) {
  /** @type {WebSocket} */
  let socket;
  const openSocket = () => {
    socket = new WebSocket(`ws://${location.host}/live?token=${encodeURIComponent(TOKEN)}`);
    socket.onmessage = ({ data }) => onMessage(JSON.parse(data));
    socket.onclose = () => {
      onMessage({ kind: 'lost' });
      setTimeout(openSocket, RECONNECT_DELAY_MS);
    };
  };
  openSocket();
  return (event) => {
    const isOpen = socket.readyState === WebSocket.OPEN;
    // The binary rejects JSON that contains a lone surrogate.
    if (isOpen)
      socket.send(JSON.stringify(event, (_, value) => (typeof value === 'string' ? value.toWellFormed() : value)));
    return isOpen;
  };
}
