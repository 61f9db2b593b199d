// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are Kettle's variables
import { spawn } from "node:child_process";
import { once } from "node:events";
import { userInfo } from "node:os";
import { join } from "node:path";
import type { Locator, Page } from "@playwright/test";
import { expect, test } from "../support/accounts";
import { auditScreen } from "../support/audit";
import { buildDataGrid, buildJob, buildSequenceSteps, buildTransformation, renderTags } from "../support/ktr";
import { getButton, getDataTable, getRunStatus, getSettingInput, getSettingsPanel } from "../support/page";
import { commitAll, runGit } from "../support/review";
import { binary, type Server } from "../support/server";

const PAGE_SIZE = 50;

const declareParameters = (...names: string[]) => ({
  infoXml: `<parameters>${names.map((name) => `<parameter>${renderTags({ name, default_value: 1 })}</parameter>`).join("")}</parameters>`,
});
const countTransformation = buildTransformation(buildSequenceSteps("${ROWS}"), declareParameters("ROWS"));

const getRunRows = (page: Page): Locator => page.getByRole("table", { name: "Runs" }).locator("tbody tr");
const getFilter = (page: Page, name: string): Locator => page.getByRole("search").getByLabel(name, { exact: true });
const getFact = (scope: Page | Locator, name: string): Locator => scope.locator(`dt:text-is("${name}") + dd`);

/** Starts a command that shares the history of `server`. */
function spawnCommand(server: Server, ...args: string[]) {
  const env = { ...server.environment, SAMOVAR_DATA_DIR: join(server.home, "data") };
  return spawn(binary, args, { cwd: server.workspace, env, stdio: "ignore" });
}

async function runCommand(server: Server, ...args: string[]): Promise<number> {
  const [exitCode] = await once(spawnCommand(server, ...args), "exit");
  return exitCode;
}

test("a failed command-line job is found, explained, and traced to its step, setting and row", async ({
  server,
  logInAs,
}) => {
  test.slow();
  const conversions = ["id", "amount"].map((name) => `<meta>${renderTags({ name, type: "Integer" })}</meta>`);
  const orders = Array.from({ length: 60 }, (_, index) => [`${index}`, index === 41 ? "<b>many</b>" : "5"]);
  server.write(
    "steps/parse.ktr",
    buildTransformation([
      buildDataGrid("Orders", ["id", "amount"], orders),
      { name: "Convert", type: "SelectValues", settings: `<fields>${conversions.join("")}</fields>` },
    ]),
  );
  server.write("count.ktr", countTransformation);
  server.write("load.kjb", buildJob({ Parse: "steps/parse.ktr" }));
  server.write("nightly.kjb", buildJob({ Count: "count.ktr", Load: "load.kjb" }));
  server.write("samovar.toml", "[environments.prod]\n");
  runGit(server, "init");
  commitAll(server, "Add the jobs");
  const parameters = ["--param", "ROWS=1234", "--param", "DB_PASSWORD=hunter22"];
  expect(await runCommand(server, "run", "nightly.kjb", "--env", "prod", ...parameters)).toBe(1);
  expect(await runCommand(server, "pan", "-file=count.ktr")).toBe(0);

  const page = await logInAs("erin", "editor");
  await getButton(page, "Runs").click();
  await expect(getRunRows(page)).toHaveText([
    /Succeeded.*count\.ktr.*Pan/s,
    /Failed.*nightly\.kjb.*Command line.*prod/s,
  ]);
  await auditScreen(page, "runs", getRunRows(page));
  for (const [name, option, expectedFile] of [
    ["File", "count.ktr", "count.ktr"],
    ["Trigger", "Pan", "count.ktr"],
    ["Environment", "prod", "nightly.kjb"],
    ["Status", "Failed", "nightly.kjb"],
  ]) {
    await getFilter(page, name).selectOption({ label: option });
    await expect(getRunRows(page)).toHaveText([new RegExp(expectedFile)]);
    await getButton(page, "Clear filters").click();
    await expect(getRunRows(page)).toHaveCount(2);
  }
  await getFilter(page, "User").selectOption(userInfo().username);
  await getFilter(page, "Time").selectOption("Custom range");
  await getFilter(page, "Started before").fill("2020-01-01T00:00");
  await expect(page.getByText("No run matches these filters.")).toBeVisible();
  await getFilter(page, "Time").selectOption("Last hour");
  await getFilter(page, "Search the runs").fill("NIGHTLY");
  await page.reload();
  await expect(getFilter(page, "User")).toHaveValue(userInfo().username);
  await expect(getRunRows(page)).toHaveCount(1);

  const link = getRunRows(page).getByRole("link");
  await page.goto(new URL(`${await link.getAttribute("href")}`, server.url).href);
  await expect(page).toHaveURL(/\/\?run=\d+$/);
  await expect(getRunStatus(page)).toHaveText("Failed");
  await expect(getFact(page, "Trigger")).toHaveText("Command line");
  await expect(getFact(page, "Environment")).toHaveText("prod");
  await expect(getFact(page, "Commit")).toHaveText(/^[0-9a-f]{10}$/);
  await expect(getFact(page, "Parameters").getByRole("listitem")).toHaveText(["ROWS=1234", "DB_PASSWORD=(hidden)"]);
  const error = page.getByRole("region", { name: "Error" });
  await expect(error.getByRole("listitem")).toHaveText([
    "nightly.kjb › Load",
    "load.kjb › Parse",
    "steps/parse.ktr › Convert",
  ]);
  await expect(error.getByRole("definition")).toHaveText(["42", "amount", "<b>many</b>", "conversion"]);
  const timeline = page.getByRole("table", { name: "Timeline" });
  await expect(timeline.getByRole("rowheader")).toHaveText(
    "nightly.kjb Start Count count.ktr Load load.kjb Start Parse steps/parse.ktr".split(" "),
  );
  await expect(timeline.getByRole("row", { name: "count.ktr" })).toContainText("1,234");
  await auditScreen(page, "run", timeline);
  const logLines = page.getByRole("log").getByRole("listitem");
  await page.getByLabel("Level").selectOption("Errors");
  await expect(logLines.and(page.locator(":not(.error)"))).toHaveCount(0);
  await page.getByLabel("Find in the log").fill("MANY");
  await expect(logLines.first()).toContainText("<b>many</b>");

  await getButton(error, "Show the cause").press("Enter");
  await expect(getSettingInput(page, "Name")).toHaveValue("Convert");
  await expect(getSettingsPanel(page).locator(":focus")).toHaveValue("amount");
  await expect(page.getByRole("main").getByRole("alert")).toContainText("row 42");
  await getButton(page, "Preview the row").click();
  const failingCell = getDataTable(page, "Input").getByRole("gridcell", { selected: true });
  await expect(failingCell).toHaveText("<b>many</b>");
  await expect(failingCell).toBeInViewport();
  await auditScreen(page, "run-cause", failingCell);
  await page.goBack();
  await expect(error).toBeVisible();

  // A viewer follows the same link, and gets neither the value nor the log.
  const viewerPage = await logInAs("vera", "viewer", Object.fromEntries(new URL(page.url()).searchParams));
  await expect(getFact(viewerPage, "Field")).toHaveText("amount");
  await expect(viewerPage.getByText("needs the role operator")).toBeVisible();
  await expect(viewerPage.getByRole("main")).not.toContainText(/many|hunter22|Run again/);
  await getButton(viewerPage, "Show the cause").click();
  await expect(getSettingInput(viewerPage, "Name")).toHaveValue("Convert");
  await viewerPage.goto(server.buildUrl({ run: "999" }));
  await expect(viewerPage.getByRole("main").getByRole("alert")).toHaveText("There is no run 999.");
});

