// A scripted agent that uses the official MCP client. Its only information about the app comes from nodepact's
// responses.
//
// node agent.js NOTES      run in the project directory; exits when NOTES notes are DONE

import { readFileSync, writeFileSync } from 'node:fs';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';

/**
 * @typedef {{file: string, line: number | null, column: number, declaration: string, class?: string}} Rule
 * @typedef {{rules: Rule[], component: {file: string, line: number, name: string} | null}} Source
 * @typedef {{verdict: string, reason: string, assertion: string, after: number, source: Source}} Result
 */

/** The size in pixels of one step of Tailwind's spacing scale. */
const STEP_PX = 4;

const client = new Client({ name: 'scripted-agent', version: '1' });
const [command, env] = [process.env.NODEPACT ?? 'nodepact', /** @type {Record<string, string>} */ (process.env)];
await client.connect(new StdioClientTransport({ command, args: ['mcp'], env }));

/** @type {(name: string, args: Record<string, unknown>) => Promise<any>} */
const callTool = async (name, args) => (await client.callTool({ name, arguments: args })).structuredContent;

/** @type {(node: string, wait: number) => Promise<Result>} */
const checkPair = async (node, wait) => (await callTool('nodepact_check', { node, wait })).results[0];

/**
 * Replaces the LLM's edit: sets the expected value, or adds the missing amount to the first length in `text`.
 * @param {string} text the source line, starting at the reported column
 * @param {Result} result
 */
function editDeclaration(text, { assertion, after, source }) {
  const [, operator, expected] = /(==|>=) (.+)$/.exec(assertion) ?? [];
  if (operator === '==') return text.replace(/:[^;]+/, `: ${expected}`);
  const shortfall = (parseFloat(expected) - after) / (source.rules[0].class ? STEP_PX : 1);
  return text.replace(/\$[\w-]+|\d+/, (old) =>
    old[0] === '$' ? `${old} + ${shortfall}px` : `${Number(old) + shortfall}`,
  );
}

/** @param {string} node */
async function fixPair(node) {
  const result = await checkPair(node, 0);
  const { file, line, column } = result.source?.rules[0] ?? {};
  if (!line) throw new Error(`the result has no source line: ${JSON.stringify(result)}`);
  const lines = readFileSync(file, 'utf8').split('\n');
  const [prefix, rest] = [lines[line - 1].slice(0, column - 1), lines[line - 1].slice(column - 1)];
  lines[line - 1] = prefix + editDeclaration(rest, result);
  writeFileSync(file, lines.join('\n'));
  const { component } = result.source;
  if (component) console.log(`  component ${component.name} ${component.file}:${component.line}`);
  console.log(`  edited ${file}:${line} to ${lines[line - 1].trim()}`);

  const { verdict, reason } = await checkPair(node, 30);
  console.log(`  ${verdict}: ${reason}`);
  if (verdict !== 'DONE') throw new Error(`${node} is not fixed`);
}

try {
  for (let remainingCount = Number(process.argv[2]), after = 0; remainingCount > 0;) {
    const watchResult = await callTool('nodepact_watch', { after });
    for (const note of watchResult.notes) {
      console.log(`“${note.annotation}” ${note.assertion}`);
      await fixPair(note.anchor_id);
    }
    [remainingCount, after] = [remainingCount - watchResult.notes.length, watchResult.seq];
  }
} finally {
  await client.close();
}
