import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { test as base } from "./test";

/** An empty database on the server that `scripts/with-databases.sh` starts. */
export class Postgres {
  readonly name: string = `test_${randomUUID().replaceAll("-", "")}`;
  readonly url: URL;

  constructor(server: string) {
    this.url = new URL(`postgresql://${server}`);
  }

  /** Runs `statements`, and returns one line for each row, with `|` between its values. */
  runSql(statements: string, database: string = this.name): string[] {
    const options = ["-XAtq", "-v", "ON_ERROR_STOP=1", "-c", statements, `${this.url}/${database}`];
    return execFileSync("psql", options, { encoding: "utf8" }).split("\n").filter(Boolean);
  }
}

export const test = base.extend<{ postgres: Postgres }>({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's dependencies from this pattern
  postgres: async ({}, use) => {
    const server = process.env.SAMOVAR_TEST_POSTGRES;
    if (!server) throw new Error("This test needs PostgreSQL: run it under scripts/with-databases.sh");
    const postgres = new Postgres(server);
    postgres.runSql(`create database ${postgres.name}`, "postgres");
    await use(postgres);
    postgres.runSql(`drop database ${postgres.name} with (force)`, "postgres");
  },
});
