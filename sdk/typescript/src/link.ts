import { chacha20poly1305 } from "@noble/ciphers/chacha.js";
import { concatBytes } from "@noble/ciphers/utils.js";
import { Reader, Writer } from "./bytes.js";
import { Closed, malformed } from "./errors.js";

const SEALED = 5;
const [PROMPT, MISSED, COOKIE, SEGMENT, CLOSE] = [1, 2, 4, 8, 16];
const [KEEP_ALIVE, PROBE_AFTER, PROBE_INTERVAL] = [990, 1250, 200];
const WINDOW = 16 << 10;
/** The lanes' share of a packet of 1,000 bytes. */
const ROOM = 950;
const LONGEST_MESSAGE = 16 << 20;

export function readReason(r: Reader): Closed {
  const retry = (r.uint() & 1) !== 0;
  return new Closed(r.text(), r.text(), retry, r.text());
}

const low = (n: number): number => ((n % 65536) + 65536) % 65536;

/** A connection whose handshake is done: sealed packets, and the stream within them. Times are milliseconds. */
export class Link {
  /** The last counter that was used, and the last that the node has. */
  sent = 0;
  acknowledged = 0;
  heardAt: number;
  roundTrip = 0;
  deviation = 0;

  private sentAt: number;
  private timed = false;
  private newest = 0;
  private missed = 0;
  private ackOwed = false;
  /** The packets that have not been settled. One with a segment has its end. */
  private flights: { counter: number; at: number; end: number }[] = [];

  /** What the node lacks begins at the offset taken. So much of it has been sent. */
  private outgoing: Uint8Array = new Uint8Array();
  private taken = 0;
  private inFlight = 0;
  private incoming: Uint8Array = new Uint8Array();
  private received = 0;

  constructor(
    private readonly id: number,
    private readonly sendKey: Uint8Array,
    private readonly receiveKey: Uint8Array,
    now: number,
  ) {
    this.heardAt = this.sentAt = now;
  }

  write(message: Uint8Array): void {
    this.outgoing = concatBytes(this.outgoing, new Writer().bytes(message).done());
  }

  private get unsent(): number {
    return Math.min(this.outgoing.length, WINDOW) - this.inFlight;
  }

  private get timeoutAt(): number {
    return (this.flights.find((f) => f.end > this.taken)?.at ?? Infinity) + this.roundTrip + 4 * this.deviation + 100;
  }

  /** When a packet has to go. */
  get dueAt(): number {
    if (this.ackOwed || this.unsent > 0) return 0;
    return Math.min(this.sentAt + KEEP_ALIVE, Math.max(this.heardAt + PROBE_AFTER, this.sentAt + PROBE_INTERVAL), this.timeoutAt);
  }

  private rewind(): void {
    this.inFlight = 0;
    for (const f of this.flights) f.end = 0;
  }

  seal(state: Uint8Array, prompt: boolean, now: number): Uint8Array {
    if (now >= this.timeoutAt) this.rewind();
    const segment = this.outgoing.subarray(this.inFlight, this.inFlight + Math.min(this.unsent, ROOM - state.length));
    const urgent = prompt || segment.length > 0 || now - this.heardAt >= PROBE_AFTER;
    const plain = new Writer().raw([(urgent ? PROMPT : 0) | (this.missed ? MISSED : 0) | (segment.length > 0 ? SEGMENT : 0)]);
    plain.fixed(this.newest, 2).fixed(this.received, 2).fixed(Math.min(Math.floor((now - this.heardAt) / 4), 255), 1);
    if (this.missed) plain.fixed(this.missed, 4);
    if (segment.length > 0) plain.fixed(this.taken + this.inFlight, 2).fixed(segment.length, 2).raw(segment);
    this.inFlight += segment.length;
    // The counter takes four years to run out at the highest rate.
    if (++this.sent >= 2 ** 32) throw new Closed("unavailable", "the connection's keys are used up", true);
    this.flights.push({ counter: this.sent, at: now, end: segment.length > 0 ? this.taken + this.inFlight : 0 });
    [this.sentAt, this.ackOwed] = [now, false];
    const header = new Writer().raw([SEALED]).fixed(this.id, 4).fixed(this.sent, 4).done();
    return concatBytes(header, this.cipher(this.sendKey, this.sent, header).encrypt(plain.raw(state).done()));
  }

  private cipher(key: Uint8Array, counter: number, header: Uint8Array): ReturnType<typeof chacha20poly1305> {
    return chacha20poly1305(key, new Writer().fixed(0, 4).fixed(counter, 8).done(), header);
  }

  /** Returns a packet's messages and its state, or nothing if it is dropped. A closing packet has its reason in place of a state. */
  open(packet: Uint8Array, now: number): { messages: Reader[]; state: Uint8Array; closed?: Closed } | undefined {
    let counter: number;
    let r: Reader;
    try {
      counter = new Reader(packet.subarray(1)).fixed(4);
      r = new Reader(this.cipher(this.receiveKey, counter, packet.subarray(0, 5)).decrypt(packet.subarray(5)));
    } catch {
      return undefined;
    }
    if (counter <= this.newest) return undefined;
    const flags = r.byte();
    this.acknowledge(r.fixed(2), r.fixed(2), r.byte(), now);
    r.take((flags & MISSED ? 4 : 0) + (flags & COOKIE ? 16 : 0));
    if (flags & SEGMENT) {
      const known = low(this.received - r.fixed(2));
      const fresh = r.take(r.fixed(2)).subarray(known);
      [this.incoming, this.received] = [concatBytes(this.incoming, fresh), this.received + fresh.length];
    }
    if (flags & CLOSE) return { messages: this.takeMessages(), state: new Uint8Array(), closed: readReason(r) };
    const gap = Math.min(counter - this.newest - 1, 32);
    this.missed = ((this.missed * 2 ** (gap + 1)) % 2 ** 32) + 2 ** gap - 1;
    [this.newest, this.heardAt] = [counter, now];
    this.ackOwed ||= gap > 0 || (flags & PROMPT) !== 0;
    return { messages: this.takeMessages(), state: r.rest() };
  }

  private acknowledge(ack: number, received: number, hold: number, now: number): void {
    const more = low(received - this.taken);
    if (more > this.outgoing.length) throw malformed();
    [this.outgoing, this.taken, this.inFlight] = [this.outgoing.subarray(more), this.taken + more, Math.max(this.inFlight - more, 0)];
    this.acknowledged = Math.max(this.acknowledged, this.sent - low(this.sent - ack));
    const settled = this.flights.filter((f) => f.counter <= this.acknowledged);
    this.flights = this.flights.slice(settled.length);
    if (settled.some((f) => f.end > this.taken)) this.rewind();
    const last = settled.at(-1);
    if (last && hold < 255) {
      const sample = Math.max(now - last.at - 4 * hold, 0);
      this.deviation += this.timed ? (Math.abs(sample - this.roundTrip) - this.deviation) / 4 : sample / 4;
      this.roundTrip += (sample - this.roundTrip) / (this.timed ? 8 : 1);
      this.timed = true;
    }
  }

  private takeMessages(): Reader[] {
    const messages: Reader[] = [];
    // A length is whole once a byte of it has no top bit.
    while (this.incoming.some((byte) => byte < 128)) {
      const r = new Reader(this.incoming);
      const size = r.uint();
      if (size === 0 || size > LONGEST_MESSAGE) throw malformed();
      if (size > r.left) break;
      messages.push(new Reader(r.take(size)));
      this.incoming = r.rest();
    }
    return messages;
  }
}
