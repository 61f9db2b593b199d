// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are Kettle's variables
import type { Page } from "@playwright/test";
import { expect, manageAccounts, password, submitLogin, test } from "../support/accounts";
import { auditScreen } from "../support/audit";
import { dragMouse, getStepCenter, offsetPoint } from "../support/canvas";
import { buildSequenceSteps, buildTransformation, renderTags } from "../support/ktr";
import { getButton, getRunStatus, getSettingInput, getStep, showPane } from "../support/page";
import { commitAll, getChangeCard, runGit } from "../support/review";

function buildFile(secret: string): string {
  const parameter = renderTags({ name: "COUNT", default_value: 1 });
  const connection = renderTags({ name: "warehouse", type: "POSTGRESQL", server: "${HOST}", password: secret });
  const logSettings = renderTags({ loglevel: "log_level_basic", logmessage: "Count is ${COUNT}" });
  const logStep = { name: "Log", type: "WriteToLog", settings: logSettings };
  return buildTransformation([...buildSequenceSteps("${COUNT}"), logStep], {
    infoXml: `<parameters><parameter>${parameter}</parameter></parameters>`,
    rootXml: `<connection>${connection}</connection>`,
  });
}

/** Returns an array to which each later failed request of `page` is appended. */
function collectFailedRequests(page: Page): string[] {
  const failures: string[] = [];
  page.on("response", (response) => response.status() >= 400 && failures.push(response.url()));
  page.on("websocket", (socket) => socket.on("socketerror", () => failures.push(socket.url())));
  return failures;
}

test("a viewer opens a review link through the login and reads, and an operator runs", async ({
  page,
  server,
  logInAs,
}) => {
  runGit(server, "init");
  server.write("a.ktr", buildFile("old-secret"));
  commitAll(server, "Add");
  server.write("a.ktr", buildFile("new-secret"));
  commitAll(server, "Rotate the password");
  manageAccounts(server, "add", "vera", "--role", "viewer");
  await page.goto(server.buildUrl({ review: "HEAD" }));
  await submitLogin(page, "vera", "a wrong password");
  await expect(page.getByRole("alert")).toHaveText("Invalid user name or password.");
  await auditScreen(page, "login", page.getByRole("alert"));
  const viewerFailures = collectFailedRequests(page);
  await submitLogin(page, "vera");
  await expect(getChangeCard(page, "The file")).toContainText(/Password\s*Changed/);
  expect(await page.context().cookies()).toEqual([]);

  await getButton(page, "Open").click();
  const position = await getStepCenter(page, "Generate");
  await dragMouse(page, position, offsetPoint(position, 0, 64));
  await getStep(page, "Generate").click();
  await page.keyboard.press("Delete");
  await expect(getSettingInput(page, "Name")).not.toBeEditable();
  expect((await getStepCenter(page, "Generate")).y).toBeCloseTo((await getStepCenter(page, "Number")).y);
  for (const name of ["Saved", "Run", "Preview", "New file", "Undo", "Users"]) {
    await expect(getButton(page, name)).toBeHidden();
  }
  await expect(page.getByRole("tab")).toHaveText([/Metrics/, /Problems/, /History/]);
  await auditScreen(page, "read-only", page.getByText("Read-only"));

  const operator = await logInAs("otto", "operator", { file: "a.ktr" });
  const operatorFailures = collectFailedRequests(operator);
  await getButton(operator, "Run").click();
  await operator.getByRole("dialog").getByLabel("COUNT").fill("7");
  await operator.keyboard.press("Enter");
  await expect(getRunStatus(operator)).toContainText("Succeeded");
  await expect(await showPane(operator, "Log")).toContainText("Count is 7");

  await page.reload();
  await expect(await showPane(page, "History")).toContainText("COUNT");
  await getButton(page, "XML source").click();
  await expect(page.locator("code-editor")).toHaveAttribute("text", /<password>\(hidden\)</);
  expect([...viewerFailures, ...operatorFailures]).toEqual([]);
});

test("an admin manages an editor, whose unsaved changes are private and survive a new login", async ({
  page,
  server,
  logInAs,
}) => {
  server.write("a.ktr", buildFile("secret"));
  const admin = await logInAs("ada", "admin", { page: "users" });
  const dialog = admin.getByRole("dialog");
  await admin.getByLabel("Role of ada").selectOption("viewer");
  await expect(admin.getByText("is the last admin")).toBeVisible();
  await expect(admin.getByLabel("Role of ada")).toHaveValue("admin");
  await getButton(admin, "Add a user").click();
  await dialog.getByLabel("User name").fill("eve");
  await dialog.getByRole("combobox").selectOption("editor");
  await dialog.getByLabel("Password", { exact: true }).fill(password);
  await auditScreen(admin, "add-user", dialog.getByText("equals a shell"));
  await getButton(dialog, "Add").click();
  await auditScreen(admin, "users", admin.getByLabel("Role of eve"));

  await page.goto(server.buildUrl({ file: "a.ktr", step: "Number" }));
  await submitLogin(page, "eve");
  const autosave = page.waitForResponse(/autosaves\/write/);
  await getSettingInput(page, "Name").fill("Renamed");
  await page.keyboard.press("Enter");
  await autosave;
  await getButton(admin, "Actions for eve").click();
  await admin.getByRole("option", { name: "Revoke sessions and tokens" }).click();
  await expect(page.getByRole("dialog", { name: "Log in" })).toContainText("Your session has ended");
  await admin.goto(server.buildUrl({ file: "a.ktr" }));
  await expect(getStep(admin, "Number")).toBeVisible();
  await submitLogin(page, "eve");
  await getButton(page, "Save").click();
  await expect(getStep(admin, "Renamed")).toBeVisible();

  await page.getByTitle("Your account").click();
  await getButton(page, "New token").click();
  await page.getByRole("dialog").getByLabel("Name").fill("prometheus");
  await page.keyboard.press("Enter");
  const token = await page.getByRole("textbox", { name: "Token" }).inputValue();
  await getButton(page.getByRole("dialog"), "Close").click();
  const headers = { authorization: `Bearer ${token}` };
  const getTokenStatus = async () => (await fetch(new URL("/api/workspace", server.url), { headers })).status;
  expect(await getTokenStatus()).toBe(200);
  await auditScreen(page, "account", page.getByRole("row", { name: "prometheus" }));
  await getButton(page.getByRole("row", { name: "prometheus" }), "Revoke").click();
  await expect.poll(getTokenStatus).toBe(401);
  await getButton(page, "Change password").click();
  await page.getByLabel("Current password").fill(password);
  await page.getByLabel("New password").fill("another long password");
  await page.keyboard.press("Enter");
  await expect(page.getByText("Your password was changed.")).toBeVisible();

  manageAccounts(server, "set-role", "eve", "viewer");
  await expect(page.getByTitle("Your account")).toContainText("Viewer");
  await getButton(page, "Log out").click();
  await expect(page.getByLabel("User name")).toHaveValue("");

  await getButton(admin, "Audit log").click();
  await auditScreen(admin, "audit", admin.getByRole("row", { name: "logout" }));
  await admin.getByLabel("Action or file").fill("a.ktr");
  await expect(admin.getByRole("row")).toHaveText([/Time/, /eve.*file\.save.*a\.ktr/]);
});
