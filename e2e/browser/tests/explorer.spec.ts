// biome-ignore-all lint/suspicious/noTemplateCurlyInString: Kettle variables
import { execFileSync, spawnSync } from "node:child_process";
import type { Locator, Page } from "@playwright/test";
import { buildTransformation, renderTags, type Step } from "../support/ktr";
import { getButton, getFileTab, getSettingsPanel } from "../support/page";
import { binary, type Server } from "../support/server";
import { expect, saveScreenshots, test } from "../support/test";

const CONNECTION = `<connection>${renderTags({ name: "shop", type: "POSTGRESQL", server: "${HOST}", password: "hunter22" })}</connection>`;

function buildCopy(sql: string, table: string, middle: Step[] = []): string {
  const read = { name: "Read", type: "TableInput", settings: renderTags({ connection: "shop", sql }) };
  const write = { name: "Write", type: "TableOutput", settings: renderTags({ connection: "shop", table }) };
  return buildTransformation([read, ...middle, write], { rootXml: CONNECTION });
}

function writeProject(server: Server): void {
  const script = {
    name: "Score",
    type: "ScriptValueMod",
    settings: "<fields><field><name>score</name></field></fields>",
  };
  const renderEntry = (name: string) =>
    `<entry>${renderTags({ name, type: "TRANS", filename: `\${Internal.Entry.Current.Directory}/${name}.ktr` })}</entry>`;
  server.write("stage.ktr", buildCopy("select id, amount as net from orders", "staged"));
  server.write("load.ktr", buildCopy("select net from staged", "facts", [script]));
  server.write("nightly.kjb", `<job><entries>${renderEntry("stage")}${renderEntry("load")}</entries></job>`);
}

async function openPage(page: Page, name: string): Promise<Locator> {
  await page.getByRole("group", { name: "Project" }).getByRole("button", { name }).click();
  return page.getByRole("region", { name });
}

test("search loads on demand, follows the disk, hides secrets and opens a setting by keyboard", async ({
  page,
  server,
}) => {
  writeProject(server);
  const requestedUrls: string[] = [];
  page.on("request", (request) => requestedUrls.push(request.url()));
  await page.goto(server.buildUrl({ file: "nightly.kjb" }));
  await expect(getFileTab(page, "nightly.kjb")).toBeVisible();
  expect(requestedUrls.filter((url) => url.includes("/api/index/"))).toEqual([]);

  await page.keyboard.press("ControlOrMeta+Shift+f");
  const search = page.getByRole("region", { name: "Search the project" });
  await expect(search.getByRole("searchbox")).toBeFocused();
  await page.keyboard.type("hunter22");
  await expect(search.getByText("No matches")).toBeVisible();
  await search.getByRole("searchbox").fill("orders.amount");
  await expect(search.getByRole("listitem")).toHaveText([/orders.amount\s*Reads\s*Read › SQL/]);
  server.write("audit.ktr", buildCopy("select amount from orders", "audit"));
  await expect(search.getByRole("listitem")).toHaveCount(2);
  await saveScreenshots(page, "explorer-search");
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  await expect(getFileTab(page, "audit.ktr")).toBeVisible();
  await expect(getSettingsPanel(page)).toContainText("select amount from orders");
});

test("the graph lists what uses a node, and lineage crosses files until a script", async ({ page, server }) => {
  writeProject(server);
  await page.goto(server.buildUrl({ file: "load.ktr" }));
  await expect(getFileTab(page, "load.ktr")).toBeVisible();
  const graph = await openPage(page, "Project graph");
  await expect(graph.getByRole("list", { name: "Used by" })).toContainText("nightly.kjb");
  await graph.getByRole("group", { name: "Graph", exact: true }).getByRole("button", { name: "staged" }).click();
  await expect(graph.getByRole("list", { name: "Used by" }).getByRole("listitem")).toHaveText([
    /stage.ktr\s*Writes/,
    /load.ktr\s*Reads/,
  ]);
  await saveScreenshots(page, "explorer-graph");

  const lineage = await openPage(page, "Column lineage");
  await lineage.getByRole("button", { name: "facts" }).click();
  const sources = lineage.getByRole("list", { name: "Sources" });
  await expect(sources.getByRole("listitem").last()).toHaveText(/amount\s*Source\s*orders/);
  await expect(sources).toContainText("Unchanged through Score");
  await saveScreenshots(page, "explorer-lineage");
  await lineage.getByRole("list", { name: "Columns" }).getByRole("button", { name: "score" }).click();
  await expect(sources.getByRole("listitem").last()).toContainText("A script sets this value");
  await page.keyboard.press("Escape");
  await expect(getSettingsPanel(page)).toBeVisible();
});

