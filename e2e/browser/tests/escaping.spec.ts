/** Markup, quotes and formulas in a file's names, notes, cells and log lines are escaped in every view. */
import { execFileSync, spawnSync } from "node:child_process";
import { pathToFileURL } from "node:url";
import type { Page } from "@playwright/test";
import { marked } from "marked";
import { buildDataGrid, buildGreaterThanFilter, buildTransformation, renderTags } from "../support/ktr";
import { getButton, getColumnCells, getRunStatus, getSettingsPanel, getStep, showPane } from "../support/page";
import { binary, type Server } from "../support/server";
import { expect, test } from "../support/test";

/**
 * If unescaped, the result injects an element in text, or an attribute inside either kind of quotes. It is a valid file
 * name.
 */
function appendMarkup(label: string): string {
  return `${label}<u planted>" planted='' planted="&lt;=1+1`;
}

const fileName = `${appendMarkup("file")}.ktr`;
const markdown = "[a](b) ![a](b) *a* `a` | a | @name https://example.invalid www.example.invalid";

/** Pass a supported `lastType` to make the file runnable: a step of an unknown type prevents a run. */
function buildFile(version: string, lastType = appendMarkup("type")): string {
  const field = appendMarkup("field");
  const cell = appendMarkup(version);
  const logSettings = renderTags({ loglevel: "log_level_basic", logmessage: appendMarkup("message") });
  const steps = [
    buildDataGrid(appendMarkup("Grid"), [field], [[cell], [version + markdown]]),
    { name: appendMarkup("Log"), type: "WriteToLog", settings: logSettings + renderTags({ description: cell }) },
    buildGreaterThanFilter(appendMarkup("Filter"), appendMarkup(`missing ${version}`), 1),
  ];
  const parameter = renderTags({
    name: appendMarkup("parameter"),
    default_value: cell,
    description: appendMarkup("help"),
  });
  const note = renderTags({
    note: `${appendMarkup(`note ${version}`)}\n\`\`\`\n${markdown}`,
    xloc: 64,
    yloc: 200,
    width: 300,
    heigth: 40,
  });
  const plugin = renderTags({ name: appendMarkup(version) + markdown, type: lastType, setting: cell });
  return buildTransformation(steps, {
    infoXml: `<parameters><parameter>${parameter}</parameter></parameters>${renderTags({ description: cell })}`,
    rootXml:
      `<notepads><notepad>${note}</notepad></notepads>` +
      `<connection>${renderTags({ name: appendMarkup("connection"), type: "SQLITE", database: cell })}</connection>` +
      `<step>${plugin}<GUI>${renderTags({ xloc: 64, yloc: 320, draw: "Y" })}</GUI></step>`,
  });
}

async function expectEscaped(page: Page, ...visibleLabels: string[]): Promise<void> {
  for (const label of visibleLabels) await expect(page.locator("body")).toContainText(appendMarkup(label));
  await expect(page.locator("u, [planted]")).toHaveCount(0);
}

function renderDiffReport(server: Server, format: string): string {
  server.write("before.ktr", buildFile("before"));
  server.write(fileName, buildFile("after"));
  return String(
    spawnSync(binary, ["diff", "before.ktr", fileName, "--format", format], { cwd: server.workspace }).stdout,
  );
}

test("markup is escaped in the designer, a preview and a run", async ({ page, server }) => {
  server.write(fileName, buildFile("cell", "Dummy"));
  await page.goto(server.buildUrl({ file: fileName }));
  await expect(page.locator(".canvas")).toContainText("note cell<u");
  await expectEscaped(page, "file");

  await getStep(page, appendMarkup("Log")).locator(".tile").click();
  await expect(getSettingsPanel(page)).toContainText(appendMarkup("message"));
  await getButton(page, "Preview").click();
  await expect(getColumnCells(page, "Output", 0).first()).toHaveText(appendMarkup("cell"));
  await expectEscaped(page, "field");
  await showPane(page, "Problems");
  await expect(page.getByRole("tabpanel")).toContainText("missing cell<u");
  await expectEscaped(page, "Filter");

  await getButton(page, "Run").click();
  await expectEscaped(page, "parameter", "help");
  await page.getByRole("dialog").getByRole("textbox").fill(appendMarkup("value"));
  await page.keyboard.press("Enter");
  await expect(getRunStatus(page)).toHaveText("Failed");
  await expectEscaped(page, "Grid", "Log");
  await showPane(page, "Log");
  await expectEscaped(page, "message");
  await showPane(page, "History");
  await expectEscaped(page, "value");
  await page.keyboard.press("ControlOrMeta+k");
  await page.getByRole("dialog").getByRole("combobox").fill("planted");
  await expectEscaped(page);
});

test("markup is escaped in a review", async ({ page, server }) => {
  const identity = ["-c", `user.name=${appendMarkup("author")}`, "-c", "user.email=test@example.com"];
  const runGit = (...args: string[]) =>
    execFileSync("git", [...identity, ...args], { cwd: server.workspace, stdio: "pipe" });
  runGit("init");
  for (const version of ["before", "after"]) {
    server.write(fileName, buildFile(version));
    runGit("add", "--all");
    runGit("commit", "--message", appendMarkup("subject"));
  }
  await page.goto(server.buildUrl({ file: fileName }));
  await page.locator(".file-row").click({ button: "right" });
  await page.getByRole("option", { name: "History in git" }).click();
  await expectEscaped(page, "subject", "Grid", "before", "after");
  await getStep(page, appendMarkup("Log")).locator(".tile").click({ force: true });
  await getButton(page, "Compare rows").click();
  await getButton(page.getByRole("dialog"), "Preview").click();
  await expect(page.getByRole("region", { name: "Rows that differ" })).toContainText(appendMarkup("field"));
  await expectEscaped(page);
});

test("markup is escaped in the HTML report", async ({ page, server }) => {
  server.write("report.html", renderDiffReport(server, "html"));
  await page.goto(pathToFileURL(server.resolvePath("report.html")).href);
  await expectEscaped(page, "file", "Grid", "before", "after", "connection", "parameter");
});

test("markup is escaped in the Markdown report", async ({ page, server }) => {
  await page.setContent(marked.parse(renderDiffReport(server, "markdown"), { async: false, gfm: true }));
  await expectEscaped(page, "Grid", "before", "after");
  await expect(page.locator("a, img, em, table, :not(pre) > code")).toHaveCount(0);
  // A locator's text matching would ignore the zero-width space that prevents the @-mention.
  expect(await page.locator("body").textContent()).not.toContain("@name");
});
