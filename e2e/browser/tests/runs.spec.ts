// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are Kettle's variables
import { mkdirSync, realpathSync, rmSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import type { WebSocketRoute } from "@playwright/test";
import {
  buildCsvInput,
  buildGreaterThanFilter,
  buildJob,
  buildSequenceSteps,
  buildTransformation,
  renderTags,
} from "../support/ktr";
import {
  getButton,
  getColumnCells,
  getRunStatus,
  getSettingInput,
  getStep,
  readWrittenCount,
  showPane,
} from "../support/page";
import { expect, saveScreenshots, test } from "../support/test";

const endlessTransformation = buildTransformation([
  ...buildSequenceSteps(1e14),
  buildGreaterThanFilter("Keep", "n", 5),
]);

test("a run shows live counters and rows, and supports reconnect, pause and stop", async ({ page, server }) => {
  const sockets: WebSocketRoute[] = [];
  await page.routeWebSocket(/watch/, (socket) => {
    sockets.push(socket);
    socket.connectToServer();
  });
  const expectProgress = async () => {
    const initialCount = await readWrittenCount(page, "Keep");
    await expect.poll(() => readWrittenCount(page, "Keep")).toBeGreaterThan(initialCount);
  };
  server.write("a.ktr", endlessTransformation);
  await page.goto(server.buildUrl({ file: "a.ktr", step: "Keep" }));
  await getButton(page, "Run").click();
  await expectProgress();
  await expect(page.getByRole("img", { name: "Throughput" })).toBeVisible();
  await expect(page.getByRole("table", { name: "Counters" }).getByText("slowest")).toBeVisible();
  await saveScreenshots(page, "running");

  await showPane(page, "Data");
  await expect(getColumnCells(page, "Output", 0).first()).toHaveText("6");

  await page.reload();
  await expectProgress();
  await sockets[sockets.length - 1].close();
  await expect.poll(() => sockets.length).toBe(3);
  await expectProgress();

  await getButton(page, "Pause").click();
  await expect(getRunStatus(page)).toHaveText("Paused");
  await getButton(page, "Resume").click();
  await expectProgress();
  await getButton(page, "Stop").click();
  await expect(getRunStatus(page)).toHaveText("Stopped");
});

test("parameters come from a form, the log is filtered, and history survives a restart", async ({ page, server }) => {
  const buildLogStep = (name: string, level: string) => ({
    name,
    type: "WriteToLog",
    settings: renderTags({ loglevel: `log_level_${level}`, logmessage: `<b>${name}</b>` }),
  });
  const parameter = renderTags({ name: "ROWS", default_value: 1, description: "How many rows to make" });
  const infoXml = `<parameters><parameter>${parameter}</parameter></parameters>`;
  server.write(
    "a.ktr",
    buildTransformation(
      [...buildSequenceSteps("${ROWS}"), buildLogStep("Note", "basic"), buildLogStep("Alarm", "error")],
      { infoXml },
    ),
  );
  await page.goto(server.buildUrl({ file: "a.ktr" }));
  await getButton(page, "Run").click();
  await page.getByRole("dialog").getByLabel("ROWS").fill("3");
  await saveScreenshots(page, "parameters");
  await page.keyboard.press("Enter");
  await expect(getRunStatus(page)).toHaveText("Succeeded");
  expect(await readWrittenCount(page, "Number")).toBe(3);

  const pane = await showPane(page, "Log");
  const lines = pane.getByRole("listitem");
  await expect(lines.filter({ hasText: "<b>" })).toHaveCount(6);
  await saveScreenshots(page, "log");
  await pane.getByLabel("Level").selectOption("Errors");
  await expect(lines).toHaveText([/Alarm/, /Alarm/, /Alarm/]);
  await pane.getByLabel("Step").selectOption("Note");
  await expect(lines).toHaveCount(0);

  await server.kill();
  await server.start();
  await page.goto(server.buildUrl({ file: "a.ktr" }));
  const historyRow = (await showPane(page, "History")).getByRole("row", { name: "ROWS=3" });
  await expect(historyRow).toContainText("Succeeded");
  await saveScreenshots(page, "history");
  await historyRow.click();
  expect(await readWrittenCount(page, "Number")).toBe(3);
});

test("a queued run can be stopped, and a run interrupted by a crash appears in the history", async ({
  page,
  server,
}) => {
  await server.kill();
  await server.start(["--max-runs", "1"]);
  const delayStep = { name: "Wait", type: "Delay", settings: renderTags({ timeout: 1, scaletime: "hours" }) };
  for (const [file, state] of Object.entries({ "a.ktr": "Running", "b.ktr": "Queued" })) {
    server.write(file, buildTransformation([...buildSequenceSteps(1), delayStep]));
    await page.goto(server.buildUrl({ file }));
    await getButton(page, "Run").click();
    await expect(getRunStatus(page)).toHaveText(state);
  }
  await saveScreenshots(page, "waiting");
  await getButton(page, "Stop").click();
  await expect(getRunStatus(page)).toHaveText("Stopped");

  await server.kill();
  await server.start();
  await page.goto(server.buildUrl({ file: "a.ktr" }));
  await (await showPane(page, "History")).getByRole("row", { name: "Interrupted" }).click();
  await expect(page.getByText("The server exited during this run")).toBeVisible();
});

test("a step with no output rows is marked, and a run's rows are marked as stale after an edit", async ({
  page,
  server,
}) => {
  server.write("a.ktr", buildTransformation([...buildSequenceSteps(3), buildGreaterThanFilter("Keep", "n", 5)]));
  await page.goto(server.buildUrl({ file: "a.ktr" }));
  await getButton(page, "Run").click();
  await expect(page.getByRole("row", { name: "Keep" })).toContainText("no output rows");
  await getStep(page, "Keep").click();
  await showPane(page, "Data");
  await expect(getColumnCells(page, "Input", 0)).toHaveText(["1", "2", "3"]);
  await getSettingInput(page, "Value").fill("1");
  await expect(page.getByText("from before your last edit")).toBeVisible();
});

test("a failed run names the step and the value", async ({ page, server }) => {
  server.write("in.csv", "n\n1\ntwo\n");
  server.write(
    "a.ktr",
    buildTransformation([buildCsvInput("Read", "in.csv", ["n:Integer"]), buildGreaterThanFilter("Keep", "n", 0)]),
  );
  await page.goto(server.buildUrl({ file: "a.ktr" }));
  await getButton(page, "Run").click();
  await expect(getRunStatus(page)).toHaveText("Failed");
  await expect(page.getByRole("tabpanel").getByRole("alert")).toContainText(/Read: .*"two"/);
  await saveScreenshots(page, "failed");
});

test("a job shows each entry's status, and its counts of rows read and written", async ({ page, server }) => {
  server.write("a.ktr", buildTransformation(buildSequenceSteps(3)));
  server.write("a.kjb", buildJob({ Count: "a.ktr" }));
  await page.goto(server.buildUrl({ file: "a.kjb" }));
  await getButton(page, "Run").click();
  await expect(getRunStatus(page)).toHaveText("Succeeded");
  await expect(page.getByRole("row", { name: "Count" }).getByRole("img", { name: "finished" })).toBeVisible();
  expect(await readWrittenCount(page, "Count")).toBe(3);
  await expect(getStep(page, "Count").locator(".count")).toHaveText("3 read · 3 written");
  await saveScreenshots(page, "job");
});

test("a job's failure names the called file, step and field after a restart", async ({ page, server }) => {
  server.write("in.csv", "n\ntwo\n");
  server.write(
    "a.ktr",
    buildTransformation([
      buildCsvInput("Read orders", "in.csv", ["n:Integer"]),
      buildGreaterThanFilter("Keep", "n", 0),
    ]),
  );
  server.write("a.kjb", buildJob({ Count: "a.ktr" }));
  await page.goto(server.buildUrl({ file: "a.kjb" }));
  await getButton(page, "Run").click();
  await expect(getRunStatus(page)).toHaveText("Failed");
  await expect(getStep(page, "Count").locator(".count")).toHaveText("failed");

  await server.kill();
  await server.start();
  await page.goto(server.buildUrl({ file: "a.kjb" }));
  await (await showPane(page, "History")).getByRole("row", { name: "Failed" }).click();
  const failure = page.getByRole("tabpanel").getByRole("alert");
  await expect(failure).toContainText(/"test" failed at "Read orders": .*field "n": "two" is not an Integer/);
  await saveScreenshots(page, "job-failure-from-history");
});

test("a run from the history is labelled as earlier, and the active run's controls still work", async ({
  page,
  server,
}) => {
  server.write("a.ktr", buildTransformation(buildSequenceSteps(3)));
  const otherTab = await page.context().newPage();
  await otherTab.goto(server.buildUrl({ file: "a.ktr" }));
  await getButton(otherTab, "Run").waitFor();
  await page.goto(server.buildUrl({ file: "a.ktr", step: "Generate" }));
  await getButton(page, "Run").click();
  await expect(getRunStatus(page)).toHaveText("Succeeded");
  await getSettingInput(page, "Limit").fill("100000000000000");
  await getButton(page, "Run").click();
  await getButton(page, "Pause").click();
  await expect(getRunStatus(page)).toHaveText("Paused");

  await (await showPane(page, "History")).getByRole("row", { name: "Succeeded" }).click();
  await getStep(page, "Number").click();
  await showPane(page, "Data");
  await expect(getColumnCells(page, "Output", 0)).toHaveText(["1", "2", "3"]);
  await expect(page.getByText("This is an earlier run")).toBeVisible();
  await expect(page.getByText("from before your last edit")).toBeVisible();
  await saveScreenshots(page, "earlier-run");
  await page.keyboard.press("F9");
  await getButton(otherTab, "Run").click();
  await expect(getRunStatus(otherTab)).toHaveText("Paused");

  await getButton(page, "Stop").click();
  await expect(getButton(page, "Run")).toBeVisible();
  const history = await showPane(page, "History");
  await expect(history.getByRole("row")).toHaveText([/Result/, /Stopped/, /Succeeded/]);
  await showPane(page, "Metrics");
  await getButton(page, "Show the latest run").click();
  await expect(getRunStatus(page)).toHaveText("Stopped");
});

test("a reload retains the parameters and the finished run's metrics, log and rows", async ({ page, server }) => {
  const parameters = ["ROWS", "DB_PASSWORD"].map((name) => `<parameter>${renderTags({ name })}</parameter>`);
  const logStep = {
    name: "Note",
    type: "WriteToLog",
    settings: renderTags({ loglevel: "log_level_basic", logmessage: "hi" }),
  };
  const infoXml = `<parameters>${parameters.join("")}</parameters>`;
  server.write(
    "a.ktr",
    buildTransformation([...buildSequenceSteps("${ROWS}"), logStep, buildGreaterThanFilter("Keep", "n", 0)], {
      infoXml,
    }),
  );
  await page.goto(server.buildUrl({ file: "a.ktr", step: "Keep" }));
  await getButton(page, "Run").click();
  const dialog = page.getByRole("dialog");
  await dialog.getByLabel("ROWS").fill("3");
  await dialog.getByLabel("DB_PASSWORD").fill("swordfish");
  await page.keyboard.press("Enter");
  await expect(getRunStatus(page)).toHaveText("Succeeded");
  await getSettingInput(page, "Value").fill("1");

  await page.reload();
  await expect(getRunStatus(page)).toHaveText("Succeeded");
  await expect.poll(() => readWrittenCount(page, "Number")).toBe(3);
  await expect((await showPane(page, "Log")).getByRole("listitem").filter({ hasText: "hi" })).toHaveCount(3);
  await showPane(page, "Data");
  await expect(getColumnCells(page, "Output", 0)).toHaveText(["1", "2", "3"]);
  await expect(page.getByText("from before your last edit")).toBeVisible();
  await getButton(page, "Run").click();
  await expect(dialog.getByLabel("ROWS")).toHaveValue("3");
  await expect(dialog.getByLabel("DB_PASSWORD")).toHaveValue("swordfish");
  expect(await page.evaluate(() => JSON.stringify([sessionStorage, localStorage]))).not.toContain("swordfish");

  await getButton(dialog, "Cancel").click();
  await getButton(page, "Close a.ktr").click();
  await Promise.all([page.waitForResponse(/run-options\/write/), getButton(dialog, "Discard my changes").click()]);
  await Promise.all([page.waitForResponse(/run-options\/write/), getButton(page, "a.ktr").click()]);
  await getButton(page, "Run").click();
  await expect(dialog.getByLabel("ROWS")).toHaveValue("");
});

test("rates exclude queued rows, and stay constant during a pause", async ({ page, server }) => {
  const delayStep = { name: "Wait", type: "Delay", settings: renderTags({ timeout: 20, scaletime: "milliseconds" }) };
  const maxRate = 1000 / 20;
  server.write("a.ktr", buildTransformation([...buildSequenceSteps(1e14), delayStep]));
  await page.goto(server.buildUrl({ file: "a.ktr" }));
  await getButton(page, "Run").click();
  await expect.poll(() => readWrittenCount(page, "Wait")).toBeGreaterThan(40);
  await saveScreenshots(page, "rates");
  await getButton(page, "Pause").click();
  await expect(getRunStatus(page)).toHaveText("Paused");
  const waitForNextSecond = async () => {
    const getSeconds = async () => (await page.locator(".pane-bar > .numeric").innerText()).match(/(\d+)\.\d s/)?.[1];
    const startSeconds = await getSeconds();
    await expect.poll(getSeconds).not.toBe(startSeconds);
  };
  const listRates = async () => {
    const labels = await page.locator(".canvas .count").allTextContents();
    const cells = await page.locator(".metrics tbody td:nth-last-child(2)").allTextContents();
    return [...cells, ...labels.flatMap((label) => label.match(/\S+(?=\/s)/) ?? [])].map(Number);
  };
  await waitForNextSecond();
  await waitForNextSecond();
  const rates = await listRates();
  expect(rates).toHaveLength(8);
  for (const rate of rates) expect(rate > 0 && rate <= maxRate, String(rates)).toBe(true);
  await waitForNextSecond();
  expect(await listRates()).toEqual(rates);
});

test("a run that Samovar 0.1.0 stored opens from the history", async ({ page, server }) => {
  server.write("a.ktr", buildTransformation(buildSequenceSteps(3)));
  await server.kill();
  const dataDirectory = join(server.home, "data");
  rmSync(dataDirectory, { recursive: true });
  mkdirSync(dataDirectory);
  const database = new DatabaseSync(join(dataDirectory, "history.sqlite"));
  database.exec(`CREATE TABLE runs (id INTEGER PRIMARY KEY AUTOINCREMENT, file TEXT NOT NULL, started INTEGER NOT NULL,
    server TEXT NOT NULL, summary TEXT NOT NULL, steps TEXT NOT NULL DEFAULT '[]', moments TEXT NOT NULL DEFAULT '[]');
    PRAGMA user_version = 1`);
  const startTime = Date.now();
  database.prepare("INSERT INTO runs VALUES (1, ?, ?, 'x1Y2z3', ?, ?, ?)").run(
    realpathSync(server.resolvePath("a.ktr")),
    startTime,
    `{"id":1,"started":${startTime},"state":{"Ended":{"status":"ok","failures":[],"elapsed_ms":500}},
      "parameters":[["DAY","monday"]],"unsaved":false}`,
    `[{"name":"Number","state":"finished","elapsed_ms":500,"busy_ms":2,"sent":[],
      "counters":{"input":0,"output":0,"read":42,"written":42,"updated":0,"rejected":0}}]`,
    `[{"elapsed_ms":0,"entered":0,"arrived":0},{"elapsed_ms":500,"entered":42,"arrived":42}]`,
  );
  database.close();
  await server.start();
  await page.goto(server.buildUrl({ file: "a.ktr" }));
  await (await showPane(page, "History")).getByRole("row", { name: "DAY=monday" }).click();
  await expect(page.getByRole("row", { name: "Number" }).getByRole("cell")).toHaveText(["42", "42", "84", "2 ms"]);
});
