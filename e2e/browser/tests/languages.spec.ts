import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Locator, Page } from "@playwright/test";
import { buildCsvInput, buildDataGrid, buildGreaterThanFilter, buildTransformation } from "../support/ktr";
import { getButton, getSettingInput, getStep } from "../support/page";
import { commitAll, getChangeCard, runGit } from "../support/review";
import { projectRoot } from "../support/server";
import { expect, saveScreenshots, test } from "../support/test";

/** Product names, formats, keys and Kettle's value types, which Spoon does not translate either. */
const UNTRANSLATED_WORDS = new Set(
  `Samovar Kettle Spoon Java JavaScript Excel Parquet Access MongoDB git Git ktr kjb csv xlsx samovar toml kettle properties
  shared xml Ctrl Shift Alt Enter Esc String Integer Number BigNumber Date Timestamp Boolean Binary`.split(/\s+/),
);

function readCatalog(): Map<string, string> {
  const text = readFileSync(join(projectRoot, "assets/translations/zh-CN.po"), "utf8").replaceAll('"\n"', "");
  const entries = text.matchAll(/^msgid (".*")\nmsgstr (".*")$/gm);
  return new Map(Array.from(entries, ([, key, translation]) => [JSON.parse(key), JSON.parse(translation)]));
}

const catalog = readCatalog();

function translate(key: string): string {
  const translation = catalog.get(key);
  if (!translation) throw new Error(`zh-CN.po has no translation of "${key}"`);
  return translation;
}

/** All names are Chinese, so that every English word on the screen comes from the web UI. */
function buildOrders(threshold: number, field = "数量"): string {
  return buildTransformation([
    buildDataGrid("订单", ["数量:Integer"], [["3"], ["8"]]),
    buildGreaterThanFilter("筛选", field, threshold),
    { name: "结束", type: "Dummy" },
  ]).replace("<name>test</name>", "<name>测试</name>");
}

function getPanel(page: Page): Locator {
  return page.getByRole("complementary", { name: translate("Settings"), exact: true });
}

async function showPane(page: Page, key: string): Promise<Locator> {
  await page.getByRole("tab", { name: translate(key) }).click();
  return page.getByRole("tabpanel");
}

async function runCommand(page: Page, key: string): Promise<void> {
  await page.keyboard.press("ControlOrMeta+k");
  await page.getByRole("dialog").getByRole("combobox").fill(translate(key));
  await page.keyboard.press("Enter");
}

/** Waits for `content`, then checks the visible text, accessible names, tooltips and placeholders of the page. */
async function expectNoEnglish(page: Page, name: string, content: Locator): Promise<void> {
  await content.first().waitFor();
  // The heading with a tooltip is the name of the workspace directory.
  const texts = await page
    .locator("body *")
    .evaluateAll((elements) =>
      elements
        .filter((element) => element.checkVisibility() && !element.closest("code, kbd, h2[title]"))
        .flatMap((element) => [
          ...["aria-label", "title", "placeholder"].map((attribute) => element.getAttribute(attribute) ?? ""),
          ...Array.from(element.childNodes, (node) => (node instanceof Text ? node.data : "")),
        ]),
    );
  // A translation can quote code in English, so only text that the catalog did not produce is checked.
  const translations = new Set(Array.from(catalog, ([key, translation]) => (translation === key ? "" : translation)));
  const hasEnglishWord = (text: string) =>
    text.match(/[A-Za-z]+[a-z]{2}/g)?.some((word) => !UNTRANSLATED_WORDS.has(word));
  const englishTexts = texts.filter((text) => !translations.has(text) && hasEnglishWord(text));
  expect.soft([...new Set(englishTexts)], name).toEqual([]);
  await saveScreenshots(page, `chinese-${name}`);
}

test("an English browser downloads no catalog, and a switch is remembered and keeps unsaved edits", async ({
  page,
  server,
}) => {
  const catalogUrls: string[] = [];
  page.on("request", (request) => request.url().endsWith(".po") && catalogUrls.push(request.url()));
  page.on("dialog", (dialog) => dialog.accept());
  server.write("订单.ktr", buildOrders(1));
  await page.goto(server.buildUrl({ file: "订单.ktr", step: "筛选" }));
  await getSettingInput(page, "Value").fill("5");
  expect(catalogUrls).toEqual([]);

  await getButton(page, "Language").click();
  await page.getByRole("option", { name: "中文" }).click();
  await expect(page.locator("html")).toHaveAttribute("lang", "zh-CN");
  await expect(getPanel(page).getByLabel(translate("Value"), { exact: true })).toHaveValue("5");
  await expect(getButton(page, translate("Save"))).toBeEnabled();
  expect(server.read("订单.ktr")).toBe(buildOrders(1));

  await page.reload();
  await getButton(page, translate("Language")).click();
  await page.getByRole("option", { name: "English" }).click();
  await expect(getSettingInput(page, "Value")).toHaveValue("5");
});

