import type { Page } from "@playwright/test";
import { openFile, saveFile } from "../support/canvas";
import { buildTransformation, renderTags } from "../support/ktr";
import { getButton, getRunStatus, getSettingInput, getSettingsPanel, getStep } from "../support/page";
import { test } from "../support/postgres";
import { expect, saveScreenshots } from "../support/test";

test.beforeEach(({ postgres }) => {
  postgres.runSql(`create schema sales; create table customers(id int, name text);
    create table sales."Orders"("Order ID" int, amount numeric(10,2), note varchar(40));
    insert into sales."Orders" values (1, 19.9, 'gift'); create table copies(order_id int, amount numeric(10,2))`);
});

const getConnectionEditor = (page: Page) => getSettingsPanel(page).getByRole("group", { name: "Connection settings" });

test("a new connection is tested, named and stored with its password encoded", async ({ page, server, postgres }) => {
  const { hostname: host, port, username: user } = postgres.url;
  const database = postgres.name;
  await openFile(page, server, buildTransformation([{ name: "read", type: "TableInput" }]));
  await getStep(page, "read").click();
  await getButton(page, "New connection").click();
  const inputValues = { Name: "shop", Host: host, Port: port, Database: "gone", User: user, Password: "s3cret!" };
  for (const [label, text] of Object.entries(inputValues))
    await getConnectionEditor(page).getByLabel(label, { exact: true }).fill(text);
  await getButton(page, "Test").click();
  await expect(getConnectionEditor(page).getByRole("status")).toContainText('refused the database "gone"');
  await saveScreenshots(page, "connection-refused");

  await getConnectionEditor(page).getByLabel("Database", { exact: true }).fill(database);
  await getConnectionEditor(page).getByText("More").click();
  await getConnectionEditor(page).getByLabel("Driver options").fill("currentSchema=sales\nturbo=on");
  await getConnectionEditor(page).getByLabel("Quote all identifiers").check();
  await getButton(page, "Test").click();
  await expect(getConnectionEditor(page).getByRole("status")).toContainText(/Connected to .*"turbo" is unknown/s);
  await saveScreenshots(page, "connection");

  await expect(getSettingInput(page, "Connection")).toHaveValue("shop");
  const savedXml = await saveFile(page, server);
  expect(savedXml).toMatch(/EXTRA_OPTION_POSTGRESQL.currentSchema<\/code>\s*<attribute>sales</);
  expect(savedXml).toMatch(/<password>Encrypted \w+</);
  expect(savedXml).not.toContain("s3cret");
});

test("a database type is found by search and has its own settings", async ({ page, server }) => {
  await openFile(page, server, buildTransformation([{ name: "read", type: "TableInput" }]));
  await getStep(page, "read").click();
  await getButton(page, "New connection").click();
  const getInput = (label: string) => getConnectionEditor(page).getByLabel(label, { exact: true });
  const selectType = async (query: string) => {
    await getInput("Type").click();
    await page.getByRole("combobox", { name: "Search database types" }).fill(query);
    await page.keyboard.press("Enter");
  };

  await selectType("mssqlnative");
  await expect(getInput("Port")).toHaveValue("1433");
  await getInput("Instance").fill("EXPRESS");
  await selectType("oracle");
  await expect(getInput("Port")).toHaveValue("1521");
  await getInput("SID or service").fill("sales");
  await getInput("Connect by service name").check();
  await getInput("Data tablespace").fill("users");
  await saveScreenshots(page, "connection-oracle");

  const savedXml = await saveFile(page, server);
  expect(savedXml).toMatch(/EXTRA_OPTION_MSSQLNATIVE.instance<\/code>\s*<attribute>EXPRESS</);
  for (const text of ["<type>ORACLE<", "<database>/sales<", "<data_tablespace>users<"]) {
    expect(savedXml).toContain(text);
  }
});

test("tables are browsed, columns mapped, and SQL is shown before it runs", async ({ page, server, postgres }) => {
  const { hostname: host, port, username: user } = postgres.url;
  const database = postgres.name;
  const connection = renderTags({ name: "shop", type: "POSTGRESQL", server: host, port, database, username: user });
  const steps = [
    { name: "read", type: "TableInput", settings: renderTags({ connection: "shop" }) },
    { name: "write", type: "TableOutput", settings: renderTags({ connection: "shop", table: "archive", commit: 100 }) },
  ];
  await openFile(page, server, buildTransformation(steps, { rootXml: `<connection>${connection}</connection>` }));
  await getStep(page, "read").click();
  await getButton(page, "Browse").click();
  await page.getByRole("radiogroup", { name: "Tables" }).getByText("Orders").click();
  await expect(page.getByRole("table", { name: "Columns" })).toContainText("amountNumber(10, 2)");
  await saveScreenshots(page, "tables");
  await getButton(page, "Replace the query").click();
  await expect(page.getByText("The query returns Order ID, amount, note.")).toBeVisible();

  await getStep(page, "write").click();
  await getButton(page, "SQL").click();
  await expect(page.getByRole("dialog")).toContainText('"Order ID" BIGINT');
  await saveScreenshots(page, "create-table");
  expect(postgres.runSql("select to_regclass('archive')").join()).toBe("");
  await getButton(page.getByRole("dialog"), "Run").click();
  await expect(page.getByText("The SQL has run on shop.")).toBeVisible();
  expect(postgres.runSql("select to_regclass('archive')").join()).toBe("archive");

  await getButton(page, "Browse").click();
  await page.getByRole("searchbox", { name: "Find a table" }).fill("cop");
  await page.keyboard.press("Enter");
  await getButton(page, "Map columns").click();
  await expect(page.getByText("Columns mapped: 2 of 2. No column for note.")).toBeVisible();
  await expect(getSettingInput(page, "Field, row 1")).toHaveValue("Order ID");
  await saveScreenshots(page, "mapped-columns");
  await getButton(page, "Run").click();
  await expect(getRunStatus(page)).toHaveText("Succeeded");
  expect(postgres.runSql("table copies").join()).toBe("1|19.90");
});
