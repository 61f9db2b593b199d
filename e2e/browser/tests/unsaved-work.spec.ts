import { createHash } from "node:crypto";
import { mkdirSync, realpathSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Locator, Page } from "@playwright/test";
import { saveFile } from "../support/canvas";
import { buildGreaterThanFilter, buildSequenceSteps, buildTransformation } from "../support/ktr";
import { getButton, getFileTab, getSettingInput, getStep } from "../support/page";
import type { Server } from "../support/server";
import { expect, saveScreenshots, test } from "../support/test";

const buildFile = (limit: number) =>
  buildTransformation([...buildSequenceSteps(10), buildGreaterThanFilter("Keep", "n", limit)]);
const getRecoveryButton = (page: Page) => page.getByRole("button", { name: "Recover unsaved work" });

test.beforeEach(({ server }) => {
  server.write("a.ktr", buildFile(1));
  server.write("b.ktr", buildFile(2));
});

async function openBrowserTab(page: Page, server: Server, file: string): Promise<Page> {
  const browserTab = await page.context().newPage();
  await browserTab.goto(server.buildUrl({ file, step: "Keep" }));
  await expect(getSettingInput(browserTab, "Value")).toBeVisible();
  return browserTab;
}

/** Edits the filter, and waits until the server has stored the autosave. */
async function editValue(page: Page, value: string): Promise<void> {
  const autosaveResponse = page.waitForResponse(
    (response) =>
      response.url().endsWith("autosaves/write") && !!response.request().postData()?.includes(`>${value}</text`),
  );
  await getSettingInput(page, "Value").fill(value);
  await autosaveResponse;
}

async function showOrphans(page: Page, expectedCount: number): Promise<Locator> {
  await expect(async () => {
    await page.evaluate(() => dispatchEvent(new Event("focus")));
    await expect(getRecoveryButton(page)).toContainText(String(expectedCount), { timeout: 500 });
  }).toPass();
  await getRecoveryButton(page).click();
  return page.getByRole("list", { name: "Autosaves" }).getByRole("listitem");
}

test("a closed browser tab's last edit is recovered by another open tab", async ({ page, server }) => {
  const firstTab = await openBrowserTab(page, server, "a.ktr");
  await editValue(firstTab, "7");
  const secondTab = await openBrowserTab(page, server, "b.ktr");
  await editValue(firstTab, "8");
  await expect(getFileTab(secondTab, "a.ktr (unsaved)")).toHaveCount(0);
  await firstTab.close();
  await showOrphans(secondTab, 1);

  await secondTab.reload();
  await getFileTab(secondTab, "a.ktr (unsaved)").click();
  await getStep(secondTab, "Keep").click();
  await expect(getSettingInput(secondTab, "Value")).toHaveValue("8");
  await expect(getRecoveryButton(secondTab)).toBeHidden();
  expect(await saveFile(secondTab, server, "a.ktr")).toContain("<text>8</text>");
});

test("discarding in one browser tab keeps the other's work", async ({ page, server }) => {
  const firstTab = await openBrowserTab(page, server, "a.ktr");
  await editValue(firstTab, "7");
  const secondTab = await openBrowserTab(page, server, "a.ktr");
  await expect(getSettingInput(secondTab, "Value")).toHaveValue("1");
  await editValue(secondTab, "5");
  await getButton(secondTab, "Close a.ktr").click();
  await Promise.all([
    secondTab.waitForResponse(/autosaves\/delete/),
    getButton(secondTab, "Discard my changes").click(),
  ]);
  await firstTab.close();

  await getButton(await showOrphans(secondTab, 1), "Recover").click();
  await getStep(secondTab, "Keep").click();
  await expect(getSettingInput(secondTab, "Value")).toHaveValue("7");
});

test("every orphaned autosave of a file is listed, and none overwrites another", async ({ page, server }) => {
  const browserTabs = [];
  for (const value of ["6", "7", "8"]) {
    browserTabs.push(await openBrowserTab(page, server, "a.ktr"));
    await editValue(browserTabs[browserTabs.length - 1], value);
  }
  await server.kill();
  for (const browserTab of browserTabs) await browserTab.close();
  await server.start();
  await page.goto(server.buildUrl({ file: "a.ktr" }));
  const orphans = await showOrphans(page, 3);
  await saveScreenshots(page, "orphans");
  await getButton(orphans.last(), "Discard").click();
  await expect(orphans).toHaveCount(2);
  await getButton(orphans.first(), "Recover").click();
  await getButton(await showOrphans(page, 1), "Recover").click();
  for (const [file, value] of Object.entries({ "a-recovered.ktr": "7", "a.ktr": "8" })) {
    await getFileTab(page, `${file} (unsaved)`).click();
    expect(await saveFile(page, server, file)).toContain(`<text>${value}</text>`);
  }
  await expect(getRecoveryButton(page)).toBeHidden();
});

