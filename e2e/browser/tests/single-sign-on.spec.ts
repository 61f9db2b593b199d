import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer, type Server as HttpServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import type { Browser, Page } from "@playwright/test";
import Provider from "oidc-provider";
import { manageAccounts } from "../support/accounts";
import { buildSequenceSteps, buildTransformation } from "../support/ktr";
import { getButton, getStep } from "../support/page";
import type { Server } from "../support/server";
import { expect, test } from "../support/test";

const clientSecret = "client secret of the test";
const users: Record<string, { email: string; email_verified: boolean; groups?: string[] }> = {
  assigned: { email: "assigned@example.com", email_verified: true },
  grouped: { email: "grouped@example.com", email_verified: true, groups: ["staff", "etl"] },
  unknown: { email: "unknown@example.com", email_verified: true, groups: ["sales"] },
  unverified: { email: "assigned@example.com", email_verified: false, groups: ["etl"] },
  namesake: { email: "local@example.com", email_verified: true, groups: ["etl"] },
};

/** Starts a provider on loopback, and restarts `server` as its client. It logs in the user that a header names. */
async function startProvider(server: Server): Promise<HttpServer> {
  const listener = createServer().listen(0, "127.0.0.1");
  await once(listener, "listening");
  const issuer = `http://127.0.0.1:${(listener.address() as AddressInfo).port}`;
  const secretFile = join(server.home, "client-secret");
  writeFileSync(secretFile, `${clientSecret}\n`);
  await server.kill();
  await server.start([
    ...["serve", "--accounts", "--oidc-issuer", issuer, "--oidc-client-id", "samovar"],
    ...["--oidc-client-secret-file", secretFile, "--oidc-role", "etl=editor", "--oidc-role", "staff=viewer"],
  ]);
  const provider = new Provider(issuer, {
    clients: [{ client_id: "samovar", client_secret: clientSecret, redirect_uris: [server.url] }],
    claims: { email: ["email", "email_verified"], profile: ["groups"] },
    features: { devInteractions: { enabled: false } },
    pkce: { required: () => true },
    ttl: { AccessToken: 60, Grant: 60, IdToken: 60, Interaction: 60, Session: 60 },
    findAccount: (_context, accountId) => ({ accountId, claims: () => ({ sub: accountId, ...users[accountId] }) }),
  });
  const handleRequest = provider.callback();
  return listener.on("request", async (request, response) => {
    if (!request.url?.startsWith("/interaction/")) return handleRequest(request, response);
    const accountId = String(request.headers["x-test-user"]);
    const grant = new provider.Grant({ accountId, clientId: "samovar" });
    grant.addOIDCScope("openid email profile");
    const result = { login: { accountId }, consent: { grantId: await grant.save() } };
    await provider.interactionFinished(request, response, result);
  });
}

async function openLoginForm(browser: Browser, server: Server, user: string): Promise<Page> {
  const page = await browser.newPage({ extraHTTPHeaders: { "x-test-user": user } });
  await page.goto(server.buildUrl({ file: "a.ktr" }));
  return page;
}

test("OpenID Connect grants the role of an assignment or a claim, and none otherwise", async ({ browser, server }) => {
  await using _provider = await startProvider(server);
  server.write("a.ktr", buildTransformation(buildSequenceSteps(1)));
  manageAccounts(server, "add", "assigned@example.com", "--role", "operator", "--oidc");
  manageAccounts(server, "add", "local@example.com", "--role", "admin");

  for (const [user, message] of [
    ["unknown", "has no role on this server"],
    ["unverified", "has not verified the address"],
    ["namesake", "belongs to another account"],
  ]) {
    await using page = await openLoginForm(browser, server, user);
    await getButton(page, "Use single sign-on").click();
    await expect(page.getByRole("alert")).toContainText(message);
  }

  await using operator = await openLoginForm(browser, server, "assigned");
  const finishRequest = operator.waitForRequest(/oidc\/finish/);
  await getButton(operator, "Use single sign-on").click();
  await expect(operator.getByTitle("Your account")).toHaveText(/assigned@example.com\s*Operator/);
  await expect(getStep(operator, "Number")).toBeVisible();
  expect(operator.url()).toBe(server.buildUrl({ file: "a.ktr" }));

  // A code is valid once, and only with the ticket of the browser that started its login.
  const callback = (await finishRequest).postDataJSON();
  const post = (path: string, data: unknown) => operator.request.post(new URL(path, server.url).href, { data });
  const { ticket, url } = await (await post("/api/login/oidc/start", {})).json();
  expect(new URL(url).searchParams.get("nonce")).toHaveLength(64);
  expect(await (await post("/api/login/oidc/finish", { ...callback, ticket })).text()).toContain("another browser tab");
  expect(await (await post("/api/login/oidc/finish", callback)).text()).toContain("invalid_grant");

  await using editor = await openLoginForm(browser, server, "grouped");
  await getButton(editor, "Use single sign-on").click();
  await expect(editor.getByTitle("Your account")).toHaveText(/grouped@example.com\s*Editor/);
  users.grouped.groups = [];
  await using formerEditor = await openLoginForm(browser, server, "grouped");
  await getButton(formerEditor, "Use single sign-on").click();
  await expect(formerEditor.getByRole("alert")).toContainText("has no role");
  await expect(editor.getByText("Your session has ended")).toBeVisible();
  expect(manageAccounts(server, "audit", "--user", "unknown@example.com")).toMatch(/login\.oidc +failed \(403\)/);
});
