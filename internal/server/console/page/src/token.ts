// The token outlasts a reload, and goes with the tab. A game's page at /play has the same origin, and so reads the tab's
// storage. Therefore that has only a random pad, and the padded token is in the console's entries of the tab's history,
// which no other page can read. Removing the pad makes every such entry worthless.

const PAD_KEY = "worldd-console-pad";

interface Kept {
  /** Tells the pad of this sign-in from that of an earlier one. */
  id: number;
  bytes: number[];
}

const xor = (a: number[], b: number[]): number[] => a.map((byte, i) => byte ^ (b[i] ?? 0));

/** Keeps an ASCII token until the signal ends the session. */
export function keepToken(token: string, signal: AbortSignal): void {
  const plain = [...new TextEncoder().encode(token)];
  const pad: Kept = { id: Math.random(), bytes: [...crypto.getRandomValues(new Uint8Array(plain.length))] };
  const padded: Kept = { id: pad.id, bytes: xor(plain, pad.bytes) };
  sessionStorage.setItem(PAD_KEY, JSON.stringify(pad));
  const markEntry = (): void => history.replaceState(padded, "");
  markEntry();
  addEventListener("hashchange", markEntry, { signal });
}

export function keptToken(): string | undefined {
  const pad = JSON.parse(sessionStorage.getItem(PAD_KEY) ?? "null") as Kept | null;
  const padded = history.state as Kept | null;
  if (!pad || pad.id !== padded?.id) return undefined;
  return String.fromCharCode(...xor(padded.bytes, pad.bytes));
}

export function forgetToken(): void {
  sessionStorage.removeItem(PAD_KEY);
}
