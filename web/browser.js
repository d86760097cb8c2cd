// What the scripts that try pages in Chromium share. CHROMIUM names another browser program.

import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

export const SCREENS = {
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
export async function drag(page, byTouch, stroke) {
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

/** @returns {Promise<import("playwright-core").Browser>} */
export function launch() {
  return chromium.launch({ executablePath: browserProgram(), args: ["--enable-unsafe-swiftshader"] });
}

/**
 * The lists fill as the page makes errors and requests.
 * @param {import("playwright-core").Page} page
 * @returns {{errors: string[], requests: string[]}}
 */
export function watch(page) {
  /** @type {string[]} */
  const errors = [];
  /** @type {string[]} */
  const requests = [];
  page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
  page.on("pageerror", (error) => errors.push(error.message));
  page.on("dialog", (dialog) => errors.push(`a dialog opened: ${dialog.message()}`) && dialog.dismiss());
  page.on("request", (request) => !/^(blob|data):/.test(request.url()) && requests.push(request.url()));
  return { errors, requests };
}
