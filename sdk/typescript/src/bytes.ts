import { malformed } from "./errors.js";
import type { Vec } from "./motion.js";

// A byte order mark at the start of a player's text is part of that text.
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
const encoder = new TextEncoder();

export const encodeText = (text: string): Uint8Array => encoder.encode(text);

export const decodeText = (bytes: Uint8Array): string => decoder.decode(bytes);

export const zigzag = (n: number): number => (n < 0 ? -2 * n - 1 : 2 * n);

export const unzigzag = (n: number): number => (n % 2 === 1 ? -(n + 1) / 2 : n / 2);

/** Reads the fields of the protocol, and throws where the bytes end early. */
export class Reader {
  private at = 0;

  constructor(private readonly data: Uint8Array) {}

  get left(): number {
    return this.data.length - this.at;
  }

  take(count: number): Uint8Array {
    if (count > this.left) throw malformed();
    return this.data.subarray(this.at, (this.at += count));
  }

  rest(): Uint8Array {
    return this.take(this.left);
  }

  byte(): number {
    const byte = this.data[this.at++];
    if (byte === undefined) throw malformed();
    return byte;
  }

  fixed(size: number): number {
    return this.take(size).reduceRight((sum, byte) => sum * 256 + byte, 0);
  }

  uint(): number {
    for (let value = 0, scale = 1; scale < 2 ** 53; scale *= 128) {
      const byte = this.byte();
      value += (byte & 127) * scale;
      if (byte < 128) return value;
    }
    throw malformed();
  }

  int(): number {
    return unzigzag(this.uint());
  }

  bigUint(): bigint {
    for (let value = 0n, shift = 0n; shift < 64n; shift += 7n) {
      const byte = this.byte();
      value |= BigInt(byte & 127) << shift;
      if (byte < 128) return value;
    }
    throw malformed();
  }

  bigInt(): bigint {
    const value = this.bigUint();
    return (value >> 1n) ^ -(value & 1n);
  }

  float(): number {
    const bytes = this.take(8);
    return new DataView(bytes.buffer, bytes.byteOffset).getFloat64(0, true);
  }

  bytes(): Uint8Array {
    return this.take(this.uint());
  }

  text(): string {
    return decodeText(this.bytes());
  }

  vec(): Vec {
    return { x: this.int(), y: this.int(), z: this.int() };
  }

  /** Reads a count, and as many elements. Each takes a byte or more. */
  list<T>(element: () => T): T[] {
    const count = this.uint();
    if (count > this.left) throw malformed();
    return Array.from({ length: count }, element);
  }
}

export class Writer {
  private readonly data: number[] = [];

  raw(bytes: Iterable<number>): this {
    for (const byte of bytes) this.data.push(byte);
    return this;
  }

  fixed(value: number, size: number): this {
    for (let i = 0; i < size; i++) this.data.push(Math.floor(value / 256 ** i) % 256);
    return this;
  }

  uint(...values: (number | bigint)[]): this {
    for (let value of values.map(BigInt)) {
      for (; value >= 128n; value >>= 7n) this.data.push(Number(value & 127n) | 128);
      this.data.push(Number(value));
    }
    return this;
  }

  bytes(bytes: Uint8Array): this {
    return this.uint(bytes.length).raw(bytes);
  }

  vec(v: Vec): this {
    return this.uint(zigzag(v.x), zigzag(v.y), zigzag(v.z));
  }

  done(): Uint8Array<ArrayBuffer> {
    return Uint8Array.from(this.data);
  }
}

/** Reads bits, the most significant first. */
export class BitReader {
  at = 0;

  constructor(private readonly data: Uint8Array) {}

  flag(): boolean {
    const byte = this.data[this.at >> 3];
    if (byte === undefined) throw malformed();
    return ((byte << (this.at++ & 7)) & 128) !== 0;
  }

  bits(count: number, value = 0): number {
    for (; count > 0; count--) value = 2 * value + Number(this.flag());
    return value;
  }

  /** Reads an exponential Golomb code. */
  code(order: number): number {
    let zeros = 0;
    while (!this.flag()) if (++zeros + order >= 48) throw malformed();
    return this.bits(zeros + order, 1) - 2 ** order;
  }

  signed(order: number): number {
    return unzigzag(this.code(order));
  }

  vec(order: number): Vec {
    return { x: this.signed(order), y: this.signed(0), z: this.signed(order) };
  }
}
