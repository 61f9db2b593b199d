// biome-ignore-all lint/suspicious/noTemplateCurlyInString: Kettle variables
import { DatabaseSync } from "node:sqlite";
import type { Locator } from "@playwright/test";
import {
  chooseOption,
  dragMouse,
  getCenter,
  getStepCenter,
  offsetPoint,
  openFile,
  type Point,
  saveFile,
} from "../support/canvas";
import { buildDataGrid, buildTransformation, renderTags } from "../support/ktr";
import { findStep, getButton, getSettingInput, getSettingsPanel, getStep } from "../support/page";
import { expect, saveScreenshots, test } from "../support/test";

async function measureBox(locator: Locator): Promise<{ width: number; height: number }> {
  return (await locator.boundingBox()) ?? { width: 0, height: 0 };
}

test("a large job opens fitted and readable, and the files or the palette can fill the sidebar", async ({
  page,
  server,
}) => {
  const names = Array.from({ length: 20 }, (_, index) => `Load internationalisation table ${index}`);
  const renderEntry = (name: string, xloc: number, yloc: number) =>
    `<entry>${renderTags({ name, type: "SUCCESS", xloc, yloc, draw: "Y" })}</entry>`;
  const entries = names.map((name, index) => renderEntry(name, 160 * (index % 10), 128 * Math.floor(index / 10)));
  const hops = names.map((from) =>
    renderTags({ from, to: "Alert", enabled: "Y", evaluation: "N", unconditional: "N" }),
  );
  for (let index = 0; index < 60; index++) server.write(`file-${index}.ktr`, buildTransformation([]));
  const entriesXml = entries.join("") + renderEntry("Alert", 720, 480);
  const xml = `<job><entries>${entriesXml}</entries><hops><hop>${hops.join("</hop><hop>")}</hop></hops></job>`;
  await openFile(page, server, xml, "a.kjb");

  for (const name of [names[0], names[19], "Alert"]) await expect(getStep(page, name)).toBeInViewport({ ratio: 1 });
  await expect(getStep(page, names[0]).locator(".step-name")).toHaveText(["Load", /^internationalisation/, /0$/]);
  await expect(page.locator(".hop .pill")).toHaveText(["20 × fail"]);
  await getStep(page, names[3]).locator(".tile").click();
  await expect(page.locator(".hop.traced")).toHaveCount(1);
  await expect(page.getByRole("tabpanel")).toHaveCount(0);
  expect((await measureBox(page.locator(".canvas"))).height).toBeGreaterThan(620);
  await saveScreenshots(page, "large-job");

  await getButton(page, "More room for files").click();
  await page.reload();
  await expect(page.locator(".palette-list")).toBeHidden();
  await expect(page.locator(".file-row").nth(21)).toBeInViewport({ ratio: 1 });
  for (let clickCount = 0; clickCount < 2; clickCount++) await getButton(page, "More room for steps").click();
  expect((await measureBox(page.locator(".palette-list"))).height).toBeGreaterThan(600);
});

test("code and grids open wide beside the data, and each step type keeps its width", async ({ page, server }) => {
  const calculation = renderTags({ field_name: "sum", calc_type: "ADD", field_a: "n", field_b: "n" });
  const definition = renderTags({ class_type: "TRANSFORM_CLASS", class_name: "Scorer", class_source: "int a = 1;" });
  const steps = [
    buildDataGrid("Rows", ["n:Integer"], [["2"]]),
    { name: "Add", type: "Calculator", settings: `<calculation>${calculation}</calculation>` },
    { name: "Idle", type: "Dummy" },
    {
      name: "Java",
      type: "UserDefinedJavaClass",
      settings: `<definitions><definition>${definition}</definition></definitions>`,
    },
  ];
  await openFile(page, server, buildTransformation(steps));
  const panel = getSettingsPanel(page);
  const measureWidth = async () => Math.round((await measureBox(panel)).width);

  await findStep(page, "Java");
  await expect(panel.locator(".row-name")).toHaveText("Scorer");
  await expect(panel.locator(".cm-line span").first()).toHaveText("int");
  expect((await measureBox(panel.locator("code-editor"))).width).toBeGreaterThan(600);

  await findStep(page, "Add");
  await getButton(page, "Preview").click();
  await expect(page.getByRole("grid", { name: "Output" }).getByRole("gridcell").last()).toHaveText("4.0");
  for (const label of ["A, row 1", "B, row 1"]) await expect(getSettingInput(page, label)).toBeInViewport({ ratio: 1 });
  await saveScreenshots(page, "wide-editor");
  const splitter = await getCenter(page.getByRole("separator", { name: "Resize the settings" }));
  await dragMouse(page, splitter, { x: 1280 - 500, y: splitter.y });
  await findStep(page, "Idle");
  expect(await measureWidth()).toBe(350);
  await page.reload();
  await findStep(page, "Add");
  expect(await measureWidth()).toBe(500);
});

