// Opens a visitor's link in Chromium at a phone's size, takes every download, and then presses Delete. It prints what
// happened as JSON.
//
//     node try-link.js LINK FOLDER      screenshots and downloads go into FOLDER

import { join } from "node:path";
import { SCREENS, drag, launch, watch } from "./browser.js";

const [link, folder] = process.argv.slice(2);
const browser = await launch();
try {
  const page = await (await browser.newContext({ ...SCREENS.phone, deviceScaleFactor: 1 })).newPage();
  page.setDefaultTimeout(90_000);
  const { errors, requests } = watch(page);
  const shoot = (/** @type {string} */ name) => page.screenshot({ path: join(folder, `${name}.png`) });
  await page.goto(link);
  await page.waitForSelector("body[data-shown]", { state: "attached" });
  await shoot("page");
  await page.waitForTimeout(1500);
  await shoot("page-later");
  await drag(page, true, [[120, 300], [121, 300]]);
  await shoot("page-held");
  await drag(page, true, [[120, 300], [160, 300], [200, 300], [240, 300]]);
  await shoot("page-dragged");

  const text = await page.innerText("body");
  const overflows = await page.evaluate(() => document.documentElement.scrollWidth > innerWidth);
  const downloads = [];
  for (const button of await page.locator("a[download]").all()) {
    const [download] = await Promise.all([page.waitForEvent("download"), button.tap()]);
    await download.saveAs(join(folder, download.suggestedFilename()));
    downloads.push(download.suggestedFilename());
  }
  await page.tap("summary");
  await page.tap("button");
  const afterDelete = await page.textContent("#notice");
  const errorsBeforeReturn = [...errors];
  const statusOnReturn = (await page.goto(link))?.status();
  console.log(JSON.stringify({ errors: errorsBeforeReturn, requests, text, overflows, downloads, afterDelete, statusOnReturn }));
} finally {
  await browser.close();
}
