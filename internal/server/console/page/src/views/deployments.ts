import type { Api } from "../api.js";
import { badge, card, type Child, dim, h, link, table, text } from "../dom.js";
import { moment } from "../format.js";
import { later } from "../tasks.js";
import type { View } from "../view.js";

interface Deployment {
  number: string;
  at: string;
  actor: string;
  source: string;
  version: string;
  digest: string;
  restores?: string;
  has_files?: boolean;
}

interface Page {
  deployments: Deployment[];
  next?: string;
}

const SOURCES = new Map([
  ["api", "deployed"],
  ["watch", "saved under --watch"],
  ["file", "started with --world"],
  ["binary", "started with the binary's own"],
]);

function cells(deployment: Deployment, isRunning: boolean): Child[] {
  const { number, at, actor, source, version, digest, restores } = deployment;
  return [
    h("span", {}, `${number} `, isRunning && badge("good", "running")),
    moment(at),
    text(actor),
    restores ? `rolled back to ${restores}` : text(SOURCES.get(source) ?? source),
    version,
    h("code", {}, digest.slice(0, 12)),
    deployment.has_files ? "kept" : dim("not kept"),
  ];
}

async function list(api: Api, before: string): Promise<Child[]> {
  const { deployments, next } = await api.get<Page>("deployments", before ? { before } : {});
  if (deployments.length === 0) return [dim("There are none. worldctl deploy makes one.")];
  const rows = deployments.map((deployment, i) => cells(deployment, i === 0 && !before));
  return [
    table(["Number", "Time (UTC)", "By", "How", "Version", "Digest", "Files"], rows),
    next && link("deployments", { before: next }, "Older"),
  ];
}

export const deployments: View = ({ api, param }) => [
  h("h1", {}, "Deployments"),
  card("Deployments", later(api, () => list(api, param("before")))),
];