test("one list has the problems of every file", async ({ page, server }) => {
  writeProject(server);
  server.write("broken.ktr", "<transformation>");
  await page.goto(server.buildUrl());
  const problems = await openPage(page, "Project problems");
  await expect(problems.getByRole("list", { name: "broken.ktr" })).toContainText("unreadable-file");
  await saveScreenshots(page, "explorer-problems");
  await problems.getByRole("searchbox").fill("stage.ktr stored-password");
  await problems.getByRole("listitem").getByRole("button").click();
  await expect(getFileTab(page, "stage.ktr")).toBeVisible();
});

test("renames are previewed, reach open tabs, and are refused after a change on disk", async ({ page, server }) => {
  writeProject(server);
  await page.goto(server.buildUrl({ file: "load.ktr" }));
  await expect(getFileTab(page, "load.ktr")).toBeVisible();
  const search = await openPage(page, "Search the project");
  const dialog = page.getByRole("dialog");
  const previewRename = async (from: string, to: string) => {
    await search.getByRole("searchbox").fill(from);
    const match = search.getByRole("listitem").filter({ has: page.getByText(from, { exact: true }) });
    await match.getByRole("button", { name: "Rename in all files" }).first().click();
    await dialog.getByLabel("New name").fill(to);
    await expect(dialog.getByRole("region", { name: "Preview of the changes" })).toContainText(to);
    await expect(dialog).not.toContainText("hunter22");
  };

  await previewRename("staged", "cleaned");
  await saveScreenshots(page, "explorer-rename");
  server.write("stage.ktr", `${server.read("stage.ktr")}\n`);
  await page.keyboard.press("Enter");
  await expect(page.getByText("stage.ktr was changed on disk. No file was changed.")).toBeVisible();
  expect(server.read("load.ktr")).toContain("from staged");

  for (const [from, to] of [
    ["staged", "cleaned"],
    ["HOST", "SHOP_SERVER"],
    ["shop", "warehouse"],
  ]) {
    await previewRename(from, to);
    await page.keyboard.press("Enter");
    await expect(page.getByText(`Renamed ${from} to ${to}. Files updated: 2.`)).toBeVisible();
    expect(server.read("stage.ktr")).toContain(to);
  }
  await getButton(page, "Close (Esc)").click();
  await expect(page).toHaveTitle("load.ktr – Samovar");
  await expect(page.getByRole("main").getByRole("alert")).toHaveCount(0);
});

test("a review and the command line list the columns of other files that a change reaches", async ({
  page,
  server,
}) => {
  writeProject(server);
  const options = { cwd: server.workspace, env: server.environment, encoding: "utf8" } as const;
  const runGit = (...args: string[]) =>
    execFileSync("git", ["-c", "user.name=Test", "-c", "user.email=test@example.com", ...args], options);
  runGit("init", "-q");
  runGit("add", ".");
  runGit("commit", "-qm", "Add the project");
  server.write("../before.ktr", server.read("stage.ktr"));
  server.write("stage.ktr", server.read("stage.ktr").replace("amount as", "amount * 2 as"));
  await page.goto(server.buildUrl().replace("#", "?review=#"));
  const impact = page.getByRole("region", { name: "Project impact" });
  await expect(impact.getByRole("listitem")).toHaveText([
    /load.ktr.*Changes these columns of facts\s*net\s*May change these columns of facts\s*score/,
    /nightly.kjb\s*Runs the changed file/,
  ]);
  await saveScreenshots(page, "explorer-impact");

  const run = (...args: string[]) => spawnSync(binary, args, options);
  expect(run("diff", "../before.ktr", "stage.ktr", "--project", ".").stdout).toContain("Changes facts: net");
  expect(run("find", "--lineage", "facts.net", ".").stdout).toContain("orders.amount");
  expect(run("edit", "rename-file", "stage.ktr", "steps/stage.ktr", ".").status).toBe(0);
  const { matches } = JSON.parse(run("find", "steps/stage.ktr", ".", "--format", "json").stdout);
  expect(matches).toMatchObject([{ kind: "file", access: "call", step: "stage" }]);
  expect(run("find", "no_such_table", ".").status).toBe(1);
});
