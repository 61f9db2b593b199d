import { spawnSync } from "node:child_process";
import { existsSync, rmSync } from "node:fs";
import { DatabaseSync } from "node:sqlite";
import type { Locator, Page } from "@playwright/test";
import { auditScreen } from "../support/audit";
import {
  buildDataGrid,
  buildGreaterThanFilter,
  buildSequenceSteps,
  buildTransformation,
  renderTags,
  type Step,
} from "../support/ktr";
import {
  getButton,
  getColumnCells,
  getDataTable,
  getRunStatus,
  getSettingInput,
  getStep,
  showPane,
} from "../support/page";
import { binary, type Server } from "../support/server";
import { expect, test } from "../support/test";

test.use({ permissions: ["clipboard-read", "clipboard-write"] });

const getSide = (page: Page, name: string): Locator => page.getByRole("region", { name, exact: true });

async function previewStep(page: Page, server: Server, step: string): Promise<void> {
  await page.goto(server.buildUrl({ file: "a.ktr", step }));
  await getButton(page, "Preview").click();
  await getColumnCells(page, "Output", 0).first().waitFor();
}

function runCommand(server: Server, ...args: string[]) {
  return spawnSync(binary, args, { cwd: server.workspace, env: server.environment, encoding: "utf8" });
}

async function downloadRows(page: Page, server: Server, format: string, file: string): Promise<void> {
  await getButton(getSide(page, "Output"), "Download rows").click();
  const download = page.waitForEvent("download");
  await page.getByRole("option", { name: format }).click();
  await (await download).saveAs(server.resolvePath(file));
}

async function filterColumn(page: Page, column: string, operator: string, value: string): Promise<void> {
  await getDataTable(page, "Output").getByRole("button", { name: column }).click();
  await page.getByRole("dialog").getByLabel("Comparison").selectOption(operator);
  await page.getByRole("dialog").getByLabel("Value", { exact: true }).fill(value);
  await page.keyboard.press("Enter");
}

test("the grid sorts, filters and searches all retained rows by type, and copies cells", async ({ page, server }) => {
  server.write("a.ktr", buildTransformation(buildSequenceSteps(10_000)));
  await previewStep(page, server, "Number");
  await page.getByLabel("Rows to read from each source").selectOption({ label: "Read all rows" });
  await expect(getSide(page, "Output")).toContainText("10,000");
  const cells = getColumnCells(page, "Output", 0);
  await getDataTable(page, "Output").focus();
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  await auditScreen(page, "column-card", getButton(page, "Sort descending"));
  await getButton(page, "Sort descending").press("Enter");
  await expect(cells.first()).toHaveText("10000");
  await filterColumn(page, "n", "<", "1000");
  await expect(cells.first()).toHaveText("999");
  await getSide(page, "Output").getByRole("searchbox").fill("00");
  await expect(cells).toHaveText(["900", "800", "700", "600", "500", "400", "300", "200", "100"]);

  await cells.first().click();
  await page.keyboard.press("Shift+ArrowDown");
  await page.keyboard.press("ControlOrMeta+c");
  await expect.poll(() => page.evaluate(() => navigator.clipboard.readText())).toBe("900\n800");
  await auditScreen(page, "grid-criteria", getButton(page, "Clear: n < 1000"));
  await filterColumn(page, "n", ">", "many");
  await expect(getSide(page, "Output")).toContainText('"many" is not a valid Integer');
  await getButton(page, "Clear: n > many").click();
  await expect(cells).toHaveCount(9);
});

test("downloads and `samovar preview` keep text as text, and numbers exact", async ({ page, server }) => {
  const rows = [
    ["=1+1", "9007199254740993", "0.12345678901234567890", "2026/01/31 14:30:00.000"],
    ["007", "-5", "1.5", ""],
  ];
  const grid = buildDataGrid("Grid", ["code", "id:Integer", "amount:BigNumber", "time:Date"], rows);
  server.write("a.ktr", buildTransformation([grid]));
  await previewStep(page, server, "Grid");
  await downloadRows(page, server, "CSV", "rows.csv");
  const csv = `"code","id","amount","time"
"'=1+1",9007199254740993,0.12345678901234567890,2026-01-31 14:30:00.000
"007",-5,1.5,
`;
  expect(server.read("rows.csv")).toBe(`\ufeff${csv}`);
  expect(runCommand(server, "preview", "a.ktr", "Grid", "--format", "csv").stdout).toBe(csv);
  const json = runCommand(server, "preview", "a.ktr", "Grid", "--format", "json").stdout;
  expect(json).toContain('{"code": "=1+1", "id": 9007199254740993, "amount": "0.12345678901234567890"');
  expect(JSON.parse(json)[1]).toEqual({ code: "007", id: -5, amount: "1.5", time: null });

  await downloadRows(page, server, "Excel", "rows.xlsx");
  const script = "import sys, zipfile; print(zipfile.ZipFile(sys.argv[1]).read('xl/worksheets/sheet1.xml').decode())";
  const sheet = spawnSync("python3", ["-c", script, server.resolvePath("rows.xlsx")], { encoding: "utf8" }).stdout;
  for (const text of [...rows[0].slice(0, 3), "007"]) expect(sheet).toContain(`<t>${text}</t>`);
  for (const number of ["-5", "1.5", "46053.604"]) expect(sheet).toContain(`<v>${number}`);
  expect(sheet).not.toContain("<f>");
});

