/** Locators and actions of the web UI that many tests share. */
import { expect, type Locator, type Page } from "@playwright/test";

export function getButton(page: Page | Locator, name: string): Locator {
  return page.getByRole("button", { name, exact: true });
}

export async function showPane(page: Page, name: string): Promise<Locator> {
  await page.getByRole("tablist", { name: "Results" }).getByRole("tab", { name }).click();
  return page.getByRole("tabpanel", { name });
}

export function getDataTable(page: Page, side: "Input" | "Output"): Locator {
  return page.getByRole("grid", { name: side });
}

/** Locates the rendered cells of the column at the zero-based `index`. */
export function getColumnCells(page: Page, side: "Input" | "Output", index: number): Locator {
  return getDataTable(page, side).locator(`[role=gridcell]:nth-of-type(${index + 2})`);
}

export function getRunStatus(page: Page): Locator {
  return page.getByRole("status", { name: "Run" });
}

/** Returns the count of written rows that the metrics pane shows for `stepName`. */
export async function readWrittenCount(page: Page, stepName: string): Promise<number> {
  const row = page.getByRole("table", { name: "Counters" }).getByRole("row", { name: stepName });
  return Number((await row.getByRole("cell").nth(1).innerText()).replaceAll(",", ""));
}

/** Runs a command from the command palette. */
export async function runPaletteCommand(page: Page, title: string): Promise<void> {
  await page.keyboard.press("ControlOrMeta+k");
  await page.getByRole("dialog").getByRole("combobox").fill(title);
  await page.keyboard.press("Enter");
}

/** Simulates dropping a desktop file on the web UI. */
export async function dropFile(page: Page, name: string, text: string): Promise<void> {
  const dataTransfer = await page.evaluateHandle(
    ([name, text]) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([text], name));
      return transfer;
    },
    [name, text],
  );
  await page.getByRole("main").dispatchEvent("drop", { dataTransfer });
}

export function getSettingsPanel(page: Page): Locator {
  return page.getByRole("complementary", { name: "Settings" });
}

/** Locates the control with `label` in the settings panel. */
export function getSettingInput(page: Page, label: string): Locator {
  return getSettingsPanel(page).getByLabel(label, { exact: true });
}

/** Locates the step `name` on the canvas. */
export function getStep(page: Page, name: string): Locator {
  return getButton(page.locator(".canvas"), name);
}

/** Selects the step `name` with Find a step, which also scrolls it into view. */
export async function findStep(page: Page, name: string): Promise<void> {
  await getButton(page, "Find a step").click();
  await page.keyboard.type(`${name}\n`);
  await expect(getSettingInput(page, "Name")).toHaveValue(name);
}

export function getFileTab(page: Page, name: string): Locator {
  return getButton(page.getByRole("list", { name: "Open files" }), name);
}

/** Adds a step from the palette after the selected step. `hopOption` selects the new hop's kind in the menu. */
export async function addStep(page: Page, type: string, hopOption?: string | RegExp): Promise<void> {
  const palette = page.getByRole("region", { name: "Steps" });
  await palette.getByRole("searchbox").fill(type);
  await getButton(palette, type).click();
  if (hopOption) await page.getByRole("option", { name: hopOption }).click();
  await getStep(page, type).waitFor();
}
