import { rmSync } from "node:fs";
import type { Locator, Page } from "@playwright/test";
import { buildDataGrid, buildGreaterThanFilter, buildTransformation, renderTags, type Step } from "../support/ktr";
import { getButton, getStep } from "../support/page";
import { commitAll, getChangeCard, getReviewEntries, runGit } from "../support/review";
import type { Server } from "../support/server";
import { expect, saveScreenshots, test } from "../support/test";

const orders = buildDataGrid(
  "Orders",
  ["id:Integer", "status", "amount:Integer"],
  [1, 2, 3, 4].map((id) => [`${id}`, id % 2 ? "paid" : "open", `${id * 10}`]),
);

function buildFilter(status: string): Step {
  const value = renderTags({ name: "constant", type: "String", text: status, isnull: "N" });
  const condition = `${renderTags({ leftvalue: "status", function: "=" })}<value>${value}</value>`;
  return { name: "Keep", type: "FilterRows", settings: `<compare><condition>${condition}</condition></compare>` };
}

/** Commits `before`, writes `after` over it, and opens the review of the work tree. */
async function openReview(
  page: Page,
  server: Server,
  before: Record<string, string>,
  after: Record<string, string>,
): Promise<void> {
  runGit(server, "init", "--initial-branch=main");
  for (const [path, content] of Object.entries(before)) server.write(path, content);
  commitAll(server, "Add the files");
  for (const [path, content] of Object.entries(after)) server.write(path, content);
  await page.goto(server.url.replace("#", "?review=#"));
}

async function requestRows(page: Page, stepName: string): Promise<void> {
  await getStep(page, stepName).locator(".tile").click({ force: true });
  await getButton(page, "Compare rows").click();
}

async function approveRows(page: Page): Promise<Locator> {
  await getButton(page.getByRole("dialog"), "Preview").click();
  return page.getByRole("region", { name: "Rows that differ" });
}

async function compareVersions(page: Page, server: Server, before: Step[], after: Step[]): Promise<Locator> {
  await openReview(page, server, { "a.ktr": buildTransformation(before) }, { "a.ktr": buildTransformation(after) });
  await requestRows(page, after[after.length - 1].name);
  return approveRows(page);
}

test("a changed filter reports added and removed rows, and no changed rows", async ({ page, server }) => {
  const rows = await compareVersions(page, server, [orders, buildFilter("paid")], [orders, buildFilter("open")]);
  await expect(rows).toContainText(/2 rows added, 2 removed.*Matched by id/);
  await expect(rows.locator("tr.is-changed")).toHaveCount(0);
});

test("a version that fails is not compared as empty", async ({ page, server }) => {
  const rows = await compareVersions(
    page,
    server,
    [orders, buildFilter("paid")],
    [orders, buildGreaterThanFilter("Keep", "typo", 1)],
  );
  await expect(rows.getByRole("alert")).toContainText(/The later version fails.*typo/);
  await expect(rows).not.toContainText("removed");
  await saveScreenshots(page, "review-failed-version");
});

test("an output step is compared by the columns and formats that it writes", async ({ page, server }) => {
  const buildWriter = (separator: string, fields: Record<string, string>[]): Step => {
    const columns = fields.map((field) => `<field>${renderTags(field)}</field>`).join("");
    const settings = `${renderTags({ separator })}<file><name>out</name></file><fields>${columns}</fields>`;
    return { name: "Write", type: "TextFileOutput", settings };
  };
  const rows = await compareVersions(
    page,
    server,
    [orders, buildWriter(";", [{ name: "amount", format: "0" }, { name: "status" }])],
    [orders, buildWriter(",", [{ name: "amount", format: "0.00" }])],
  );
  await expect(rows).toContainText("4 rows changed");
  await expect(rows.locator("th.is-changed")).toHaveText(/amount.*Format: 0 → Format: 0\.00/);
  await expect(rows.locator("th.is-removed")).toContainText("status");
  await expect(rows.getByRole("insertion")).toHaveText(["10.00", "20.00", "30.00", "40.00"]);
  await expect(rows).toContainText('Separator: ";" → ","');
  await saveScreenshots(page, "review-writer");
});

