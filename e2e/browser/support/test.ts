import { join } from "node:path";
import { type BrowserContext, test as base, expect, type Page } from "@playwright/test";
import { Server } from "./server";

export { expect };

/** Appends to `errors` each panic of the web UI, and each violation of its Content Security Policy. */
export function collectBrowserErrors(context: BrowserContext, errors: string[]): void {
  context.on("weberror", (error) => errors.push(String(error.error())));
  context.on("console", (message) => {
    if (/panicked|Content Security Policy/.test(message.text())) errors.push(message.text());
  });
}

/** Starts a server for each test. The test fails if the web UI panics or violates its Content Security Policy. */
export const test = base.extend<{ serverCommand: string[]; server: Server }>({
  serverCommand: [[], { option: true }],
  server: async ({ context, serverCommand }, use) => {
    const browserErrors: string[] = [];
    collectBrowserErrors(context, browserErrors);
    const server = new Server();
    await server.start(serverCommand);
    await use(server);
    await server.dispose();
    expect(browserErrors).toEqual([]);
  },
});

/** If SCREENSHOTS is set, saves screenshots to `screenshots/` in both color schemes and at two viewport sizes. */
export async function saveScreenshots(page: Page, name: string): Promise<void> {
  if (!process.env.SCREENSHOTS) return;
  for (const [width, height] of [
    [1920, 1080],
    [1280, 720],
  ]) {
    await page.setViewportSize({ width, height });
    for (const colorScheme of ["dark", "light"] as const) {
      await page.emulateMedia({ colorScheme });
      const path = join(import.meta.dirname, "../screenshots", `${name}-${colorScheme}-${width}.png`);
      await page.screenshot({ path, animations: "disabled" });
    }
  }
}
