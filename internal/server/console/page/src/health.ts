import { type Api, ignoring } from "./api.js";
import { duration, whole } from "./format.js";
import type { Cluster, Sink, Status } from "./replies.js";
import { poll } from "./tasks.js";

/** Each look at the cluster makes the node probe all the others. */
const CLUSTER_POLL_MILLIS = 3000;
const SINK_LATE_SECONDS = 30;
/** With these, play goes on and no data is at risk yet. Any other code, a newer server's too, is taken for grave. */
const MILD_ALARMS = [
  "archive_damaged", "archive_failing", "archive_refilled", "checkpoint_failed", "clock", "clock_corrected", "damage_repaired",
  "disk_low", "erase_failed", "index_not_unique", "login_mismatch", "manifest_ignored", "sink_failing", "sql_view_stale",
  "vault_refilled",
];

export type Trouble = [tone: "warn" | "bad", message: string];

/** What the console knows of the node and its cluster, whichever view is open. */
export class Health {
  /** It is null for a single node. */
  cluster: Cluster | null | undefined;
  /** True while the status is an old one. */
  silent = false;
  answeredAt = Date.now();
  readonly statusFailure: HTMLElement;
  readonly clusterFailure: HTMLElement;
  private readonly changes = new EventTarget();

  constructor(
    api: Api,
    public status: Status,
  ) {
    const tell = (): boolean => this.changes.dispatchEvent(new Event("change"));
    const readStatus = async (): Promise<void> => {
      let status;
      try {
        this.status = status = await Health.read(api);
        this.answeredAt = Date.now();
      } finally {
        this.silent = status === undefined;
      }
    };
    const readCluster = async (): Promise<void> => {
      this.cluster = (await api.get<Cluster>("cluster").catch(ignoring(422))) ?? null;
    };
    this.statusFailure = poll(api, () => readStatus().finally(tell));
    this.clusterFailure = poll(api, () => readCluster().finally(tell), CLUSTER_POLL_MILLIS);
  }

  /** The read is stale, so that it works when it is most needed: with no leader. */
  static read(api: Api): Promise<Status> {
    return api.get("status", { stale: true });
  }

  /** Calls show now, and after each look, until the API ends. */
  watch(api: Api, show: () => void): void {
    this.changes.addEventListener("change", show, { signal: api.signal });
    show();
  }

  *troubles(): Generator<Trouble> {
    const { ready, alarms, lifecycle, node, sink } = this.status;
    for (const { code, message } of alarms) yield [MILD_ALARMS.includes(code) ? "warn" : "bad", `Alarm ${code}: ${message}`];
    if (lifecycle === "draining") yield ["warn", "This node is shutting down."];
    else if (!ready) yield ["bad", "This node cannot get writes committed: it is starting, it has no leader, or its disk does not answer. What it shows may be behind."];
    for (const member of this.cluster?.members.filter((member) => member.node !== node) ?? []) {
      if (member.error) yield ["warn", `Node ${member.node} does not answer: ${member.error}`];
      else if (member.diverged) yield ["bad", `Node ${member.node}'s state differs from the leader's.`];
      else if (!member.ready) yield ["warn", `Node ${member.node} is not ready.`];
    }
    if (sink) yield* sinkTroubles(sink);
  }
}

function* sinkTroubles({ state, error, lag_seconds: lag = 0, lost_accounts: lost }: Sink): Generator<Trouble> {
  if (error) yield [state === "refused" ? "bad" : "warn", `The sink is ${state}: ${error}`];
  if (lag > SINK_LATE_SECONDS) yield ["warn", `SQL is ${duration(lag)} behind.`];
  if (lost) yield ["bad", `SQL lacks the holdings of ${whole(lost)} hibernated accounts, whose blobs could not be read.`];
}
