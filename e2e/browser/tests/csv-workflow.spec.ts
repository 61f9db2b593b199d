import { execFileSync } from "node:child_process";
import { createReadStream, readFileSync, rmSync } from "node:fs";
import {
  addStep,
  getButton,
  getColumnCells,
  getRunStatus,
  getSettingInput,
  getSettingsPanel,
  getStep,
  readWrittenCount,
} from "../support/page";
import { binary } from "../support/server";
import { expect, saveScreenshots, test } from "../support/test";

const ROW_COUNT = 1_000_000;

test("a transformation built from an empty canvas has the same output in the web UI and the CLI", async ({
  page,
  server,
}) => {
  const lines = Array.from(
    { length: ROW_COUNT },
    (_, index) => `${index + 1};${["tea", "茶", "chai"][index % 3]};${index % 10}\n`,
  );
  server.write("orders.csv", `id;product;quantity\n${lines.join("")}`);
  await page.goto(server.buildUrl());
  await getButton(page, "New transformation").click();
  await page.keyboard.type("big-orders");
  await page.keyboard.press("Enter");

  await addStep(page, "CSV file input");
  await getSettingInput(page, "File").fill("orders.csv");
  await getButton(getSettingsPanel(page), "Get fields").click();
  await expect(getSettingInput(page, "Separator")).toHaveValue(";");

  await addStep(page, "Filter rows");
  await getSettingInput(page, "Field").fill("quantity");
  await getSettingInput(page, "Comparison").selectOption(">");
  await getSettingInput(page, "Value").fill("2");
  await getButton(page, "Preview").click();
  await expect(getColumnCells(page, "Output", 0).first()).toHaveText("4");
  await getSettingInput(page, "Value").fill("7");
  await expect(getColumnCells(page, "Output", 0).first()).toHaveText("9");
  await saveScreenshots(page, "journey");

  await addStep(page, "Text file output", /true/i);
  await getSettingInput(page, "File").fill("big");
  await expect(getStep(page, "Text file output")).toBeVisible();

  // The output is a FIFO, so backpressure limits the run's progress to what this test has read, on any machine.
  execFileSync("mkfifo", [server.resolvePath("big.txt")]);
  await getButton(page, "Run").click();
  const chunks: Buffer[] = [];
  const countsWhileRunning = new Set<number>();
  for await (const chunk of createReadStream(server.resolvePath("big.txt"))) {
    chunks.push(chunk);
    if (countsWhileRunning.size >= 3) continue;
    await page.waitForTimeout(150);
    const writtenCount = await readWrittenCount(page, "Text file output");
    if ((await getRunStatus(page).innerText()) === "Running") countsWhileRunning.add(writtenCount);
  }
  expect(countsWhileRunning.size).toBe(3);
  await expect(getRunStatus(page)).toHaveText("Succeeded");
  expect(await readWrittenCount(page, "Filter rows")).toBe(ROW_COUNT / 5);

  await page.keyboard.press("ControlOrMeta+s");
  await expect(getButton(page, "Saved")).toBeVisible();
  const webUiOutput = Buffer.concat(chunks);
  expect(webUiOutput.toString("utf8", 0, 40)).toMatch(/^id;product;quantity\r\n9;chai;8\r\n/);
  rmSync(server.resolvePath("big.txt"));
  execFileSync(binary, ["run", server.resolvePath("big-orders.ktr")], { env: server.environment, stdio: "ignore" });
  expect(readFileSync(server.resolvePath("big.txt")).equals(webUiOutput)).toBe(true);
});
