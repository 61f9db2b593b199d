import { spawnSync } from "node:child_process";
import { existsSync, renameSync } from "node:fs";
import { pathToFileURL } from "node:url";
import type { Locator, Page } from "@playwright/test";
import { buildCsvInput, buildGreaterThanFilter, buildTransformation, renderTags, type Step } from "../support/ktr";
import { getButton, getFileTab, getStep } from "../support/page";
import { commitAll, getChangeCard, getReviewEntries, runGit } from "../support/review";
import { binary, type Server } from "../support/server";
import { expect, saveScreenshots, test } from "../support/test";

const readStep = buildCsvInput("Read orders", "orders.csv", ["id:Integer", "amount:Integer"]);
const writeStep = {
  name: "Write",
  type: "TextFileOutput",
  settings: `<file>${renderTags({ name: "big-orders" })}</file>`,
};
const oldStep = { name: "Old", type: "Dummy" };

function buildConstantStep(name: string, value: string): Step {
  const field = renderTags({ name: "size", type: "String", nullif: value });
  return { name, type: "Constant", settings: `<fields><field>${field}</field></fields>` };
}

function buildSortStep(field: string): Step {
  return { name: "Sort", type: "SortRows", settings: `<fields><field>${renderTags({ name: field })}</field></fields>` };
}

function buildJob(table: string, password: string): string {
  const renderEntry = (name: string, type: string, xloc: number, settings: Record<string, string>) =>
    `<entry>${renderTags({ name, type, xloc, yloc: 96, draw: "Y", nr: 0, ...settings })}</entry>`;
  const entriesXml =
    renderEntry("Start", "SPECIAL", 64, { start: "Y" }) +
    renderEntry("<b>Clean</b>", "SQL", 224, { sql: `delete\nfrom ${table}\nwhere done` }) +
    renderEntry("Plugin", "SomePlugin", 384, { password });
  const hop = renderTags({ from: "Start", to: "<b>Clean</b>", enabled: "Y", unconditional: "Y" });
  return `<job><name>nightly</name><entries>${entriesXml}</entries><hops><hop>${hop}</hop></hops></job>`;
}

const beforeXml = buildTransformation([
  readStep,
  buildConstantStep("Label", "big"),
  buildGreaterThanFilter("Keep", "amount", 10),
  oldStep,
  writeStep,
]);
const afterXml = buildTransformation([
  readStep,
  buildConstantStep("Label", "large"),
  buildGreaterThanFilter("Keep", "amount", 20),
  buildSortStep("amuont"),
  writeStep,
]);

/**
 * Creates a branch that edits one file, moves a step in another, and renames and edits a job. `main` diverges by one
 * commit.
 */
function createBranch(server: Server): void {
  runGit(server, "init", "--initial-branch=main");
  server.write("etl/orders.csv", "id,amount\n1,5\n2,15\n3,25\n");
  server.write("etl/orders.ktr", beforeXml);
  server.write("etl/tidy.ktr", buildTransformation([oldStep]));
  server.write("jobs/night.kjb", buildJob("staging", "first-secret"));
  commitAll(server, "Load the orders");
  runGit(server, "branch", "larger");
  server.write("on-main.ktr", buildTransformation([writeStep]));
  commitAll(server, "Add a file on main");
  runGit(server, "switch", "larger");
  server.write("etl/orders.ktr", afterXml);
  server.write("etl/tidy.ktr", buildTransformation([oldStep]).replace("<yloc>96", "<yloc>200"));
  runGit(server, "mv", "jobs/night.kjb", "jobs/nightly.kjb");
  server.write("jobs/nightly.kjb", buildJob("archive", "other-secret"));
  commitAll(server, "Keep larger orders");
}

function getChangesPanel(page: Page): Locator {
  return page.getByRole("complementary", { name: "Changes" });
}

