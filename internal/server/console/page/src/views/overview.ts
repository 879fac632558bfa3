import { badge, card, type Child, dim, facts, h, notice, table, text, update } from "../dom.js";
import { bytes, duration, moment, whole } from "../format.js";
import { plots } from "../plots.js";
import type { Cluster, Status } from "../replies.js";
import type { View } from "../view.js";

const tile = (label: string, value: string, detail: string): HTMLElement => h("section.card", { ariaLabel: label }, dim(label), h("strong", {}, value), dim(detail));

const tiles = ({ accounts, checkpoint, ...s }: Status): Child[] => [
  tile("Node", s.node, `${s.role}, ${s.lifecycle}`),
  s.zones.length > 0 && tile("In the world", whole(s.players), `players, of ${whole(s.entities)} entities`),
  tile("Accounts", whole(BigInt(accounts.awake) + BigInt(accounts.hibernated)), `${whole(accounts.hibernated)} hibernated`),
  tile("Last seq", whole(s.seq), checkpoint ? `checkpoint at ${whole(checkpoint.seq)}` : "no checkpoint yet"),
  tile("History", s.history_since.slice(0, 10), `the ledger, from ${s.history_since.slice(11, 19)} UTC`),
  tile("Journal", bytes(s.journal_bytes), `from ${moment(s.journal_since)}`),
  tile("Disk", bytes(s.disk_free_bytes), "free on this node"),
];

function members({ leader, members }: Cluster): HTMLElement {
  const rows = members.map((m) => [
    text(m.node),
    m.node === leader ? "leader" : m.joining ? "joining" : m.voter ? "voter" : "replica",
    m.error ? badge("bad", "no answer") : m.diverged ? badge("bad", "diverged") : m.ready ? badge("good", "ready") : badge("warn", "not ready"),
    m.seq && whole(m.seq),
    text(m.address),
  ]);
  return table(["Node", "Role", "State", "Seq", "Address"], rows);
}

function sink({ sink }: Status): HTMLElement {
  if (!sink) return dim("There is none. Start the server with --postgres to get the economy in SQL.");
  return facts({
    State: badge(sink.error ? "bad" : sink.state === "running" ? "good" : "warn", sink.state),
    "Up to seq": sink.seq && whole(sink.seq),
    Behind: sink.lag_events && (sink.lag_events === "0" ? "not at all" : `${whole(sink.lag_events)} events, ${duration(sink.lag_seconds ?? 0)}`),
    "History lacks": sink.gaps?.map((gap) => `${whole(gap.first_seq)} to ${whole(gap.last_seq)}`).join("; "),
  });
}

const zones = ({ zones, instances }: Status): Child[] => [
  table(["Zone", "State", "Players", "Entities"], zones.map((z) => [text(z.name), z.awake ? badge("good", "awake") : badge("dim", "asleep"), whole(z.players), whole(z.entities)])),
  instances !== "0" && dim(`Open instances: ${whole(instances)}`),
];

export const overview: View = (context) => {
  const { api, health } = context;
  const [troubles, figures, clusterBox, sinkBox, zoneBox] = [h("div.stack"), h("div.tiles"), h("div"), h("div"), h("div")];
  health.watch(api, () => {
    const { status, cluster } = health;
    update(troubles, ...[...health.troubles()].map((trouble) => notice(...trouble)));
    update(figures, ...tiles(status));
    update(clusterBox, cluster ? members(cluster) : cluster === null && dim("This server is a single node."));
    update(sinkBox, sink(status));
    update(zoneBox, ...zones(status));
  });
  const parts = [card("Cluster", health.clusterFailure, clusterBox), card("Postgres sink", sinkBox), health.status.zones.length > 0 && card("Zones", zoneBox)];
  return [troubles, figures, h("div.grid", {}, ...parts), plots(context)];
};
