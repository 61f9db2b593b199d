import { rmSync } from "node:fs";
import { DatabaseSync } from "node:sqlite";
import type { Locator, Page } from "@playwright/test";
import {
  buildCsvInput,
  buildDataGrid,
  buildGreaterThanFilter,
  buildSequenceSteps,
  buildTransformation,
  renderTags,
  type Step,
} from "../support/ktr";
import { getButton, getColumnCells, getDataTable, getSettingInput, getStep, showPane } from "../support/page";
import type { Server } from "../support/server";
import { expect, saveScreenshots, test } from "../support/test";

/** Previews the last step, or the step `name`. */
async function startPreview(
  page: Page,
  server: Server,
  steps: Step[],
  { name = steps[steps.length - 1].name, rootXml = "" } = {},
) {
  server.write("a.ktr", buildTransformation(steps, { rootXml }));
  await page.goto(server.buildUrl({ file: "a.ktr", step: name }));
  await getButton(page, "Preview").click();
}

test("a preview starts only on request, then updates after edits from cached input", async ({ page, server }) => {
  let requestCount = 0;
  page.on("request", (request) => {
    if (request.url().endsWith("/api/preview")) requestCount += 1;
  });
  server.write("in.csv", "n\n1\n2\n3\n");
  server.write(
    "a.ktr",
    buildTransformation([buildCsvInput("Read", "in.csv", ["n:Integer"]), buildGreaterThanFilter("Keep", "n", 0)]),
  );
  await page.goto(server.buildUrl({ file: "a.ktr", step: "Keep" }));
  await getSettingInput(page, "Value").fill("1");
  await page.waitForResponse("**/api/autosaves/write");
  expect(requestCount).toBe(0);

  await page.keyboard.press("ControlOrMeta+Enter");
  await expect(getColumnCells(page, "Input", 0)).toHaveText(["1", "2", "3"]);
  await expect(getColumnCells(page, "Output", 0)).toHaveText(["2", "3"]);
  rmSync(server.resolvePath("in.csv"));
  await getSettingInput(page, "Value").fill("2");
  await expect(getColumnCells(page, "Output", 0)).toHaveText(["3"]);
  expect(server.read("a.ktr")).toContain("<text>0</text>");

  await getButton(page, "Preview").click();
  const failure = page.getByRole("tabpanel").getByRole("alert");
  await expect(failure).toContainText("in.csv");
  await getButton(failure, "Read").click();
  await expect(page.locator(":focus")).toHaveValue("in.csv");
});

test("the grid distinguishes null from text, shows leading and trailing spaces, and escapes HTML", async ({
  page,
  server,
}) => {
  const cells = [["null"], [""], [" 订单 "], ["<b>bold</b>"]];
  await startPreview(page, server, [buildDataGrid("Grid", ["<i>name</i>"], cells), buildSequenceSteps(0)[1]]);
  const nameCells = getColumnCells(page, "Output", 0);
  await expect(nameCells).toHaveText(["null", "null", "订单", "<b>bold</b>"]);
  await expect(nameCells.nth(0).locator("em")).toHaveCount(0);
  await expect(nameCells.nth(1).locator("em")).toHaveCount(1);
  await expect(nameCells.nth(2).locator(".spaces")).toHaveCount(2);
  const headings = getDataTable(page, "Output").getByRole("button");
  await expect(headings).toHaveText(["<i>name</i>String", "nnewInteger"]);
});

test("a column shows its profile and lineage", async ({ page, server }) => {
  await page.goto(server.buildUrl());
  await page.getByRole("button", { name: "Join and summarise" }).click();
  await getStep(page, "Best first").click();
  await getButton(page, "Preview").click();
  await getDataTable(page, "Output").getByRole("button", { name: "sales" }).click();
  const card = page.getByRole("dialog", { name: "Column sales" });
  await expect(card).toContainText(/Nulls0Distinct5Minimum[\d.]+Maximum[\d.]+/);
  await expect(card.getByRole("list", { name: "Lineage" }).getByRole("listitem")).toHaveText([
    "Sum by regioncreated sales from total",
    "Work out totalscreated total from price, quantity",
    "Read orderscreated price",
    "Read orderscreated quantity",
  ]);
  await saveScreenshots(page, "column");
  await getButton(card, "Work out totals").click();
  await expect(getSettingInput(page, "Name")).toHaveValue("Work out totals");
});

test("changed columns are marked, and each target has a tab", async ({ page, server }) => {
  await page.goto(server.buildUrl());
  await page.getByRole("button", { name: "Clean a CSV file" }).click();
  await getStep(page, "Tidy status").click();
  await getButton(page, "Preview").click();
  await expect(getDataTable(page, "Output").getByRole("button", { name: "changed" })).toHaveText(/^status/);
  await expect(getDataTable(page, "Input").getByRole("button", { name: "status" })).toBeInViewport();
  await saveScreenshots(page, "changed");
  await getStep(page, "Is it paid?").click();
  await page.getByRole("tab", { name: "To Leave out" }).click();
  await expect(getDataTable(page, "Output")).toContainText("cancelled");
  await saveScreenshots(page, "targets");
});

test("rejected rows have a tab", async ({ page, server }) => {
  const meta = renderTags({ name: "text", type: "Integer", conversion_mask: "#" });
  const convertStep = { name: "Convert", type: "SelectValues", settings: `<fields><meta>${meta}</meta></fields>` };
  const errorHandling = renderTags({
    source_step: "Convert",
    target_step: "Bad",
    is_enabled: "Y",
    descriptions_valuename: "why",
  });
  const steps = [buildDataGrid("Grid", ["text"], [["1"], ["two"]]), convertStep, { name: "Bad", type: "Dummy" }];
  const rootXml = `<step_error_handling><error>${errorHandling}</error></step_error_handling>`;
  await startPreview(page, server, steps, { name: "Convert", rootXml });
  await expect(getColumnCells(page, "Output", 0)).toHaveText(["1"]);
  await page.getByRole("tab", { name: "Rejected" }).click();
  await expect(getColumnCells(page, "Output", 0)).toHaveText(["two"]);
});

