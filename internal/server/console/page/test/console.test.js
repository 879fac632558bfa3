import assert from "node:assert/strict";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { after, test } from "node:test";
import { Rig, until } from "../../../../../realm/page/test/rig.js";
import { open, press, readOnlyToken, region, search, sees, signIn, tokenOf, visit } from "./console.js";
import { startPostgres } from "./postgres.js";

const rig = await new Rig().open("worldd");
after(() => rig.close());
const server = await rig.serve();

const TABLES = `name = "league"
[tables.scores]
fields = {season = "text", player = "text", points = "int", active = "bool", seen = "time", extra = "json"}
indexes = {top = ["season", "-points"], recent = ["active", "-seen"]}
unique = {entry = ["season", "player"]}
[tables.notes]
fields = {body = "text", extra = "json"}
indexes = {by_body = ["body"]}
`;

writeFileSync(join(rig.dir, "league.toml"), TABLES);
const league = await rig.serve("--world", join(rig.dir, "league.toml"), "--guests=false");

const create = (...ids) => ids.map((account) => ({ op: "create_account", account }));
const mint = (to, amount) => ({ op: "mint", to, currency: "gold", amount });
const commit = (reason, ...ops) => server.api("tx", { key: reason, reason, ops });
const mintEach = (to, count) => server.api("batch", { txs: Array.from({ length: count }, (_, i) => ({ key: `${to}-${i + 1}`, ops: [mint(to, i + 1)] })) });
const follow = (place, name) => place.getByRole("link", { name, exact: true }).first().click();
const plot = (page, name) => page.getByRole("figure", { name });

test("signing in and out, and a token that is revoked meanwhile", async (t) => {
  const token = await readOnlyToken(server, "leaver");
  const page = await open(t, rig, server, token);
  const stored = () => page.evaluate(() => sessionStorage.length + localStorage.length + document.cookie.length);
  await visit(page, "feed");
  await page.reload();
  await page.getByRole("heading", { name: "Feed" }).waitFor();
  await server.api("tokens/revoke", { name: "leaver" });
  await sees(page.getByRole("alert"), "You are signed out: the token is not this server's, or has been revoked.");
  assert.equal(await page.getByRole("heading", { name: "Feed" }).count(), 0);
  assert.equal(await stored(), 0);

  await signIn(page, "“pasted”");
  await sees(page, "only ASCII");
  await signIn(page, token);
  await sees(page, "Cannot sign in: the token is not this server's, or has been revoked.");
  await signIn(page, ` ${tokenOf(server)} `);
  await page.getByRole("heading", { name: "Feed" }).waitFor();
  await press(page, "Sign out");
  await page.getByLabel("API token").waitFor();
  assert.equal(await stored(), 0);
});

test("a game's page in the same tab cannot read the token, and going back after signing out does not sign in", async (t) => {
  const token = await readOnlyToken(server);
  const page = await open(t, rig, server, token);
  await visit(page, "feed");
  await page.getByRole("heading", { name: "Feed" }).waitFor();
  await page.goto(`${server.url}/play/data.json`);
  const readable = await page.evaluate(() => JSON.stringify([{ ...sessionStorage }, { ...localStorage }, document.cookie, history.state, window.name]));
  assert.ok(!readable.includes(token), readable);

  await page.goBack();
  await page.getByRole("heading", { name: "Feed" }).waitFor();
  await press(page, "Sign out");
  await page.goBack();
  await page.reload();
  await page.getByLabel("API token").waitFor();
  assert.equal(await page.getByLabel("API token").inputValue(), "");
});

