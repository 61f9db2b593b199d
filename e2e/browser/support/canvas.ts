/** Mouse, keyboard and clipboard actions on the canvas. */
import { expect, type Locator, type Page } from "@playwright/test";
import { getButton, getStep } from "./page";
import type { Server } from "./server";

export interface Point {
  x: number;
  y: number;
}

/** Writes `xml` to `file`, opens it, and waits until the canvas has rendered. */
export async function openFile(page: Page, server: Server, xml: string, file = "test.ktr"): Promise<void> {
  server.write(file, xml);
  await page.goto(server.buildUrl({ file }));
  await page.locator(".layer").first().waitFor({ state: "attached" });
}

/** Clicks Save, and returns the content of `file` on disk. */
export async function saveFile(page: Page, server: Server, file = "test.ktr"): Promise<string> {
  await getButton(page, "Save").click();
  await expect(getButton(page, "Saved")).toBeVisible();
  return server.read(file);
}

/** Returns each hop in `xml` as `from>to`. */
export function listHops(xml: string): string[] {
  return [...xml.matchAll(/<from>(.*?)<\/from>\s*<to>(.*?)<\/to>/g)].map(([, from, to]) => `${from}>${to}`);
}

export async function getCenter(locator: Locator): Promise<Point> {
  const box = await locator.boundingBox();
  if (!box) throw new Error(`${locator} is not visible`);
  return { x: box.x + box.width / 2, y: box.y + box.height / 2 };
}

export function getStepCenter(page: Page, name: string): Promise<Point> {
  return getCenter(getStep(page, name).locator(".tile"));
}

/** Returns the center of a step's output port, from which a new hop is dragged. */
export async function getPortCenter(page: Page, name: string): Promise<Point> {
  await getStep(page, name).locator(".tile").hover();
  return getCenter(getStep(page, name).locator(".port"));
}

export function offsetPoint({ x, y }: Point, deltaX: number, deltaY: number): Point {
  return { x: x + deltaX, y: y + deltaY };
}

export async function clickPoint(page: Page, point: Point, button: "left" | "right" = "left"): Promise<void> {
  await page.mouse.click(point.x, point.y, { button });
}

export async function dragMouse(page: Page, from: Point, to: Point): Promise<void> {
  await page.mouse.move(from.x, from.y);
  await page.mouse.down();
  await page.mouse.move(to.x, to.y, { steps: 4 });
  await page.mouse.up();
}

export async function chooseOption(page: Page, title: string): Promise<void> {
  await page.getByRole("dialog").getByRole("option", { name: title }).first().click();
}

/** Simulates an IME: sets `compositionText`, then commits `text`. */
export async function typeWithIme(page: Page, compositionText: string, text: string): Promise<void> {
  const cdpSession = await page.context().newCDPSession(page);
  await cdpSession.send("Input.imeSetComposition", {
    text: compositionText,
    selectionStart: compositionText.length,
    selectionEnd: compositionText.length,
  });
  await cdpSession.send("Input.insertText", { text });
}

export async function pasteText(page: Page, text: string): Promise<void> {
  await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  await page.evaluate((text) => navigator.clipboard.writeText(text), text);
  await page.keyboard.press("ControlOrMeta+v");
}
