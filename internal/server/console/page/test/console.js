import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";

export const tokenOf = (server) => readFileSync(join(server.data, "admin.token"), "utf8").trim();

export const readOnlyToken = async (server, name = crypto.randomUUID()) => (await server.api("tokens", { name, role: "read-only" })).token;

export const press = (page, name) => page.getByRole("button", { name, exact: true }).click();

export const region = (page, name) => page.getByRole("region", { name, exact: true });

export const sees = (place, text) => place.getByText(text).first().waitFor();

export const visit = (page, view, query = {}) => page.evaluate((hash) => (location.hash = hash), `#/${view}?${new URLSearchParams(query)}`);

export async function signIn(page, token) {
  await page.getByLabel("API token").fill(token);
  await press(page, "Sign in");
}

export async function search(page, text) {
  await page.getByLabel("Search").fill(text);
  await page.keyboard.press("Enter");
}

/** Opens a server's console for one test, and holds it to what is true of every view: no fault, and only reads of its own server. */
export async function open(t, rig, server, token) {
  token ??= await readOnlyToken(server);
  const context = await rig.profile();
  const strays = [];
  const isRead = (r) => r.method() === "GET" || (r.method() === "POST" && r.url() === `${server.url}/v1/query`);
  context.on("request", (r) => (!isRead(r) || !r.url().startsWith(server.url) || r.url().includes(token)) && strays.push(r.url()));
  t.after(async () => {
    await context.close();
    assert.deepEqual([...strays, ...rig.errors.splice(0)], []);
  });
  const page = await context.newPage();
  // The console looks once a second. The tests would spend most of their time waiting for that.
  await page.addInitScript(() => {
    const wait = setTimeout;
    window.setTimeout = (run, millis) => wait(run, millis / 5);
  });
  await page.goto(`${server.url}/console`);
  await signIn(page, token);
  await page.getByRole("navigation").waitFor();
  return page;
}