test("the file picker writes a portable path, and Get fields resolves upstream schemas", async ({ page, server }) => {
  server.write("data/out.txt", "");
  const database = new DatabaseSync(server.resolvePath("data/shop.sqlite"));
  database.exec("create table orders (id integer, city text); insert into orders values (1, 'Riga')");
  database.close();
  const connections = [
    renderTags({ name: "shop", type: "SQLITE", database: server.resolvePath("data/shop.sqlite") }),
    renderTags({ name: "erp", type: "ORACLE", database: "/erp" }),
  ];
  const renderQuery = (sql: string) => renderTags({ connection: "shop", sql });
  const steps = [
    { name: "Read", type: "TableInput", settings: renderQuery("select * from orders") },
    { name: "Sort", type: "SortRows" },
    { name: "Join", type: "DBJoin", settings: renderQuery("select city as town from orders") },
    { name: "Write", type: "TextFileOutput", settings: `<file>${renderTags({ extention: "txt" })}</file>` },
  ];
  const rootXml = connections.map((connection) => `<connection>${connection}</connection>`).join("");
  await openFile(page, server, buildTransformation(steps, { rootXml }), "etl/a.ktr");
  const panel = getSettingsPanel(page);
  await panel.getByRole("button", { name: "erp" }).click();
  await expect(panel.getByLabel("Connect by service name")).toBeChecked();
  await expect(panel.getByLabel("Connect by service name")).toBeVisible();

  for (const [step, lastField] of [
    ["Sort", "city"],
    ["Write", "town"],
  ]) {
    await findStep(page, step);
    await getButton(panel, "Get fields").click();
    await expect(panel.getByRole("grid").getByRole("row").last().locator("input").first()).toHaveValue(lastField);
  }
  await getButton(panel, "Browse the workspace").click();
  for (const name of ["..", "data", "out.txt"]) await chooseOption(page, name);
  expect(await saveFile(page, server, "etl/a.ktr")).toContain("${Internal.Entry.Current.Directory}/../data/out<");
});

test.describe("with a touch screen", () => {
  test.use({ hasTouch: true });

  test("a finger drags a step or pans, and two fingers zoom", async ({ page, server }) => {
    await openFile(page, server, buildTransformation(["a", "b"].map((name) => ({ name, type: "Dummy" }))));
    const cdpSession = await page.context().newCDPSession(page);
    const dragFingers = async (from: Point[], to: Point[]) => {
      for (const [type, points] of [
        ["touchStart", from],
        ["touchMove", to],
        ["touchEnd", []],
      ] as const) {
        const touchPoints = points.map((point, id) => ({ ...point, id }));
        await cdpSession.send("Input.dispatchTouchEvent", { type, touchPoints });
      }
    };
    const origin = await getStepCenter(page, "b");
    await dragFingers([origin], [offsetPoint(origin, 40, 75)]);
    expect(await saveFile(page, server)).toContain("<xloc>256</xloc><yloc>160<");

    const initialCenter = await getStepCenter(page, "a");
    const emptyPoint = offsetPoint(initialCenter, 0, -150);
    await dragFingers([emptyPoint], [offsetPoint(emptyPoint, 0, 50)]);
    await expect.poll(async () => (await getStepCenter(page, "a")).y).toBeCloseTo(initialCenter.y + 50, 0);
    await dragFingers([emptyPoint, offsetPoint(emptyPoint, 100, 0)], [emptyPoint, offsetPoint(emptyPoint, 150, 0)]);
    await expect(page.getByTitle("Zoom to 100%")).toHaveText("150%");
  });
});
