import { expect, test } from "../support/accounts";
import { auditScreen } from "../support/audit";
import { clickPoint, getStepCenter } from "../support/canvas";
import { buildCsvInput, buildJob, buildTransformation } from "../support/ktr";
import { getButton, getRunStatus } from "../support/page";

test("an operator continues an editor's failed job, which a viewer cannot", async ({ server, logInAs }) => {
  const calls = { Extract: "extract.ktr", Load: "load.ktr", Report: "report.ktr" };
  for (const file of Object.values(calls)) {
    const readStep = buildCsvInput("Read", file.replace(".ktr", ".csv"), ["id"]);
    server.write(file, buildTransformation([readStep, { name: "Discard", type: "Dummy" }]));
  }
  const parameters = "<parameters><parameter><name>DB_PASSWORD</name></parameter></parameters>";
  server.write("nightly.kjb", buildJob(calls).replace("<entries>", `${parameters}<entries>`));
  server.write("extract.csv", "id\n1\n");

  const editor = await logInAs("erin", "editor", { file: "nightly.kjb" });
  const startedEntries = editor.getByRole("table", { name: "Counters" }).locator("tbody th");
  const canvasButton = getButton(editor.locator(".canvas-area"), "Rerun from here");
  await getButton(editor, "Run").click();
  await editor.getByRole("dialog").getByLabel("DB_PASSWORD").fill("hunter22");
  await getButton(editor.getByRole("dialog"), "Run").click();
  await expect(getRunStatus(editor)).toHaveText("Failed");
  await expect(getButton(editor.getByRole("region", { name: "Results" }), "Rerun from here")).toBeVisible();
  await auditScreen(editor, "resume-canvas", canvasButton);

  server.write("load.csv", "id\n1\n");
  await canvasButton.click();
  await editor.getByRole("dialog").getByLabel("DB_PASSWORD").fill("hunter22");
  await auditScreen(editor, "resume-secrets", editor.getByRole("dialog"));
  await getButton(editor.getByRole("dialog"), "Rerun").click();
  await expect(startedEntries).toHaveText([/Load/, /Report/]);
  await expect(getRunStatus(editor)).toHaveText("Failed");

  const viewer = await logInAs("vic", "viewer", { run: "2" });
  await expect(getRunStatus(viewer)).toHaveText("Failed");
  const operator = await logInAs("olga", "operator", { run: "2" });
  await auditScreen(operator, "resume-run", getButton(operator, "Rerun from here"));
  await expect(getButton(viewer, "Rerun from here")).toBeHidden();
  const rerun = async () => {
    await getButton(operator, "Rerun from here").click();
    await operator.getByRole("dialog").getByLabel("DB_PASSWORD").fill("hunter22");
    await operator.keyboard.press("Enter");
  };
  const loadTransformation = server.read("load.ktr");
  server.write("load.ktr", loadTransformation.replace("load.csv", "other.csv"));
  await rerun();
  await expect(operator.getByText('which the completed entry "Load" called, has changed')).toBeVisible();
  server.write("load.ktr", loadTransformation);
  server.write("report.csv", "id\n1\n");
  await rerun();
  await expect(getRunStatus(operator)).toHaveText("Succeeded");
  await getButton(operator, "#2").click();
  await expect(getRunStatus(operator)).toHaveText("Failed");
  await expect(getButton(operator, "Rerun from here")).toBeHidden();
  await expect(operator.locator('dt:text-is("Continued by run") + dd')).toHaveText(/#3\s*Succeeded/);
  await expect(operator.getByLabel("Level")).toHaveValue("Everything");
  await getButton(operator, "Run again").click();
  await getButton(operator.getByRole("dialog"), "Run").click();
  await expect(operator.getByRole("dialog").locator("input:invalid")).toHaveAccessibleName(/DB_PASSWORD/);

  await clickPoint(editor, await getStepCenter(editor, "Report"), "right");
  await editor.getByRole("option", { name: "Run from here", exact: true }).click();
  await getButton(editor.getByRole("dialog"), "Run").click();
  await expect(getRunStatus(editor)).toHaveText("Succeeded");
  await expect(startedEntries).toHaveText([/Report/]);
});
