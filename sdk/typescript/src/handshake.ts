import { chacha20poly1305 } from "@noble/ciphers/chacha.js";
import { concatBytes, equalBytes } from "@noble/ciphers/utils.js";
import { x25519 } from "@noble/curves/ed25519.js";
import { hkdf } from "@noble/hashes/hkdf.js";
import { sha256 } from "@noble/hashes/sha2.js";
import { encodeText, Reader } from "./bytes.js";
import { Link, readReason } from "./link.js";

const VERSION = 1;
const [HELLO, COOKIE, ACCEPT, REFUSAL] = [1, 2, 3, 4];
/** A payload of this size makes a hello of the 256 bytes that it must have. */
const LEAST_PAYLOAD = 182;
const NONE = new Uint8Array();

/** Noise's symmetric state. It never changes, so a forged message leaves no trace. */
class Transcript {
  constructor(
    readonly hash: Uint8Array,
    readonly chain: Uint8Array,
    readonly key: Uint8Array = NONE,
  ) {}

  mixHash(data: Uint8Array): Transcript {
    return new Transcript(sha256(concatBytes(this.hash, data)), this.chain, this.key);
  }

  derive(material: Uint8Array): [Uint8Array, Uint8Array] {
    const keys = hkdf(sha256, material, this.chain, NONE, 64);
    return [keys.subarray(0, 32), keys.subarray(32)];
  }

  mixKey(material: Uint8Array): Transcript {
    return new Transcript(this.hash, ...this.derive(material));
  }

  /** Each key of this pattern seals one message, so its nonce is zero. */
  get cipher(): ReturnType<typeof chacha20poly1305> {
    return chacha20poly1305(this.key, new Uint8Array(12), this.hash);
  }
}

export type Random = (size: number) => Uint8Array;

/** The client's end of Noise_NK_25519_ChaChaPoly_SHA256, in the protocol's packets. */
export class Handshake {
  /** The packet to send, and to send again until it is answered. */
  readonly hello: Uint8Array;
  private readonly token: Uint8Array;
  private readonly ephemeral: Uint8Array;
  private readonly transcript: Transcript;

  constructor(key: Uint8Array, payload: Uint8Array, random: Random) {
    this.token = random(8);
    this.ephemeral = random(32);
    const name = encodeText("Noise_NK_25519_ChaChaPoly_SHA256"); // just as long as a hash
    const own = x25519.getPublicKey(this.ephemeral);
    const prologue = concatBytes(encodeText("worldd"), Uint8Array.of(VERSION), this.token);
    const transcript = new Transcript(name, name).mixHash(prologue).mixHash(key).mixHash(own).mixKey(x25519.getSharedSecret(this.ephemeral, key));
    const sealed = transcript.cipher.encrypt(concatBytes(payload, new Uint8Array(Math.max(LEAST_PAYLOAD - payload.length, 0))));
    this.transcript = transcript.mixHash(sealed);
    this.hello = concatBytes(Uint8Array.of(HELLO, VERSION), this.token, new Uint8Array(16), own, sealed);
  }

  /** Takes a node's packet. It returns "again" if the hello is to be sent at once, and throws a refusal. */
  receive(packet: Uint8Array, now: number): Link | "again" | undefined {
    const body = packet.subarray(9);
    if (!equalBytes(packet.subarray(1, 9), this.token)) return undefined;
    if (packet[0] === REFUSAL) throw readReason(new Reader(body));
    if (packet[0] === COOKIE && body.length === 16) {
      this.hello.set(body, 10);
      return "again";
    }
    const opened = packet[0] === ACCEPT ? this.open(body) : undefined;
    if (!opened) return undefined;
    const id = opened.payload.fixed(4);
    if (id === 0) throw readReason(opened.payload);
    return new Link(id, ...opened.keys, now);
  }

  private open(message: Uint8Array): { payload: Reader; keys: [Uint8Array, Uint8Array] } | undefined {
    try {
      const theirs = message.subarray(0, 32);
      const transcript = this.transcript.mixHash(theirs).mixKey(x25519.getSharedSecret(this.ephemeral, theirs));
      return { payload: new Reader(transcript.cipher.decrypt(message.subarray(32))), keys: transcript.derive(NONE) };
    } catch {
      return undefined; // it is forged
    }
  }
}