test("from a name to the account, its item's life story, and its past", async (t) => {
  await commit("welcome", ...create("ann", "bob"), { op: "claim_name", account: "ann", name: "Annika" }, mint("ann", 50));
  const { item } = (await commit("loot", { op: "create_item", to: "ann", kind: "potion", quantity: 5 })).results[0];
  const part = (await commit("gift", { op: "move_item", from: "ann", to: "bob", item, quantity: 2 }, mint("ann", 7))).results[0].item;
  await commit("drink", { op: "destroy_item", from: "bob", item: part }, { op: "freeze", account: "bob" });
  const body = '{"key":"note","ops":[{"op":"put_doc","account":"ann","name":"steam","value":76561198000000001}]}'; // a double would round it
  await fetch(`${server.url}/v1/tx`, { method: "POST", headers: { Authorization: `Bearer ${tokenOf(server)}` }, body });
  const page = await open(t, rig, server);

  await search(page, "ANNIKA");
  await follow(region(page, "Name"), "ann");
  await sees(region(page, "Default container"), "57 gold");
  await region(page, "Documents").getByText("steam").click();
  await sees(region(page, "Documents"), "76561198000000001");
  await follow(region(page, "Default container"), `#${item}`);
  await sees(region(page, "Life story"), "gift");
  assert.deepEqual(await region(page, "Life story").getByRole("listitem").allInnerTexts(), [
    `Created 5 × potion #${item} for ann`,
    `Moved 2 × potion #${item} from ann to bob, split off as #${part}`,
  ]);
  await follow(page, `#${part}`);
  await sees(region(page, "Now"), "Nobody holds it");
  await sees(page, `Destroyed 2 × potion #${part} of bob`);
  await follow(page, "bob");
  await page.getByText("frozen", { exact: true }).waitFor();

  await search(page, "an");
  await follow(region(page, "Accounts by id"), "ann");
  await page.getByRole("article").filter({ hasText: "loot" }).locator("time a").click();
  await sees(page, "as it was at");
  await sees(region(page, "Default container"), "50 gold");
  await page.getByLabel("As it was at").fill("2001-01-01T00:00");
  await press(page, "Show");
  await sees(page, /Cannot read this: account ann at that time/);

  await search(page, "gift");
  await follow(region(page, "Transaction"), "gift");
  await sees(region(page, "Changes"), "Minted 7 gold for ann");
  await assert.rejects(commit("theft", { op: "burn", from: "ann", currency: "gold", amount: 58 }));
  await visit(page, "transaction", { key: "theft" });
  await sees(page, "insufficient_funds: ann has 57 gold and needs 58");
});

test("long lists come a page at a time, and history's gaps and failures are told", async (t) => {
  await commit("crowd", ...create(...Array.from({ length: 101 }, (_, i) => `many-${1000 + i}`)));
  await mintEach("many-1100", 120);
  const page = await open(t, rig, server);
  await search(page, "many-");
  await follow(page, "Next page");
  await follow(page, "many-1100");
  await press(page, "Show later ones");
  await sees(page, "Minted 120 gold");
  assert.equal(await page.getByRole("article").count(), 121);

  const gap = '{"gap":{"first_seq":"1","last_seq":"9000","cause":"they were pruned"}}\n';
  for (const [period, body, told] of [["Last week", gap, "Events 1 to 9,000 are not shown: they were pruned."], ["All time", `${gap}{"error":{"message":"a bad disk"}}\n`, "Cannot read this: a bad disk."]]) {
    await page.route("**/v1/history*", (route) => route.fulfill({ body }), { times: 1 });
    await page.getByLabel("Period").selectOption(period);
    await sees(region(page, "History"), told);
  }
});

test("an account shows its holds, and its history tells how each began and ended", async (t) => {
  const evil = "<img src=x onerror=window.owned=1>";
  const hold = (name, goods, expires_in = 3600) => ({ op: "hold", hold: name, from: "bidder/bag", expires_in, ...goods });
  const gold = (amount) => ({ currency: "gold", amount });
  const potions = { op: "create_item", to: "bidder/bag", kind: "potion", quantity: 5 };
  const { seq } = await commit("stock up", ...create("bidder", "seller"), { op: "create_container", holder: "bidder/bag" }, mint("bidder/bag", 5000), potions);
  const { results } = await commit("set aside", hold("bid", gold(1200)), hold(evil, { kind: "potion", quantity: 2 }));
  const until = (await server.api("accounts/bidder/holds")).holds[0].expires_at.slice(0, 19).replace("T", " ");
  const page = await open(t, rig, server);
  const cells = (name) => region(page, "Holds").getByRole("row").filter({ hasText: name }).getByRole("cell").allInnerTexts();
  await visit(page, "account", { id: "bidder" });
  await sees(region(page, "bag"), "3,800 gold");
  assert.deepEqual(await cells("1,200"), ["bid", "bidder/bag", "1,200 gold", until]);
  assert.deepEqual((await cells(evil)).slice(0, 3), [evil, "bidder/bag", `2 × potion #${results[1].items[0].id}`]);
  assert.equal(await region(page, "hold/bid").count(), 0);
  await sees(region(page, "History"), `Opened the hold bid on bidder/bag, until ${until}`);
  await sees(region(page, "History"), "Paid 1,200 gold from bidder/bag to bidder/hold/bid");

  await commit("settle", { op: "capture", hold: "bid", from: "bidder", to: "seller" }, { op: "release", hold: evil, from: "bidder" });
  await commit("dither", hold("brief", gold(1), 1));
  await follow(page, "Feed");
  await sees(page, "Time ran out for the hold brief on bidder/bag");
  await visit(page, "feed", { after: seq });
  await sees(region(page, "Transactions"), "Captured the hold bid on bidder/bag");
  await sees(region(page, "Transactions"), `Released the hold ${evil} on bidder/bag`);
  assert.equal(await page.locator("body img").count(), 0);

  await visit(page, "account", { id: "bidder" });
  await sees(region(page, "History"), "Time ran out for the hold brief");
  await sees(region(page, "bag"), "3,800 gold");
  assert.equal(await region(page, "Holds").count(), 0);
  await page.getByRole("article").filter({ hasText: "set aside" }).locator("time a").click();
  await sees(region(page, "Holds"), "1,200 gold");
  assert.deepEqual(await cells("1,200"), ["bid", "1,200 gold"]);
});

