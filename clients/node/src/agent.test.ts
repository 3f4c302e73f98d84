// Needs the dummy-snake command on the PATH.

import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

test("the agent clears most boards on a real server", { timeout: 60_000 }, async (context) => {
  const server = spawn("dummy-snake", ["serve", "--listen", "127.0.0.1:0"]);
  context.after(() => server.kill());
  const [line] = await once(createInterface(server.stdout), "line");
  const address = String(line).replace("listening on ", "");

  const agent = fileURLToPath(new URL("agent.js", import.meta.url));
  const { signal } = context;
  const { stdout } = await promisify(execFile)(process.execPath, [agent, address], { signal });
  context.diagnostic(stdout.trim());

  const [, cleared, eaten] = /^100 boards, (\d+) cleared, (\d+) apples eaten\n$/.exec(stdout) ?? [];
  assert.ok(Number(cleared) >= 90, stdout);
  assert.ok(Number(eaten) >= 12 * Number(cleared) && Number(eaten) <= 1200, stdout);
});