test("each version runs with its own sub-transformation, also after a move", async ({ page, server }) => {
  const buildCallee = (minimum: number) =>
    buildTransformation([
      { name: "In", type: "MappingInput", settings: "<fields><select_unspecified>Y</select_unspecified></fields>" },
      buildGreaterThanFilter("Large", "amount", minimum),
      { name: "Out", type: "MappingOutput" },
    ]);
  const settings = renderTags({ specification_method: "filename", filename: "sub.ktr" });
  const caller = buildTransformation([orders, { name: "Call", type: "SimpleMapping", settings }]);
  await openReview(page, server, { "old/a.ktr": caller, "old/sub.ktr": buildCallee(10) }, {});
  server.write("new/a.ktr", caller);
  server.write("new/sub.ktr", buildCallee(30));
  rmSync(server.resolvePath("old"), { recursive: true });
  await expect(getReviewEntries(page).first()).toHaveText(/Ra.ktrnew/);
  await getReviewEntries(page).first().click();
  await requestRows(page, "Call");
  await expect(await approveRows(page)).toContainText("2 rows removed, 1 the same");
});

test("a wide result scrolls inside its pane, and shows no password", async ({ page, server }) => {
  const names = ["id", "password", ...Array.from({ length: 40 }, (_, index) => `a_long_column_name_${index}`)];
  const buildGrid = (password: string) => buildDataGrid("Wide", names, [["1", password, ...names.slice(2)]]);
  const rows = await compareVersions(page, server, [buildGrid("hunter1")], [buildGrid("hunter2")]);
  await expect(rows).toContainText("1 row changed");
  await expect(getChangeCard(page, "Wide")).toContainText("Data, row 1 (1), password");
  expect(await page.content()).not.toContain("hunter");
  await expect(page.getByRole("complementary", { name: "Changes" })).toBeInViewport({ ratio: 0.99 });
  await rows.getByRole("columnheader").last().scrollIntoViewIfNeeded();
  expect(await rows.locator(".rows-body").evaluate((body) => body.scrollLeft)).toBeGreaterThan(0);
  await saveScreenshots(page, "review-wide");
});

test("an open review of the work tree updates when files change on disk", async ({ page, server }) => {
  const buildFile = (status: string) => buildTransformation([orders, buildFilter(status)]);
  await openReview(page, server, { "a.ktr": buildFile("paid") }, { "a.ktr": buildFile("open") });
  await expect(getChangeCard(page, "Keep").getByRole("insertion")).toContainText("open");
  server.write("a.ktr", buildFile("void"));
  await expect(getChangeCard(page, "Keep").getByRole("insertion")).toContainText("void");
  server.write("b.ktr", buildTransformation([{ name: "New", type: "Dummy" }]));
  await expect(getReviewEntries(page)).toHaveText([/Ma.ktr/, /Ab.ktr/]);
  commitAll(server, "Keep void orders");
  await expect(page.getByText("Nothing to review")).toBeVisible();
});

test("the approval lists programs, called files and the host that shared.xml sets", async ({ page, server }) => {
  const buildConnection = (host: string) =>
    `<connection>${renderTags({ name: "db", type: "POSTGRESQL", server: host, port: 5432, database: "shop" })}</connection>`;
  server.write("../.kettle/shared.xml", `<sharedobjects>${buildConnection("production.invalid")}</sharedobjects>`);
  const callee = buildTransformation([
    { name: "Spawn", type: "ExecProcess", settings: renderTags({ processfield: "command" }) },
  ]);
  const buildFile = (sql: string) =>
    buildTransformation(
      [
        { name: "Query", type: "TableInput", settings: renderTags({ connection: "db", sql }) },
        {
          name: "Call",
          type: "TransExecutor",
          settings: renderTags({ specification_method: "filename", filename: "z.ktr" }),
        },
      ],
      { rootXml: buildConnection("sandbox.invalid") },
    );
  await openReview(
    page,
    server,
    { "a.ktr": buildFile("select 1"), "z.ktr": callee },
    { "a.ktr": buildFile("select 2") },
  );
  await requestRows(page, "Query");
  const resources = page.getByRole("table", { name: "External resources" });
  await expect(resources.getByRole("row").nth(1)).toHaveText(/Program.*"command".*Call > Spawn/);
  await expect(resources).toContainText(/production\.invalid:5432\/shop.*shared\.xml/);
  await expect(resources).not.toContainText("sandbox.invalid");
  await saveScreenshots(page, "review-approval");
});

test("the review's styles match nothing outside it", async ({ page, server }) => {
  await page.goto(server.buildUrl());
  await expect(getButton(page, "New job")).toBeVisible();
  const displays = await page.evaluate(() =>
    ["change", "card-icon", "chips", "legend", "signed", "value-pair", "verdict"].map((className) => {
      const element = document.body.appendChild(Object.assign(document.createElement("span"), { className }));
      return getComputedStyle(element).display;
    }),
  );
  expect(new Set(displays)).toEqual(new Set(["inline"]));
});
