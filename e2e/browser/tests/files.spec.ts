import { existsSync, readFileSync, rmSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import type { Page } from "@playwright/test";
import { buildGreaterThanFilter, buildSequenceSteps, buildTransformation, renderTags } from "../support/ktr";
import { dropFile, getButton, getFileTab, getRunStatus, getSettingInput, getStep } from "../support/page";
import type { Server } from "../support/server";
import { expect, saveScreenshots, test } from "../support/test";

const buildFile = (limit: number) =>
  buildTransformation([...buildSequenceSteps(10), buildGreaterThanFilter("Keep", "n", limit)]);

async function openAndEdit(page: Page, server: Server): Promise<void> {
  server.write("a.ktr", buildFile(1));
  await page.goto(server.buildUrl({ file: "a.ktr", step: "Keep" }));
  await getSettingInput(page, "Value").fill("7");
  await expect(getFileTab(page, "a.ktr (unsaved)")).toBeVisible();
}

async function submitDialog(page: Page, buttonLabel: string, name?: string): Promise<void> {
  const dialog = page.getByRole("dialog");
  if (name) await dialog.getByLabel("Name").fill(name);
  await getButton(dialog, buttonLabel).click();
}

test("the token is removed from the URL, and a browser without it has no access", async ({ page, server, browser }) => {
  server.write("private.ktr", buildFile(1));
  await page.goto(server.buildUrl());
  await expect(getButton(page, "private.ktr")).toBeVisible();
  expect(page.url()).not.toContain("token");
  expect(await page.context().cookies()).toEqual([]);

  const unauthenticatedPage = await browser.newPage();
  await unauthenticatedPage.goto(page.url());
  await expect(unauthenticatedPage.getByText("Open the URL that Samovar printed").first()).toBeVisible();
  await expect(unauthenticatedPage.getByText("private.ktr")).toHaveCount(0);
  await unauthenticatedPage.goto(server.buildUrl());
  await expect(getButton(unauthenticatedPage, "private.ktr")).toBeVisible();
  await unauthenticatedPage.close();
});

test("a first visit offers an example that previews and runs", async ({ page, server }) => {
  await page.goto(server.buildUrl());
  const example = page.getByRole("button", { name: "Clean a CSV file" });
  await expect(example).toBeVisible();
  await saveScreenshots(page, "welcome");
  await example.click();
  await getStep(page, "Tidy status").click();
  await getButton(page, "Preview").click();
  await expect(page.getByRole("tab", { name: "Output 600" })).toBeVisible();
  await saveScreenshots(page, "example");
  await getButton(page, "Run").click();
  await expect(getRunStatus(page)).toHaveText("Succeeded");
  expect(server.read("samovar-examples/output/paid-orders.csv")).toContain("price,total\n");
});

test("an example job opens the file that an entry calls", async ({ page, server }) => {
  await page.goto(server.buildUrl());
  await page.getByRole("button", { name: "Loop over pages" }).click();
  await getStep(page, "Copy a page").click();
  await saveScreenshots(page, "example-job");
  await getButton(page, "Open copy-page.ktr").click();
  await expect(getStep(page, "Read a page")).toBeVisible();
});

test("a file with special characters in its name is created, renamed, downloaded and deleted", async ({
  page,
  server,
}) => {
  const name = "订单 <img src=x onerror=alert(1)> & #1?.ktr";
  await page.goto(server.buildUrl());
  await getButton(page, "New transformation").click();
  await saveScreenshots(page, "new-file");
  await submitDialog(page, "Create", "sales/first");
  await expect(getFileTab(page, "first.ktr")).toBeVisible();
  const originalContent = server.read("sales/first.ktr");

  await getButton(page, "Actions for first.ktr").click();
  await page.getByRole("option", { name: "Rename" }).click();
  await submitDialog(page, "Rename", name);
  await expect(getFileTab(page, name)).toBeVisible();
  expect([server.read(`sales/${name}`), existsSync(server.resolvePath("sales/first.ktr"))]).toEqual([
    originalContent,
    false,
  ]);
  await page.reload();

  await getFileTab(page, name).click({ button: "right" });
  const download = page.waitForEvent("download");
  await page.getByRole("option", { name: "Download" }).click();
  expect(readFileSync(await (await download).path(), "utf8")).toBe(originalContent);

  await getFileTab(page, name).click({ button: "right" });
  await page.getByRole("option", { name: "Delete" }).click();
  await submitDialog(page, "Delete");
  await expect(getFileTab(page, name)).toHaveCount(0);
  expect(existsSync(server.resolvePath(`sales/${name}`))).toBe(false);
});

test("saving changes only what was edited", async ({ page, server }) => {
  server.write("a.ktr", buildFile(1).replaceAll("\n", "\r\n"));
  await page.goto(server.buildUrl({ file: "a.ktr", step: "Generate" }));
  await getSettingInput(page, "Name").fill("生成");
  await page.keyboard.press("ControlOrMeta+s");
  await expect(getButton(page, "Saved")).toBeVisible();
  expect(server.read("a.ktr")).toBe(buildFile(1).replaceAll("\n", "\r\n").replaceAll("Generate", "生成"));
});

test("each file tab retains its unsaved edits, and the URL identifies the file and step", async ({ page, server }) => {
  server.write("b.ktr", buildFile(2));
  await openAndEdit(page, server);
  await getButton(page.getByRole("navigation"), "b.ktr").click();
  await getStep(page, "Number").click();
  await expect(page).toHaveURL(/\?file=b\.ktr&step=Number$/);
  await page.reload();
  await expect(getSettingInput(page, "Name")).toHaveValue("Number");

  await getFileTab(page, "a.ktr (unsaved)").click();
  await getStep(page, "Keep").click();
  await expect(getSettingInput(page, "Value")).toHaveValue("7");
  await getButton(page, "Close a.ktr").click();
  await submitDialog(page, "Discard my changes");
  await getButton(page.getByRole("navigation"), "a.ktr").click();
  await getStep(page, "Keep").click();
  await expect(getSettingInput(page, "Value")).toHaveValue("1");
});

test("unsaved edits survive an immediate reload, and a crash of browser and server", async ({ page, server }) => {
  await openAndEdit(page, server);
  await page.reload();
  await expect(getSettingInput(page, "Value")).toHaveValue("7");

  const autosaveResponse = page.waitForResponse(
    (response) => response.url().endsWith("autosaves/write") && /<text>8</.test(response.request().postData() ?? ""),
  );
  await getSettingInput(page, "Value").fill("8");
  await autosaveResponse;
  await server.kill();
  await expect(page.getByText("Samovar is not responding")).toBeVisible();
  await server.start();
  const newPage = await page.context().newPage();
  await newPage.goto(server.buildUrl());
  await getStep(newPage, "Keep").click();
  await expect(getSettingInput(newPage, "Value")).toHaveValue("8");
  expect(server.read("a.ktr")).toBe(buildFile(1));
});

test("a change on disk reloads a clean tab", async ({ page, server }) => {
  server.write("a.ktr", buildFile(1));
  await page.goto(server.buildUrl({ file: "a.ktr", step: "Keep" }));
  await expect(getSettingInput(page, "Value")).toHaveValue("1");
  server.write("a.ktr", buildFile(5));
  await expect(getSettingInput(page, "Value")).toHaveValue("5");
  await expect(getButton(page, "Saved")).toBeVisible();
});

for (const [choice, expectedValue] of [
  ["Overwrite the file", "7"],
  ["Discard my changes", "5"],
]) {
  test(`a disk conflict preserves both versions until the user resolves it: ${choice}`, async ({ page, server }) => {
    await openAndEdit(page, server);
    server.write("a.ktr", buildFile(5));
    await page.keyboard.press("ControlOrMeta+s");
    await expect(page.getByRole("list", { name: "Differences" })).toContainText(/5.*7/s);
    await saveScreenshots(page, "disk-conflict");
    await submitDialog(page, "Cancel");
    await page.reload();
    await expect(page.getByText("changed on disk, and you have unsaved changes")).toBeVisible();
    await expect(getSettingInput(page, "Value")).toHaveValue("7");
    expect(server.read("a.ktr")).toBe(buildFile(5));

    await getButton(page, "Compare").click();
    await submitDialog(page, choice);
    await expect(getButton(page, "Saved")).toBeVisible();
    await expect(getSettingInput(page, "Value")).toHaveValue(expectedValue);
    expect(server.read("a.ktr")).toContain(`<text>${expectedValue}</text>`);
  });
}

const waitForAutosaveResponse = (page: Page) => page.waitForResponse(/autosaves\/write/);

/** Opens a.ktr in `page` and in a second browser tab, and returns the second. */
async function openInTwoTabs(page: Page, server: Server): Promise<Page> {
  const otherTab = await page.context().newPage();
  server.write("a.ktr", buildFile(1));
  for (const browserTab of [page, otherTab]) {
    await browserTab.goto(server.buildUrl({ file: "a.ktr", step: "Keep" }));
    await expect(getSettingInput(browserTab, "Value")).toHaveValue("1");
  }
  return otherTab;
}

test("two browser tabs that edit one file lose nothing", async ({ page, server }) => {
  const otherTab = await openInTwoTabs(page, server);
  await Promise.all([waitForAutosaveResponse(page), getSettingInput(page, "Value").fill("7")]);
  await Promise.all([waitForAutosaveResponse(otherTab), getSettingInput(otherTab, "Value").fill("5")]);
  await page.reload();
  await expect(getSettingInput(page, "Value")).toHaveValue("7");

  await getButton(otherTab, "Save").click();
  await expect(getButton(otherTab, "Saved")).toBeVisible();
  await page.keyboard.press("ControlOrMeta+s");
  await expect(page.getByRole("list", { name: "Differences" })).toContainText(/5.*7/s);
  expect(server.read("a.ktr")).toContain("<text>5</text>");
  await page.reload();
  await expect(getSettingInput(page, "Value")).toHaveValue("7");
});

test("a reload retains an autosave that the server acknowledges during unload", async ({ page, server }) => {
  const otherTab = await openInTwoTabs(page, server);
  const autosaveStored = Promise.withResolvers<void>();
  const unloading = Promise.withResolvers<void>();
  await page.route(/autosaves\/write/, async (route) => {
    const response = await route.fetch();
    autosaveStored.resolve();
    await unloading.promise;
    await route.fulfill({ response });
  });
  await page.route(/file=a\.ktr/, async (route) => {
    unloading.resolve();
    await setTimeout(500);
    await route.continue();
  });
  await Promise.all([autosaveStored.promise, getSettingInput(page, "Value").fill("7")]);
  await Promise.all([waitForAutosaveResponse(otherTab), getSettingInput(otherTab, "Value").fill("5")]);
  await page.reload();
  await expect(getSettingInput(page, "Value")).toHaveValue("7");
  await page.unrouteAll({ behavior: "ignoreErrors" });
});

test("a file deleted on disk stays open and can be saved again", async ({ page, server }) => {
  await openAndEdit(page, server);
  rmSync(server.resolvePath("a.ktr"));
  await getButton(page, "Save it again").click();
  await expect(getButton(page, "Saved")).toBeVisible();
  expect(server.read("a.ktr")).toContain("<text>7</text>");
});

test("a file that fails to parse reports the line and the cause", async ({ page, server }) => {
  server.write(
    "merge.ktr",
    buildFile(1).replace("<order>", "<<<<<<< HEAD\n<a>\n=======\n<b/>\n>>>>>>> other\n<order>"),
  );
  await page.goto(server.buildUrl({ file: "merge.ktr" }));
  await expect(page.getByRole("alert").filter({ hasText: "merge.ktr" })).toContainText(/Line 3: .*conflict/);
});

test("a dropped file opens unsaved, and runs only after its external resources are approved", async ({
  page,
  server,
}) => {
  const settings = `<separator>,</separator><file>${renderTags({ name: "copy", extention: "txt" })}</file>`;
  await page.goto(server.buildUrl());
  await expect(getButton(page, "New job")).toBeVisible();
  await dropFile(
    page,
    "gift.ktr",
    buildTransformation([...buildSequenceSteps(3), { name: "Write", type: "TextFileOutput", settings }]),
  );
  await expect(getFileTab(page, "gift.ktr (unsaved)")).toBeVisible();
  await page.reload();

  await getButton(page, "Run").click();
  await expect(page.getByRole("table", { name: "External resources" })).toContainText("copy");
  await saveScreenshots(page, "approval");
  expect(["gift.ktr", "copy.txt"].some((name) => existsSync(server.resolvePath(name)))).toBe(false);
  await submitDialog(page, "Run");
  await expect(getRunStatus(page)).toHaveText("Succeeded");
  expect(existsSync(server.resolvePath("copy.txt"))).toBe(true);
});
