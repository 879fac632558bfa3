import type {
  GuildsRosterViewRowValue as Member,
  GuildsTermsQueryResult as Terms,
  GuildsTermsQueryResultRanksItem as Rank,
} from "../bindings.js";

/** Says which controls a member is shown. The server has the last word. */
export class Rights {
  readonly isLeader: boolean;
  private readonly ranks: Rank[];

  constructor(
    readonly own: Member,
    terms?: Terms,
  ) {
    this.isLeader = own.rank === "leader";
    this.ranks = terms?.ranks ?? [];
  }

  may(right: string): boolean {
    return this.isLeader || (this.rankOf(this.own)?.may.includes(right) ?? false);
  }

  /** It goes both by the levels that the two were given, and by today's. */
  outranks(other: Member): boolean {
    if (Number(this.own.level) <= Number(other.level)) return false;
    return this.isLeader || this.levelOf(this.own) > this.levelOf(other);
  }

  /** Returns the other ranks that a member below this one could be given. */
  ranksFor(other: Member): Rank[] {
    const others = this.ranks.filter((rank) => rank.name !== other.rank || rank.level !== Number(other.level));
    if (this.isLeader) return others;
    const level = Math.min(Number(this.own.level), this.levelOf(this.own));
    return this.may("promote") ? others.filter((rank) => rank.level < level) : [];
  }

  private rankOf(member: Member): Rank | undefined {
    return this.ranks.find((rank) => rank.name === member.rank);
  }

  private levelOf(member: Member): number {
    return this.rankOf(member)?.level ?? 0;
  }
}
