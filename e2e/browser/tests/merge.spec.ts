import { spawnSync } from "node:child_process";
import type { Locator, Page } from "@playwright/test";
import { buildDataGrid, buildGreaterThanFilter, buildTransformation } from "../support/ktr";
import { getButton, getStep } from "../support/page";
import { binary, type Server } from "../support/server";
import { expect, saveScreenshots, test } from "../support/test";

function buildFile(row: string[], limit: number): string {
  const text = buildTransformation([
    buildDataGrid("Orders", ["id", "status", "amount:Integer"], [row]),
    buildGreaterThanFilter("Keep", "amount", limit),
  ]);
  return text.replaceAll("<item>", "\n<item>");
}

const base = buildFile(["1", "open", "5"], 10);
const ours = buildFile(["2", "paid", "5"], 20);
const theirs = buildFile(["1", "void", "7"], 30);

function runCommand(server: Server, program: string, ...args: string[]): number | null {
  return spawnSync(program, args, { cwd: server.workspace }).status;
}

function runGit(server: Server, ...args: string[]): number | null {
  return runCommand(server, "git", "-c", "user.name=Test", "-c", "user.email=test@example.com", ...args);
}

function commitBothSides(server: Server): void {
  const commitContent = (text: string) => {
    server.write("orders.ktr", text);
    runGit(server, "add", ".");
    runGit(server, "commit", "-m", "Edit");
  };
  runGit(server, "init", "-b", "main");
  commitContent(base);
  runGit(server, "checkout", "-b", "other");
  commitContent(theirs);
  runGit(server, "checkout", "main");
  commitContent(ours);
}

function getConflict(page: Page, name: string | RegExp): Locator {
  return page.getByRole("group", { name });
}

async function resolveConflicts(page: Page, server: Server): Promise<void> {
  const cell = getConflict(page, "Orders › Data, row 1, status");
  await expect(cell).toContainText("paid");
  await expect(cell).toContainText("void");
  await expect(page.getByRole("main").getByRole("group")).toHaveCount(2);
  await cell.getByRole("radio", { name: /^Theirs/ }).check();
  await expect(getButton(page, "Save and open")).toBeDisabled();
  await saveScreenshots(page, "merge");
  await getConflict(page, /^Keep ›/)
    .getByRole("radio", { name: /^Ours/ })
    .check();
  await getButton(page, "Save and open").click();
  await expect(page.getByRole("region", { name: "Merge conflicts" })).toHaveCount(0);
  await expect(getStep(page, "Keep")).toBeVisible();
  expect(server.read("orders.ktr")).toBe(buildFile(["2", "void", "7"], 20));
}

test("each conflict from git's line-based merge is labelled, and is resolved by choosing a side", async ({
  page,
  server,
}) => {
  commitBothSides(server);
  expect(runGit(server, "merge", "other")).toBe(1);
  await page.goto(server.buildUrl({ file: "orders.ktr" }));
  await resolveConflicts(page, server);
});

test("a file that is open when the merge driver finds conflicts offers to resolve them", async ({ page, server }) => {
  commitBothSides(server);
  runCommand(server, binary, "git-setup");
  await page.goto(server.buildUrl({ file: "orders.ktr" }));
  await expect(getStep(page, "Keep")).toBeVisible();
  expect(runGit(server, "merge", "other")).toBe(1);
  await getButton(page, "Resolve conflicts").click();
  await resolveConflicts(page, server);
});

test("conflict markers are resolved outside a git repository too", async ({ page, server }) => {
  for (const [name, text] of Object.entries({ "base.xml": base, "orders.ktr": ours, "theirs.xml": theirs })) {
    server.write(name, text);
  }
  expect(runCommand(server, binary, "merge", "base.xml", "orders.ktr", "theirs.xml")).toBe(1);
  await page.goto(server.buildUrl({ file: "orders.ktr" }));
  await resolveConflicts(page, server);
});
