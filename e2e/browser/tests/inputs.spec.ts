import type { Page } from "@playwright/test";
import { openFile, pasteText, saveFile } from "../support/canvas";
import { editAndSaveEachInput } from "../support/inputs";
import { buildDataGrid, buildSequenceSteps, buildTransformation, renderTags } from "../support/ktr";
import { getButton, getFileTab, getRunStatus, getSettingInput, getSettingsPanel, getStep } from "../support/page";
import { expect, test } from "../support/test";

const EMPTY_FILES = {
  "test.ktr": buildTransformation([]),
  "test.kjb": "<job><name>job</name><entries></entries><hops></hops></job>",
};

/** Every type has the same form in these sections, so each shard checks them once. */
const SHARED_SECTIONS = ["Copies and description", "Entry"];
const SHARD_COUNT = 4;
/** All shards take several minutes, so only `make test-forms` runs them. */
const ENABLED_SHARD_COUNT = process.env.ALL_FORMS ? SHARD_COUNT : 1;

async function expectEachInputSaved(page: Page, subject: string, skippedSections: string[] = []): Promise<number> {
  const { inputCount, uncommittedLabels } = await editAndSaveEachInput(page, skippedSections);
  // Kettle finds the start entry by its name, so that one input rejects an edit.
  const labels = uncommittedLabels.map((label) => label.trim());
  expect(labels, subject).toEqual(subject === "Start" ? ["Name"] : []);
  return inputCount;
}

test.describe.configure({ mode: "parallel" });

for (const [file, xml] of Object.entries(EMPTY_FILES)) {
  for (let shard = 0; shard < ENABLED_SHARD_COUNT; shard++) {
    test(`Ctrl+S commits each input of every type in the palette of ${file}, shard ${shard}`, async ({
      page,
      server,
    }) => {
      test.setTimeout(600_000);
      await openFile(page, server, xml, file);
      const families = page.locator(".palette details").filter({ hasNotText: "Kettle only" });
      await families.evaluateAll((sections) => {
        for (const section of sections) section.setAttribute("open", "");
      });
      await families.last().locator("button").first().waitFor();
      // A type without a form has only its XML, which rejects arbitrary text.
      const typeButtons = await families.locator("button:not(.undeclared)").all();
      expect(typeButtons.length).toBeGreaterThan(50);
      for (let index = shard; index < typeButtons.length; index += SHARD_COUNT) {
        await typeButtons[index].dispatchEvent("click");
        const typeName = await page.locator(".input.name").inputValue();
        const inputCount = await expectEachInputSaved(page, typeName, index === shard ? [] : SHARED_SECTIONS);
        expect(inputCount, typeName).toBeGreaterThan(0);
        await page.locator(".canvas").press("Delete");
        await expect(page.locator(".canvas .step")).toHaveCount(0);
      }
    });
  }
}

test("Ctrl+S commits each input of the file's properties and of a connection", async ({ page, server }) => {
  await openFile(page, server, buildTransformation([]));
  await getButton(page, "New connection").click();
  expect(await expectEachInputSaved(page, "properties")).toBeGreaterThan(20);
});

const connection = `<connection>${renderTags({ name: "shop", type: "POSTGRESQL", server: "localhost", port: 1 })}</connection>`;

for (const [keys, route] of [
  ["ControlOrMeta+s", "files/save"],
  ["ControlOrMeta+Enter", "preview"],
  ["F9", "runs/start"],
]) {
  test(`${keys} sends the text that is being typed`, async ({ page, server }) => {
    await openFile(page, server, buildTransformation(buildSequenceSteps(1), { rootXml: connection }));
    const expectRequestWith = async (expectedText: string) => {
      const request = page.waitForRequest(`**/api/${route}`);
      await page.keyboard.press(keys);
      expect((await request).postData()).toContain(expectedText);
    };
    await getStep(page, "Number").click();
    await getSettingInput(page, "Name").fill("Count");
    await expectRequestWith("<name>Count</name>");
    if (route === "preview") return;
    if (route === "runs/start") await expect(getRunStatus(page)).toHaveText("Succeeded");
    await page.locator(".canvas").press("Escape");
    await getButton(getSettingsPanel(page), "shop").click();
    await getSettingInput(page, "Port").fill("6543");
    await expectRequestWith("<port>6543</port>");
  });
}

test("a file is unsaved as soon as a port is typed, and an invalid name is reverted", async ({ page, server }) => {
  await openFile(page, server, buildTransformation([], { rootXml: connection }));
  await getButton(getSettingsPanel(page), "shop").click();
  await getSettingInput(page, "Port").fill("6543");
  await expect(getFileTab(page, "test.ktr (unsaved)")).toBeVisible();
  expect(await saveFile(page, server)).toContain("<port>6543</port>");
  const name = getSettingsPanel(page)
    .getByRole("group", { name: "Connection settings" })
    .getByLabel("Name", { exact: true });
  await name.fill("");
  await page.keyboard.press("ControlOrMeta+s");
  await expect(name).toHaveValue("shop");
});

test("a pasted column keeps its blank cells", async ({ page, server }) => {
  await openFile(
    page,
    server,
    buildTransformation([buildDataGrid("rows", ["n"], [["1"], ["2"], ["3"], ["4"], ["5"]])]),
  );
  await getStep(page, "rows").click();
  const expectCells = async (expectedCells: string[]) => {
    const cells = getSettingsPanel(page).getByLabel(/^n, row/);
    await expect(cells).toHaveCount(expectedCells.length);
    for (const [index, text] of expectedCells.entries()) await expect(cells.nth(index)).toHaveValue(text);
  };
  await getSettingInput(page, "n, row 1").focus();
  await pasteText(page, "111\r\n\r\n333\r\n\r\n");
  await expectCells(["111", "", "333", "", "5"]);
  await getSettingInput(page, "n, row 5").focus();
  await pasteText(page, "\n666\n\n888\n\n\n");
  await expectCells(["111", "", "333", "", "", "666", "", "888"]);
});