test("runs are followed live, started, stopped, paged and charted", async ({ server, logInAs }) => {
  const delayStep = { name: "Wait", type: "Delay", settings: renderTags({ timeout: 100, scaletime: "milliseconds" }) };
  const logStep = { name: "Note", type: "WriteToLog", settings: renderTags({ loglevel: "log_level_basic" }) };
  server.write("slow.ktr", buildTransformation([...buildSequenceSteps(2000), delayStep, logStep]));
  server.write("count.ktr", countTransformation);
  const page = await logInAs("otto", "operator", { page: "runs" });
  const viewerPage = await logInAs("vera", "viewer", { page: "runs", user: "otto" });
  await expect(page.getByText("schedules appear here")).toBeVisible();

  const command = spawnCommand(server, "run", "slow.ktr");
  try {
    await getRunRows(page).filter({ hasText: "Running" }).getByRole("link").press("Enter");
    await expect(page.getByRole("heading", { name: "slow.ktr" })).toBeFocused();
    const logLines = page.getByRole("log").getByRole("listitem");
    for (const changingText of [getFact(page, "Rows written"), logLines.last()]) {
      await expect(changingText).not.toHaveText(await changingText.innerText(), { useInnerText: true });
    }
    await expect(getButton(page, "Stop")).toBeHidden();
  } finally {
    command.kill("SIGKILL");
  }
  await expect(getRunStatus(page)).toHaveText("Interrupted");

  await getButton(page, "Run again").click();
  await getButton(page.getByRole("dialog"), "Run").click();
  await expect(getFact(page, "Trigger")).toHaveText("Web UI");
  await getRunRows(viewerPage).filter({ hasText: "Running" }).click();
  await expect(getFact(viewerPage, "User")).toHaveText("otto");
  await expect(getButton(viewerPage, "Stop")).toHaveCount(0);
  await getButton(page, "Stop").click();
  await expect(getRunStatus(viewerPage)).toHaveText("Stopped");

  for (let rowCount = 1; rowCount <= PAGE_SIZE; rowCount++) {
    await runCommand(server, "run", "count.ktr", "--param", `ROWS=${rowCount}`);
  }
  await getButton(page, "All runs").click();
  await getButton(page, "Run a file").click();
  await page.getByRole("listbox").getByRole("option", { name: "count.ktr" }).click();
  await page.getByRole("dialog").getByLabel("ROWS").fill("77");
  await page.keyboard.press("Enter");
  await expect(getFact(page, "Rows written")).toHaveText("77");
  await getButton(page, "Runs of this file").click();
  const chart = page.getByRole("img", { name: "Rows written of the latest 51 runs. Median 26, maximum 77" });
  await auditScreen(page, "runs-trend", chart);
  await expect(getRunRows(page)).toHaveCount(PAGE_SIZE);
  await getButton(page, "Older").click();
  await expect(getRunRows(page).getByText(/^ROWS=/)).toHaveText(["ROWS=1"]);
  await getButton(page, "Newer").click();
  await expect(getRunRows(page).first()).toContainText("ROWS=77");
  await chart.locator("span").nth(9).click();
  await expect(getFact(page, "Parameters")).toHaveText("ROWS=10");
});