test("an orphaned autosave that is older than the saved file opens as a copy", async ({ page, server }) => {
  const closedTab = await openBrowserTab(page, server, "a.ktr");
  await editValue(closedTab, "7");
  await closedTab.close();
  server.write("a.ktr", buildFile(5));
  await page.goto(server.buildUrl({ file: "a.ktr", step: "Keep" }));
  await expect(getSettingInput(page, "Value")).toHaveValue("5");
  const orphan = await showOrphans(page, 1);
  await expect(orphan).toContainText("The file has changed since");
  await saveScreenshots(page, "outdated-orphan");
  await getButton(orphan, "Recover").click();
  await expect(getFileTab(page, "a-recovered.ktr (unsaved)")).toBeVisible();
  expect(await saveFile(page, server, "a-recovered.ktr")).toContain("<text>7</text>");
  expect(server.read("a.ktr")).toBe(buildFile(5));
});

test("a duplicated browser tab does not share the original's autosave", async ({ page, server }) => {
  await page.goto(server.buildUrl({ file: "a.ktr", step: "Keep" }));
  await page.reload();
  await editValue(page, "7");
  const storage = await page.evaluate(() => Object.entries(sessionStorage));
  const duplicate = await page.context().newPage();
  await duplicate.addInitScript((entries) => Object.assign(sessionStorage, Object.fromEntries(entries)), storage);
  await duplicate.goto(page.url());
  await editValue(duplicate, "5");
  await page.reload();
  await expect(getSettingInput(page, "Value")).toHaveValue("7");
});

test("closing the browser tab prompts for confirmation only while an edit is unsent", async ({ page, server }) => {
  const dialogTypes: string[] = [];
  page.on("dialog", async (dialog) => {
    dialogTypes.push(dialog.type());
    await dialog.dismiss();
  });
  await page.goto(server.buildUrl({ file: "a.ktr" }));
  await getStep(page, "Keep").click();
  const unblocked = Promise.withResolvers<void>();
  await page.route(/autosaves\/write/, (route) => unblocked.promise.then(() => route.continue()));
  await getSettingInput(page, "Value").fill("7");
  await page.close({ runBeforeUnload: true });
  await expect.poll(() => dialogTypes).toEqual(["beforeunload"]);

  unblocked.resolve();
  await expect.poll(() => page.evaluate(() => sessionStorage.getItem("samovar.unsent.a.ktr"))).toBeNull();
  await Promise.all([page.waitForEvent("close"), page.close({ runBeforeUnload: true })]);
  expect(dialogTypes).toHaveLength(1);
});

test("an autosave that Samovar 0.1.0 stored opens", async ({ page, server }) => {
  const computeDigest = (text: string) => createHash("sha256").update(text).digest("hex").slice(0, 32);
  const directory = join(server.home, "data/drafts", computeDigest(realpathSync(server.workspace)));
  const header = `{"path":"a.ktr","base":"${computeDigest(buildFile(1))}","foreign":false,"stamp":2849201733}`;
  mkdirSync(directory, { recursive: true });
  writeFileSync(join(directory, `${computeDigest("a.ktr")}.draft`), `${header}\n${buildFile(9)}`);
  await page.goto(server.buildUrl({ file: "a.ktr", step: "Keep" }));
  await expect(getSettingInput(page, "Value")).toHaveValue("9");
  expect(await saveFile(page, server, "a.ktr")).toBe(buildFile(9));
  await page.reload();
  await expect(getButton(page, "Saved")).toBeVisible();
  await expect(getRecoveryButton(page)).toBeHidden();
});

test("malformed XML survives a file switch, and unloading prompts for confirmation", async ({ page, server }) => {
  await page.goto(server.buildUrl({ file: "b.ktr" }));
  await expect(getStep(page, "Keep")).toBeVisible();
  await page.goto(server.buildUrl({ file: "a.ktr" }));
  await expect(getFileTab(page, "a.ktr")).toBeVisible();
  await getButton(page, "XML source").click();
  await page.locator(".source .cm-line").first().click();
  await page.keyboard.press("ControlOrMeta+Home");
  await page.keyboard.type("<unclosed");
  await getFileTab(page, "b.ktr").click();
  await expect(page.locator(".source")).toHaveCount(0);
  await page
    .getByRole("list", { name: "Open files" })
    .getByRole("button", { name: /^a\.ktr/ })
    .click();
  await expect(page.locator(".source")).toContainText("<unclosed");

  const [dialog] = await Promise.all([page.waitForEvent("dialog"), page.close({ runBeforeUnload: true })]);
  expect(dialog.type()).toBe("beforeunload");
  await dialog.dismiss();
});
