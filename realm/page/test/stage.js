// What a file of tests begins with: one server, one browser, and players who have just logged in.
import assert from "node:assert/strict";
import { after, afterEach, test } from "node:test";
import { enter, Rig } from "./rig.js";

const touchScreen = (name, width, height) => ({ name, viewport: { width, height }, hasTouch: true, isMobile: true });

export const DESKTOP = { name: "desktop", viewport: { width: 1024, height: 600 } };
export const PHONE = touchScreen("phone", 390, 720);
export const SIDEWAYS = touchScreen("sideways", 844, 340);
export const NARROW = touchScreen("narrow", 320, 568);

/** Declares a test for each screen. Their names can keep the runs' accounts apart. */
export function onEachScreen(title, run, screens = [DESKTOP, PHONE]) {
  for (const screen of screens) test(`${title} (${screen.name})`, () => run(screen));
}

/** Starts a server with those flags. After each test it closes the pages, and fails if one has thrown anything. */
export async function setUp(...flags) {
  const rig = await new Rig().open("worldd");
  after(() => rig.close());
  const server = await rig.serve(...flags);
  afterEach(async () => {
    for (const context of rig.browser.contexts()) await context.close();
    assert.deepEqual(rig.errors.splice(0), []);
  });

  /** Creates a player with no browser, who acts through the API. */
  async function create(account, { name = account, items = {}, money = {} } = {}) {
    await server.tx(
      { op: "create_account", account },
      { op: "claim_name", account, name },
      ...Object.entries(items).map(([kind, quantity]) => ({ op: "create_item", to: account, kind, quantity })),
      ...Object.entries(money).map(([currency, amount]) => ({ op: "mint", to: account, currency, amount })),
    );
    return { account, name, call: (command, args = {}) => server.tx({ op: "call", command, as: account, args }) };
  }

  /** Logs in as a studio's own service would, at a point in metres, and returns the page. */
  async function logIn(account, { at: [x, z] = [89, 151], screen = DESKTOP } = {}) {
    const { ticket } = await server.api("tickets", { account, position: { x: 1000 * x, y: 0, z: 1000 * z } });
    const { viewport, hasTouch, isMobile } = screen;
    return enter(await rig.profile({ viewport, hasTouch, isMobile }), `${server.url}/play/#ticket=${ticket}`);
  }

  /** Creates a player, and logs it in. */
  async function arrive(account, options) {
    await create(account, options);
    return logIn(account, options);
  }

  return { rig, server, create, logIn, arrive };
}