test("a large account comes a page at a time", async (t) => {
  await commit("many swords", ...create("packrat"), ...Array.from({ length: 520 }, () => ({ op: "create_item", to: "packrat", kind: "sword" })));
  const page = await open(t, rig, server);
  await visit(page, "account", { id: "packrat" });
  await sees(region(page, "Default container"), "500 stacks on this page");
  await follow(page, "Next page");
  await sees(region(page, "Default container"), "20 stacks on this page");
  assert.equal(await page.getByRole("link", { name: "Next page" }).count(), 0);
  await follow(page, "First page");
  await sees(region(page, "Default container"), "500 stacks on this page");
});

test("the overview shows alarms, free disk and the reach of history", async (t) => {
  const [address] = await freeAddresses(1);
  const key = join(rig.dir, "alarm.key");
  writeFileSync(key, "k".repeat(32), { mode: 0o600 });
  const alarmed = await rig.serve("--node", "a", "--raft", address, "--peers", `a=${address}`, "--cluster-key", key, "--guests=false");
  const status = await alarmed.api("status");
  const page = await open(t, rig, alarmed);
  await sees(page.getByRole("banner"), "Healthy");
  await sees(region(page, "History"), status.history_since.slice(0, 10));
  await sees(region(page, "Journal"), `from ${status.journal_since.slice(0, 10)}`);
  await sees(region(page, "Disk"), /[1-9][\d.]* [MGT]iB/);

  // A cluster ignores a manifest whose version is not higher.
  const stale = join(rig.dir, "stale.toml");
  writeFileSync(stale, `name = "${status.world}"`);
  await alarmed.kill();
  await alarmed.start("--world", stale);
  await sees(page, "Alarm manifest_ignored: ignoring the manifest of --world");
  assert.equal(await page.getByRole("banner").getByText("Healthy").count(), 0);

  await page.route("**/v1/status*", (route) => route.fulfill({ json: { ...status, alarms: [{ code: "of_a_later_release", message: "<b>as text</b>" }] } }));
  await sees(page.locator(".notice.bad"), "Alarm of_a_later_release: <b>as text</b>");
});

test("the feed follows, filters and pauses, and says what it skips", async (t) => {
  const { seq } = await commit("before", ...create("fed"));
  const page = await open(t, rig, server);
  await follow(page, "Feed");
  await sees(page, "Created the account fed");
  await commit("during", mint("fed", 1234), { op: "put_doc", account: "fed", name: "folded", value: 1 });
  await sees(page.getByRole("article").first(), "Minted 1,234 gold for fed");
  await page.getByLabel("Filter").fill("FOLDED");
  assert.equal(await page.getByRole("article").count(), 1);
  await press(page, "Show all 2 changes");
  await sees(page, "Wrote the document folded of fed");

  await press(page, "Pause");
  await mintEach("fed", 1200);
  await page.getByLabel("Filter").fill("fed");
  assert.equal(await page.getByRole("article").count(), 2);
  await press(page, "Resume");
  await sees(page.getByRole("article").first(), "Minted 1,200 gold");
  await sees(page, "the console skipped them to keep up");

  await page.getByLabel("After seq").fill(seq);
  await press(page, "Browse");
  await sees(page.getByRole("article").first(), "during");
});

