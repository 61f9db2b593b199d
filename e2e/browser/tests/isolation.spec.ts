import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { expect, test } from "../support/accounts";
import { buildSequenceSteps, buildTransformation, renderTags } from "../support/ktr";
import { getButton, getColumnCells, getRunStatus, readWrittenCount } from "../support/page";
import type { Server } from "../support/server";

/** Returns the process ID of the worker that `server` started last. */
function findNewestWorker(server: Server): number {
  const pgrepArguments = ["--newest", "--parent", String(server.processId), "--full", "__worker"];
  return Number(execFileSync("pgrep", pgrepArguments, { encoding: "utf8" }));
}

test("one user's killed run and preview fail with the cause, while another user's continue", async ({
  server,
  logInAs,
}) => {
  await using silentServer = createServer((socket) => socket.on("error", () => {}).resume()).listen(0, "127.0.0.1");
  await once(silentServer, "listening");
  const url = `http://127.0.0.1:${(silentServer.address() as AddressInfo).port}/`;
  const delay = { name: "Wait", type: "Delay", settings: renderTags({ timeout: 20, scaletime: "milliseconds" }) };
  const call = { name: "Call", type: "HTTP", settings: `${renderTags({ url })}<result><code>status</code></result>` };
  server.write("ann.ktr", buildTransformation([...buildSequenceSteps(1e9), delay]));
  server.write("bob.ktr", buildTransformation([...buildSequenceSteps(1e9), delay]));
  server.write("call.ktr", buildTransformation([...buildSequenceSteps(1), call]));

  const ann = await logInAs("ann", "editor", { file: "ann.ktr", step: "Number" });
  const previewResponse = ann.waitForResponse("**/api/preview");
  await getButton(ann, "Preview").click();
  const snapshotId = (await (await previewResponse).json()).rows.snapshot_id;
  const annHeaders = await (await previewResponse).request().allHeaders();
  await expect(getColumnCells(ann, "Output", 0).first()).toHaveText("1");
  await getButton(ann, "Run").click();
  await expect.poll(() => readWrittenCount(ann, "Wait")).toBeGreaterThan(0);

  const bob = await logInAs("bob", "editor", { file: "bob.ktr", step: "Number" });
  await getButton(bob, "Run").click();
  await expect.poll(() => readWrittenCount(bob, "Wait")).toBeGreaterThan(0);
  process.kill(findNewestWorker(server), "SIGKILL");
  await expect(getRunStatus(bob)).toHaveText("Failed");
  await expect(bob.getByRole("tabpanel").getByRole("alert")).toContainText("killed by signal 9");
  expect(await readWrittenCount(bob, "Wait")).toBeGreaterThan(0);

  await bob.goto(server.buildUrl({ file: "call.ktr", step: "Call" }));
  const previewRequest = bob.waitForRequest("**/api/preview");
  await Promise.all([once(silentServer, "connection"), getButton(bob, "Preview").click()]);
  process.kill(findNewestWorker(server), "SIGKILL");
  await expect(bob.getByRole("tabpanel").getByRole("alert")).toContainText("killed by signal 9");

  const query = { snapshot_id: snapshotId, role: "Output", criteria: { order: null, filters: [], search_text: "" } };
  const sendQuery = async ({ authorization }: Record<string, string>) => {
    const headers = { authorization, "content-type": "application/json" };
    const queryUrl = new URL("/api/rows/query", server.url);
    return (await fetch(queryUrl, { method: "POST", headers, body: JSON.stringify(query) })).status;
  };
  expect(await sendQuery(annHeaders)).toBe(200);
  expect(await sendQuery(await (await previewRequest).allHeaders())).toBe(409);

  const writtenCount = await readWrittenCount(ann, "Wait");
  await expect.poll(() => readWrittenCount(ann, "Wait")).toBeGreaterThan(writtenCount);
  await getButton(ann, "Stop").click();
  await expect(getRunStatus(ann)).toHaveText("Stopped");
});