test("a sum over truncated input is marked as partial", async ({ page, server }) => {
  const settings = `<fields><field>${renderTags({ aggregate: "sum", subject: "n", type: "SUM" })}</field></fields>`;
  await startPreview(page, server, [...buildSequenceSteps(30_000), { name: "Sum", type: "MemoryGroupBy", settings }]);
  await expect(page.getByText("Truncated:")).toBeVisible();
  await saveScreenshots(page, "cut-short");
  await getButton(page, "Read all rows").click();
  await expect(getColumnCells(page, "Output", 0)).toHaveText(["450015000"]);
  await expect(page.getByText("Truncated:")).toHaveCount(0);

  expect(await getDataTable(page, "Input").getByRole("row").count()).toBeLessThan(60);
  await getDataTable(page, "Input").press("Control+End");
  await expect(getColumnCells(page, "Input", 0).last()).toHaveText("1000");
});

test("an edit cancels a slow preview, and the previous rows are marked as stale", async ({ page, server }) => {
  await startPreview(page, server, [...buildSequenceSteps(1e14), buildGreaterThanFilter("Keep", "n", 0)]);
  await expect(page.getByRole("tab", { name: "Output 1,000+" })).toBeVisible();
  const rowLimit = page.getByLabel("Rows to read from each source");
  await rowLimit.selectOption("Read all rows");
  await expect(page.locator("[aria-busy=true]")).toHaveCSS("opacity", "0.4");
  const abortedRequest = page.waitForEvent("requestfailed");
  await getSettingInput(page, "Value").fill("5");
  expect((await abortedRequest).url()).toContain("/api/preview");
  await rowLimit.selectOption("Read 1,000 rows");
  await expect(getColumnCells(page, "Output", 0).first()).toHaveText("6");
});

test("Read all rows counts every row, and reports a failure in the last", async ({ page, server }) => {
  const content = `n\n${"1\n".repeat(60_000)}`;
  server.write("in.csv", content);
  await startPreview(page, server, [buildCsvInput("Read", "in.csv", ["n:Integer"])]);
  await getButton(page, "Read all rows").click();
  await expect(page.getByRole("tab", { name: "Output 60,000", exact: true })).toBeVisible();
  await expect(page.getByText("first 1,000")).toBeVisible();
  server.write("in.csv", `${content}two\n`);
  await getButton(page, "Preview").click();
  await expect(page.getByRole("tabpanel").getByRole("alert")).toContainText(/line 60002.*"two"/);
});

test("a preview reports that SQL was skipped and that keys are placeholders", async ({ page, server }) => {
  const database = new DatabaseSync(server.resolvePath("shop.sqlite"));
  database.exec("create table orders(id integer primary key, n integer)");
  database.close();
  const rootXml = `<connection>${renderTags({ name: "shop", type: "SQLITE", database: "shop.sqlite" })}</connection>`;
  const script = renderTags({ connection: "shop", sql: "delete from orders", execute_each_row: "Y" });
  const output = renderTags({ connection: "shop", table: "orders", commit: 10, return_keys: "Y", return_field: "id" });
  const steps = [
    ...buildSequenceSteps(2),
    { name: "Clear", type: "ExecSQL", settings: script },
    { name: "Write", type: "TableOutput", settings: output },
    buildGreaterThanFilter("Keep", "n", 0),
  ];
  await startPreview(page, server, steps, { rootXml });
  const notices = page.getByRole("tabpanel").getByRole("status");
  const expectNotices = async () => {
    await expect(notices.filter({ hasText: /Clear: .*does not run this step's SQL/ })).toBeVisible();
    await expect(notices.filter({ hasText: /Write: .*negative numbers/ })).toBeVisible();
  };
  await expectNotices();
  await saveScreenshots(page, "preview-notices");
  await getSettingInput(page, "Value").fill("1");
  await expect(page.getByText("Input as read at")).toBeVisible();
  await expectNotices();
});

test("the heading of a new column leaves the first row visible", async ({ page, server }) => {
  await startPreview(page, server, [buildDataGrid("Grid", ["name"], [["Ann"]]), buildSequenceSteps(0)[1]]);
  const getBottom = (locator: Locator) => locator.evaluate((element) => element.getBoundingClientRect().bottom);
  const headingRow = getDataTable(page, "Output").getByRole("row").first();
  expect(await getBottom(headingRow.getByText("Integer"))).toBeLessThanOrEqual(await getBottom(headingRow));
  await saveScreenshots(page, "new-column");
});

test("problems are listed as the user types, and offer a quick fix", async ({ page, server }) => {
  server.write(
    "a.ktr",
    buildTransformation([
      buildDataGrid("Grid", ["amount:Integer"], [["1"]]),
      buildGreaterThanFilter("Keep", "amount", 0),
    ]),
  );
  await page.goto(server.buildUrl({ file: "a.ktr", step: "Keep" }));
  const pane = await showPane(page, "Problems");
  await getSettingInput(page, "Field").fill("amuont");
  await getSettingInput(page, "Field").blur();
  await expect(pane).toContainText('No field named "amuont"');
  await saveScreenshots(page, "problems");
  await pane.getByRole("button", { name: /^Use/ }).click();
  await expect(getSettingInput(page, "Field")).toHaveValue("amount");
  await expect(pane).toContainText("No problems found");
});