test.describe("a Chinese browser", () => {
  test.use({ locale: "zh-CN" });

  test("gets forms, help, check messages and run errors in Chinese, with users' text unchanged", async ({
    page,
    server,
  }) => {
    // "Save" is also a key of the catalog.
    server.write("检查.ktr", buildOrders(1, "Save"));
    await page.goto(server.buildUrl({ file: "检查.ktr", step: "筛选" }));
    await expect(getPanel(page)).toContainText(translate("Filter rows"));
    await expect(getPanel(page)).toContainText(translate("Send true rows to"));
    await getPanel(page).getByLabel(translate("Send true rows to"), { exact: true }).focus();
    await expect(page.locator(".help-bar")).toHaveText(/^\P{Script=Latin}*(true\P{Script=Latin}*)*。$/u);
    const problem = (await showPane(page, "Problems")).getByRole("listitem").first();
    await expect(problem).toHaveText(/^\P{Script=Latin}+Save\P{Script=Latin}+$/u);

    const palette = page.getByRole("region", { name: translate("Steps"), exact: true });
    for (const query of ["Sort rows", translate("Sort rows")]) {
      await palette.getByRole("searchbox").fill(query);
      await expect(palette.locator(".list-item").first()).toHaveText(translate("Sort rows"));
    }

    server.write("数据.csv", "amount\n1\nSave\n");
    const steps = [buildCsvInput("读取", "数据.csv", ["数量:Integer"]), buildGreaterThanFilter("筛选", "数量", 0)];
    server.write("失败.ktr", buildTransformation(steps));
    await page.goto(server.buildUrl({ file: "失败.ktr" }));
    await getButton(page, translate("Run")).click();
    const failure = page.getByRole("tabpanel").getByRole("alert");
    await expect(failure).toContainText('"Save"');
    await expect(failure).not.toContainText(/[a-z]{2} [a-z]{2}/);
    const loggedError = (await showPane(page, "Log")).locator("li.error").first();
    await expect(loggedError).toContainText('"Save"');
    await expect(loggedError).not.toContainText(/[a-z]{2} [a-z]{2}/);
  });

  test("sees no English on the main screens", async ({ page, server }) => {
    await page.goto(server.url);
    await expectNoEnglish(page, "welcome", page.locator(".welcome"));
    server.write("订单.ktr", buildOrders(1));
    runGit(server, "init", "--initial-branch=main");
    commitAll(server, "添加订单");
    server.write("订单.ktr", buildOrders(5));

    await page.goto(server.buildUrl({ file: "订单.ktr" }));
    await expectNoEnglish(page, "file", getStep(page, "筛选"));
    await getStep(page, "筛选").locator(".tile").click();
    await getButton(page, translate("Preview")).click();
    await expectNoEnglish(page, "preview", page.getByRole("tabpanel").getByText("8", { exact: true }));
    await getButton(page, translate("Run")).click();
    await page.locator(".run-state").getByText(translate("Succeeded")).waitFor();
    for (const pane of ["Metrics", "Problems", "History"])
      await expectNoEnglish(page, pane, await showPane(page, pane));
    await page.keyboard.press("ControlOrMeta+k");
    await expectNoEnglish(page, "commands", page.getByRole("dialog").getByRole("option"));
    await page.keyboard.press("Escape");

    for (const key of ["Search the project", "Project graph", "Column lineage", "Project problems"]) {
      await runCommand(page, key);
      const region = page.getByRole("region", { name: translate(key) });
      await expectNoEnglish(page, key, region.locator(".explorer-node, .list-item, .empty h2"));
    }
    await runCommand(page, "Migration report");
    await expectNoEnglish(page, "migration", page.locator(".migration-summary .row"));
    await runCommand(page, "Review changes in git");
    await expectNoEnglish(page, "review", getChangeCard(page, "筛选"));
  });
});
