import puppeteer from "puppeteer-core";
import which from "which";
import { expect, test } from "../support/test";

/** Puppeteer's defaults already disable updates, Safe Browsing and most telemetry. */
const OFFLINE_PREFERENCES = {
  "app.normandy.enabled": false,
  "browser.region.network.url": "",
  "datareporting.healthreport.uploadEnabled": false,
  "datareporting.policy.dataSubmissionEnabled": false,
  "datareporting.usage.uploadEnabled": false,
  "dom.push.connection.enabled": false,
  "network.captive-portal-service.enabled": false,
  "network.connectivity-service.enabled": false,
  "network.dns.disabled": true,
  "network.proxy.type": 0,
  "network.trr.mode": 5,
  "toolkit.telemetry.enabled": false,
  "toolkit.telemetry.unified": false,
};

test("in Firefox, a transformation is built, previewed, rearranged, saved and run", async ({ server }) => {
  test.slow();
  server.write("orders.csv", "id;product;quantity\n1;tea;2\n2;茶;9\n3;chai;8\n");
  await using browser = await puppeteer.launch({
    browser: "firefox",
    executablePath: process.env.FIREFOX ?? which.sync("firefox-esr", { nothrow: true }) ?? which.sync("firefox"),
    extraPrefsFirefox: OFFLINE_PREFERENCES,
    defaultViewport: { width: 1280, height: 720 },
    timeout: 120_000,
  });
  const page = await browser.newPage();
  const pageErrors: unknown[] = [];
  page.on("pageerror", (error) => pageErrors.push(error));
  const click = (label: string) => page.locator(`::-p-xpath(//button[normalize-space()="${label}"])`).click();
  const typeInto = async (selector: string, text: string) => {
    await page.locator(selector).click({ count: 3 });
    await page.keyboard.type(text);
  };
  const addStep = (type: string) => typeInto(".palette input", `${type}\n`);
  const readText = (selector: string) =>
    page.$$eval(selector, (elements) => elements.map((element) => element.textContent).join(" "));

  await page.goto(server.url);
  await click("New transformation");
  await page.waitForSelector("dialog input");
  await page.keyboard.type("orders\n");
  await addStep("CSV file input");
  await page.locator("[aria-label='Browse the workspace']").click();
  await typeInto("dialog.picker input", "orders.csv\n");
  await click("Get fields");
  await page.waitForSelector("[aria-label='Name, row 3']");

  await addStep("Filter rows");
  await typeInto(".condition [aria-label='Field']", "quantity");
  await page.select(".condition [aria-label='Comparison']", ">");
  await typeInto(".condition [aria-label='Value']", "7");
  await click("Preview");
  await expect.poll(() => readText("[aria-label='Output'] [role='gridcell']")).toBe("2 茶 9 3 chai 8");

  await addStep("Text file output");
  await page.locator("dialog.picker ::-p-text(true)").click();
  await typeInto(".panel [data-path='file/name'] input", "big");
  const box = await (await page.waitForSelector(".step.selected .tile"))?.boundingBox();
  if (!box) throw new Error("The selected step is not visible");
  const readPosition = () => page.$eval(".step.selected", (step) => step.getAttribute("transform"));
  const initialPosition = await readPosition();
  await page.mouse.move(box.x + 8, box.y + 8);
  await page.mouse.down();
  await page.mouse.move(box.x + 8, box.y + 48, { steps: 3 });
  await page.mouse.up();
  await expect.poll(readPosition).not.toBe(initialPosition);

  await click("Save");
  await click("Run");
  await expect.poll(() => readText("[role='status'][aria-label='Run']")).toBe("Succeeded");
  expect(server.read("big.txt")).toMatch(/^id;product;quantity\r\n2;.*;9\r\n3;chai;8\r\n$/);
  expect(server.read("orders.ktr")).toContain("<type>TextFileOutput</type>");
  expect(pageErrors).toEqual([]);
});
