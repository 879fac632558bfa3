import { METRE } from "worldd";
import { colourOf } from "./art/paint.js";

export interface Look {
  readonly title: string;
  readonly shape: string;
  readonly colour: string;
  readonly size: number;
}

export interface Ability {
  readonly shape?: string;
  readonly range?: number;
  readonly radius?: number;
  readonly degrees?: number;
  readonly mana?: number;
  readonly cast?: number;
  readonly cooldown?: number;
  readonly damage?: number;
  readonly heal?: number;
}

export interface Landmark {
  readonly class: "place" | "shop" | "portal" | "dungeon";
  readonly name: string;
  readonly map: string;
  readonly x: number;
  readonly z: number;
  readonly width: number;
  readonly depth: number;
}

type Section = "items" | "abilities" | "mobs" | "shops";
type Table<T> = Readonly<Record<string, T | undefined>>;

/** What the page knows of the manifest. realm/guide.go makes it, and a module's panel declares its own part. */
export interface Guide {
  readonly name: string;
  readonly landmarks: readonly Landmark[];
  readonly looks: Partial<Record<Section, Table<Partial<Look>>>>;
  readonly combat: { abilities?: string[] };
  readonly abilities: Table<Ability>;
  readonly gear: Table<{ slot: string; stats?: Record<string, number> }>;
  readonly potions: Table<{ health?: number; mana?: number }>;
  readonly auction: { currency?: string; max_hours?: number; fee_percent?: number };
}

/** Its tables have no prototype, so a kind can be named "constructor". */
export const parseGuide = (text: string): Guide =>
  JSON.parse(text, (_, value: unknown) => (value && typeof value === "object" && !Array.isArray(value) ? Object.setPrototypeOf(value, null) : value)) as Guide;

export const titleOf = (name: string): string => name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ");

export function lookOf(guide: Guide, section: Section, name: string): Look {
  const { title, shape, colour, size } = guide.looks[section]?.[name] ?? {};
  return { title: title || titleOf(name), shape: shape || (section === "abilities" ? "star" : ""), colour: colour || colourOf(name), size: size || 1 };
}

export interface Point {
  readonly x: number;
  readonly z: number;
}

/** In metres, along the ground. */
export const distance = (a: Point, b: Point): number => Math.hypot(a.x - b.x, a.z - b.z) / METRE;

export const isInstance = (zone: string): boolean => zone.includes("/");

/** Those on the map that a zone has. */
export const landmarksIn = (guide: Guide, zone: string): Landmark[] => guide.landmarks.filter((l) => l.map === (isInstance(zone) ? zone.split("/")[0] : ""));

export const landmarkTitle = (guide: Guide, l: Landmark): string => (l.class === "shop" ? lookOf(guide, "shops", l.name).title : l.name || titleOf(l.class));

/** Returns the name of the smallest place that has a point, or else the zone's. */
export function placeName(guide: Guide, zone: string, at: Point): string {
  const around = landmarksIn(guide, zone).filter((l) => l.class === "place" && Math.abs(at.x - l.x) <= l.width / 2 && Math.abs(at.z - l.z) <= l.depth / 2);
  return around.sort((a, b) => a.width * a.depth - b.width * b.depth)[0]?.name || titleOf(zone.split("/")[0] ?? "");
}
