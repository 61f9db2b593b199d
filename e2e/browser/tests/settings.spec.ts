import type { Page } from "@playwright/test";
import { dragMouse, getCenter, openFile, pasteText, saveFile, typeWithIme } from "../support/canvas";
import { buildDataGrid, buildGreaterThanFilter, buildTransformation, renderTags } from "../support/ktr";
import { addStep, getButton, getSettingInput, getSettingsPanel, getStep } from "../support/page";
import { expect, saveScreenshots, test } from "../support/test";

const people = buildDataGrid("people", ["name", "age:Integer"], [["Ann", "31"]]);
const listTagValues = (xml: string, tag: string): string[] =>
  [...xml.matchAll(new RegExp(`<${tag}>(.*?)</${tag}>`, "g"))].map(([, text]) => text);
const getSuggestions = (page: Page) => getSettingsPanel(page).getByRole("listbox").getByRole("option");

test("every declared step has a form with help, and opening it changes no byte", async ({ page, server }) => {
  test.setTimeout(600_000);
  await openFile(page, server, buildTransformation([]));
  const families = page.locator(".palette details").filter({ hasNotText: "Kettle only" });
  for (const family of (await families.all()).slice(1)) await family.locator("summary").click();
  const typeButtons = await families.getByRole("button").all();
  expect(typeButtons.length).toBeGreaterThan(50);
  for (const typeButton of typeButtons) {
    await page.locator(".canvas").press("Escape");
    await typeButton.click();
    await expect(getSettingInput(page, "Name")).toHaveValue(await typeButton.innerText());
    await expect(getSettingsPanel(page).locator(".about")).toContainText(/[\w)]\.\s*XML$/);
    await expect(getSettingsPanel(page).locator("input[aria-description='']")).toHaveCount(0);
  }
  await saveFile(page, server);
  await page.locator(".canvas").press("Escape");
  for (const _ of typeButtons) await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  for (let tabCount = 0; tabCount < 20; tabCount++) await page.keyboard.press("Tab");
  await expect(getButton(page, "Saved")).toBeVisible();
});

test("a field picker suggests the input fields, and Get fields adds them all", async ({ page, server }) => {
  await openFile(page, server, buildTransformation([people, { name: "sort", type: "SortRows" }]));
  await getStep(page, "sort").click();
  await getButton(page, "Add a row to Sort by").click();
  await getSettingInput(page, "Field, row 1").click();
  await expect(getSuggestions(page)).toHaveText(["nameString", "ageInteger"]);
  await saveScreenshots(page, "picker");
  await page.keyboard.type("ag");
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  await getButton(page, "Get fields").click();
  expect(listTagValues(await saveFile(page, server), "name").slice(-3)).toEqual(["sort", "age", "name"]);
});

test("a grid supports keyboard navigation, reordering, and pasting from a spreadsheet", async ({ page, server }) => {
  await openFile(page, server, buildTransformation([people]));
  await getStep(page, "people").click();
  await getSettingInput(page, "Name, row 2").press("Enter");
  await expect(getSettingInput(page, "Name, row 3")).toBeFocused();
  await pasteText(page, "Name\tType\r\n城市\tstring\r\n<born>\tDATE\r\n");
  await expect(getSettingInput(page, "Type, row 4")).toHaveValue("Date");
  await pasteText(page, "x\tInteger\ny\tcolour\n");
  await expect(page.locator(".toast")).toContainText('"colour" in row 2');
  await expect(getSettingInput(page, "Name, row 3")).toHaveValue("城市");

  await page.keyboard.press("ArrowUp");
  await page.keyboard.press("Alt+ArrowUp");
  await expect(getSettingInput(page, "Name, row 1")).toHaveValue("age");
  await expect(getSettingInput(page, "age, row 1")).toHaveValue("31");
  await page.keyboard.press("ArrowRight");
  await expect(getSettingInput(page, "Type, row 1")).toBeFocused();
  const getRowHandleCenter = (row: number) => getCenter(getSettingsPanel(page).getByRole("rowheader").nth(row));
  await dragMouse(page, await getRowHandleCenter(2), await getRowHandleCenter(0));
  await getSettingInput(page, "<born>, row 1").fill("2001/01/01");
  await getSettingInput(page, "城市, row 1").focus();
  await typeWithIme(page, "beijing", "北京");
  await getSettingInput(page, "Name, row 3").press("Alt+Delete");
  await saveScreenshots(page, "grid");
  const savedXml = await saveFile(page, server);
  expect(listTagValues(savedXml, "name").slice(2)).toEqual(["城市", "age", "&lt;born&gt;"]);
  expect(listTagValues(savedXml, "item")).toEqual(["北京", "31", "2001/01/01"]);
});

