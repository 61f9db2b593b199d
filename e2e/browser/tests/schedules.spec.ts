import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { expect, test } from "../support/accounts";
import { auditScreen } from "../support/audit";
import { buildSequenceSteps, buildTransformation } from "../support/ktr";
import { getButton } from "../support/page";

test.use({ serverFlags: ["--scheduler"] });

test("an editor creates a schedule and corrects it, and an operator runs it", async ({ server, logInAs }) => {
  const alerts: { event: string; url: string }[] = [];
  let status = 500;
  await using receiver = createServer(async (request, response) => {
    const alert = JSON.parse(await text(request));
    if (status === 200) alerts.push(alert);
    response.writeHead(status, { connection: "close" }).end();
  });
  await once(receiver.listen(0, "127.0.0.1"), "listening");
  server.write("url.txt", `http://127.0.0.1:${(receiver.address() as AddressInfo).port}/s3cret`);
  server.write("load.ktr", buildTransformation(buildSequenceSteps(`\${LIMIT}`)));
  server.write("samovar.toml", "# Production settings\n[environments.prod]\n");
  const page = await logInAs("eva", "editor");
  await getButton(page, "Schedules").click();

  await getButton(page, "New alert target").click();
  const form = page.getByRole("form");
  await form.getByLabel("Name", { exact: true }).fill("ops");
  await form.getByLabel("Type").selectOption("Webhook (JSON)");
  const urlField = form.getByRole("group", { name: "Webhook URL" });
  await urlField.getByLabel("Source").selectOption("File");
  await urlField.getByLabel("Path of the file").fill("url.txt");
  await auditScreen(page, "alert-target-form", form);
  await getButton(form, "Save").click();
  const target = page.getByRole("listitem", { name: "ops" });
  await getButton(target, "Send test alert").click();
  await expect(target).toContainText("status 500");

  await getButton(page, "New schedule").click();
  await form.getByLabel("Name", { exact: true }).fill("yearly");
  await form.getByLabel("Job or transformation").fill("load.ktr");
  const nextTimes = form.getByRole("status", { name: "Next times" });
  await form.getByLabel("Cron expression").fill("0 25 * * *");
  await expect(nextTimes).toContainText("is invalid");
  await form.getByLabel("Cron expression").fill("30 2 1 7 *");
  await form.getByLabel("Time zone").fill("Europe/Berlin");
  await expect(nextTimes.getByRole("listitem")).toHaveText(Array(5).fill(/-07-01 02:30:00 CEST$/));
  await form.getByLabel("Environment").selectOption("prod");
  await getButton(form, "Add a parameter").click();
  await form.getByLabel("Parameter", { exact: true }).fill("LIMIT");
  await form.getByLabel("Value").fill("many");
  await form.getByLabel("Timeout").fill("soon");
  await getButton(form, "Save").click();
  await expect(form.getByRole("alert")).toContainText("expected a duration");
  await form.getByLabel("Timeout").fill("1h");
  await auditScreen(page, "schedule-form", form);
  await getButton(form, "Save").click();
  const schedule = page.getByRole("listitem", { name: "yearly" });
  await expect(schedule).toContainText("02:30:00 CEST");
  expect(server.read("samovar.toml")).toMatch(/^# Production settings\n.*parameters = \{ LIMIT = "many" \}/s);

  const operatorPage = await logInAs("omar", "operator", { page: "schedules" });
  const operatorSchedule = operatorPage.getByRole("listitem", { name: "yearly" });
  await getButton(operatorSchedule, "Run now").click();
  await expect(operatorPage.getByRole("button", { name: /^(Edit|New schedule|New alert target)$/ })).toHaveCount(0);
  await expect(schedule).toContainText("Failed");
  await expect(target).toContainText("Retrying");
  status = 200;
  await auditScreen(page, "schedules", schedule);
  await getButton(schedule, "Edit").click();
  await form.getByLabel("Value").fill("3");
  await getButton(form, "Save").click();
  await expect(form).toBeHidden();
  await getButton(operatorSchedule, "Run now").click();
  await expect(schedule).toContainText("Succeeded");
  await expect.poll(() => alerts.map((alert) => alert.event), { timeout: 60_000 }).toEqual(["failure", "recovery"]);
  await expect(page.locator("body")).not.toContainText("s3cret");

  server.write("samovar.toml", `${server.read("samovar.toml")}[oops`);
  await expect(page.getByRole("alert").filter({ hasText: "samovar.toml:" })).toBeVisible();
  await schedule.getByRole("button", { name: /^Run \d/ }).click();
  await expect(page).toHaveURL(alerts[1].url);
  await expect(page.getByText("omar").first()).toBeVisible();
});
