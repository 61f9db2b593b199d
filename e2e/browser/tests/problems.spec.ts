import { openFile, saveFile } from "../support/canvas";
import { buildCsvInput, buildDataGrid, buildTransformation, renderTags } from "../support/ktr";
import { getButton, getSettingInput, getSettingsPanel, getStep, showPane } from "../support/page";
import { expect, saveScreenshots, test } from "../support/test";

const orders = buildDataGrid("orders", ["quantity:Integer", "day:Date"], [["3", "2026/03/11 00:00:00.000"]]);

test("a condition stores a typed date or number as Kettle reads it, and reports other text", async ({
  page,
  server,
}) => {
  await openFile(page, server, buildTransformation([orders, { name: "filter", type: "FilterRows" }]));
  await getStep(page, "filter").click();
  await getSettingInput(page, "Field").fill("day");
  await getSettingInput(page, "Value").pressSequentially("2026-03-10 14:30");
  await expect(getSettingInput(page, "Value")).toHaveValue("2026-03-10 14:30");
  await expect(getSettingsPanel(page)).toContainText("Stored as 2026/03/10 14:30:00.000");
  await saveScreenshots(page, "condition-date");
  expect(await saveFile(page, server)).toContain("<text>2026/03/10 14:30:00.000</text>");

  await getSettingInput(page, "Value").clear();
  await getSettingInput(page, "Field").fill("quantity");
  await getSettingInput(page, "Value").fill("8x");
  await expect(getSettingsPanel(page).locator(".notice")).toContainText('"8x" is not an Integer');
  await getSettingInput(page, "Value").fill("2,5");
  await expect(getSettingInput(page, "Compare with")).toHaveValue("Number");
  await expect(getSettingsPanel(page).locator(".notice")).toHaveCount(0);
  expect(await saveFile(page, server)).toContain("<text>2.5</text>");
});

test("the Problems pane lists unsupported features, and updates when a called file's name changes", async ({
  page,
  server,
}) => {
  server.write("load.ktr", buildTransformation([orders]));
  const filename = "$" + "{Internal.Entry.Current.Directory}/Load.ktr";
  const steps = [
    buildCsvInput("read", "C:\\data\\in.csv", ["id"]),
    { name: "query", type: "TableInput", settings: renderTags({ connection: "old", sql: "select 1" }) },
    { name: "plugin", type: "SomePlugin" },
    { name: "call", type: "TransExecutor", settings: renderTags({ filename }) },
  ];
  await openFile(
    page,
    server,
    buildTransformation(steps, { rootXml: `<connection>${renderTags({ name: "old", type: "ORACLE" })}</connection>` }),
  );
  const problems = await showPane(page, "Problems");
  for (const text of ["C:\\data\\in.csv", "ojdbc8.jar", "SomePlugin", '"Load.ktr" is "load.ktr" on disk']) {
    await expect(problems).toContainText(text);
  }
  await saveScreenshots(page, "problems-unsupported");

  await getButton(problems, "Use the letter case on disk").click();
  await expect(problems).not.toContainText("called file");
  await getStep(page, "call").click();
  await getSettingInput(page, "Transformation").fill("gone.ktr");
  await expect(problems).toContainText(/The called file does not exist: ".*gone\.ktr"/);
});
