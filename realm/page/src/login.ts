import { type Player, type PlayerOptions, WorlddError } from "worldd";
import type { Realm } from "./game.js";
import { type Guide, parseGuide } from "./guide.js";

async function request(path: string, init?: RequestInit): Promise<string> {
  let response: Response, text: string;
  try {
    response = await fetch(path, { ...init, signal: AbortSignal.timeout(10_000) });
    text = await response.text();
  } catch {
    throw new WorlddError("unavailable", "the server does not answer");
  }
  if (response.ok) return text;
  const ours = response.headers.get("Content-Type") === "application/json" ? (JSON.parse(text) as { error?: { code: string; message: string } }).error : undefined;
  throw new WorlddError(ours?.code ?? (response.status >= 500 ? "unavailable" : "refused"), ours?.message ?? `the server has answered ${response.status}`);
}

export const fetchGuide = async (): Promise<Guide> => parseGuide(await request("data.json"));

/** Keeps a value where a browser allows that. */
export function stored(where: "localStorage" | "sessionStorage", key: string, value?: string): string | undefined {
  try {
    if (value !== undefined) window[where].setItem(`worldd.${key}`, value);
    return window[where].getItem(`worldd.${key}`) ?? undefined;
  } catch {
    return value;
  }
}

/** Holds a lock for as long as the page lives, and reports whether it has got that within so many milliseconds. */
function occupy(seat: number, patience: number): Promise<boolean> {
  // Only HTTPS and this machine have locks.
  if (!navigator.locks) return Promise.resolve(true);
  return new Promise((resolve) => {
    const hold = (lock: Lock | null): Promise<void> | undefined => {
      resolve(lock !== null);
      return lock ? new Promise(() => undefined) : undefined;
    };
    navigator.locks.request(`worldd.seat.${seat}`, patience ? { signal: AbortSignal.timeout(patience) } : { ifAvailable: true }, hold).catch((error: Error) => resolve(error.name === "SecurityError"));
  });
}

/** A browser keeps a guest for each of its seats, and each tab takes a seat. So a second tab is a second player, and both are there again tomorrow. */
export class Guest {
  private secret = "";

  private constructor(readonly seat: number) {
    stored("sessionStorage", "seat", String(seat));
    this.secret = stored("localStorage", `guest.${seat}`) ?? this.renew();
  }

  static async take(from?: number): Promise<Guest> {
    // A tab that is reloaded waits for its own seat, which the old page may not have let go yet.
    const own = Number(stored("sessionStorage", "seat") ?? NaN);
    if (from === undefined && own >= 0 && (await occupy(own, 1000))) return new Guest(own);
    let seat = from ?? 0;
    while (!(await occupy(seat, 0))) seat++;
    return new Guest(seat);
  }

  /** Makes the seat's guest a new one. */
  renew(): string {
    this.secret = Array.from(crypto.getRandomValues(new Uint8Array(24)), (byte) => byte.toString(16).padStart(2, "0")).join("");
    stored("localStorage", `guest.${this.seat}`, this.secret);
    return this.secret;
  }

  async ticket(): Promise<string> {
    return (JSON.parse(await request("guest", { method: "POST", body: JSON.stringify({ secret: this.secret }) })) as { ticket: string }).ticket;
  }
}

/** Returns the ticket that a studio's own login has put after #ticket=, and takes it out of the address bar. */
export function givenTicket(): string | undefined {
  const ticket = new URLSearchParams(location.hash.slice(1)).get("ticket") ?? undefined;
  if (ticket) history.replaceState(null, "", location.pathname);
  if (ticket) stored("sessionStorage", "suspended", ""); // that may be another account's
  return ticket;
}

export type Credentials = Pick<PlayerOptions, "ticket" | "resume">;

/**
 * Leaves a session in the tab's storage when the page goes away, since a ticket logs in only once. While the page plays
 * the storage has none, so a copy of the tab cannot act in the same session.
 */
export function keepAcrossReload(player: Player<Realm>, ticket: string): void {
  stored("sessionStorage", "suspended", "");
  const playing = new AbortController();
  void player.ended.then(() => playing.abort());
  const suspend = (): void => {
    stored("sessionStorage", "suspended", `${player.suspend()} ${ticket}`);
    // The browser may keep this page, and show it again for its Back button.
    addEventListener("pageshow", () => location.reload());
  };
  addEventListener("pagehide", suspend, { signal: playing.signal });
}

/** Returns the session that the tab's last page has left, if there is one. */
export function suspendedLogin(): Credentials | undefined {
  const [, resume, ticket] = /^(\S+) (.+)$/s.exec(stored("sessionStorage", "suspended") ?? "") ?? [];
  return ticket ? { ticket, resume } : undefined;
}
