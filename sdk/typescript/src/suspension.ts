import { encodeText, Reader, Writer } from "./bytes.js";
import { WorlddError } from "./errors.js";
import type { Call } from "./requests.js";
import { type Node, readNodes } from "./ticket.js";

/** What a client needs, beside the ticket, to go on with a session that another has begun. */
export interface Suspension {
  readonly secret: Uint8Array;
  readonly nodes: readonly Node[];
  /** The numbers of the last command that has had its answer, and of the last input. */
  readonly heard: number;
  readonly input: number;
  /** Those that have no answer. They may have run, so their numbers cannot go to other commands. */
  readonly commands: readonly Call[];
}

export function encodeSuspension({ secret, nodes, heard, input, commands }: Suspension): string {
  const w = new Writer().raw(secret).uint(heard, input, nodes.length);
  for (const { udp, websocket } of nodes) w.bytes(encodeText(udp)).bytes(encodeText(websocket));
  w.uint(commands.length);
  for (const { name, args } of commands) w.bytes(name).bytes(args);
  return btoa(Array.from(w.done(), (byte) => String.fromCharCode(byte)).join(""));
}

export function parseSuspension(text: string): Suspension {
  try {
    const r = new Reader(Uint8Array.from(atob(text), (c) => c.charCodeAt(0)));
    const start = { secret: r.take(16), heard: r.uint(), input: r.uint(), nodes: readNodes(r) };
    if (start.nodes.length > 0) return { ...start, commands: r.list(() => ({ name: r.bytes(), args: r.bytes() })) };
  } catch {
    // It is the same to the caller where it breaks off.
  }
  throw new WorlddError("invalid_request", "the option resume must be a text that suspend has returned");
}
