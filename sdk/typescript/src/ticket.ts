import { Reader } from "./bytes.js";
import { WorlddError } from "./errors.js";

/** Where a node takes players. */
export interface Node {
  readonly udp: string;
  readonly websocket: string;
}

export interface Ticket {
  readonly key: Uint8Array;
  readonly nodes: readonly Node[];
  readonly claim: Uint8Array;
}

export const readNodes = (r: Reader): Node[] => r.list(() => ({ udp: r.text(), websocket: r.text() }));

/** White space and quotes around it are ignored, since files and shells add them. */
export function parseTicket(text: string): Ticket {
  const encoded = /^[\s"]*wd1\.([^\s"]*)[\s"]*$/.exec(text)?.[1];
  if (encoded === undefined) {
    throw new WorlddError("bad_ticket", "this is no ticket of a version that this client reads: give the member ticket of the reply to POST /v1/tickets");
  }
  try {
    const r = new Reader(Uint8Array.from(atob(encoded.replaceAll("-", "+").replaceAll("_", "/")), (c) => c.charCodeAt(0)));
    const ticket = { key: r.take(32), nodes: readNodes(r), claim: r.bytes() };
    if (ticket.nodes.length > 0) return ticket;
  } catch {
    // It is the same to the player where it breaks off.
  }
  throw new WorlddError("bad_ticket", "the ticket has been cut short or altered");
}
