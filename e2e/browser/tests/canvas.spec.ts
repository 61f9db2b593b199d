import {
  chooseOption,
  clickPoint,
  dragMouse,
  getCenter,
  getPortCenter,
  getStepCenter,
  listHops,
  offsetPoint,
  openFile,
  pasteText,
  saveFile,
  typeWithIme,
} from "../support/canvas";
import {
  buildCsvInput,
  buildDataGrid,
  buildGreaterThanFilter,
  buildSequenceSteps,
  buildTransformation,
  type Step,
} from "../support/ktr";
import { getButton, getSettingInput, getSettingsPanel, getStep, runPaletteCommand } from "../support/page";
import { expect, saveScreenshots, test } from "../support/test";

const buildDummySteps = (...names: string[]): Step[] => names.map((name) => ({ name, type: "Dummy" }));
const buildWithoutHops = (steps: Step[]): string => buildTransformation(steps).replace(/<hop>.*<\/hop>/gs, "");

test("dragging snaps to the grid, changes only the step's coordinates, and is one undo entry", async ({
  page,
  server,
}) => {
  const originalXml = buildTransformation(buildDummySteps("a", "b"));
  await openFile(page, server, originalXml);
  const origin = await getStepCenter(page, "b");
  await dragMouse(page, origin, offsetPoint(origin, 40, 75));
  expect(await saveFile(page, server)).toBe(
    originalXml.replace("<xloc>224</xloc><yloc>96<", "<xloc>256</xloc><yloc>160<"),
  );
  await page.keyboard.press("ControlOrMeta+z");
  expect(await saveFile(page, server)).toBe(originalXml);
  await getButton(page, "Redo").click();
  expect(await saveFile(page, server)).toContain("<yloc>160<");
});

test("the wheel pans, Ctrl+wheel zooms, and the minimap and Fit restore the view", async ({ page, server }) => {
  await openFile(page, server, buildTransformation(buildDummySteps("a", "b")));
  const initialCenter = await getStepCenter(page, "a");
  await page.mouse.move(initialCenter.x, initialCenter.y);
  await page.mouse.wheel(0, 60);
  await expect.poll(async () => (await getStepCenter(page, "a")).y).toBeCloseTo(initialCenter.y - 60, 0);
  await page.keyboard.down("Control");
  await page.mouse.wheel(0, -100);
  await page.keyboard.up("Control");
  await expect(page.getByTitle("Zoom to 100%")).toHaveText("122%");
  await page.mouse.wheel(3000, 0);
  await expect(getStep(page, "a")).toHaveCount(0);
  await page.getByRole("img", { name: "Minimap" }).click();
  await expect(getStep(page, "a")).toBeInViewport();
  await getButton(page, "Fit to view").click();
  expect(await getStepCenter(page, "a")).toEqual(initialCenter);
});

test("a selection rectangle and Shift+click select several steps, which align and move together", async ({
  page,
  server,
}) => {
  await openFile(
    page,
    server,
    buildTransformation(buildDummySteps("a", "b", "c")).replace("224</xloc><yloc>96", "224</xloc><yloc>160"),
  );
  await dragMouse(page, offsetPoint(await getStepCenter(page, "a"), -50, -50), await getStepCenter(page, "b"));
  await expect(getSettingsPanel(page).getByRole("heading")).toHaveText("2 selected");
  await getStep(page, "c").click({ modifiers: ["Shift"] });
  await saveScreenshots(page, "several");
  await getButton(page, "Align in a row").click();
  await page.locator(".canvas").press("Shift+ArrowDown");
  expect((await saveFile(page, server)).match(/<yloc>\d+/g)).toEqual(Array(3).fill("<yloc>112"));
});

test("steps are copied as Spoon's XML, between tabs too", async ({ page, server }) => {
  server.write("other.ktr", buildTransformation(buildDummySteps("a")));
  await openFile(page, server, buildTransformation(buildDummySteps("a", "b", "c")));
  await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  await dragMouse(page, offsetPoint(await getStepCenter(page, "a"), -50, -50), await getStepCenter(page, "b"));
  await page.keyboard.press("ControlOrMeta+x");
  await expect(page.locator(".step")).toHaveCount(1);
  expect(await page.evaluate(() => navigator.clipboard.readText())).toContain("<transformation-steps>");

  await page.getByRole("navigation", { name: "Files" }).getByText("other.ktr").click();
  await clickPoint(page, offsetPoint(await getStepCenter(page, "a"), -100, 100));
  await page.keyboard.press("ControlOrMeta+v");
  expect(listHops(await saveFile(page, server, "other.ktr"))).toEqual(["a 2>b"]);

  await page.locator(".canvas").focus();
  await pasteText(page, "not steps");
  await expect(page.locator(".toast")).toContainText("contains no Samovar or Spoon steps");
});

