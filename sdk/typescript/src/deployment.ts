import { Reader } from "./bytes.js";
import { malformed } from "./errors.js";

const MAX_SCHEMA_BYTES = 16 << 20;

/** A change of the world's manifest, maps or rules. The session goes on, and the player follows by itself. */
export interface Deployment {
  /** The schema is different. The components whose type has changed are replaced shortly. */
  readonly schemaChanged: boolean;
  /** One of the world's maps is different. If it is the player's own, the ground's chunks are replaced shortly. */
  readonly mapChanged: boolean;
}

/** Remembers the deployment that a session was last told of, which may have been on an earlier connection. */
export class Deployments {
  private last?: { id: string; maps: string; schema: string };

  /** Takes the deployment that the node serves, and returns how it differs from the last, if it does. */
  take(id: Uint8Array, mapsSum: Uint8Array, schemaSum: Uint8Array): Deployment | undefined {
    const { last } = this;
    const next = { id: id.join(), maps: mapsSum.join(), schema: schemaSum.join() };
    this.last = next;
    if (!last) return undefined;
    const schemaChanged = last.schema !== next.schema;
    const mapChanged = last.maps !== next.maps;
    return schemaChanged || mapChanged || last.id !== next.id ? { schemaChanged, mapChanged } : undefined;
  }
}

/** Returns the text that some edits make from the last schema's. */
export function applySchemaEdits(last: Uint8Array, edits: Uint8Array): Uint8Array {
  const pieces: Uint8Array[] = [];
  let total = 0;
  for (const r = new Reader(edits); r.left > 0; ) {
    const head = r.uint();
    const size = Math.floor(head / 2);
    const piece = head % 2 === 1 ? r.take(size) : last.subarray(r.uint()).subarray(0, size);
    total += size;
    if (piece.length !== size || total > MAX_SCHEMA_BYTES) throw malformed();
    pieces.push(piece);
  }
  const text = new Uint8Array(total);
  let offset = 0;
  for (const piece of pieces) {
    text.set(piece, offset);
    offset += piece.length;
  }
  return text;
}
