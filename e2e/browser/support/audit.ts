import { AxeBuilder } from "@axe-core/playwright";
import type { Locator, Page } from "@playwright/test";
import { expect, saveScreenshots } from "./test";

/** Waits for `content`, then runs all of axe's rules in the light theme and its contrast rule in the dark one. */
export async function auditScreen(page: Page, name: string, content: Locator): Promise<void> {
  await content.first().waitFor();
  const findings = [];
  for (const colorScheme of ["dark", "light"] as const) {
    await page.emulateMedia({ colorScheme, reducedMotion: "reduce" });
    const axe = new AxeBuilder({ page }).setLegacyMode().options({ resultTypes: ["violations"] });
    const { violations } = await (colorScheme === "dark" ? axe.withRules("color-contrast") : axe).analyze();
    for (const { id, nodes } of violations.filter(({ impact }) => impact === "serious" || impact === "critical")) {
      findings.push(`${colorScheme} ${id}: ${nodes[0].html.slice(0, 200)} ${nodes[0].failureSummary}`);
    }
  }
  expect.soft(findings, name).toEqual([]);
  await saveScreenshots(page, `audit-${name}`);
}
