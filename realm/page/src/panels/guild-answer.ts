import type { Play } from "../play.js";
import { fingerprint } from "../watches.js";

/** An answer is asked for again after so many milliseconds, since the day may have changed. */
const LIFETIME = 20_000;

/** The latest answer to a query. */
export class Answer<Result> {
  result?: Result;
  private causes: readonly unknown[] = [];
  private staleAt = 0;
  private isAsking = false;

  constructor(
    private readonly play: Play,
    private readonly ask: () => Promise<Result | undefined>,
  ) {}

  /** It can be called at every frame, and asks again when any of the causes or the rules have changed. */
  get(...ownCauses: unknown[]): Result | undefined {
    const causes = [this.play.revision, ...ownCauses];
    const isStale = performance.now() >= this.staleAt || causes.some((cause, i) => cause !== this.causes[i]);
    if (isStale && !this.isAsking && this.play.player.connected) void this.renew(causes);
    return this.result;
  }

  expire(): void {
    this.staleAt = 0;
  }

  private async renew(causes: unknown[]): Promise<void> {
    this.causes = causes;
    this.staleAt = performance.now() + LIFETIME;
    this.isAsking = true;
    const result = await this.ask();
    this.isAsking = false;
    // An equal answer keeps its identity, so that nothing is drawn again for it.
    if (result && fingerprint(result) !== fingerprint(this.result)) this.result = result;
  }
}
