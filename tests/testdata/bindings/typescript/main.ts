// This program uses generated bindings on a real server. tests/bindings_test.go builds and runs it.
import { connectTyped, type Misfit, Service, TypedService, type WorlddError } from "worldd";
import { bindings, type EchoResult } from "./game/bindings.js";

declare const process: { argv: [string, string, string, string] };

const ACCOUNT = "typescript";
const BIG = 2n ** 63n - 2n;

const spell = (value: unknown): string => JSON.stringify(value, (_, v) => (typeof v === "bigint" ? `${v}n` : v));
const names = (misfits: readonly Misfit[]): string => misfits.map(({ what, name }) => `${what} ${name};`).join("");

function equal<T>(got: T, want: NoInfer<T>): void {
  if (spell(got) !== spell(want)) throw new Error(`got ${spell(got)}, and want ${spell(want)}`);
}

async function fails(call: Promise<unknown>, code = "schema_mismatch"): Promise<void> {
  equal(await call.catch((error: WorlddError) => error.code), code);
}

const service = new Service({ servers: [process.argv[2]], token: process.argv[3] });
await service.tx({ ops: [{ op: "create_account", account: ACCOUNT }] });
const player = await connectTyped({ ticket: await service.ticket({ account: ACCOUNT }) }, bindings);
const world = new TypedService(service, bindings);

// Awkward names.
equal(player.misfits, []);
equal((await player.query("guilds.terms")).max_members > 0, true);
const fields = { "*/": "text", Name: true, "a.b": BIG, name: false, "to string": 1 };
for (const name of ["a.b", "a_b", 'say "hi"', "line\u2028end", "${x}`'%d", "😀", "__proto__", "constructor"] as const) {
  const notice = new Promise((resolve) => player.onNotice(name, (value) => resolve(value["a.b"])));
  equal(Object.hasOwn(player.self().components, name), false);
  equal(await player.call(name, fields), name);
  equal(await player.query(name), `query ${name}`);
  equal(player.self().components[name], { '"quoted"': name, "a.b": BIG, "-": [255] });
  equal(await notice, BIG);
}
const { rows: bag } = await player.subscribe("名前").ready;
equal(bag.length > 0 && bag.every((row) => ("currency" in row ? row.amount : row.quantity) > 0n), true);

// Every type.
const everything: EchoResult = {
  any: [1],
  at: "2030-01-02T03:04:05.000006Z",
  big: BIG,
  by_name: { "a.b": [BIG, 1n] },
  data: "AP8=",
  huge: 2n ** 64n - 1n,
  ids: [BIG],
  inner: fields,
  maybe: null,
  quoted: -BIG,
  ratio: 0.5,
  small: -128,
};
equal(await player.call("echo", everything), everything);
equal((await world.runQuery("echo", { ...everything, big: 7 })).value.big, 7n);
await fails(player.call("echo", { ...everything, big: 2 ** 60 }), "invalid_request");
// @ts-expect-error Only services can call it.
await fails(player.call("award", BIG), "unknown_command");
// @ts-expect-error The argument is a number.
await fails(player.call("echo", { ...everything, small: "1" }), "invalid_request");

equal(await world.call("award", BIG, ACCOUNT), BIG);
equal((await player.subscribe("prize").ready).rows[0]?.value.points, BIG);
await service.tx({ ops: [await world.putRowOp("prizes", "by typescript", { points: -BIG, won: everything.at })] });
equal((await world.row("prizes", "by typescript")).value, { points: -BIG, won: everything.at });
equal((await world.query({ table: "prizes", from: ACCOUNT, to: ACCOUNT })).rows[0]?.value.points, BIG);

// A deployment.
await player.call("tally", { by: 1 });
const tallies = player.subscribe("tallies");
await tallies.ready;
const told = new Promise<readonly Misfit[]>((resolve) => player.on("misfits", resolve));
player.onNotice("ping", () => equal("a notice that does not fit", "none"));
console.log("ready for the deployment");

equal(names(await told), "command tally;query count;view tallies;component badge;notice ping;");
equal((await tallies.ended).code, "schema_mismatch");
await fails(player.call("tally", { by: 1 }));
await fails(player.query("count"));
equal(await player.call("grow"), { size: 2n });
equal(player.self().components.badge, undefined);
equal(names(await world.misfits()), "command tally;query count;table tallies;");
await fails(world.row("tallies", ACCOUNT));
await fails(world.call("tally", { by: 1 }, ACCOUNT));

// A restart.
const lost = new Promise((resolve) => player.on("connection", resolve));
console.log("ready for the restart");
await lost;
const later = player.call("later");
console.log("called with no node");
await fails(later);
equal(await player.call("grow"), { size: 2n });
player.abandon();
console.log("done");
