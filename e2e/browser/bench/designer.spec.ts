import type { Page } from "@playwright/test";
import { getStepCenter, offsetPoint, openFile } from "../support/canvas";
import { buildDataGrid, buildGreaterThanFilter, buildTransformation, renderTags, type Step } from "../support/ktr";
import { findStep, getButton, getSettingInput } from "../support/page";
import { test } from "../support/test";

const STEPS_PER_ROW = 40;
/** BENCH_ROUNDS scales the benchmark down. */
const ROUND_COUNT = Number(process.env.BENCH_ROUNDS ?? 60);
const LOAD_ROUND_COUNT = Math.ceil(ROUND_COUNT / 9);

test.use({ viewport: { width: 1920, height: 1080 } });

/**
 * Builds a chain in a serpentine layout, with 20% more hops than steps. Every step receives the first step's fields.
 */
function buildLargeTransformation(stepCount: number): string {
  const renderField = (values: Record<string, string>) => `<field>${renderTags(values)}</field>`;
  const stepBuilders: ((name: string) => Step)[] = [
    (name) => buildGreaterThanFilter(name, "id", 1),
    (name) => ({ name, type: "SortRows", settings: `<fields>${renderField({ name: "id", ascending: "Y" })}</fields>` }),
    (name) => ({
      name,
      type: "StringOperations",
      settings: `<fields>${renderField({ in_stream_name: "city" })}</fields>`,
    }),
    (name) => ({ name, type: "WriteToLog", settings: `<fields>${renderField({ name: "city" })}</fields>` }),
    (name) => ({ name, type: "Dummy" }),
  ];
  const source = buildDataGrid("Step 0", ["id:Integer", "city", "street", "day:Date", "price:Number", "note"], []);
  const steps = Array.from({ length: stepCount }, (_, index) =>
    index ? stepBuilders[(index - 1) % stepBuilders.length](`Step ${index}`) : source,
  );
  const bypassHops = steps
    .filter((_, index) => index % 5 === 2 && index + 2 < stepCount)
    .map(
      ({ name }, bypassIndex) =>
        `<hop>${renderTags({ from: name, to: `Step ${bypassIndex * 5 + 4}`, enabled: "Y" })}</hop>`,
    );
  let positionedCount = 0;
  const renderNextPosition = () => {
    const row = Math.floor(positionedCount / STEPS_PER_ROW);
    const column = positionedCount++ % STEPS_PER_ROW;
    return renderTags({ xloc: 144 * (row % 2 ? STEPS_PER_ROW - 1 - column : column), yloc: 112 * row });
  };
  return buildTransformation(steps)
    .replace(/<xloc>.*?<\/yloc>/g, renderNextPosition)
    .replace("</order>", `${bypassHops.join("\n")}</order>`);
}

/**
 * Prints statistics of the main thread's CPU time for `roundCount` calls of `action`, including the resulting frames.
 */
async function measureCpuTime(
  page: Page,
  label: string,
  action: (round: number) => Promise<void>,
  roundCount = ROUND_COUNT,
): Promise<void> {
  const cdpSession = await page.context().newCDPSession(page);
  await cdpSession.send("Performance.enable", { timeDomain: "threadTicks" });
  const readTaskDuration = async () => {
    const { metrics } = await cdpSession.send("Performance.getMetrics");
    return (metrics.find(({ name }) => name === "TaskDuration")?.value ?? Number.NaN) * 1000;
  };
  const times: number[] = [];
  for (let round = 1; round <= roundCount; round++) {
    const startDuration = await readTaskDuration();
    await action(round);
    await page.waitForTimeout(60);
    times.push((await readTaskDuration()) - startDuration);
  }
  await cdpSession.detach();
  const mean = times.reduce((sum, time) => sum + time) / roundCount;
  const [median, max] = [roundCount >> 1, roundCount - 1].map((rank) => times.sort((a, b) => a - b)[rank].toFixed(1));
  console.log(`${label}: mean ${mean.toFixed(1)} ms, median ${median} ms (target 8), worst ${max} ms (target 16)`);
}

