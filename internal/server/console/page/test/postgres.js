import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { chmodSync, existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { until } from "../../../../../realm/page/test/rig.js";

const DEBIAN = "/usr/lib/postgresql"; // it keeps these programs off the PATH

/** Starts a PostgreSQL for one test. It listens only on a socket in its own directory. */
export async function startPostgres(t) {
  const bin = (name) => (existsSync(DEBIAN) ? join(DEBIAN, readdirSync(DEBIAN).at(-1), "bin", name) : name);
  const dir = mkdtempSync(join(tmpdir(), "worldd-pg-"));
  chmodSync(dir, 0o777);
  // It refuses to run as root.
  const owner = process.getuid() === 0 ? { uid: 65534, gid: 65534 } : {};
  const options = { cwd: dir, stdio: "ignore", ...owner };
  execFileSync(bin("initdb"), ["-D", "data", "-U", "worldd", "--auth=trust", "--no-locale", "--encoding=UTF8", "--no-sync"], { ...options, stdio: "pipe" });
  const child = spawn(bin("postgres"), ["-D", "data", "-k", dir, "-p", "5432", "-c", "listen_addresses=", "-c", "fsync=off"], options);
  const exited = once(child, "exit");
  const crash = () => (child.kill("SIGQUIT"), exited);
  t.after(() => crash().then(() => rmSync(dir, { recursive: true })));
  await until("PostgreSQL", () => spawnSync(bin("pg_isready"), ["-h", dir, "-p", "5432", "-U", "worldd"]).status === 0);
  return { url: `postgres://worldd@/postgres?host=${dir}&port=5432`, crash };
}
