import assert from "node:assert/strict";
import { test } from "node:test";
import { setUp } from "./stage.js";

const { rig, server } = await setUp();

test("a page that was built for other rules asks for a reload, and then plays", async () => {
  const page = await (await rig.profile()).newPage();
  const serveOlderPage = async (route) => {
    const response = await route.fetch();
    const script = await response.text();
    const body = script.replace('{"name":"portal.use"', '{"name":"portal.enter"');
    assert.notEqual(body, script);
    await route.fulfill({ body, contentType: "text/javascript" });
  };
  await page.route(/\/play\.js/, serveOlderPage, { times: 1 });
  await page.goto(server.link);
  await page.getByRole("heading", { name: "The game has changed" }).waitFor();
  await page.getByRole("button", { name: "Reload" }).click();
  await page.locator("#curtain").waitFor({ state: "hidden" });
});
