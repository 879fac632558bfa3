import { type Api, ignoring } from "../api.js";
import { button, card, type Child, dim, facts, fold, h, holderLink, href, json, link, notice, refresh, setOptions, text, update } from "../dom.js";
import { whole } from "../format.js";
import { type Census, takeCensus } from "../map/census.js";
import { Ground } from "../map/ground.js";
import { Scene } from "../map/scene.js";
import type { Catalog, Entity, Zone } from "../replies.js";
import { later, poll } from "../tasks.js";
import type { View } from "../view.js";

const MAX_LISTED_PLAYERS = 100;
const byName = new Intl.Collator("en", { numeric: true });

async function inspect(api: Api, id: string): Promise<Child[]> {
  const e = await api.get<Entity>(`entities/${id}`, { stale: true }).catch(ignoring(404));
  if (!e) return [dim("It has left the world.")];
  const [x, z] = [e.position.x, e.position.z].map((millimetres) => (millimetres / 1000).toFixed(1));
  return [
    facts({ Account: e.account && holderLink(e.account), Character: e.character && text(e.character), Zone: text(e.zone), Position: `${x}, ${z} m` }),
    ...Object.entries(e.components).map(([name, value]) => fold(text(name), json(value))),
  ];
}

function board(api: Api, instance: string, zones: Zone[]): Child[] {
  const [details, players, summary] = [h("div.stack", {}, dim("Click a dot, or a player below. Players are blue, and the rest amber.")), h("ul"), dim()];
  const select = (id: string): void => {
    scene.selected = id;
    scene.draw();
    details.replaceChildren(dim(`#${id}, as it was when you chose it`), later(api, () => inspect(api, id)));
  };
  const ground = new Ground(api, instance, zones);
  const scene = new Scene(zones, ground, select, api.signal);
  const places = h("select", { ariaLabel: "Place", onchange: () => (location.hash = href("map", { instance: places.value })) });
  const highlight = h("select", { ariaLabel: "Highlight" });
  highlight.onchange = () => {
    scene.highlighted = highlight.value;
    scene.draw();
  };

  const show = ({ dots, instances, components, partial }: Census): void => {
    const online = dots.filter((dot) => dot.account !== undefined);
    const listed = online.sort((a, b) => byName.compare(a.account!, b.account!)).slice(0, MAX_LISTED_PLAYERS);
    setOptions(places, [["", "The open world"], ...instances.map((name): [string, string] => [name, name])], instance);
    setOptions(highlight, [["", "Highlight a component"], ...components.map((name): [string, string] => [name, name])]);
    update(summary, `Players: ${whole(online.length)}. Other entities: ${whole(dots.length - online.length)}.`, partial && " The world has more than the map reads.");
    refresh(players, [listed.map((dot) => dot.id).join(), online.length], () => [
      ...listed.map(({ id, account = "" }) => h("li", {}, h("button.plain", { onclick: () => (scene.goTo(id), select(id)) }, text(account)))),
      online.length === 0 && h("li.dim", {}, "Nobody is here."),
      online.length > listed.length && h("li.dim", {}, `And ${whole(online.length - listed.length)} more.`),
    ]);
    scene.dots = dots;
    scene.draw();
  };
  const failures = [
    poll(api, async () => show(await takeCensus(api, instance))),
    poll(api, () => ground.fill(scene.camera, () => scene.draw())),
  ];
  const zoom = (label: string, ariaLabel: string, factor: number): Child => button(label, () => scene.camera.zoom(factor), { ariaLabel });
  return [
    h("div.row", {}, h("h1", {}, "Map"), summary, places, highlight, zoom("+", "Zoom in", 1.6), zoom("−", "Zoom out", 1 / 1.6), button("Fit", () => scene.camera.fit())),
    ...failures,
    h("div.map", {}, scene.canvas, h("aside.stack", {}, card("Entity", details), card("Players", players))),
  ];
}

export const map: View = ({ api, param }) => {
  const instance = param("instance");
  const open = async (): Promise<Child[]> => {
    const { zones = [] } = await api.get<Catalog>("catalog", { stale: true });
    const here = zones.filter((zone) => (instance ? zone.name === instance.split("/")[0] : !zone.instance && !zone.retired));
    return here.length > 0 ? board(api, instance, here) : [notice("dim", instance ? "The world has no such instance." : "This world has no zones, so it has no map.")];
  };
  return [later(api, open), instance !== "" && link("map", {}, "Back to the open world")];
};
