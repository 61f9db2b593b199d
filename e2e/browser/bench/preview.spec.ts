import { appendFileSync } from "node:fs";
import type { Page } from "@playwright/test";
import { buildCsvInput, buildGreaterThanFilter, buildTransformation } from "../support/ktr";
import { getButton, getColumnCells, getSettingInput, getStep } from "../support/page";
import { expect, test } from "../support/test";

const EDIT_COUNT = 21;
const FILE_BYTES = 1e9;
const COLUMNS = ["id:Integer", "customer:Integer", "day", "status", "product", "quantity:Integer", "price", "note"];

function writeOrders(path: string): void {
  const formatRow = (id: number) =>
    `${id},${id % 977},2025-03-${10 + (id % 19)},paid,Tea ${id % 41},${id % 9},${id % 90}.50,ok\n`;
  const block = Array.from({ length: 100_000 }, (_, id) => formatRow(id + 1)).join("");
  appendFileSync(path, `${COLUMNS.map((name) => name.split(":")[0]).join(",")}\n`);
  for (let bytes = 0; bytes < FILE_BYTES; bytes += block.length) appendFileSync(path, block);
}

/** Returns the milliseconds from the next `input` event to the frame after the output shows `text`. */
function measureOutputLatency(page: Page, selector: string, text: string): Promise<number> {
  const observeOutput = ([selector, text]: string[]) =>
    new Promise<number>((resolve) => {
      let startTime = 0;
      addEventListener("input", (event) => (startTime = event.timeStamp), { capture: true, once: true });
      const observer = new MutationObserver(() => {
        if (document.querySelector(`[role=grid][aria-label=Output] ${selector}`)?.textContent !== text) return;
        observer.disconnect();
        requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - startTime)));
      });
      observer.observe(document.body, { subtree: true, childList: true, characterData: true });
    });
  return page.evaluate(observeOutput, [selector, text]);
}

async function reportLatency(label: string, measureEdit: (round: number) => Promise<number>): Promise<void> {
  const times: number[] = [];
  for (let round = 1; round <= EDIT_COUNT; round++) times.push(await measureEdit(round));
  times.sort((a, b) => a - b);
  console.log(`${label}: median ${times[EDIT_COUNT >> 1].toFixed(0)} ms, worst ${times[EDIT_COUNT - 1].toFixed(0)} ms`);
}

test("latency from an edit to updated preview rows, with a 1 GB CSV file", async ({ page, server }) => {
  writeOrders(server.resolvePath("orders.csv"));
  const csvInput = buildCsvInput("Read", "orders.csv", COLUMNS);
  server.write("a.ktr", buildTransformation([csvInput, buildGreaterThanFilter("Keep", "id", 0)]));
  await page.goto(server.buildUrl({ file: "a.ktr", step: "Keep" }));
  await getButton(page, "Preview").click();
  await expect(getColumnCells(page, "Output", 0).first()).toHaveText("1");

  await reportLatency("a filter, whose input is cached", async (round) => {
    const latency = measureOutputLatency(page, "[role=gridcell]", String(round + 1));
    await getSettingInput(page, "Value").fill(String(round));
    return latency;
  });
  await getStep(page, "Read").click();
  const nameInput = getSettingInput(page, "Fields").locator("[data-cell='0-0'] input");
  await reportLatency("the reader, which opens the file again", async (round) => {
    const latency = measureOutputLatency(page, "strong", `id${round}`);
    await nameInput.fill(`id${round}`);
    return latency;
  });
});
