import type { Locator } from "@playwright/test";
import { auditScreen } from "../support/audit";
import {
  getButton,
  getDataTable,
  getRunStatus,
  getSettingInput,
  getSettingsPanel,
  getStep,
  runPaletteCommand,
  showPane,
} from "../support/page";
import { commitAll, getChangeCard, runGit } from "../support/review";
import type { Server } from "../support/server";
import { expect, test } from "../support/test";

test.describe.configure({ mode: "parallel" });

function commitExamples(server: Server): void {
  server.copyExamples();
  runGit(server, "init", "--initial-branch=main");
  commitAll(server, "Add the examples");
}

test("axe finds nothing serious in the designer", async ({ page, server }) => {
  test.slow();
  await page.goto(server.url);
  await auditScreen(page, "welcome", page.locator(".welcome"));
  server.copyExamples();
  await page.goto(server.buildUrl({ file: "clean-orders.ktr", step: "Work out totals" }));
  await getButton(page, "Preview").click();
  await auditScreen(page, "grid-and-data", getDataTable(page, "Output").getByRole("gridcell"));
  await getStep(page, "Is it paid?").locator(".tile").click();
  await getButton(page, "Run").click();
  await expect(getRunStatus(page)).toHaveText("Succeeded");
  for (const pane of ["Metrics", "Log", "Problems", "History"])
    await auditScreen(page, pane, await showPane(page, pane));
  await page.keyboard.press("ControlOrMeta+k");
  await auditScreen(page, "commands", page.getByRole("dialog").getByRole("option"));
  await page.keyboard.press("Escape");
  await page.keyboard.press("F8");
  await auditScreen(page, "run-dialog", page.getByRole("dialog", { name: "Run" }));
  await page.goto(server.buildUrl({ file: "order-sync.ktr" }));
  await getSettingsPanel(page).locator(".connections > .list-item").first().click();
  await page.keyboard.press("ControlOrMeta+u");
  await auditScreen(page, "source-and-connection", page.locator(".cm-line"));
  await page.goto(server.buildUrl({ file: "paging-loop.kjb" }));
  await auditScreen(page, "job", page.locator(".step"));
});

test("axe finds nothing serious in the project, migration, review and merge pages", async ({ page, server }) => {
  test.slow();
  commitExamples(server);
  const xml = server.read("clean-orders.ktr");
  server.write("clean-orders.ktr", xml.replace(">paid<", ">open<"));
  await page.goto(server.buildUrl({ file: "order-sync.ktr" }));
  await page.locator(".step").first().waitFor();
  for (const title of ["Project graph", "Column lineage", "Project problems", "Search the project"]) {
    await runPaletteCommand(page, title);
    const region = page.getByRole("region", { name: title });
    if (title === "Search the project") await region.getByRole("searchbox").fill("orders");
    await auditScreen(page, title, region.getByRole("listitem").or(region.locator(".empty h2")));
  }
  await runPaletteCommand(page, "Migration report");
  await auditScreen(page, "migration", page.getByRole("status", { name: "Summary" }));
  await runPaletteCommand(page, "Edit kettle.properties");
  await auditScreen(page, "settings-file", page.locator(".cm-line"));
  await runPaletteCommand(page, "Review changes in git");
  await auditScreen(page, "review", getChangeCard(page, "Is it paid?"));
  const conflict = "<<<<<<< ours\n<text>open</text>\n=======\n<text>void</text>\n>>>>>>> theirs";
  server.write("conflict.ktr", xml.replace(/^.*<text>paid<\/text>.*$/m, conflict));
  await page.goto(server.buildUrl({ file: "conflict.ktr" }));
  await auditScreen(page, "merge", page.getByRole("region", { name: "Merge conflicts" }));
});

test("the tutorial can be done by keyboard alone", async ({ page, server }) => {
  const { keyboard } = page;
  const pick = async (shortcut: string, text: string) => {
    await keyboard.press(`ControlOrMeta+${shortcut}`);
    await expect(page.getByRole("dialog").getByRole("combobox")).toBeFocused();
    await keyboard.type(`${text}\n`);
  };
  const tabTo = async (target: Locator) => {
    const isFocused = async () => (await target.and(page.locator(":focus")).count()) > 0;
    for (let tabCount = 0; tabCount < 100 && !(await isFocused()); tabCount++) await keyboard.press("Tab");
    expect(await isFocused(), `${target} is reachable`).toBe(true);
  };
  commitExamples(server);
  await page.goto(server.url);
  await page.locator(".welcome").waitFor();
  await pick("o", "clean-orders");
  await getStep(page, "Work out totals").waitFor();

  await pick("f", "Work out totals");
  await keyboard.press("ControlOrMeta+Enter");
  await expect(page.getByRole("tabpanel")).toContainText("422");
  await tabTo(getDataTable(page, "Output").getByRole("columnheader").getByRole("button"));
  await keyboard.press("Enter");
  await expect(page.locator(".column-card")).toBeVisible();
  await keyboard.press("Escape");

  await pick("f", "Is it paid?");
  await keyboard.press("Enter");
  await tabTo(getSettingInput(page, "Value"));
  await keyboard.type("open");
  await expect(page.getByRole("tabpanel")).toContainText("105");
  await keyboard.press("ControlOrMeta+s");
  await expect(getButton(page, "Saved")).toBeVisible();

  await keyboard.press("F9");
  await expect(getRunStatus(page)).toHaveText("Succeeded");
  expect(server.read("output/paid-orders.csv").trim().split("\n")).toHaveLength(106);
  await pick("o", "watch-a-run");
  await expect(page).toHaveTitle(/^watch-a-run/);
  await keyboard.press("F9");
  await expect(page.getByRole("dialog").getByRole("textbox")).toBeFocused();
  await keyboard.press("Enter");
  await expect(getRunStatus(page)).toHaveText("Running");
  await keyboard.press("Shift+F9");
  await expect(getRunStatus(page)).toHaveText("Stopped");

  await pick("k", "Review changes in git");
  await expect(getChangeCard(page, "Is it paid?")).toContainText("open");
  await pick("k", "Next change");
  await pick("k", "Compare the rows of this step");
  await page.getByRole("dialog", { name: /\?$/ }).waitFor();
  await tabTo(getButton(page.getByRole("dialog"), "Preview"));
  await keyboard.press("Enter");
  await expect(page.getByRole("region", { name: "Rows that differ" })).toContainText("105");
  await pick("o", "paging-loop");
  await expect(page).toHaveTitle(/^paging-loop/);
});
