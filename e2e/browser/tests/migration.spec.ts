import { readFileSync } from "node:fs";
import type { Page } from "@playwright/test";
import { buildCsvInput, buildTransformation, renderTags } from "../support/ktr";
import { getButton, getRunStatus, runPaletteCommand, showPane } from "../support/page";
import { expect, saveScreenshots, test } from "../support/test";

const connection = renderTags({ name: "warehouse", type: "SQLITE", database: "C:\\etl\\dev.sqlite" });
const sharedXml = `<?xml version="1.0" encoding="ISO-8859-1"?>\r\n<sharedobjects>\r\n<!-- é -->\n<connection>${connection}</connection>\r\n</sharedobjects>\r\n`;
const outputSettings = `<file>${renderTags({ name: `C:\\etl\\out\\\${STAGE}` })}</file>${renderTags({ encoding: "UTF-8", format: "UNIX", header: "N" })}`;
const transformation = buildTransformation([
  buildCsvInput("Read", "C:\\etl\\Data\\Customers.csv", ["name"]),
  {
    name: "Prepare",
    type: "ExecSQL",
    settings: renderTags({ connection: "warehouse", sql: "create table if not exists t (a)", execute_each_row: "Y" }),
  },
  { name: "Write", type: "TextFileOutput", settings: outputSettings },
]);
const environments = `
[environments.dev.variables]
STAGE = "dev.txt"
[environments.prod]
variables.STAGE = "prod.txt"
connections.warehouse.database = "prod.sqlite"
`;

async function appendText(page: Page, fileName: string, text: string): Promise<void> {
  await page.getByRole("textbox", { name: fileName }).press("ControlOrMeta+End");
  await page.keyboard.insertText(text);
  await getButton(page, "Save").click();
}

test("a Windows project goes from its first report to a run in two environments", async ({ page, server }) => {
  server.write("load.ktr", transformation);
  server.write("data/customers.csv", Buffer.from("name\nJosé\n", "latin1"));
  server.write("config/shared.xml", Buffer.from(sharedXml, "latin1"));
  await page.goto(server.url);
  await getButton(page, "Migration report").click();
  const summary = page.getByRole("status", { name: "Summary" });
  await expect(summary).toContainText("0 of 1");
  await expect(page.getByRole("region", { name: "Paths of another machine" })).toContainText("C:\\etl\\Data");
  await expect(page.getByRole("region", { name: "Undefined connections" })).toContainText("warehouse");
  await saveScreenshots(page, "migration-report");

  await getButton(page, "Create samovar.toml").click();
  await expect(page.getByRole("heading", { level: 3 })).toHaveText(["Undefined variables"]);
  expect(server.read("samovar.toml")).toContain('encoding = "windows-1252"');
  await getButton(page, "samovar.toml").click();
  await appendText(page, "samovar.toml", "[unknown]");
  await expect(page.getByRole("alert").filter({ hasText: "unknown field" })).toBeVisible();
  await saveScreenshots(page, "migration-settings");
  await getButton(page, "Discard changes").click();
  await appendText(page, "samovar.toml", environments);

  const banner = page.getByRole("status", { name: "Environment" });
  await expect(banner).toContainText("No environment is selected");
  for (const name of ["dev", "prod"]) {
    await getButton(banner, "Switch environment").click();
    await page.getByRole("option", { name }).click();
    await expect(banner).toContainText(`Environment: ${name}`);
    await runPaletteCommand(page, "Migration report");
    await getButton(page, "Check connections").click();
    await expect(summary).toContainText(/1 of 1.*Logins, tables and columns/);
    await getButton(page.getByRole("navigation", { name: "Files" }), "load.ktr").click();
    await getButton(page, "Run").click();
    await expect(await showPane(page, "Log")).toContainText(`Using the environment ${name}`);
    await expect(getRunStatus(page)).toHaveText("Succeeded");
    expect(server.read(`out/${name}.txt`)).toBe("José\n");
    expect(server.read(`${name}.sqlite`)).toContain("CREATE TABLE");
  }
  await saveScreenshots(page, "environment-banner");
  expect(server.read("load.ktr")).toBe(transformation);
});

test("shared.xml and kettle.properties keep their encoding and line endings", async ({ page, server }) => {
  const properties = "# é\r\nA=1\nB=2\r\n";
  server.write("samovar.toml", 'shared_xml = "shared.xml"\nkettle_properties = "kettle.properties"');
  server.write("shared.xml", Buffer.from(sharedXml, "latin1"));
  server.write("kettle.properties", Buffer.from(properties, "latin1"));
  const readLatin1 = (name: string) => readFileSync(server.resolvePath(name), "latin1");
  await page.goto(server.url);
  await getButton(page, "Migration report").click();
  await getButton(page, "shared.xml").click();
  await appendText(page, "shared.xml", "<!-- ü -->\n");
  await expect.poll(() => readLatin1("shared.xml")).toBe(`${sharedXml}<!-- ü -->\r\n`);
  await runPaletteCommand(page, "Edit kettle.properties");
  await appendText(page, "kettle.properties", "C=张\n");
  await expect.poll(() => readLatin1("kettle.properties")).toBe(`${properties}C=\\u5F20\r\n`);

  const editor = page.getByRole("textbox", { name: "kettle.properties" });
  await expect(editor).toContainText("u5F20");
  await editor.fill("D=4");
  server.write("kettle.properties", "A=changed");
  await getButton(page, "Save").click();
  await expect(page.getByRole("alert").filter({ hasText: "changed on disk" })).toBeVisible();
  expect(server.read("kettle.properties")).toBe("A=changed");
});