test("the map shows players on the ground, and the plots follow the world", async (t) => {
  await commit("enter", ...create("walker"), { op: "join", account: "walker" });
  const page = await open(t, rig, server);
  await sees(plot(page, "Tick time"), /mean [\d.]+ m?s/);
  await sees(plot(page, "Tick time"), "of 50 ms");
  await sees(plot(page, "Commit rate"), /commits [1-9]/);
  await page.getByLabel("Currency").selectOption("gems");
  await commit("hoard", { op: "mint", to: "walker", currency: "gems", amount: "9007199254740993" });
  await sees(plot(page, "Money supply"), `total ${BigInt((await server.api("status")).supply.gems).toLocaleString("en")} (+9010T)`);
  assert.match(await plot(page, "Money supply").locator("path.series-0").getAttribute("d"), /^M[\d.]+ 1000h0.*L1000\.0 99$/);

  await follow(page, "Map");
  const canvas = page.locator("canvas");
  const find = (colour) =>
    canvas.evaluate((c, [r, g, b]) => {
      const { data } = c.getContext("2d").getImageData(0, 0, c.width, c.height);
      const at = data.findIndex((red, i) => i % 4 === 0 && red === r && data[i + 1] === g && data[i + 2] === b) / 4;
      return at >= 0 && { x: at % c.width, y: Math.floor(at / c.width) };
    }, colour);
  const [player, water, highlighted] = [[0x5c, 0xd6, 0xff], [0x2d, 0x55, 0x78], [0xff, 0x5f, 0xd2]];
  await until("the player and the river", async () => (await find(player)) && (await find(water)));
  await canvas.click({ position: await find(player) });
  await sees(region(page, "Entity"), "walker");
  await page.getByLabel("Highlight").selectOption(await region(page, "Entity").locator("summary").first().innerText());
  await until("the highlight", async () => (await find(highlighted)) && !(await find(player)));
  await commit("exit", { op: "leave", account: "walker" });
  await sees(region(page, "Players"), "Nobody is here.");
});

test("players' text stays text in every view, and the policy would stop it if it did not", async (t) => {
  const evil = '<img src=x onerror="window.owned=1">&amp;#?%';
  const { results } = await server.api("tx", {
    key: evil,
    reason: evil,
    meta: { [evil]: evil },
    ops: [
      { op: "create_account", account: evil },
      { op: "claim_name", account: evil, name: evil },
      { op: "create_container", holder: `${evil}/${evil}` },
      { op: "create_item", to: `${evil}/${evil}`, kind: "sword", slot: evil, attrs: { [evil]: "</pre><script>window.owned=1</script>" } },
      { op: "put_doc", account: evil, name: evil, value: evil },
      { op: "join", account: evil, character: evil },
      { op: "create_account", account: "ad\u200bmin\u202e" },
    ],
  });
  const page = await open(t, rig, server);
  for (const [view, query, last] of [
    ["search", { q: evil }, `${evil} is the name of ${evil}`],
    ["search", { q: "ad" }, "ad\\u{200b}min\\u{202e}"],
    ["account", { id: evil }, `Named ${evil}`],
    ["account", { id: `${evil}!` }, `Cannot read this: account ${evil}!`],
    ["item", { id: results[3].item }, `in the slot ${evil}`],
    ["transaction", { key: evil }, `${evil} took the name ${evil}`],
    ["feed", {}, `Created the account ${evil}`],
    ["map", {}, evil],
  ]) {
    await visit(page, view, query);
    await sees(page, last);
    await page.getByText(/^(Loading|Searching history)…$/).first().waitFor({ state: "hidden" });
    assert.equal(await page.locator("body :is(img, script)").count(), 0, view);
  }
  await press(page, evil);
  await follow(region(page, "Entity"), evil);
  await sees(page, `Named ${evil}`);
  const line = region(page, "History").getByRole("article").first();
  assert.equal(await line.locator("> div > bdi").textContent(), evil); // the reason
  await line.getByText("meta", { exact: true }).click();
  assert.deepEqual(JSON.parse(await line.locator("details[open] pre").innerText()), { [evil]: evil });

  await assert.rejects(page.evaluate((markup) => (document.body.innerHTML = markup), evil), /TrustedHTML/);
  assert.equal(await page.evaluate(() => window.owned), undefined);
});

