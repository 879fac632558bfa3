import type { Known } from "./world.js";

type Components = Readonly<Record<string, unknown>>;

/** One difference between what a listener has been told of the entities and what the player sees. */
export interface Change {
  readonly type: "entered" | "left" | "set" | "removed";
  readonly known: Known;
  /** The entity's own. For one that has left, those that were last reported. */
  readonly components: Components;
  /** The name of the component that is set or removed. */
  readonly name?: string;
}

/** Compares two decoded values, which are made of primitives, lists and plain objects. */
function isSame(a: unknown, b: unknown): boolean {
  if (Object.is(a, b)) return true;
  if (typeof a !== "object" || typeof b !== "object" || !a || !b || Array.isArray(a) !== Array.isArray(b)) return false;
  const parts = Object.entries(a);
  return parts.length === Object.keys(b).length && parts.every(([key, part]) => isSame(part, (b as Components)[key]));
}

function componentChanges(known: Known, old: Components, components: Components): Change[] {
  const removed = Object.keys(old).filter((name) => !Object.hasOwn(components, name));
  const set = Object.keys(components).filter((name) => !isSame(components[name], old[name]));
  return [
    ...removed.map((name): Change => ({ type: "removed", known, components, name })),
    ...set.map((name): Change => ({ type: "set", known, components, name })),
  ];
}

/**
 * What one listener has been told of the entities. Changes come from comparing it with the world, and not from a queue
 * of messages. So it is never larger than one view, and an entity that a new connection sends again is no change.
 */
export class Reported {
  private readonly entities = new Map<bigint, { known: Known; components: Components }>();

  /** Returns each difference from the given entities, beginning with those that have left, and then matches them. */
  update(seen: ReadonlyMap<bigint, Known>): Change[] {
    const changes: Change[] = [];
    for (const [id, old] of this.entities) {
      if (seen.get(id)?.components) continue;
      changes.push({ type: "left", ...old });
      this.entities.delete(id);
    }
    for (const [id, known] of seen) {
      const { components } = known;
      const old = this.entities.get(id)?.components;
      if (!components || components === old) continue;
      if (old) changes.push(...componentChanges(known, old, components));
      else changes.push({ type: "entered", known, components });
      this.entities.set(id, { known, components });
    }
    return changes;
  }
}
