import type {
  BoardsAroundQueryResultItem as Line,
  BoardsLastQueryResult as LastSeason,
  BoardsRankQueryResult as Standing,
  BoardsRankQueryResultRewardsItem as Prize,
  BoardsTopViewRow as TopRow,
} from "../bindings.js";
import { choiceField, h, quoted, refreshChoices, setText, timeLeft } from "../dom.js";
import { titleOf } from "../guide.js";
import { List } from "../list.js";
import type { Play } from "../play.js";
import type { Screen } from "../screen.js";
import { Tabs } from "../tabs.js";
import { Asked } from "./asked.js";
import "./boards.css";
import { describeReward } from "./rewards.js";

declare module "../guide.js" {
  interface Guide {
    readonly boards: Readonly<Record<string, { title?: string }>>;
  }
}

/** Only the top list is a view. What differs for each player is asked again after so many milliseconds. */
const POLL = 2000;
const NO_LINES: readonly Line[] = [];
const NO_PRIZES: readonly Prize[] = [];

const figure = (n: bigint): string => n.toLocaleString("en");

function drawLine({ rank, name, points, is_me: isMe }: Line): HTMLElement {
  const who = h("div", {}, name ? quoted(name) : "Somebody");
  return h(isMe ? "li.mine" : "li", {}, h("span.rank", {}, figure(rank)), who, h("b", {}, figure(points)));
}

const lineList = (label: string, empty: string): List<Line> =>
  new List<Line>({ label, empty, key: ({ name }) => name, draw: drawLine });

function describeStanding({ season, ends, players, rank, points }: Standing): string {
  const place = `You are number ${figure(rank)} of ${figure(players)}, with a score of ${figure(points)}.`;
  const end = ends ? ` Season ${season} ends in ${timeLeft(Date.parse(ends) - Date.now())}.` : "";
  return (rank ? place : "You have no score yet.") + end;
}

/** The pages of one board. */
class Board {
  private readonly status = h("p.status");
  private readonly lastStatus = h("p.status");
  private readonly top = new List<TopRow>({
    label: "The best players",
    empty: "Nobody has scored yet.",
    ranked: true,
    key: ({ value }) => value.name,
    draw: ({ value }, rank) =>
      drawLine({ ...value, rank: BigInt(rank), is_me: value.name === this.play.self.components.name }),
  });
  private readonly nearLines = lineList("Players near you", "Score to get on the board.");
  private readonly friendLines = lineList("You and your friends", "Neither you nor a friend has scored yet.");
  private readonly lastLines = lineList("The last season's best", "");
  private readonly prizes = new List<Prize>({
    label: "Prizes",
    empty: "This board pays no prizes.",
    key: ({ top }) => String(top),
    draw: (prize, place) => this.drawPrize(prize, place),
  });
  private readonly tabs = new Tabs({
    Top: this.top.element,
    "Near me": this.nearLines.element,
    Friends: this.friendLines.element,
    Prizes: this.prizes.element,
    "Last season": h("div", {}, this.lastStatus, this.lastLines.element),
  });
  readonly element = h("div", {}, this.status, this.tabs.element);

  private readonly standing: Asked<Standing>;
  private readonly near: Asked<Line[]>;
  private readonly friends: Asked<Line[]>;
  private readonly last: Asked<LastSeason>;

  constructor(
    private readonly play: Play,
    readonly name: string,
  ) {
    const args = { board: name };
    this.standing = new Asked(play, POLL, () => play.ask("boards.rank", args, "no_board"));
    this.near = new Asked(play, POLL, () => play.ask("boards.around", args, "no_board"));
    this.friends = new Asked(play, POLL, () => play.ask("boards.friends", args, "no_board"));
    this.last = new Asked(play, POLL, () => play.ask("boards.last", args, "no_board"));
  }

  /** A prize's place in the list counts from 1. */
  private drawPrize(prize: Prize, place: number): HTMLElement {
    const first = (this.standing.answer?.rewards?.[place - 2]?.top ?? 0n) + 1n;
    const ranks = first === prize.top ? figure(first) : `${figure(first)}–${figure(prize.top)}`;
    return h("li", {}, h("span.rank", {}, ranks), h("div", {}, describeReward(this.play, prize)));
  }

  update(now: number): void {
    const { play, standing } = this;
    standing.update(now);
    setText(this.status, standing.answer ? describeStanding(standing.answer) : "Loading…");
    switch (this.tabs.current) {
      case "Top":
        return this.top.show(play.watch("boards.top", { board: this.name }), [play.self.components.name]);
      case "Near me":
        this.near.update(now);
        return this.nearLines.show(this.near.answer ?? NO_LINES);
      case "Friends":
        this.friends.update(now);
        return this.friendLines.show(this.friends.answer ?? NO_LINES);
      case "Prizes":
        return this.prizes.show(standing.answer?.rewards ?? NO_PRIZES, [standing.answer?.season]);
      case "Last season":
        return this.showLastSeason(now);
    }
  }

  private showLastSeason(now: number): void {
    this.last.update(now);
    const { season = 0n, players = 0n, lines = NO_LINES } = this.last.answer ?? {};
    const entrants = players === 1n ? "1 player" : `${figure(players)} players`;
    setText(this.lastStatus, season ? `Season ${season} had ${entrants}.` : "No season has ended yet.");
    this.lastLines.show(lines);
  }
}

export function addBoards(screen: Screen): void {
  const { play } = screen;
  const boards = () => Object.entries(play.guide.boards);
  const choice = choiceField("Board");
  const body = h("div.boards", {}, choice);
  let board: Board | undefined;
  const update = (now: number): void => {
    refreshChoices(choice, () => boards().map(([name, { title }]) => [name, title || titleOf(name)]));
    if (board?.name !== choice.value) {
      board?.element.remove();
      board = new Board(play, choice.value);
      body.append(board.element);
    }
    board.update(now);
  };
  screen.addPanel({ title: "Boards", body, update, isOffered: () => boards().length > 0 }, "KeyL");
}
