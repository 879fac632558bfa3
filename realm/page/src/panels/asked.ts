import type { Play } from "../play.js";
import { fingerprint } from "../watches.js";

/** Keeps the answer to a query fresh, for what no view announces. */
export class Asked<Answer> {
  /** The last answer. It stays while the next is on its way. */
  answer?: Answer;
  private causes = "";
  private askAgainAt = 0;
  private isPending = false;

  /** An answer is good for so many milliseconds. */
  constructor(
    private readonly play: Play,
    private readonly lifetime: number,
    private readonly ask: () => Promise<Answer | undefined>,
  ) {}

  /** It can be called at every frame. It asks again if the answer is old, or a cause or the rules have changed. */
  update(now: number, ...causes: unknown[]): void {
    const print = fingerprint([this.play.revision, causes]);
    if (this.isPending || !this.play.player.connected || (print === this.causes && now < this.askAgainAt)) return;
    this.causes = print;
    this.askAgainAt = now + this.lifetime;
    this.isPending = true;
    void this.ask()
      .then((answer) => (this.answer = answer ?? this.answer))
      .finally(() => (this.isPending = false));
  }

  /** Has the next update ask again. */
  expire(): void {
    this.askAgainAt = 0;
  }
}
