import { outdateAll } from "./dom.js";
import { fetchGuide } from "./login.js";
import type { Play } from "./play.js";

/** The players of a world ask for the guide within so many milliseconds, and not all at once. */
const SPREAD = 300;
/** A request is repeated after so many, if it has failed or may have reached a node that is behind. */
const REPEAT = 3000;

/** Keeps the guide, and all that the page shows of the rules, up to date until the signal ends that. */
export function followDeployments(play: Play, signal: AbortSignal): void {
  let timer: ReturnType<typeof setTimeout> | undefined;
  let turn = 0;

  const outdate = (): void => {
    play.revision++;
    play.watches.retryRefused();
    outdateAll();
  };
  const readGuide = (delay: number, repeats: number): void => {
    turn++;
    const ownTurn = turn;
    const read = async (): Promise<void> => {
      const guide = await fetchGuide().catch(() => undefined);
      if (ownTurn !== turn || signal.aborted) return;
      if (!guide) return readGuide(REPEAT, repeats);
      if (repeats > 0) readGuide(REPEAT, repeats - 1);
      if (JSON.stringify(guide) === JSON.stringify(play.guide)) return;
      play.guide = guide;
      outdate();
    };
    clearTimeout(timer);
    timer = setTimeout(() => void read(), delay);
  };

  // A deployment may have come between the first guide and the login, and a new binary can make another guide.
  readGuide(0, 0);
  play.player.on("connection", (isConnected) => isConnected && readGuide(Math.random() * SPREAD, 0));
  play.player.on("deployment", () => {
    outdate();
    readGuide(Math.random() * SPREAD, 1);
  });
}
