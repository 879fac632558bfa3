import { cpSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after } from "node:test";

/** Copies the stock game's manifest with one of its files replaced, and returns the path to give to --world. */
export function worldWith(file, text) {
  const dir = mkdtempSync(join(tmpdir(), "worldd-manifest-"));
  after(() => rmSync(dir, { recursive: true }));
  cpSync(new URL("../../data", import.meta.url), dir, { recursive: true });
  writeFileSync(join(dir, file), text);
  return join(dir, "world.toml");
}