const putScore = (season, player, points, more) => ({ op: "put_row", table: "scores", key: `${season}/${player}`, value: { season, player, points, ...more } });
const rowOf = (page, key) => region(page, "Rows").getByRole("row").filter({ has: page.getByRole("link", { name: key, exact: true }) });

/** Waits for a row of a table's page, and returns its rank. */
const rankOf = (page, key) => rowOf(page, key).getByRole("cell").first().innerText();

async function narrow(page, fields) {
  for (const [label, value] of Object.entries(fields)) await page.getByLabel(label, { exact: true }).fill(value);
  await press(page, "Show");
}

test("deployments are listed, with the running one marked", async (t) => {
  const page = await open(t, rig, league);
  await follow(page, "Deployments");
  await sees(page.getByRole("row", { name: "running" }), "started with --world");
});

test("tables are listed, and browsed by any index with ranks and pages", async (t) => {
  const scores = Array.from({ length: 120 }, (_, i) => putScore("s1", `p${i}`, i * 10));
  await league.tx(...scores, putScore("s2", "whale", "9007199254740993", { active: true, seen: "2027-01-05T14:30:00Z" }));
  const page = await open(t, rig, league);
  await follow(page, "Tables");
  await sees(page.getByRole("row", { name: "scores" }), "121");
  await follow(page, "top");
  await sees(region(page, "Rows"), "121 rows");
  await narrow(page, { "season is": "s1" });
  await sees(region(page, "Rows"), "120 rows");
  assert.equal(await rankOf(page, "s1/p119"), "1");
  await follow(page, "Next page");
  assert.equal(await rankOf(page, "s1/p69"), "51");
  await follow(page, "Next page");
  assert.equal(await rankOf(page, "s1/p0"), "120");
  assert.equal(await page.getByRole("link", { name: "Next page" }).count(), 0);
  await follow(page, "First page");
  await rankOf(page, "s1/p119");

  await narrow(page, { From: "1,000", To: "980" });
  await sees(region(page, "Rows"), "3 rows");
  assert.equal(await rankOf(page, "s1/p100"), "20");
  await narrow(page, { From: "many" });
  await sees(page.getByRole("alert"), "points");
  await narrow(page, { "season is": "", "points is": "5" });
  await sees(page, "so give season too");

  await page.getByLabel("Index").selectOption("recent");
  await narrow(page, { "active is": "true" });
  await region(page, "Rows").getByText("1 row", { exact: true }).waitFor();
  await sees(rowOf(page, "s2/whale"), "9,007,199,254,740,993");

  await visit(page, "row", { table: "scores", key: "s1/p40" });
  await follow(region(page, "Now"), "top");
  assert.equal(await rankOf(page, "s1/p40"), "80");
  assert.equal(await rowOf(page, "s1/p40").getAttribute("aria-current"), "true");
  await visit(page, "table", { name: "gone" });
  await sees(page, "The world has no such table.");
});

test("a row's changes are told in its history, in its owner's and in the feed", async (t) => {
  const row = { table: "scores", key: "s3/ann" };
  const { seq } = await league.tx(...create("ann", "bob"));
  await league.tx({ ...putScore("s3", "ann", 10), owner: "ann" });
  await league.tx({ op: "update_row", ...row, add: { points: 5 }, set: { active: true } });
  await league.tx({ ...putScore("s3", "ann", 15, { active: true }), owner: "bob" });
  const page = await open(t, rig, league);
  await visit(page, "account", { id: "ann" });
  await sees(region(page, "History"), "Added the row s3/ann of scores, owned by ann");
  await follow(region(page, "History"), "s3/ann");
  await sees(region(page, "Now"), "Owned by bob");
  await sees(region(page, "History"), "Rewrote the row s3/ann of scores, whose owner changed from ann to bob");
  await sees(region(page, "History"), /Changed the row s3\/ann of scores, owned by ann: (?=.*points from 10 to 15)(?=.*active from false to true)/);

  await league.tx({ op: "delete_row", ...row });
  await page.reload();
  await sees(region(page, "Now"), "The table has no such row");
  await visit(page, "feed", { after: seq });
  await sees(region(page, "Transactions"), "Deleted the row s3/ann of scores, owned by bob");
});

