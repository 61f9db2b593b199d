import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@playwright/test";
import { projectRoot } from "../support/server";

test("no component's style sheet uses a class that another component's sheet styles globally", async ({ page }) => {
  const directory = join(projectRoot, "assets/styles");
  // The numbered sheets contain the shared tokens and widgets.
  const names = readdirSync(directory).filter((name) => !/^\d/.test(name));
  const sources = names.map((name) => readFileSync(join(directory, name), "utf8"));
  const sheets = await page.evaluate((sources) => {
    const listStyleRules = (rules: CSSRuleList) => [...rules].filter((rule) => rule instanceof CSSStyleRule);
    return sources.map((source) => {
      const sheet = new CSSStyleSheet();
      sheet.replaceSync(source);
      const rules = listStyleRules(sheet.cssRules);
      const nestedSelectors = rules.flatMap((rule) => listStyleRules(rule.cssRules)).map((rule) => rule.selectorText);
      return {
        globalClasses: rules
          .flatMap((rule) => rule.selectorText.split(", "))
          .filter((selector) => /^\.[\w-]+$/.test(selector)),
        scopedClasses: nestedSelectors.flatMap((selector) => selector.match(/\.[a-z][\w-]*/g) ?? []),
      };
    });
  }, sources);
  expect(sheets.flatMap((sheet) => sheet.scopedClasses).length).toBeGreaterThan(100);
  const collisions = sheets.flatMap((sheet, index) =>
    sheet.globalClasses
      .filter((name) => sheets.some((other) => other !== sheet && other.scopedClasses.includes(name)))
      .map((name) => `${names[index]}: ${name}`),
  );
  expect(collisions).toEqual([]);
});