test("a branch is reviewed file by file and change by change", async ({ page, server }) => {
  createBranch(server);
  await server.kill();
  await server.start(["review", "main..larger"]);
  const previewUrls: string[] = [];
  page.on("request", (request) => request.url().endsWith("/api/preview") && previewUrls.push(request.url()));
  await page.goto(server.url);
  await expect(getReviewEntries(page)).toHaveText([
    /Morders.ktr.*changes/,
    /Mtidy.ktr.*Same logic/,
    /Rnightly.kjb.*2 changes/,
  ]);

  for (const [name, changeLabel] of Object.entries({ Keep: "Changed", Sort: "Added", Old: "Removed" })) {
    await expect(getStep(page, name).locator(`[aria-label=${changeLabel}]`)).toBeVisible();
  }
  await expect(getStep(page, "Read orders").locator(".sign")).toHaveCount(0);
  await expect(page.locator(".hop [aria-label=Added]")).toHaveCount(2);
  await expect(page.locator(".hop [aria-label=Removed]")).toHaveCount(2);
  await expect(getChangeCard(page, "Label").getByRole("deletion")).toHaveText("big");
  await expect(getChangeCard(page, "Label").getByRole("insertion")).toHaveText("large");
  await expect(getChangeCard(page, "Label").locator(".written")).toHaveText(/big-orders written by Write.*size/);
  await expect(getChangeCard(page, "Sort")).toContainText(/New error.*"amuont"/);
  await saveScreenshots(page, "review");

  await expect(getChangeCard(page, "Label")).toHaveAttribute("aria-current", "true");
  await page.keyboard.press("j");
  await expect(getChangeCard(page, "Keep")).toHaveAttribute("aria-current", "true");
  await expect(getStep(page, "Keep").locator(".halo")).toBeVisible();
  await page.keyboard.press("k");
  await expect(getChangeCard(page, "Label")).toHaveAttribute("aria-current", "true");
  await getStep(page, "Old").locator(".tile").click({ force: true });
  await expect(getChangeCard(page, "Old")).toHaveAttribute("aria-current", "true");

  await page.keyboard.press("n");
  await expect(getChangesPanel(page)).toContainText("No change of logic");
  await expect(getChangeCard(page, "Layout and notes")).toContainText("MovedOld");
  await page.keyboard.press("n");
  await expect(page.getByRole("heading", { name: "jobs/night.kjb → jobs/nightly.kjb" })).toBeVisible();
  await page.reload();
  await expect(getChangeCard(page, "<b>Clean</b>").getByRole("insertion")).toHaveText("archive");
  await expect(getChangeCard(page, "Plugin")).toContainText("its value is not shown");
  expect(await page.content()).not.toContain("-secret");
  await expect(getButton(page, "Compare rows")).toBeHidden();
  expect(previewUrls).toEqual([]);

  await page.getByLabel("Revisions").fill("no-such-branch");
  await page.keyboard.press("Enter");
  await expect(page.getByText('git has no commit named "no-such-branch"')).toBeVisible();
});

test("rows are compared only after the external resources of both versions are approved", async ({ page, server }) => {
  createBranch(server);
  await page.goto(server.url.replace("#", "?review=HEAD#"));
  await getChangeCard(page, "Keep").click();
  await page.keyboard.press("r");
  await expect(page.getByRole("table", { name: "External resources" })).toContainText("orders.csv");
  await getButton(page, "Cancel").click();
  const rows = page.getByRole("region", { name: "Rows that differ" });
  await expect(rows).toBeHidden();

  await getButton(page, "Compare rows").click();
  await getButton(page.getByRole("dialog"), "Preview").click();
  await expect(rows).toContainText("1 row changed, 1 removed");
  await expect(rows.locator("tr.is-removed td")).toHaveText(["1", "", "2", "15", "big"]);
  await expect(rows.getByRole("deletion")).toHaveText(["big"]);
  await expect(rows.getByRole("insertion")).toHaveText(["large"]);
  await saveScreenshots(page, "review-rows");

  await getStep(page, "Write").locator(".tile").click({ force: true });
  await getButton(page, "Compare rows").click();
  await expect(rows.getByRole("alert")).toContainText(/The later version fails.*amuont/);
  expect(existsSync(server.resolvePath("etl/big-orders"))).toBe(false);
});