test("a row's key may be any text, and it and the fields stay text", async (t) => {
  const evil = '<img src=x onerror="window.owned=1">&amp;#?%/..';
  const note = (key, body) => ({ op: "put_row", table: "notes", key, value: { body, extra: { [evil]: "</pre><script>window.owned=1</script>" } } });
  const { seq } = await league.tx(note("..", "x".repeat(500)), note("ad\u200bmin", "\u202e"), note(evil, ""));
  await league.tx(note(evil, evil));
  const page = await open(t, rig, league);
  const isInert = async () => assert.equal(await page.locator("body :is(img, script)").count(), 0);
  await visit(page, "table", { name: "notes" });
  await sees(rowOf(page, "ad\\u{200b}min"), "\\u{202e}");
  await sees(rowOf(page, ".."), /^x{80}…$/);
  await isInert();
  await follow(page, "..");
  await sees(region(page, "Now"), /^x{500}$/);
  await follow(region(page, "Now"), "by_body");
  await narrow(page, { "body is": evil, Around: "" });
  await region(page, "Rows").getByText("1 row", { exact: true }).waitFor();
  await follow(page, evil);
  await sees(region(page, "Now"), "<script>window.owned=1</script>");
  await isInert();
  await visit(page, "feed", { after: seq });
  await sees(region(page, "Transactions"), `Changed the row ${evil} of notes: body from empty to ${evil}`);
  await isInert();
  assert.equal(await page.evaluate(() => window.owned), undefined);
});

test("the console says that the server has gone, and carries on when it is back", async (t) => {
  await commit("earlier", ...create("survivor"));
  const page = await open(t, rig, server);
  await follow(page, "Feed");
  await sees(page, "Created the account survivor");
  await server.kill();
  await sees(page.getByRole("banner"), "No answer");
  await sees(page.getByRole("alert"), "The server does not answer");
  assert.equal(await page.getByRole("alert").count(), 1);

  await server.start();
  await commit("later", mint("survivor", 31));
  await sees(page.getByRole("article").first(), "Minted 31 gold for survivor");
  await sees(page.getByRole("banner"), "Healthy");
  assert.equal(await page.getByRole("alert").count(), 0);
  assert.equal(await page.getByText("Created the account survivor").count(), 1);
});

async function freeAddresses(count) {
  const probes = Array.from({ length: count }, () => createServer().listen(0, "127.0.0.1"));
  await Promise.all(probes.map((probe) => once(probe, "listening")));
  const addresses = probes.map((probe) => `127.0.0.1:${probe.address().port}`);
  await Promise.all(probes.map((probe) => once(probe.close(), "close")));
  return addresses;
}

test("a follower's console tells of the loss of Postgres, the leader, the majority and itself", async (t) => {
  const [postgres, addresses, key, world] = [await startPostgres(t), await freeAddresses(3), join(rig.dir, "key"), join(rig.dir, "plain.toml")];
  writeFileSync(key, "k".repeat(32), { mode: 0o600 });
  writeFileSync(world, 'name = "plain"\n[currencies.gold]\n');
  const peers = addresses.map((address, i) => `n${i}=${address}`).join();
  const nodes = await Promise.all(addresses.map((address, i) => rig.serve("--node", `n${i}`, "--raft", address, "--peers", peers, "--cluster-key", key, "--world", world, "--postgres", postgres.url, "--guests=false")));
  const first = Number((await nodes[0].api("cluster")).leader.slice(1));
  const [leader, watched, other] = [0, 1, 2].map((i) => nodes[(first + i) % 3]);
  const page = await open(t, rig, watched);
  await sees(page, `Measured by node n${first}`);
  await sees(region(page, "Postgres sink"), "not at all");
  await sees(page, "Healthy");
  assert.equal(await region(page, "Cluster").getByText("ready", { exact: true }).count(), 3);
  await follow(page, "Map");
  await sees(page, "This world has no zones");
  await follow(page, "Overview");

  await postgres.crash();
  await watched.tx(...create("late"));
  await sees(page, "The sink is failing");
  await leader.kill();
  await sees(region(page, "Cluster").getByRole("row", { name: `n${first}` }), "no answer");
  await sees(page, new RegExp(`Measured by node n[^${first}]`));
  await other.kill();
  await sees(page, "This node cannot get writes committed");
  await watched.kill();
  await sees(page.getByRole("banner"), "No answer");
});