test("a long grid renders only the visible rows, and scrolls on keyboard navigation", async ({ page, server }) => {
  const rows = Array.from({ length: 500 }, (_, row) => [String(row)]);
  await openFile(page, server, buildTransformation([buildDataGrid("rows", ["n"], rows)]));
  await getStep(page, "rows").click();
  await getSettingInput(page, "n, row 1").focus();
  for (let row = 0; row < 40; row++) await page.keyboard.press("ArrowDown");
  await expect(getSettingInput(page, "n, row 41")).toBeFocused();
  await expect(getSettingInput(page, "n, row 41")).toBeInViewport();
  expect(await getSettingsPanel(page).getByRole("row").count()).toBeLessThan(40);
});

test("a wide row also opens as a form", async ({ page, server }) => {
  await openFile(page, server, buildTransformation([people]));
  await getStep(page, "people").click();
  await getSettingInput(page, "Name, row 2").focus();
  await getButton(page, "Row 2 as a form").click();
  await getSettingInput(page, "Precision").fill("2");
  await expect(getSettingInput(page, "Precision, row 2")).toHaveValue("2");
  await saveScreenshots(page, "row-form");
});

test("a condition is built from comparisons and groups", async ({ page, server }) => {
  await openFile(page, server, buildTransformation([people, { name: "filter", type: "FilterRows" }]));
  await getStep(page, "filter").click();
  await getSettingInput(page, "Field").fill("age");
  await getSettingInput(page, "Comparison").selectOption(">=");
  await getSettingInput(page, "Value").fill("18");
  await expect(getSettingInput(page, "Compare with")).toHaveValue("Integer");
  await getButton(page, "Add a group").click();
  await getSettingInput(page, "Field").nth(1).fill("name");
  await getSettingInput(page, "Comparison").nth(1).selectOption("IS NULL");
  await getSettingInput(page, "Field").nth(2).fill("name");
  await getSettingInput(page, "Compare with").nth(2).selectOption("field");
  await getSettingInput(page, "Other field").fill("age");
  await getButton(page, "not").last().click();
  await saveScreenshots(page, "condition");
  const savedXml = await saveFile(page, server);
  expect(listTagValues(savedXml, "function")).toEqual(["&gt;=", "IS NULL", "="]);
  expect(listTagValues(savedXml, "operator")).toEqual(["AND", "OR"]);
  expect(listTagValues(savedXml, "negated")).toEqual(["N", "N", "N", "N", "Y"]);
  expect([listTagValues(savedXml, "text"), listTagValues(savedXml, "rightvalue")]).toEqual([["18"], ["age"]]);
});

test("a parameter declared in the form is autocompleted and shows its value", async ({ page, server }) => {
  const query = { name: "query", type: "TableInput", settings: renderTags({ variables_active: "Y" }) };
  await openFile(page, server, buildTransformation([people, query, { name: "write", type: "TextFileOutput" }]));
  await getSettingInput(page, "Description").fill("订单");
  await getButton(page, "Add a row to Parameters").click();
  await page.keyboard.type("REGION");
  await page.keyboard.press("Tab");
  await page.keyboard.type("north");
  await saveScreenshots(page, "file-properties");

  await getStep(page, "write").click();
  await getSettingInput(page, "File").pressSequentially("out-${REG");
  await getSuggestions(page).first().click();
  await expect(getSettingsPanel(page).locator(".variable", { hasText: "REGION" })).toContainText(
    "north the parameter's default",
  );

  await getStep(page, "query").click();
  await getSettingsPanel(page).locator("code-editor").getByRole("textbox").click();
  for (const [typedText, completion] of [
    ["select ag", "ageInteger"],
    [" from ${REG", "REGION"],
  ]) {
    await page.keyboard.type(typedText);
    await getSettingsPanel(page).getByRole("option", { name: completion }).click();
  }
  await saveScreenshots(page, "sql");
  const savedXml = await saveFile(page, server);
  expect(savedXml).toMatch(/<sql>select age from \$\{REGION\}</);
  expect(savedXml).toMatch(/<description>订单<.*<name>\$\{Internal.Entry.Current.Directory\}\/out-\$\{REGION\}</s);
});

