// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are Kettle's variables
import type { Page } from "@playwright/test";
import { saveFile } from "../support/canvas";
import { buildGreaterThanFilter, buildTransformation, renderTags } from "../support/ktr";
import {
  addStep,
  getButton,
  getColumnCells,
  getRunStatus,
  getSettingInput,
  getSettingsPanel,
  getStep,
} from "../support/page";
import { test } from "../support/postgres";
import { expect, saveScreenshots } from "../support/test";

const SETUP_SQL = `
  create table orders (id int primary key, customer text, amount numeric(8, 2), changed date);
  create table synced (order_id int primary key, customer text, amount numeric(8, 2));
  insert into orders values
    (1, 'Ann', 10.50, '2024-12-01'), (2, '李雷', 20.00, '2025-01-02'), (3, '<b>Bo</b>', 30.25, '2025-01-03');
  insert into synced values (2, 'Li', 1);`;

async function typeSql(page: Page, sql: string): Promise<void> {
  await getSettingsPanel(page).locator("code-editor").getByRole("textbox").click();
  await page.keyboard.press("ControlOrMeta+a");
  await page.keyboard.insertText(sql);
}

test("incomplete SQL is not sent to the server, and editing a filter does not repeat the query", async ({
  page,
  server,
  postgres,
}) => {
  postgres.runSql(SETUP_SQL);
  const { hostname, port, username } = postgres.url;
  const endpoint = { server: hostname, port, username, database: postgres.name };
  const rootXml = `<connection>${renderTags({ name: "shop", type: "POSTGRESQL", access: "Native", ...endpoint })}</connection>`;
  const sql = "select id from orders order by id";
  const query = { name: "Query", type: "TableInput", settings: renderTags({ connection: "shop", sql }) };
  server.write("a.ktr", buildTransformation([query, buildGreaterThanFilter("Keep", "id", 0)], { rootXml }));
  await page.goto(server.buildUrl({ file: "a.ktr", step: "Keep" }));
  await getButton(page, "Preview").click();
  await expect(getColumnCells(page, "Output", 0)).toHaveText(["1", "2", "3"]);
  postgres.runSql("insert into orders (id) values (4)");
  await getSettingInput(page, "Value").fill("1");
  await expect(getColumnCells(page, "Output", 0)).toHaveText(["2", "3"]);

  await getStep(page, "Query").click();
  await expect(getColumnCells(page, "Output", 0)).toHaveText(["1", "2", "3", "4"]);
  const previewBodies: string[] = [];
  page.on("request", (request) => {
    if (request.url().endsWith("/api/preview")) previewBodies.push(request.postData() ?? "");
  });
  await typeSql(page, "select id fro");
  await expect(page.getByText("the preview was not refreshed after your edit")).toBeVisible();
  await saveScreenshots(page, "waiting");
  await getStep(page, "Keep").click();
  await getStep(page, "Query").click();
  await typeSql(page, "select id from orders where id = 4");
  await page.keyboard.press("ControlOrMeta+Enter");
  await expect(getColumnCells(page, "Output", 0)).toHaveText(["4"]);
  expect(previewBodies).toEqual([expect.stringContaining("where id = 4</sql>")]);
});

test("the order sync is built from an empty canvas, previewed without writing, and run", async ({
  page,
  server,
  postgres,
}) => {
  postgres.runSql(SETUP_SQL);
  await page.goto(server.buildUrl());
  await getButton(page, "New transformation").click();
  await page.keyboard.type("order-sync");
  await page.keyboard.press("Enter");
  await getButton(page, "Add a row to Parameters").click();
  await page.keyboard.type("SINCE");
  await page.keyboard.press("Tab");
  await page.keyboard.type("2025-01-01");

  await addStep(page, "Table input");
  await getButton(page, "New connection").click();
  const { hostname, port, username } = postgres.url;
  const connection = getSettingsPanel(page).getByRole("group", { name: "Connection settings" });
  const inputValues = { Name: "shop", Host: hostname, Port: port, Database: postgres.name, User: username };
  for (const [label, text] of Object.entries(inputValues))
    await connection.getByLabel(label, { exact: true }).fill(text);
  await getSettingInput(page, "Replace variables").check();
  await typeSql(page, "select id, customer, amount from orders where changed >= '${SINCE}' order by id");
  await getButton(page, "Preview").click();
  await expect(getColumnCells(page, "Output", 1)).toHaveText(["李雷", "<b>Bo</b>"]);

  await addStep(page, "Select values");
  await getButton(getSettingsPanel(page), "Get fields").first().click();
  await getSettingInput(page, "Rename to, row 1").fill("order_id");
  await expect(page.getByRole("columnheader", { name: "order_id new" })).toBeVisible();

  await addStep(page, "Insert / update");
  await getSettingInput(page, "Connection").fill("shop");
  await getSettingInput(page, "Table").fill("synced");
  await getButton(page, "Add a row to Keys").click();
  const keys = getSettingsPanel(page).getByRole("grid", { name: "Keys" });
  await keys.getByLabel("Column, row 1").fill("order_id");
  await keys.getByLabel("Field, row 1", { exact: true }).fill("order_id");
  await keys.getByLabel("Field, row 1", { exact: true }).blur();
  await getButton(page, "Map columns").click();
  await expect(page.getByText("Columns mapped: 3 of 3")).toBeVisible();
  await getButton(page, "Preview").click();
  await expect(page.getByRole("tab", { name: "From Select values" })).toBeVisible();
  await expect(getColumnCells(page, "Output", 0)).toHaveText(["2", "3"]);
  expect(postgres.runSql("table synced")).toEqual(["2|Li|1.00"]);
  await saveScreenshots(page, "order-sync");

  await addStep(page, "Write to log");
  await getButton(page, "Run").click();
  await getButton(page.getByRole("dialog"), "Run").click();
  await expect(getRunStatus(page)).toHaveText("Succeeded");
  expect(postgres.runSql("table synced order by 1")).toEqual(["2|李雷|20.00", "3|<b>Bo</b>|30.25"]);
  expect(await saveFile(page, server, "order-sync.ktr")).toContain("<type>InsertUpdate</type>");
});