test("dropping a step on a hop inserts it, and deleting it reconnects its neighbours", async ({ page, server }) => {
  const filter = buildGreaterThanFilter("filter", "n", 1);
  filter.settings += "<send_true_to>kept</send_true_to>";
  const originalXml = buildTransformation([filter, ...buildDummySteps("kept")]);
  await openFile(page, server, originalXml);
  await page.getByLabel("Search steps").fill("排序记录");
  await dragMouse(page, await getCenter(getButton(page, "Sort rows")), await getCenter(page.locator(".hop .line")));
  const xmlAfterInsert = await saveFile(page, server);
  expect(listHops(xmlAfterInsert)).toEqual(["filter>Sort rows", "Sort rows>kept"]);
  expect(xmlAfterInsert).toContain("<send_true_to>Sort rows<");
  await page.locator(".canvas").press("Delete");
  expect(await saveFile(page, server)).toBe(originalXml);
});

test("a new hop prompts for its kind, and updates the matching step setting", async ({ page, server }) => {
  const steps = [
    buildCsvInput("read", "in.csv", ["n"]),
    buildGreaterThanFilter("filter", "n", 1),
    { name: "lookup", type: "StreamLookup" },
  ];
  await openFile(page, server, buildWithoutHops(steps));
  await dragMouse(page, await getPortCenter(page, "read"), await getStepCenter(page, "filter"));
  await dragMouse(page, await getPortCenter(page, "filter"), await getStepCenter(page, "lookup"));
  await saveScreenshots(page, "hop-menu");
  await chooseOption(page, "Send false rows to");
  await page.getByRole("dialog").getByRole("option").nth(1).click();

  await dragMouse(page, await getPortCenter(page, "read"), offsetPoint(await getStepCenter(page, "filter"), 0, 110));
  await page.getByRole("dialog").getByRole("combobox").fill("dummy");
  await page.keyboard.press("Enter");
  await chooseOption(page, "Rejected rows");
  await expect(page.locator(".hop .pill")).toHaveText(["false, lookup", "error"]);
  const savedXml = await saveFile(page, server);
  expect(savedXml).toMatch(/<send_false_to>lookup<.*<from>filter<\/from>/s);
  expect(savedXml).toMatch(/<source_step>read<\/source_step>\s*<target_step>Dummy/);

  await clickPoint(page, await getCenter(page.locator(".hop.error .pill")));
  await saveScreenshots(page, "hop");
  await getSettingsPanel(page).getByLabel("Copy rows to all hops").check();
  await expect(page.locator(".hop.copy")).toHaveCount(2);
  await getSettingInput(page, "Enabled").uncheck();
  await expect(page.locator(".hop.disabled")).toHaveText("off");
  expect(await saveFile(page, server)).not.toContain("<source_step>");
});

test("a switch's cases are added by drawing hops", async ({ page, server }) => {
  await openFile(page, server, buildWithoutHops([{ name: "switch", type: "SwitchCase" }, ...buildDummySteps("north")]));
  await dragMouse(page, await getPortCenter(page, "switch"), await getStepCenter(page, "north"));
  await chooseOption(page, "A new row");
  await getStep(page, "switch").click();
  await getSettingInput(page, "Value, row 1").fill("N");
  await expect(page.locator(".hop.case")).toHaveText("N");
});

test("steps can be added, renamed, navigated, connected and found by keyboard", async ({ page, server }) => {
  await openFile(page, server, buildTransformation(buildDummySteps("start")));
  await page.locator(".canvas").press("ArrowRight");
  await page.keyboard.type("sort r");
  await saveScreenshots(page, "add-step");
  await page.keyboard.press("Enter");
  await page.keyboard.press("F2");
  await typeWithIme(page, "paixu", "排序");
  await page.keyboard.press("Enter");
  await page.keyboard.type("dummy\n");
  await page.keyboard.press("ControlOrMeta+f");
  await page.keyboard.type("start\n");
  await page.keyboard.press("ControlOrMeta+j");
  await page.keyboard.type("dummy (\n\n");
  await page.keyboard.press("ArrowRight");
  await expect(getSettingInput(page, "Name")).toHaveValue("排序");
  await page.keyboard.press("Alt+ArrowDown");
  await page.keyboard.press("Delete");
  expect(listHops(await saveFile(page, server))).toEqual(["start>排序", "start>Dummy (do nothing)"]);
});

