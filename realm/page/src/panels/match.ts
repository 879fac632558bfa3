import "./match.css";
import type {
  MatchRatingsViewRow as Standing,
  MatchRosterViewRow as Rival,
  MatchStateViewRowValue as Entry,
} from "../bindings.js";
import { button, h, quoted, refresh, setText, show, timeLeft } from "../dom.js";
import { titleOf } from "../guide.js";
import { List } from "../list.js";
import type { Play } from "../play.js";
import type { Screen } from "../screen.js";

interface Queue {
  title?: string;
  about?: string;
  teams: number;
  team_size: number;
}

declare module "../guide.js" {
  interface Guide {
    readonly match: { start_rating?: number; queues?: Record<string, Queue> };
  }
}

const REASONS: Record<string, string> = {
  left: "The search has been called off.",
  party_changed: "The search has ended, because your party has changed.",
  not_ready: "The search has ended, because one of you was away, dead, fighting or in a dungeon for too long.",
  no_answer: "The search has ended, because one of you did not accept the match in time.",
  queue_changed: "The search has ended, because that kind of match has changed.",
  cannot_enter: "The match could not start. Reload the page, and try again.",
};

const OUTCOMES: Record<string, string> = {
  won: "You have won the match.",
  lost: "You have lost the match.",
  drawn: "The match is a draw.",
  deserted: "You have left the match, which counts as a loss.",
  void: "The match has ended without a result.",
};

const entryOf = (play: Play): Entry | undefined =>
  play.guide.match.queues && play.watch("match.state").rows[0]?.value;

const queueTitle = (play: Play, queue: string): string => play.guide.match.queues?.[queue]?.title ?? titleOf(queue);

function describeQueue({ teams, team_size, about }: Queue): string {
  return about ?? (teams > 1 ? `${teams} teams of ${team_size}.` : `One team of ${team_size}.`);
}

function describeStanding(play: Play, standing?: Standing): string {
  if (!standing) return `Your rating: ${play.guide.match.start_rating ?? 1000}`;
  const { rating, won, played } = standing.value;
  return `Your rating: ${rating}, with ${won} of ${played} won`;
}

function describeEntry(play: Play, { queue, ready, match, ends }: Entry): string {
  const waiting = ready ? "a match has been found" : "searching…";
  const state = match ? `${timeLeft(Date.parse(ends) - Date.now())} left` : waiting;
  return `${queueTitle(play, queue)}: ${state}`;
}

function addMatchPanel(screen: Screen): void {
  const { play } = screen;
  const choices = new List<{ name: string; queue: Queue; standing?: Standing }>({
    label: "Kinds of match",
    key: ({ name }) => name,
    draw: ({ name, queue, standing }) => {
      const notes = [describeQueue(queue), describeStanding(play, standing)].map((note) => h("small", {}, note));
      const about = h("div", {}, h("b", {}, queueTitle(play, name)), ...notes);
      return h("li", {}, about, button("Search", () => play.run("match.join", { queue: name })));
    },
  });
  const roster = new List<Rival>({
    label: "Players",
    key: ({ value }) => value.name,
    draw: ({ value: { name, team, rating, away } }) => {
      const note = `Team ${team}, rating ${rating}${away ? ", away" : ""}`;
      return h("li", {}, h("div", {}, h("b", {}, quoted(name)), h("small", {}, note)));
    },
  });
  const giveUp = async (): Promise<void> => {
    const isSure = await screen.dialog.confirm(["Leaving the match counts as a loss."], "Leave");
    if (isSure) await play.run("match.leave");
  };
  const status = h("p.status", { role: "status" });
  const buttons = h("div.row");

  const update = (): void => {
    const entry = entryOf(play);
    const standings = play.watch("match.ratings").rows;
    setText(status, entry ? describeEntry(play, entry) : "Search alone, or as the leader of your party.");
    refresh(buttons, [entry?.match], () => [
      entry && (entry.match ? button("Give up", giveUp) : button("Stop searching", () => play.run("match.leave"))),
    ]);
    show(choices.element, !entry);
    choices.show(Object.entries(play.guide.match.queues ?? {}).map(([name, queue]) => (
      { name, queue, standing: standings.find(({ value }) => value.queue === name) }
    )));
    roster.show(entry?.match ? play.watch("match.roster") : []);
  };
  const body = h("div.match", {}, status, choices.element, roster.element, buttons);
  const isOffered = (): boolean => Boolean(play.guide.match.queues);
  screen.addPanel({ title: "Matches", body, update, isOffered }, "KeyJ");
}

/** Asks the player to accept a match that has been found. */
function addReadyCheck(screen: Screen): void {
  const { play } = screen;
  const title = h("b");
  const note = h("small");
  const accept = button("Accept", () => play.run("match.accept"), { className: "yes" });
  const decline = button("Decline", () => play.run("match.leave"));
  const element = h("div.panel.ready-check", { role: "group", ariaLabel: "Match found", hidden: true });
  element.append(h("span", {}, title, note), accept, decline);
  screen.place("prompts", element);
  screen.everyFrame(() => {
    const entry = entryOf(play);
    show(element, Boolean(entry?.ready));
    if (!entry?.ready) return;
    // The buttons stay where they are, so that a second click on Accept does not land on Decline.
    accept.disabled = entry.ready === "accepted";
    const seconds = Math.max(Math.ceil((Date.parse(entry.ends) - Date.now()) / 1000), 0);
    setText(title, queueTitle(play, entry.queue));
    setText(note, `${accept.disabled ? "Waiting for all" : "Are you ready?"} (${seconds} s)`);
  });
}

/** Reminds the player of a search, or of a match that goes on without it. */
function addReminder(screen: Screen): void {
  const { play } = screen;
  const element = h("div.panel", { role: "group", ariaLabel: "Your match", hidden: true });
  screen.place("prompts", element);
  screen.everyFrame(() => {
    const { match, ready } = entryOf(play) ?? {};
    show(element, ready === "" && match !== play.player.zone);
    refresh(element, [match], () => (match
      ? [h("span", {}, "Your match goes on."), button("Return", () => play.run("match.enter"))]
      : [h("span", {}, "Searching for a match…")]));
  });
}

export function addMatch(screen: Screen): void {
  const { play } = screen;
  addMatchPanel(screen);
  addReadyCheck(screen);
  addReminder(screen);
  play.player.onNotice("match.requeued", () => {
    play.log.tell("Somebody was not ready. You keep your place in the queue.");
  });
  play.player.onNotice("match.started", ({ queue }) => {
    play.log.tell(`Your match has begun: ${queueTitle(play, queue)}. ${play.guide.match.queues?.[queue]?.about ?? ""}`);
  });
  play.player.onNotice("match.cancelled", ({ reason }) => play.log.tell(REASONS[reason] ?? "The search has ended."));
  play.player.onNotice("match.ended", ({ outcome, rating, change }) => {
    play.log.tell(`${OUTCOMES[outcome]} Your rating is ${rating} (${change < 0 ? "" : "+"}${change}).`);
  });
}
