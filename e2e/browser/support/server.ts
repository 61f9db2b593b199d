import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { createInterface } from "node:readline";

export const projectRoot: string = resolve(import.meta.dirname, "../../..");
export const binary: string = resolve(process.env.SAMOVAR_BIN ?? join(projectRoot, "target/debug/samovar"));

/** A `samovar` process with its own empty workspace and data directory. */
export class Server {
  readonly home: string = mkdtempSync(join(tmpdir(), "samovar-test-"));
  readonly workspace: string = join(this.home, "workspace");
  readonly environment: NodeJS.ProcessEnv = {
    ...process.env,
    KETTLE_HOME: this.home,
    SAMOVAR_DATA_DIR: join(this.home, "data"),
  };
  /** The URL that the server printed, including its token. */
  url = "";
  private child?: ChildProcess;

  constructor() {
    mkdirSync(this.workspace);
  }

  /** Starts the server. `command` is an optional subcommand with its arguments, such as `["review", "HEAD"]`. */
  async start(command: string[] = []): Promise<void> {
    const flags = ["--port", "0", "--no-open", "--data-dir", join(this.home, "data")];
    const child = spawn(binary, [...command, ...flags], {
      cwd: this.workspace,
      env: this.environment,
      stdio: ["ignore", "pipe", "inherit"],
    });
    this.child = child;
    for await (const line of createInterface(child.stdout)) {
      if (line.includes("http://")) {
        this.url = line.trim();
        return;
      }
    }
    throw new Error(`${binary} exited without printing a URL`);
  }

  get processId(): number | undefined {
    return this.child?.pid;
  }

  /** Sends SIGKILL to simulate a crash. */
  async kill(): Promise<void> {
    if (this.child?.kill("SIGKILL")) await once(this.child, "exit");
  }

  async dispose(): Promise<void> {
    await this.kill();
    rmSync(this.home, { recursive: true, force: true });
  }

  /** Returns the URL with the parameters `query`, such as `file` and `step`. */
  buildUrl(query: Record<string, string> = {}): string {
    const url = new URL(this.url);
    url.search = new URLSearchParams(query).toString();
    return url.href;
  }

  resolvePath(file: string): string {
    return join(this.workspace, file);
  }

  write(file: string, content: string | Uint8Array): void {
    mkdirSync(dirname(this.resolvePath(file)), { recursive: true });
    writeFileSync(this.resolvePath(file), content);
  }

  copyExamples(): void {
    cpSync(join(projectRoot, "assets/examples"), this.workspace, { recursive: true });
  }

  read(file: string): string {
    return readFileSync(this.resolvePath(file), "utf8");
  }
}