test("the file list marks uncommitted changes, and links to their review and to a file's history", async ({
  page,
  server,
}) => {
  createBranch(server);
  server.write("jobs/nightly.kjb", buildJob("history", "other-secret"));
  renameSync(server.resolvePath("etl/orders.ktr"), server.resolvePath("etl/sales.ktr"));
  await page.goto(server.buildUrl({ file: "etl/tidy.ktr" }));
  const getFileRow = (name: string) => page.locator(".file-row", { hasText: name });
  await expect(getFileRow("nightly.kjb").getByRole("img", { name: "Modified" })).toBeVisible();
  await expect(getFileRow("sales.ktr").getByRole("img", { name: "Renamed" })).toBeVisible();
  await expect(getFileRow("tidy.ktr").locator(".git-mark")).toHaveCount(0);
  await saveScreenshots(page, "review-marks");

  await getButton(page, "Review changes").click();
  await expect(getReviewEntries(page)).toHaveText([/Rsales.ktr.*Same logic/, /Mnightly.kjb.*1 change/]);
  await getButton(page, "Back to the files").click();
  await expect(getFileTab(page, "tidy.ktr")).toHaveAttribute("aria-current", "true");

  await getFileRow("nightly.kjb").click({ button: "right" });
  await page.getByRole("option", { name: "History in git" }).click();
  await expect(getReviewEntries(page)).toHaveText([/Uncommitted changes/, /RKeep larger orders/, /ALoad the orders/]);
  await getReviewEntries(page).last().click();
  await expect(getChangeCard(page, "Plugin")).toContainText("Added");
  await saveScreenshots(page, "review-history");
  await getButton(page, "Edit").click();
  await expect(getFileTab(page, "nightly.kjb")).toHaveAttribute("aria-current", "true");
});

test("two dropped files are compared, the older first", async ({ page, server }) => {
  await page.goto(server.buildUrl());
  await expect(getButton(page, "New job")).toBeVisible();
  await expect(getButton(page, "Review changes")).toBeHidden();
  const dataTransfer = await page.evaluateHandle(
    ([beforeXml, afterXml]) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([afterXml], "new.ktr", { lastModified: 2000 }));
      transfer.items.add(new File([beforeXml], "old.ktr", { lastModified: 1000 }));
      return transfer;
    },
    [beforeXml, afterXml],
  );
  await page.getByRole("main").dispatchEvent("drop", { dataTransfer });
  await expect(getChangeCard(page, "Label").getByRole("insertion")).toHaveText("large");
  await getButton(page, "Swap").click();
  await expect(getChangeCard(page, "Label").getByRole("insertion")).toHaveText("big");
});

test("the HTML report needs no script and no other file", async ({ browser, server }) => {
  server.write("a.kjb", buildJob("staging", "first-secret"));
  server.write("b.kjb", buildJob("archive", "other-secret"));
  const diffResult = spawnSync(binary, ["diff", "a.kjb", "b.kjb", "--format", "html"], { cwd: server.workspace });
  expect(diffResult.status).toBe(1);
  expect(String(diffResult.stdout)).not.toMatch(/-secret|<script/);
  server.write("report.html", diffResult.stdout);

  const page = await browser.newPage({ javaScriptEnabled: false });
  const requests: string[] = [];
  page.on("request", (request) => requests.push(request.url()));
  await page.goto(pathToFileURL(server.resolvePath("report.html")).href);
  await page.locator(".picture a", { hasText: "<b>Clean</b>" }).locator(".tile").click({ force: true });
  await expect(page.locator(":target").getByRole("insertion")).toHaveText("archive");
  expect(requests).toHaveLength(1);
  await page.close();
});
