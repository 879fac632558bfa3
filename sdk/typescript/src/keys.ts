/** A dated key spells its Unix seconds with exactly ten digits. */
const MAX_SECONDS = 9_999_999_999;

/** Makes a key that the world may forget once it is older than the world's key_days. */
export function datedKey(unixMillis: number): string {
  const seconds = Math.min(Math.max(Math.floor(unixMillis / 1000), 0), MAX_SECONDS);
  return `dk1_${String(seconds).padStart(10, "0")}_${undatedKey()}`;
}

/** Makes a key that the world remembers for ever, and never refuses for its date. */
export function undatedKey(): string {
  return crypto.randomUUID().replaceAll("-", "");
}

/** Tells the server's time, which keys are dated by, since this machine's clock may be wrong. */
export class ServerClock {
  /** The server's time less this process's monotonic time, in milliseconds. */
  private offset: number | undefined;

  /** Whether no reply has told the time yet, so that it comes from this machine's clock. */
  get isGuessed(): boolean {
    return this.offset === undefined;
  }

  /** In Unix milliseconds. */
  now(): number {
    return this.offset === undefined ? Date.now() : this.offset + performance.now();
  }

  /** Takes the time from a reply of worldd's own. */
  learn(response: Response): void {
    const time = Date.parse(response.headers.get("Date") ?? "");
    if (!Number.isNaN(time)) this.offset = time - performance.now();
  }
}
