// Tries an exported page in Chromium with the network off, as a reader would, and prints what happened as JSON.
//
//     node try-page.js PAGE.html FOLDER      screenshots go into FOLDER

import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { SCREENS, drag, launch, watch } from "./browser.js";

/**
 * @param {import("playwright-core").Browser} browser
 * @param {keyof typeof SCREENS} name
 * @param {string} file
 * @param {string} folder
 */
async function tryOn(browser, name, file, folder) {
  const context = await browser.newContext({ ...SCREENS[name], offline: true });
  const page = await context.newPage();
  const { errors, requests } = watch(page);
  await page.goto(pathToFileURL(file).href);
  await page.waitForSelector("body[data-shown]", { state: "attached", timeout: 90_000 });
  await page.screenshot({ path: join(folder, `${name}.png`) });
  const saved = await page.locator("td").allTextContents();

  const x = SCREENS[name].viewport.width / 2;
  const y = SCREENS[name].viewport.height / 2;
  const byTouch = name === "phone";
  await drag(page, byTouch, [[x, y], [x + 40, y], [x + 80, y], [x + 120, y]]);
  await page.screenshot({ path: join(folder, `${name}-turned.png`) });
  await page.click("#reset");
  await page.click("#measure");
  await drag(page, byTouch, [[x - 20, y]]);
  await drag(page, byTouch, [[x + 20, y]]);
  const measured = (await page.locator("td").allTextContents()).slice(saved.length);
  await page.click("#units");
  const inOtherUnits = await page.locator("td").allTextContents();
  await page.screenshot({ path: join(folder, `${name}-measured.png`) });
  const titles = [await page.title(), await page.textContent("h1")];
  await context.close();
  return { errors, requests, titles, saved, measured, inOtherUnits };
}

const [file, folder] = process.argv.slice(2);
const browser = await launch();
try {
  const desktop = await tryOn(browser, "desktop", file, folder);
  const phone = await tryOn(browser, "phone", file, folder);
  console.log(JSON.stringify({ desktop, phone }));
} finally {
  await browser.close();
}
