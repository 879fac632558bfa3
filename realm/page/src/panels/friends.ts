import type { TableViewRow } from "worldd";
import type { FriendsListViewRowValue as Link } from "../bindings.js";
import { button, type Child, form, h, localButton, quoted, textField } from "../dom.js";
import { List } from "../list.js";
import type { Screen } from "../screen.js";
import { Tabs } from "../tabs.js";
import type { Watched } from "../watches.js";
import { whisperPrefix } from "./chat.js";
import { Ignored } from "./ignored.js";

/** What follows the other player's name, for each kind of news. */
const NEWS: Record<string, string> = {
  requested: " would like to be your friend.",
  accepted: " is now your friend.",
  declined: " has declined to be your friend.",
  cancelled: " has withdrawn the request to be your friend.",
  removed: " is no longer your friend.",
  expired: " and you no longer have a friend request open.",
};

class Friends {
  readonly title = "Friends";
  readonly body: HTMLElement;
  readonly blocked: Ignored;
  private readonly tabs: Tabs<"List" | "Blocked">;
  private readonly list = new List<Link>({
    label: "Friends and requests",
    empty: "You have no friends yet.",
    key: ({ name }) => name,
    draw: (link) => this.draw(link),
  });
  private watched?: Watched<TableViewRow<Link>>;
  /** Requests that await an answer come first. */
  private links: Watched<Link> = { rows: [], count: 0, rank: 0, isLoaded: false };

  constructor(private readonly screen: Screen) {
    this.blocked = new Ignored(screen.play, {
      query: "friends.blocked",
      add: "friends.block",
      remove: "friends.unblock",
      words: ["Block", "Unblock", "blocked"],
    });
    const field = textField("Player's name", 128, { required: true });
    const submit = async (): Promise<void> => {
      if (await this.request(field.value.trim())) asking.reset();
    };
    const asking = form(submit, h("div.row", {}, field, h("button", {}, "Ask")));
    this.tabs = new Tabs({ List: h("div.roll", {}, asking, this.list.element), Blocked: this.blocked.element });
    this.body = this.tabs.element;
  }

  stateOf(name: string): Link["state"] | undefined {
    return this.links.rows.find((link) => link.name === name)?.state;
  }

  async request(name: string): Promise<unknown> {
    const { play } = this.screen;
    const asked = await play.run("friends.request", { name });
    if (asked) play.log.add("news", "You have asked ", quoted(name), " to be your friend.");
    return asked;
  }

  async block(name: string): Promise<void> {
    const question = ["Block ", quoted(name), "? You will no longer hear from each other, or be friends."];
    if (await this.screen.dialog.confirm(question, "Block")) await this.blocked.add(name);
  }

  private async remove(name: string): Promise<void> {
    const { dialog, play } = this.screen;
    const isSure = await dialog.confirm(["Remove ", quoted(name), " from your friends?"], "Remove");
    if (isSure) await play.run("friends.remove", { name });
  }

  private draw({ name, state, online }: Link): HTMLElement {
    const { screen } = this;
    const row = (note: string, ...buttons: Child[]): HTMLElement =>
      h("li", {}, h("div", {}, h("b", {}, quoted(name)), h("small", {}, note)), ...buttons);
    switch (state) {
      case "received":
        return row(
          "Has asked you",
          button("Accept", () => screen.play.run("friends.accept", { name }), { className: "yes" }),
          button("Decline", () => screen.play.run("friends.decline", { name })),
          button("Block", () => this.block(name)),
        );
      case "sent":
        return row("Has not answered yet", button("Cancel", () => screen.play.run("friends.cancel", { name })));
      default:
        return row(
          online ? "Online" : "Away",
          localButton("Whisper", () => screen.startTyping(whisperPrefix(name))),
          button("Remove", () => this.remove(name)),
        );
    }
  }

  /** Keeps the links current, whether or not the panel is open. */
  follow(): void {
    const watched = this.screen.play.watch("friends.list");
    if (watched === this.watched) return;
    this.watched = watched;
    const links = watched.rows.map(({ value }) => value);
    const isReceived = (link: Link): boolean => link.state === "received";
    this.links = { ...watched, rows: [...links.filter(isReceived), ...links.filter((link) => !isReceived(link))] };
  }

  hasNews(): boolean {
    return this.links.rows[0]?.state === "received";
  }

  opened(): void {
    this.blocked.reload();
  }

  update(): void {
    if (this.tabs.current === "Blocked") this.blocked.update();
    else this.list.show(this.links);
  }
}

export function addFriends(screen: Screen): void {
  const { play } = screen;
  const friends = new Friends(screen);
  screen.addPanel(friends, "KeyF");
  screen.everyFrame(() => friends.follow());
  play.player.onNotice("friends.news", ({ name, what }) => play.log.add("news", quoted(name), NEWS[what] ?? ""));
  screen.addPlayerAction({
    label: "Befriend",
    act: (name) => friends.request(name),
    isShown: (name) => friends.stateOf(name) === undefined,
  });
  screen.addPlayerAction({ label: "Block", act: (name) => friends.block(name) });
  screen.addChatCommand("befriend", "/befriend NAME", (name) => friends.request(name));
  screen.addChatCommand("block", "/block NAME", (name) => friends.blocked.add(name));
  screen.addChatCommand("unblock", "/unblock NAME", (name) => friends.blocked.remove(name));
}
