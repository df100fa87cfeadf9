// The Playwright equivalent of a check: two bounding boxes and two element screenshots for each pair, with no pixel
// comparison. Arguments: the browser's port, the pair count, and selectors to click after a reload, before the first pair.
// Prints the median time in milliseconds.

const { chromium } = require('playwright-core');

async function main() {
  const [port, pairCount] = process.argv.slice(2).map(Number);
  const clickSelectors = process.argv.slice(4);
  const browser = await chromium.connectOverCDP(`http://127.0.0.1:${port}`);
  const page = browser.contexts()[0].pages().find((candidate) => candidate.url().endsWith('/'));
  const times = [];
  for (let run = 0; run < (pairCount > 10 ? 1 : 9); run++) {
    const startTime = performance.now();
    if (clickSelectors.length) await page.reload();
    for (const selector of clickSelectors) await page.locator(selector).click();
    for (let pairIndex = 0; pairIndex < pairCount; pairIndex++) {
      const [field, button] = [page.locator(`#in${pairIndex}`), page.locator(`#btn${pairIndex}`)];
      await Promise.all([field.boundingBox(), button.boundingBox()]);
      await button.screenshot();
      await button.screenshot();
    }
    times.push(performance.now() - startTime);
  }
  console.log(Math.round(times.sort((a, b) => a - b)[times.length >> 1]));
  await browser.close();
}

main();
