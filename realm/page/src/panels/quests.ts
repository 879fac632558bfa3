import type {
  QuestsClaimResult as Claimed,
  QuestsComponentQuestsItem as Progress,
  QuestsDailyQueryResult as Streak,
  QuestsListQueryResultQuestsItem as Quest,
  QuestsListQueryResultQuestsItemObjectivesItem as Objective,
} from "../bindings.js";
import { button, type Child, h, Meter, timeLeft } from "../dom.js";
import { titleOf } from "../guide.js";
import { List } from "../list.js";
import type { Play } from "../play.js";
import type { Screen } from "../screen.js";
import { Asked } from "./asked.js";
import "./quests.css";
import { describeReward, type Reward } from "./rewards.js";

declare module "../guide.js" {
  interface Guide {
    readonly daily: { rewards?: Reward[] };
    readonly quests: Readonly<Record<string, unknown>>;
  }
}

/** Progress is live. Only a new day, or a new manifest, is found by asking again after so many milliseconds. */
const POLL = 60_000;
const ORDER: Quest["state"][] = ["complete", "under_way", "offered", "done_today"];

const until = (time = ""): string => timeLeft(Date.parse(time) - Date.now());

const describeObjective = ({ text, deed, what = [] }: Objective): string =>
  text ?? `${titleOf(deed)} ${what.map(titleOf).join(" or ")}`.trim();

const describeProgress = (objective: Objective, done: number): string =>
  `${describeObjective(objective)}: ${done} / ${objective.count}`;

function drawObjective(objective: Objective, done?: number): HTMLElement {
  const times = objective.count > 1 ? ` × ${objective.count}` : "";
  if (done === undefined) return h("p", {}, describeObjective(objective) + times);
  const meter = new Meter("progress");
  meter.set(done / objective.count, describeProgress(objective, done));
  return meter.element;
}

async function listQuests(play: Play): Promise<Quest[] | undefined> {
  const quests: Quest[] = [];
  let after = "";
  do {
    const page = await play.ask("quests.list", { after });
    if (!page) return undefined;
    quests.push(...page.quests);
    after = page.next;
  } while (after);
  return quests.sort((a, b) => ORDER.indexOf(a.state) - ORDER.indexOf(b.state));
}

class Quests {
  readonly title = "Quests";
  private readonly daily = new List<Streak>({
    label: "Daily reward",
    key: () => "daily",
    draw: (streak) => this.drawStreak(streak),
  });
  private readonly list = new List<Quest>({
    label: "Quests",
    empty: "There is nothing more to do for now.",
    key: ({ quest }) => quest,
    draw: (quest) => this.drawQuest(quest),
  });
  readonly body = h("div.quests", {}, this.daily.element, this.list.element);

  private readonly play: Play;
  private readonly quests: Asked<Quest[]>;
  private readonly streak: Asked<Streak>;
  /** The quests under way, as of the last frame. */
  private progress: readonly Progress[] = [];

  constructor(private readonly screen: Screen) {
    const { play } = screen;
    this.play = play;
    this.quests = new Asked(play, POLL, () => listQuests(play));
    this.streak = new Asked(play, POLL, () => play.ask("quests.daily"));
  }

  isOffered(): boolean {
    const { guide, self } = this.play;
    return Object.keys(guide.quests).length > 0 || !!guide.daily.rewards?.length || !!self.components.quests;
  }

  hasNews(): boolean {
    return this.streak.answer?.is_ready === true || this.progress.some((quest) => quest.is_complete);
  }

  opened(): void {
    this.quests.expire();
    this.streak.expire();
  }

  /** It is called at every frame, also while the panel is closed. */
  follow(now: number): void {
    const current = this.play.self.components.quests?.quests ?? [];
    for (const quest of current) this.tellProgress(quest);
    this.progress = current;
    this.streak.update(now);
    if (current.length > 0 || this.screen.desk.sheet === this) {
      this.quests.update(now, ...current.map((quest) => [quest.quest, quest.is_complete]));
    }
  }

  private tellProgress({ quest, done }: Progress): void {
    const before = this.progress.find((other) => other.quest === quest)?.done ?? done;
    for (const [i, count] of done.entries()) {
      if (count <= (before[i] ?? count)) continue;
      const objective = this.quests.answer?.find((other) => other.quest === quest)?.objectives[i];
      if (objective) this.play.log.tell(describeProgress(objective, count));
    }
  }

  update(): void {
    const { answer: streak } = this.streak;
    const minute = Math.floor(Date.now() / 60_000); // the times that are left are drawn again with it
    this.daily.show(streak && (streak.is_ready || streak.next) ? [streak] : [], [streak?.next && minute]);
    const rows = this.quests.answer?.map((quest) => {
      const live = quest.done && this.progress.find((other) => other.quest === quest.quest);
      return { ...quest, done: live?.done ?? quest.done, again: quest.again && until(quest.again) };
    });
    this.list.show({ rows: rows ?? [], count: rows?.length ?? 0, rank: 0, isLoaded: rows !== undefined });
  }

  private drawStreak({ days, reward, is_ready: isReady, next }: Streak): HTMLElement {
    const run = days === 0n ? "Come back each day for more." : `Your streak is ${days} ${days > 1 ? "days" : "day"}.`;
    const goods = `${isReady ? "Today" : `In ${until(next)}`}: ${describeReward(this.play, reward)}`;
    const text = h("div", {}, h("b", {}, "Daily reward"), h("small", {}, run), h("small.coins", {}, goods));
    const collect = (): Promise<void> => this.receive(this.play.run("quests.claim_daily"));
    return h("li", {}, text, isReady && button("Collect", collect, { className: "yes" }));
  }

  private drawQuest(quest: Quest): HTMLElement {
    const reward = describeReward(this.play, quest.reward);
    const text = h(
      "div",
      {},
      h("b", {}, quest.daily ? `${quest.title} (daily)` : quest.title),
      h("small", {}, quest.text),
      ...quest.objectives.map((objective, i) => drawObjective(objective, quest.done?.[i])),
      reward !== "" && h("small.coins", {}, `Reward: ${reward}`),
    );
    return h("li", {}, text, this.drawAction(quest));
  }

  private drawAction({ quest, state, title, again }: Quest): Child {
    const { play } = this;
    switch (state) {
      case "offered":
        return button("Accept", () => play.run("quests.accept", { quest }));
      case "under_way":
        return button("Abandon", async () => {
          const isSure = await this.screen.dialog.confirm([`Abandon "${title}", and lose its progress?`], "Abandon");
          if (isSure) await play.run("quests.abandon", { quest });
        });
      case "complete":
        return button("Claim", () => this.receive(play.run("quests.claim", { quest })), { className: "yes" });
      case "done_today":
        return h("small", {}, `Again in ${again}`);
    }
  }

  private async receive(claim: Promise<Claimed | undefined>): Promise<void> {
    const claimed = await claim;
    this.streak.expire();
    const goods = claimed && describeReward(this.play, claimed.reward);
    if (goods) this.play.log.tell(`You receive ${goods}.`, "loot");
    if (claimed?.mailed) this.play.log.tell("What did not fit your bag is in the mail.");
  }
}

export function addQuests(screen: Screen): void {
  const { player, log } = screen.play;
  const quests = new Quests(screen);
  screen.addPanel(quests, "KeyQ");
  screen.everyFrame((now) => quests.isOffered() && quests.follow(now));
  player.onNotice("quests.completed", ({ title }) => log.tell(`"${title}" is complete. Claim it in Quests.`, "loot"));
}
