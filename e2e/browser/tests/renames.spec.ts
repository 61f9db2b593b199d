import { existsSync } from "node:fs";
import type { Page } from "@playwright/test";
import { buildCsvInput, buildTransformation, renderTags, type Step } from "../support/ktr";
import { getButton, getFileTab, getSettingInput, getSettingsPanel, getStep } from "../support/page";
import type { Server } from "../support/server";
import { expect, saveScreenshots, test } from "../support/test";

// biome-ignore lint/suspicious/noTemplateCurlyInString: a Kettle variable
const CURRENT_DIRECTORY = "${Internal.Entry.Current.Directory}";

function buildJob(path: string): string {
  const entry = renderTags({ name: "Load", type: "TRANS", filename: path, xloc: 96, yloc: 96, draw: "Y", nr: 0 });
  return `<job><name>nightly</name><entries><entry>${entry}</entry></entries></job>`;
}

function buildFieldList(name: string, type: string, fields: string[]): Step {
  const rows = fields.map((field) => `<field>${renderTags({ name: field })}</field>`);
  return { name, type, settings: `<fields>${rows.join("")}</fields>` };
}

async function openRenameDialog(page: Page, name: string): Promise<void> {
  await page
    .getByRole("navigation", { name: "Files" })
    .getByRole("button", { name, exact: true })
    .click({ button: "right" });
  await page.getByRole("option", { name: "Rename" }).click();
}

async function saveAndRead(page: Page, server: Server, file: string): Promise<string> {
  const previousContent = server.read(file);
  await page.keyboard.press("ControlOrMeta+s");
  await expect.poll(() => server.read(file)).not.toBe(previousContent);
  return server.read(file);
}

test("a renamed file stays in its directory, and references to it are updated", async ({ page, server }) => {
  server.write("steps/load.ktr", buildTransformation([buildCsvInput("Read", `${CURRENT_DIRECTORY}/in.csv`, ["id"])]));
  server.write("nightly.kjb", buildJob(`${CURRENT_DIRECTORY}/steps/load.ktr`));
  await page.goto(server.buildUrl({ file: "steps/load.ktr" }));
  await openRenameDialog(page, "load.ktr");
  await expect(page.getByRole("dialog")).toContainText("nightly.kjb");
  await saveScreenshots(page, "rename");
  await page.getByRole("dialog").getByLabel("Name").fill("orders");
  await expect(page.getByRole("region", { name: "Preview of the changes" })).toContainText("steps/orders.ktr");
  await page.keyboard.press("Enter");
  await expect.poll(() => server.read("nightly.kjb")).toBe(buildJob(`${CURRENT_DIRECTORY}/steps/orders.ktr`));
  expect(existsSync(server.resolvePath("steps/orders.ktr"))).toBe(true);

  await openRenameDialog(page, "orders.ktr");
  const planRelease = Promise.withResolvers<void>();
  await page.route("**/renames/plan", (route) => planRelease.promise.then(() => route.continue()));
  await page.getByRole("dialog").getByLabel("Directory").fill("");
  // Enter has no effect until the preview is shown.
  await page.keyboard.press("Enter");
  planRelease.resolve();
  await expect(page.getByRole("region", { name: "Preview of the changes" })).toContainText("steps/in.csv");
  expect(existsSync(server.resolvePath("steps/orders.ktr"))).toBe(true);
  await page.keyboard.press("Enter");
  await expect(page.getByText("updated the paths in nightly.kjb, orders.ktr")).toBeVisible();
  expect(server.read("nightly.kjb")).toBe(buildJob(`${CURRENT_DIRECTORY}/orders.ktr`));
  expect(server.read("orders.ktr")).toBe(
    buildTransformation([buildCsvInput("Read", `${CURRENT_DIRECTORY}/steps/in.csv`, ["id"])]),
  );
  await expect(getFileTab(page, "orders.ktr")).toBeVisible();
  await expect(page.getByRole("main").getByRole("alert")).toHaveCount(0);
  await expect(getButton(page, "Undo")).toBeDisabled();

  await page.keyboard.press("ControlOrMeta+Shift+s");
  await page.getByRole("dialog").getByLabel("Directory").fill("copies");
  await page.keyboard.press("Enter");
  await expect(getFileTab(page, "orders-2.ktr")).toBeVisible();
  expect(server.read("copies/orders-2.ktr")).toContain(`${CURRENT_DIRECTORY}/../steps/in.csv`);
});

test("one prompt propagates several field renames downstream, including those of Select values", async ({
  page,
  server,
}) => {
  const steps = [
    buildCsvInput("Read", "/in.csv", ["a", "b"]),
    buildFieldList("Select", "SelectValues", ["a", "b"]),
    buildFieldList("Sort", "SortRows", ["a", "b"]),
  ];
  server.write("test.ktr", buildTransformation(steps));
  await page.goto(server.buildUrl({ file: "test.ktr", step: "Select" }));
  for (const [row, name] of ["x", "y", "z"].entries()) {
    const input = getSettingsPanel(page).locator(`[data-path="fields/field[${row % 2}]/rename"] input`);
    await input.fill(name);
    await input.blur();
  }
  await expect(page.getByText('Later steps still use "b", "a".')).toBeVisible();
  await getButton(page, "Rename there too").click();
  expect(await saveAndRead(page, server, "test.ktr")).toContain(
    buildFieldList("Sort", "SortRows", ["z", "y"]).settings,
  );
});

test("a typed relative path is stored under the file's own directory", async ({ page, server }) => {
  server.write("test.ktr", buildTransformation([buildCsvInput("Read", "", ["id"])]));
  await page.goto(server.buildUrl({ file: "test.ktr" }));
  await getStep(page, "Read").click();
  await getSettingInput(page, "File").pressSequentially("data/in.csv");
  await expect(getSettingInput(page, "File")).toHaveValue("data/in.csv");
  expect(await saveAndRead(page, server, "test.ktr")).toContain(
    `<filename>${CURRENT_DIRECTORY}/data/in.csv</filename>`,
  );
  await getSettingInput(page, "File").blur();
  await expect(getSettingInput(page, "File")).toHaveValue(`${CURRENT_DIRECTORY}/data/in.csv`);

  await getSettingInput(page, "File").fill("");
  await getSettingInput(page, "File").pressSequentially("C:\\in.csv");
  expect(await saveAndRead(page, server, "test.ktr")).toContain("<filename>C:\\in.csv</filename>");
});