test("an output row shows exactly the input rows that produced it", async ({ page, server }) => {
  test.slow();
  const renderList = (list: string, item: string, values: Record<string, string>) =>
    `<${list}><${item}>${renderTags(values)}</${item}></${list}>`;
  const orders = ["b 5", "a 1", "b 5", "a 7", "c 9"].map((row) => row.split(" "));
  const sum = renderList("fields", "field", { aggregate: "total", subject: "n", type: "SUM" });
  const joinKeys = "<keys_1><key>k</key></keys_1><keys_2><key>k</key></keys_2>";
  const steps: Step[] = [
    buildDataGrid("Orders", ["k", "n:Integer"], orders),
    { name: "Pass", type: "Dummy" },
    buildGreaterThanFilter("Keep", "n", 1),
    { name: "Sort", type: "SortRows", settings: renderList("fields", "field", { name: "k", ascending: "Y" }) },
    { name: "Group", type: "GroupBy", settings: renderList("group", "field", { name: "k" }) + sum },
    {
      name: "Join",
      type: "MergeJoin",
      settings: renderTags({ join_type: "INNER", step1: "Group", step2: "Names" }) + joinKeys,
    },
    {
      name: "Flatten",
      type: "Flattener",
      settings: `<field_name>k</field_name>${renderList("fields", "field", { name: "x" })}`,
    },
    buildDataGrid("Names", ["k"], [["b"], ["c"]]),
  ];
  const xml = buildTransformation(steps);
  server.write("a.ktr", xml.replace("<from>Flatten</from><to>Names</to>", "<from>Names</from><to>Join</to>"));
  const sourceNumbers = getDataTable(page, "Input").getByRole("rowheader");
  const traceRow = async (step: string, rowIndex: number) => {
    await previewStep(page, server, step);
    await getColumnCells(page, "Output", 0).nth(rowIndex).click();
  };
  for (const [step, rowIndex, expected] of [
    ["Pass", 2, ["3"]],
    ["Keep", 1, ["3"]],
    ["Sort", 0, ["3"]],
    ["Group", 1, ["2", "3"]],
    ["Join", 1, ["3"]],
  ] as const) {
    await traceRow(step, rowIndex);
    await expect(sourceNumbers, step).toHaveText([...expected]);
  }
  await page.getByRole("tab", { name: "From Names 1 of 2" }).click();
  await expect(sourceNumbers).toHaveText(["2"]);
  await auditScreen(page, "row-sources", getButton(page, "Clear: Sources of output row 2"));
  await getButton(page, "Clear: Sources of output row 2").click();
  await expect(sourceNumbers).toHaveText(["1", "2"]);
  await traceRow("Flatten", 0);
  await expect(getSide(page, "Input")).toContainText("The sources of row 1 are unknown");
});

test("a preview and a run pause at each row that meets a condition", async ({ page, server }) => {
  const file = `<file>${renderTags({ name: "out", extention: "txt", add_date: "N" })}</file>`;
  const write = { name: "Write", type: "TextFileOutput", settings: `<header>N</header>${file}` };
  server.write("a.ktr", buildTransformation([...buildSequenceSteps(30_000), write]));
  await previewStep(page, server, "Number");
  const dialog = page.getByRole("dialog");
  await getButton(page, "Run until…").click();
  await dialog.getByLabel("Field", { exact: true }).fill("n");
  await dialog.getByLabel("Comparison").selectOption(">");
  await dialog.getByLabel("Value", { exact: true }).fill("25000");
  await auditScreen(page, "pause-condition", dialog);
  await dialog.getByLabel("Value", { exact: true }).press("Enter");
  const lastCell = getColumnCells(page, "Output", 0).last();
  const stepThroughMatches = async () => {
    await expect(page.getByText("Paused at row 25,001 of “Number”")).toBeVisible();
    await expect(lastCell).toHaveText("25001");
    await getButton(page, "Next match").click();
    await expect(lastCell).toHaveText("25002");
    await expect(lastCell).toBeInViewport();
    expect(existsSync(server.resolvePath("out.txt"))).toBe(false);
  };
  await stepThroughMatches();
  await getButton(page, "Clear condition").click();

  await getButton(page, "Run until…").click();
  await getButton(dialog, "Run").click();
  await stepThroughMatches();
  await auditScreen(page, "paused-run", getButton(page, "Resume"));
  await getButton(page, "Run to the end").click();
  await showPane(page, "Metrics");
  await expect(getRunStatus(page)).toHaveText("Succeeded");
  expect(server.read("out.txt").trim().split("\n")).toHaveLength(30_000);
});

