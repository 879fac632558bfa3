import type { GuildsAllowanceQueryResult as Allowance, GuildsBankViewRow } from "../bindings.js";
import { button, h, refresh, setText, show, timeLeft } from "../dom.js";
import { List } from "../list.js";
import type { Screen } from "../screen.js";
import { entry, money } from "./goods.js";
import { Answer } from "./guild-answer.js";
import type { Rights } from "./guild-rights.js";

type Balance = Extract<GuildsBankViewRow, { currency: string }>;
type Stack = Exclude<GuildsBankViewRow, Balance>;

function describeAllowance(allowance: Allowance): string {
  if (allowance.unlimited) return "As the leader, you can withdraw anything.";
  const parts = allowance.money.map(({ currency, amount }) => money(currency, amount));
  if (allowance.items !== 0n) parts.push(allowance.items === 1n ? "1 item" : `${allowance.items} items`);
  if (parts.length === 0) return "You can withdraw nothing today.";
  const wait = allowance.probation_seconds;
  if (wait > 0) return `You are new to your rank, and can withdraw in ${timeLeft(1000 * wait)}.`;
  return `You can still withdraw ${parts.join(" and ")} today.`;
}

const lesser = (a: bigint, b: bigint): bigint => (a < b ? a : b);

/** The guild's money and items. */
export class Bank {
  private readonly list: List<GuildsBankViewRow>;
  private readonly limits = h("p.status");
  private readonly deposits = h("div.row");
  private readonly hint = h("p.status", {}, "Choose an item in your bag to deposit it.");
  readonly element: HTMLElement;
  private readonly answer: Answer<Allowance>;
  private allowance?: Allowance;

  constructor(private readonly screen: Screen) {
    const { play } = screen;
    this.answer = new Answer(play, () => play.ask("guilds.allowance", undefined, "no_guild"));
    this.list = new List<GuildsBankViewRow>({
      label: "Bank",
      empty: "The bank is empty.",
      key: (row) => ("currency" in row ? row.currency : row.id),
      draw: (row) => ("currency" in row ? this.drawBalance(row) : this.drawStack(row)),
    });
    this.element = h("div", {}, this.limits, this.deposits, this.hint, this.list.element);
  }

  update(rights: Rights): void {
    const { play } = this.screen;
    const contents = play.watch("guilds.bank");
    this.allowance = this.answer.get(contents, rights);
    setText(this.limits, this.allowance ? describeAllowance(this.allowance) : "Loading…");
    this.list.show(contents);

    const currencies = rights.may("deposit") ? this.purse().map(([currency]) => currency) : [];
    refresh(this.deposits, [currencies.join()], () =>
      currencies.map((currency) => button(`Deposit ${currency}`, () => this.depositMoney(currency))),
    );
    show(this.hint, rights.may("deposit"));
  }

  private purse(): [currency: string, amount: bigint][] {
    return [...this.screen.play.container().balances].filter(([, amount]) => amount > 0n);
  }

  private drawBalance(row: Balance): HTMLElement {
    const text = h("div", {}, h("b.coins", {}, money(row.currency, row.amount)));
    return h("li", {}, text, button("Withdraw", () => this.withdrawMoney(row)));
  }

  private drawStack(row: Stack): HTMLElement {
    const withdraw = button("Withdraw", () => this.withdrawStack(row));
    return entry(this.screen.play, row.kind, row.quantity, "", withdraw);
  }

  /** Returns the most to offer of what is there. With nothing left, it offers all, and the server says why not. */
  private most(there: bigint, left = 0n): bigint {
    return left > 0n ? lesser(there, left) : there;
  }

  private async depositMoney(currency: string): Promise<void> {
    const { play, dialog } = this.screen;
    const most = new Map(this.purse()).get(currency) ?? 1n;
    const amount = await dialog.amount(`You have ${money(currency, most)}.`, "Deposit", most);
    if (amount) await play.run("guilds.deposit", { money: [{ currency, amount }] });
  }

  private async withdrawMoney({ currency, amount: there }: Balance): Promise<void> {
    const { play, dialog } = this.screen;
    const left = this.allowance?.money.find((limit) => limit.currency === currency)?.amount;
    const most = this.most(there, left);
    const amount = await dialog.amount(money(currency, most), "Withdraw", most);
    if (amount) await play.run("guilds.withdraw", { money: [{ currency, amount }] });
  }

  private async withdrawStack(stack: Stack): Promise<void> {
    const { play, dialog } = this.screen;
    const most = this.most(stack.quantity, this.allowance?.items);
    const quantity = await dialog.amount(play.describe(stack.kind, most), "Withdraw", most);
    if (quantity) await play.run("guilds.withdraw", { items: [{ item: stack.id, quantity }] });
  }
}
