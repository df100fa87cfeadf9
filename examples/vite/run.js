// Runs the annotate, edit and check workflow on a temporary copy of one app: Vite serves the app, a simulated user adds
// notes, and an agent fixes them.
//
//     node run.js react|react18|vue|svelte [--shell] [--port N]
//
// NODEPACT is the path of the binary. With --port, the browser on that port is used; otherwise a headless browser is
// started.

import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdtempSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { parseArgs, promisify } from 'node:util';
import { createServer } from 'vite';

const NOTES = [
  ['#save', 'The button is too close to the field above', 'gap(#email, #save) >= 12px'],
  ['#undo', '两个按钮挤在一起了', 'gap(#save, #undo) >= 16px'],
  ['#save', 'Too small for a thumb', 'height() >= 44px'],
  ['.hint', 'I can hardly read this', 'style(color) == #374151'],
];
const RENDER_TIMEOUT_MS = 60_000;

const { values, positionals } = parseArgs({
  options: { shell: { type: 'boolean' }, port: { type: 'string', default: '0' } },
  allowPositionals: true,
});
const [app, scriptDirectory] = [positionals[0] ?? 'react', import.meta.dirname];
const configuredProgram = process.env.NODEPACT ?? 'nodepact';
const program = configuredProgram.includes('/') ? resolve(configuredProgram) : configuredProgram;

const tempDirectory = realpathSync(mkdtempSync(join(tmpdir(), 'nodepact-vite-')));
const root = join(tempDirectory, app);
cpSync(join(scriptDirectory, app), root, { recursive: true });
symlinkSync(join(scriptDirectory, 'node_modules'), join(tempDirectory, 'node_modules'));

/** @type {(...args: string[]) => Promise<any>} */
const runNodepact = async (...args) =>
  JSON.parse((await promisify(execFile)(program, [...args, '--json'], { cwd: root })).stdout);

/** Waits until the app has rendered. The first request is slow because Vite bundles the dependencies. */
async function waitForRender(deadline = Date.now() + RENDER_TIMEOUT_MS) {
  while (!(await runNodepact('inspect', '#save').catch((error) => Date.now() > deadline && Promise.reject(error))))
    await pause(200);
}

async function runWorkflow() {
  const [agent, script] = values.shell ? ['sh', 'agent.sh'] : [process.execPath, 'agent.js'];
  const env = { ...process.env, NODEPACT: program };
  const child = spawn(agent, [join(scriptDirectory, script), String(NOTES.length)], {
    cwd: root,
    env,
    stdio: 'inherit',
  });
  const exitPromise = once(child, 'exit');
  try {
    // The simulated user waits for each fix before adding the next note.
    for (const [selector, note, assertion] of NOTES) {
      const { anchor_id: id } = await runNodepact(
        'annotate',
        '--selector',
        selector,
        '--note',
        note,
        '--assert',
        assertion,
      );
      const isDone = (/** @type {any} */ pair) => pair.anchor_id === id && pair.verdict === 'DONE';
      while (child.exitCode === null && !(await runNodepact('list')).pairs.some(isDone)) await pause(100);
    }
    if ((await exitPromise)[0] !== 0) throw new Error('the agent exited with a nonzero code');
    console.log(`${app}: ${(await runNodepact('check')).counts.DONE} of ${NOTES.length} DONE`);
  } finally {
    child.kill();
  }
}

const server = await createServer({
  root,
  cacheDir: join(root, '.vite'),
  logLevel: 'warn',
  server: { host: '127.0.0.1' },
});
let browser;
try {
  const [url] = (await server.listen()).resolvedUrls?.local ?? [];
  browser = await runNodepact('open', url, '--headless', '--port', values.port);
  await runNodepact('init', '--url', url, '--port', String(browser.port));
  await waitForRender();
  await runWorkflow();
} finally {
  if (browser?.started) process.kill(browser.pid);
  await server.close();
  rmSync(tempDirectory, { recursive: true });
}
