import { encodeText, Writer } from "./bytes.js";
import { WorlddError } from "./errors.js";
import type { Schema } from "./schema.js";

const MAX_NAME = 128;

/** The name and the arguments of a command, a query or a view, as they are sent. */
export interface Call {
  readonly name: Uint8Array;
  readonly args: Uint8Array;
}

/** Encodes a call. It throws "too_large" for one that a node would close the connection for. */
export function encodeCall(what: "command" | "query" | "view", name: string, json: string, maxArgs: number): Call {
  const call = { name: encodeText(name), args: encodeText(json) };
  if (call.name.length > MAX_NAME || call.args.length > maxArgs) {
    const has = `${JSON.stringify(name.slice(0, 50))} has ${call.name.length} and ${call.args.length}`;
    throw new WorlddError("too_large", `a ${what} has a name of at most ${MAX_NAME} bytes, and ${maxArgs} of arguments, but ${has}`);
  }
  return call;
}

/** Returns the message that asks for a query or a subscription. */
export function requestMessage(kind: number, id: number, { name, args }: Call): Uint8Array {
  return new Writer().uint(kind, id).bytes(name).bytes(args).done();
}

/** A connection on which the node has sent its welcome. */
export interface Channel {
  /** A deployment replaces it. */
  schema: Schema;
  write(message: Uint8Array): void;
}

/**
 * Returns the refusal for a name that the node's schema lacks, as the JSON of an answer. The client refuses such a name
 * itself, because a node of an older release would skip the message and never reply.
 */
export function unknownName(what: "query" | "view", name: string): string {
  return JSON.stringify({ error: { code: `unknown_${what}`, message: `the game has no ${what} ${JSON.stringify(name)}` } });
}
