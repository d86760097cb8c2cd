// Tries an exported page in Chromium with the network off, as a reader would, and prints what happened as JSON.
//
//     node try-page.js PAGE.html FOLDER      screenshots go into FOLDER; CHROMIUM names another browser program

import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const SCREENS = {
  desktop: { viewport: { width: 1280, height: 720 } },
  phone: { viewport: { width: 390, height: 844 }, deviceScaleFactor: 2, isMobile: true, hasTouch: true },
};

/** @returns {string | undefined} */
function browserProgram() {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const names = ["chromium", "chromium-browser", "google-chrome"];
  return process.env.CHROMIUM ?? names.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
}

/**
 * @param {import("playwright-core").Page} page
 * @param {boolean} byTouch
 * @param {[number, number][]} stroke
 */
async function drag(page, byTouch, stroke) {
  if (byTouch) {
    const device = await page.context().newCDPSession(page);
    for (const [index, [x, y]] of stroke.entries()) {
      await device.send("Input.dispatchTouchEvent", { type: index ? "touchMove" : "touchStart", touchPoints: [{ x, y }] });
    }
    await device.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
  } else {
    await page.mouse.move(...stroke[0]);
    await page.mouse.down();
    for (const point of stroke.slice(1)) await page.mouse.move(...point);
    await page.mouse.up();
  }
  await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
}

/**
 * @param {import("playwright-core").Browser} browser
 * @param {keyof typeof SCREENS} name
 * @param {string} file
 * @param {string} folder
 */
async function tryOn(browser, name, file, folder) {
  const context = await browser.newContext({ ...SCREENS[name], offline: true });
  const page = await context.newPage();
  /** @type {string[]} */
  const errors = [];
  /** @type {string[]} */
  const requests = [];
  page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
  page.on("pageerror", (error) => errors.push(error.message));
  page.on("dialog", (dialog) => errors.push(`a dialog opened: ${dialog.message()}`) && dialog.dismiss());
  page.on("request", (request) => !/^(blob|data):/.test(request.url()) && requests.push(request.url()));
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
const browser = await chromium.launch({ executablePath: browserProgram(), args: ["--enable-unsafe-swiftshader"] });
try {
  const desktop = await tryOn(browser, "desktop", file, folder);
  const phone = await tryOn(browser, "phone", file, folder);
  console.log(JSON.stringify({ desktop, phone }));
} finally {
  await browser.close();
}