test("renaming a field offers to update downstream references", async ({ page, server }) => {
  await openFile(page, server, buildTransformation([people, buildGreaterThanFilter("adults", "age", 17)]));
  await getStep(page, "people").click();
  await getSettingInput(page, "Name, row 2").fill("年龄");
  await page.keyboard.press("Tab");
  await expect(getStep(page, "adults").locator(".problem.error")).toBeVisible();
  await saveScreenshots(page, "follow");
  await getButton(page, "Rename there too").click();
  expect(listTagValues(await saveFile(page, server), "leftvalue")).toEqual(["年龄"]);
});

test("an undeclared step is edited as XML, and line endings are preserved", async ({ page, server }) => {
  const originalXml = buildTransformation([
    { name: "plugin", type: "KafkaProducerOutput", settings: "<topic>a</topic>" },
  ]);
  await openFile(page, server, originalXml.replaceAll("\n", "\r\n"));
  await getStep(page, "plugin").click();
  await getSettingsPanel(page).locator(".cm-line", { hasText: "topic" }).click();
  await page.keyboard.press("End");
  await page.keyboard.type("<acks");
  await expect(getSettingsPanel(page).getByRole("alert")).toContainText("keeps its last valid XML");
  await saveScreenshots(page, "xml");
  await page.keyboard.press("ControlOrMeta+s");
  await expect(page.locator(".toast")).toContainText("The edited XML was not applied");
  await page.keyboard.type("/>");
  await expect(getSettingsPanel(page).getByRole("alert")).toHaveCount(0);

  await getButton(page, "XML source").click();
  await page.locator(".source .cm-line", { hasText: "<acks/>" }).click();
  await page.keyboard.press("End");
  await page.keyboard.type("<retries/>");
  await saveScreenshots(page, "source");
  const expectedXml = originalXml.replace("</topic>", "</topic><acks/><retries/>").replaceAll("\n", "\r\n");
  expect(await saveFile(page, server)).toBe(expectedXml);
});

test("copies and error handling have forms", async ({ page, server }) => {
  await openFile(page, server, buildTransformation([people, { name: "select", type: "SelectValues" }]));
  await getStep(page, "select").click();
  await page.keyboard.type("dummy\n");
  await getStep(page, "select").click();
  await getSettingsPanel(page).getByText("Error handling").click();
  await getSettingInput(page, "Rejected rows go to").selectOption("Dummy (do nothing)");
  await getSettingInput(page, "Error descriptions column").fill("why");
  await getSettingsPanel(page).getByText("Copies and description").click();
  await getSettingInput(page, "Copies").fill("3");
  await expect(getStep(page, "select").locator(".pill")).toHaveText("×3");
  await expect(page.locator(".hop.error")).toHaveText("error");
  await saveScreenshots(page, "error-handling");
  expect(await saveFile(page, server)).toMatch(/<copies>3<.*<descriptions_valuename>why</s);
});

test("Get fields prompts before it replaces edited fields", async ({ page, server }) => {
  server.write("orders.csv", "id;product\n1;tea\n");
  await openFile(page, server, buildTransformation([]));
  await addStep(page, "CSV file input");
  await getSettingInput(page, "File").fill("orders.csv");
  const getFieldsButton = getButton(getSettingsPanel(page), "Get fields");
  const nameInput = getSettingsPanel(page).locator("[data-cell='0-0'] input");
  await getFieldsButton.click();
  await nameInput.fill("order_id");
  await getFieldsButton.click();
  await getButton(page.getByRole("dialog"), "Cancel").click();
  await expect(nameInput).toHaveValue("order_id");
  await getFieldsButton.click();
  await getButton(page, "Replace fields").click();
  await expect(nameInput).toHaveValue("id");
});
