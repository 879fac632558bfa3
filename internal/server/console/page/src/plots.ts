import { dim, h, setOptions, update } from "./dom.js";
import { duration, short, whole } from "./format.js";
import { Plot, type Series } from "./plot.js";
import type { Catalog, Sample } from "./replies.js";
import { poll } from "./tasks.js";
import type { Context } from "./view.js";

const MAX_SAMPLES = 3600;
const DEFAULT_TICK_RATE = 20;
const MINUTES = [1, 5, 15, 60];

const timing = (of: "ticks" | "commits"): Series[] => [
  { label: "mean", value: (sample) => sample[of]?.mean_seconds },
  { label: "slowest", value: (sample) => sample[of]?.max_seconds },
];

const rate = (label: string, count: (sample: Sample) => string | undefined): Series => ({ label, value: (sample) => Number(count(sample) ?? 0) / sample.seconds });

/** The leader's last hour. After a failover the old leader's samples stay, and the new one's follow. */
export function plots({ api, health }: Context): HTMLElement {
  let samples: Sample[] = [];
  let catalog: Catalog | undefined;
  let firstSupply = 0n;
  const range = setOptions(h("select", { ariaLabel: "Time range", onchange: draw }), MINUTES.map((n) => [String(n), n > 1 ? `Last ${n} minutes` : "Last minute"]), "5");
  const currency = h("select", { ariaLabel: "Currency", onchange: draw });
  const [source, budget] = [dim(), dim()];
  const supply = (sample?: Sample): bigint => BigInt(sample && Object.hasOwn(sample.supply, currency.value) ? (sample.supply[currency.value] ?? 0) : 0);
  const signed = (value: number): string => (value > 0 ? "+" : "") + short(value);

  const living = health.status.zones.length > 0;
  const all = [
    living && new Plot("Tick time", duration, timing("ticks"), budget),
    new Plot("Commit rate", short, [rate("commits", (s) => s.commits?.count), rate("API transactions", (s) => s.transactions)], dim("a second")),
    // The line is the change, since beside a large total a leak would look flat.
    new Plot("Money supply", signed, [{ label: "total", value: (s) => Number(supply(s) - firstSupply), spell: (s) => `${whole(supply(s))} (${signed(Number(supply(s) - firstSupply))})` }], currency),
    new Plot("Commit time", duration, timing("commits")),
    new Plot("Events", short, [rate("events", (s) => s.events)], dim("a second")),
    living && new Plot("Players", short, [{ label: "in the world", value: (s) => Number(s.players), spell: (s) => whole(s.players) }]),
    health.status.sink && new Plot("Sink lag", duration, [{ label: "SQL is behind by", value: (s) => s.sink_lag_seconds }]),
  ].filter((plot) => plot instanceof Plot);

  function draw(): void {
    const spanMillis = Number(range.value) * 60_000;
    const start = Number(samples.at(-1)?.millis) - spanMillis;
    const shown = samples.filter((sample) => Number(sample.millis) >= start);
    const totals = Object.entries(health.status.supply);
    const [largest] = totals.toSorted(([, a], [, b]) => Number(b) - Number(a));
    setOptions(currency, totals.map(([name]) => [name, name]), currency.value || largest?.[0]);
    firstSupply = supply(shown[0]);
    for (const plot of all) plot.show(shown, spanMillis);
  }

  const failure = poll(api, async () => {
    for (let more = true; more; ) {
      // With no leader, the node's own samples still tell what led up to that.
      const page = await api.get<{ node: string; samples: Sample[]; next?: string }>("stats", { after: samples.at(-1)?.millis, leader: health.status.ready });
      [samples, more] = [samples.concat(page.samples).slice(-MAX_SAMPLES), page.next !== undefined];
      update(source, health.cluster ? `Measured by node ${page.node}. Times are UTC.` : "Times are UTC.");
    }
    draw();
    catalog ??= await api.get<Catalog>("catalog", { stale: true });
    update(budget, `of ${duration(1 / (Number(catalog.tick_rate) || DEFAULT_TICK_RATE))}`);
  });
  draw();
  return h("div.stack", {}, h("div.row", {}, h("h2", {}, "Activity"), source, range), failure, h("div.grid", {}, ...all.map((plot) => plot.element)));
}