test("drag, pan and keystroke latency with 1,000 steps", async ({ page, server }) => {
  test.setTimeout(300_000);
  await openFile(page, server, buildLargeTransformation(1000));
  for (const view of ["at 100%", "at 80%", "as it opens, with all in view"]) {
    await findStep(page, "Step 501");
    if (view === "at 80%") await getButton(page, "Zoom out").click();
    let origin = await getStepCenter(page, "Step 501");
    if (view.endsWith("with all in view")) {
      await getButton(page, "Fit to view").click();
      const selectionBox = await page.locator(".canvas .outline .selected").boundingBox();
      if (selectionBox) origin = offsetPoint(selectionBox, selectionBox.width / 2, selectionBox.height / 2);
    }
    const computeOffset = (round: number) => (round % 30 < 15 ? round % 30 : 30 - (round % 30));
    await page.mouse.move(origin.x, origin.y);
    await page.mouse.down();
    await measureCpuTime(page, `drag ${view}`, (round) =>
      page.mouse.move(origin.x + 20 * computeOffset(round), origin.y + 9 * computeOffset(round)),
    );
    await measureCpuTime(page, `drop ${view}`, () => page.mouse.up(), 1);
    // The check and the autosave that follow the drop would otherwise count as a pan.
    await page.waitForTimeout(1000);
    await measureCpuTime(page, `pan ${view}`, (round) =>
      page.mouse.wheel(...((round <= ROUND_COUNT / 2 ? [24, 12] : [-24, -12]) as [number, number])),
    );
  }

  const pressNextKey = (round: number) => page.keyboard.press(round % 10 < 5 ? "Backspace" : "7");
  await findStep(page, "Step 501");
  await getSettingInput(page, "Value").fill("123456");
  await measureCpuTime(page, "keystroke in a filter's value", pressNextKey);
  await findStep(page, "Step 0");
  await getSettingInput(page, "Name, row 6").fill("note77777");
  await measureCpuTime(page, "keystroke in the name of a field that reaches every step", pressNextKey);
  await measureCpuTime(page, "the same, with the check of all steps that follows a pause", async (round) => {
    await pressNextKey(round);
    await page.waitForTimeout(300);
  });
});

test("time from navigation until a 50-step file is drawn and accepts input", async ({ browser, server }) => {
  server.write(
    "a.ktr",
    buildLargeTransformation(50).replace(/<xloc>(\d+)/g, (_, x) => `<xloc>${x / 4}`),
  );
  const times: Record<string, number[]> = { "first visit": [], "later visit": [] };
  let transferredBytes = 0;
  for (let round = 0; round < LOAD_ROUND_COUNT; round++) {
    const page = await browser.newPage({ viewport: { width: 1920, height: 1080 } });
    await page.addInitScript(() => {
      const observer = new MutationObserver(() => {
        if (document.querySelectorAll(".step").length < 50) return;
        observer.disconnect();
        requestAnimationFrame(() => setTimeout(() => document.body.setAttribute("data-drawn", `${performance.now()}`)));
      });
      observer.observe(document, { subtree: true, childList: true });
    });
    for (const samples of Object.values(times)) {
      await page.goto("about:blank");
      await page.goto(server.buildUrl({ file: "a.ktr" }));
      samples.push(Number(await page.locator("body[data-drawn]").getAttribute("data-drawn")));
      const listTransferSizes = () =>
        (performance.getEntries() as PerformanceResourceTiming[]).map((entry) => entry.transferSize ?? 0);
      transferredBytes = Math.max(
        transferredBytes,
        (await page.evaluate(listTransferSizes)).reduce((sum, size) => sum + size),
      );
    }
    await page.close();
  }
  for (const [visit, samples] of Object.entries(times)) {
    console.log(`${visit}: median ${samples.sort((a, b) => a - b)[samples.length >> 1].toFixed(0)} ms (target 300)`);
  }
  console.log(`loaded: ${(transferredBytes / 1e6).toFixed(2)} MB`);
});
