import { execFileSync } from "node:child_process";
import { join } from "node:path";
import type { Page } from "@playwright/test";
import { binary, type Server } from "./server";
import { test as base, collectBrowserErrors, expect } from "./test";

export { expect };

export type Role = "viewer" | "operator" | "editor" | "admin";

export const password: string = "correct horse battery";

/** Runs `samovar accounts` on the data directory of `server`, with `password` as its input, and returns its output. */
export function manageAccounts(server: Server, ...commandArguments: string[]): string {
  const allArguments = ["accounts", ...commandArguments, "--data-dir", join(server.home, "data")];
  return execFileSync(binary, allArguments, { input: password, encoding: "utf8", stdio: "pipe" }).trim();
}

/** Submits the login form that `page` shows. */
export async function submitLogin(page: Page, name: string, enteredPassword: string = password): Promise<void> {
  const form = page.getByRole("dialog", { name: "Log in" });
  await form.getByLabel("User name").fill(name);
  await form.getByLabel("Password").fill(enteredPassword);
  await form.getByRole("button", { name: "Log in" }).click();
}

/** Adds an account, and returns a page of a new browser context that has logged in to it at `/?QUERY`. */
export type LogInAs = (name: string, role: Role, query?: Record<string, string>) => Promise<Page>;

/** Starts `samovar serve --accounts` with `serverFlags` for each test. Each call of `logInAs` adds a user. */
export const test = base.extend<{ serverFlags: string[]; logInAs: LogInAs }>({
  serverFlags: [[], { option: true }],
  serverCommand: async ({ serverFlags }, use) => {
    await use(["serve", "--accounts", ...serverFlags]);
  },
  logInAs: async ({ browser, server }, use) => {
    const pages: Page[] = [];
    const browserErrors: string[] = [];
    await use(async (name, role, query = {}) => {
      manageAccounts(server, "add", name, "--role", role);
      const context = await browser.newContext();
      collectBrowserErrors(context, browserErrors);
      const page = await context.newPage();
      pages.push(page);
      await page.goto(server.buildUrl(query));
      await submitLogin(page, name);
      await page.getByRole("button", { name: "Log out" }).waitFor();
      return page;
    });
    await Promise.all(pages.map((page) => page.context().close()));
    expect(browserErrors).toEqual([]);
  },
});