test("overlapping steps get an automatic layout, which is saved only on request", async ({ page, server }) => {
  await openFile(page, server, buildTransformation(buildDummySteps("a", "b", "c")).replace(/loc>\d+/g, "loc>0"));
  expect((await getStepCenter(page, "c")).x).toBeGreaterThan((await getStepCenter(page, "b")).x + 100);
  await expect(getButton(page, "Saved")).toBeVisible();
  await saveScreenshots(page, "piled");
  await getButton(page, "Keep this layout").click();
  expect((await saveFile(page, server)).match(/<xloc>\d+/g)).toEqual(["<xloc>64", "<xloc>208", "<xloc>352"]);
});

test("HTML in names and notes is escaped", async ({ page, server }) => {
  const name = "<img src=x>";
  await openFile(page, server, buildTransformation(buildDummySteps(name, "b")));
  await getStep(page, name).click({ button: "right" });
  await saveScreenshots(page, "menu");
  await page.keyboard.press("Escape");
  await runPaletteCommand(page, "Add a note");
  await page.keyboard.type("<b>注意</b>");
  await expect(page.getByRole("note")).toHaveText("<b>注意</b>");
  await page.keyboard.press("ControlOrMeta+k");
  await saveScreenshots(page, "commands");
  await page.keyboard.type("<img");
  await expect(page.getByRole("dialog").getByRole("option")).toContainText(name);
  await expect(page.locator("img[src=x], b")).toHaveCount(0);
});

test("problems are marked on steps as the user types", async ({ page, server }) => {
  await openFile(
    page,
    server,
    buildTransformation([buildDataGrid("rows", ["n:Integer"], [["1"]]), buildGreaterThanFilter("filter", "n", 1)]),
  );
  const badge = getStep(page, "filter").locator(".problem.error");
  await getStep(page, "filter").click();
  await expect(badge).toHaveCount(0);
  await getSettingInput(page, "Field").pressSequentially("x");
  await expect(badge).toBeVisible();
  await expect(getSettingsPanel(page).locator(".notice.error")).toContainText(/no field named/i);
  await saveScreenshots(page, "problem");
  await getSettingInput(page, "Name").fill("ROWS");
  await expect(getSettingsPanel(page).getByRole("alert")).toContainText("already named");
  await page.keyboard.press("Escape");
  await page.keyboard.press("ControlOrMeta+z");
  await expect(badge).toHaveCount(0);
});

test("row counts appear on steps and hops, and a step with no output is marked", async ({ page, server }) => {
  await openFile(
    page,
    server,
    buildTransformation([
      ...buildSequenceSteps(1200),
      buildGreaterThanFilter("none", "n", 5000),
      ...buildDummySteps("end"),
    ]),
  );
  await getButton(page, "Run").click();
  await expect(getStep(page, "Number").locator(".count")).toContainText("1,200");
  await expect(getStep(page, "none").locator(".count")).toHaveText("1,200 in, none out");
  await expect(page.locator(".hop .count")).toHaveText(["1,200", "1,200", "0"]);
});

test("a job renders its entries, and a new hop prompts for its condition", async ({ page, server }) => {
  const renderEntry = (name: string, type: string, x: number, settingsXml = "") =>
    `<entry><name>${name}</name><type>${type}</type>${settingsXml}<xloc>${x}</xloc><yloc>64</yloc></entry>`;
  const entries = renderEntry("go", "SPECIAL", 0, "<start>Y</start>") + renderEntry("send", "FTP_PUT", 160);
  await openFile(page, server, `<job><name>job</name><entries>${entries}</entries><hops></hops></job>`, "test.kjb");
  await expect(getStep(page, "send")).toContainText("Put a file with FTP");
  await dragMouse(page, await getPortCenter(page, "go"), await getStepCenter(page, "send"));
  await clickPoint(page, await getPortCenter(page, "send"));
  await page.keyboard.type("abort\n");
  await chooseOption(page, "On failure");
  await saveScreenshots(page, "job");
  expect((await saveFile(page, server, "test.kjb")).match(/<evaluation>.<|<unconditional>.</g)).toEqual([
    "<evaluation>Y<",
    "<unconditional>Y<",
    "<evaluation>N<",
    "<unconditional>N<",
  ]);
});
