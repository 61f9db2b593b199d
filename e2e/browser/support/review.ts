import { execFileSync } from "node:child_process";
import type { Locator, Page } from "@playwright/test";
import type { Server } from "./server";

export function runGit(server: Server, ...args: string[]): void {
  const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];
  execFileSync("git", [...identity, ...args], { cwd: server.workspace, stdio: "pipe" });
}

export function commitAll(server: Server, subject: string): void {
  runGit(server, "add", "--all");
  runGit(server, "commit", "--message", subject);
}

export function getChangeCard(page: Page, name: string): Locator {
  return page.getByRole("article").filter({ has: page.getByRole("heading", { name, exact: true }) });
}

export function getReviewEntries(page: Page): Locator {
  return page.getByRole("list", { name: "To review" }).getByRole("button");
}
