import { buildDataGrid, buildTransformation, renderTags } from "../support/ktr";
import { getButton, getColumnCells, getSettingsPanel } from "../support/page";
import { expect, test } from "../support/test";

function buildSource(statement: string): string {
  return `public boolean processRow(StepMetaInterface smi, StepDataInterface sdi) throws KettleException {
  Object[] row = getRow(); if (row == null) return false;
  ${statement}
  putRow(data.outputRowMeta, row); return true; }`;
}

test("Java code is compiled on request, and previewed only after confirmation", async ({ page, server }) => {
  const definition = renderTags({
    class_type: "TRANSFORM_CLASS",
    class_name: "Processor",
    class_source: buildSource("row[0] = missing;"),
  });
  const settings = `<definitions><definition>${definition}</definition></definitions>
    <clear_result_fields>N</clear_result_fields>`;
  const steps = [buildDataGrid("Rows", ["name"], [["a"]]), { name: "Java", type: "UserDefinedJavaClass", settings }];
  server.write("a.ktr", buildTransformation(steps));
  await page.goto(server.buildUrl({ file: "a.ktr", step: "Java" }));
  const panel = getSettingsPanel(page);
  const replaceStatement = async (statement: string) => {
    await panel.locator("code-editor").getByRole("textbox").click();
    await page.keyboard.press("ControlOrMeta+a");
    await page.keyboard.insertText(buildSource(statement));
  };

  await getButton(panel, "Compile").click();
  await expect(panel).toContainText("Class Processor, line 3:");
  await replaceStatement('row[0] = "first";');
  await getButton(panel, "Compile").click();
  await expect(panel).toContainText("All classes compile.");

  await getButton(page, "Preview").click();
  await getButton(page, "Run Java code").click();
  await expect(getColumnCells(page, "Output", 0)).toHaveText(["first"]);

  await replaceStatement('row[0] = "second";');
  await getButton(page, "Run Java code").click();
  await expect(getColumnCells(page, "Output", 0)).toHaveText(["second"]);
});