test("pinned rows replace the database in previews and in a saved test, but not in a run", async ({ page, server }) => {
  const database = new DatabaseSync(server.resolvePath("shop.sqlite"));
  database.exec("create table orders(n integer, price real); insert into orders values (1, 0.1), (2, null), (3, 1e-7)");
  database.close();
  const rootXml = `<connection>${renderTags({ name: "shop", type: "SQLITE", database: "shop.sqlite" })}</connection>`;
  const query = renderTags({ connection: "shop", sql: "select * from orders" });
  const steps = [
    { name: "Read", type: "TableInput", settings: query },
    { name: "Pass", type: "Dummy" },
    buildGreaterThanFilter("Keep", "n", 1),
  ];
  const xml = buildTransformation(steps, { rootXml });
  server.write("a.ktr", xml);
  await previewStep(page, server, "Read");
  await getButton(page, "Pin rows").click();
  await expect(getButton(page, "Pin rows")).toHaveAttribute("aria-pressed", "true");
  rmSync(server.resolvePath("shop.sqlite"));

  await server.kill();
  await server.start();
  await previewStep(page, server, "Keep");
  await expect(getColumnCells(page, "Output", 0)).toHaveText(["2", "3"]);
  await auditScreen(page, "pinned", page.locator(".canvas .pinned"));
  await getButton(page, "Save as test").click();
  await auditScreen(page, "save-test", page.getByRole("dialog"));
  await page.keyboard.press("Enter");
  await expect(page.getByText("samovar test tests/a/keep")).toBeVisible();
  expect(server.read("a.ktr")).toBe(xml);
  await getSettingInput(page, "Value").fill("2");
  await expect(getColumnCells(page, "Output", 0)).toHaveText(["3"]);
  await getButton(page, "Run").click();
  await expect(getRunStatus(page)).toContainText("Failed");

  const runTests = (...flags: string[]) => runCommand(server, "test", "tests", ...flags);
  expect(runTests("--junit", "reports/junit.xml").stdout).toContain("1 passed, 0 failed");
  expect(server.read("reports/junit.xml")).toContain('<testcase classname="a" name="keep"');
  server.write("a.ktr", xml.replace("<text>1</text>", "<text>0</text>"));
  expect(runTests("--junit", "reports/junit.xml").status).toBe(1);
  expect(server.read("reports/junit.xml")).toContain('<failure message="Keep: 3 rows, expected 2">');
  expect(runTests("--record").status).toBe(0);
  expect(runTests().status).toBe(0);
});

test("Tab and Shift+Tab reach every column heading of a wide grid", async ({ page, server }) => {
  const columns = Array.from({ length: 20 }, (_, index) => `column_${index}`);
  const wideSteps = [buildDataGrid("Wide", columns, [columns]), { name: "Pass", type: "Dummy" }];
  server.write("a.ktr", buildTransformation([...buildSequenceSteps(1), ...wideSteps]));
  await previewStep(page, server, "Pass");
  const grid = getDataTable(page, "Output");
  await grid.focus();
  await page.keyboard.press("ControlOrMeta+Home");
  for (const [key, names] of [
    ["Tab", columns],
    ["Shift+Tab", columns.toReversed().slice(1)],
    ["Tab", columns.slice(1)],
  ] as const) {
    for (const name of names) {
      await page.keyboard.press(key);
      await expect(grid.locator(":focus strong")).toHaveText(name);
    }
  }
  await expect(grid.locator(":focus")).toBeInViewport();
  // The next stream has fewer columns than the grid has scrolled past.
  await getStep(page, "Number").click();
  await expect(grid.locator("[role=columnheader] strong")).toHaveText(["n"]);
});
