// The compiler is this file's test: types.test.js fails if a line compiles that must not, or the other way round.
import type { ContainerViewRow, Game, Player, TableViewRow } from "../dist/index.js";

interface Boards {
  components: { name: string };
  notices: object;
  commands: { score: { args: number; result: object } };
  queries: { rank: { args: { player: string }; result: number } };
  views: {
    top: { args: { season: number }; row: TableViewRow<{ points: string }> };
    bank: { args: string; row: ContainerViewRow };
  };
}

/** A game that has no queries or views need not name them. */
interface Plain {
  components: object;
  notices: object;
  commands: object;
}

export async function typed(player: Player<Boards>, plain: Player<Plain>, any: Player): Promise<unknown[]> {
  const rank: number = await player.query("rank", { player: "alice" });
  const points: string | undefined = player.subscribe("top", { season: 1 }).rows[0]?.value.points;
  const amounts: string[] = player.subscribe("bank", "owls").rows.map((row) => ("currency" in row ? row.amount : row.quantity));
  const games: Player<Game>[] = [player, plain, any];
  // @ts-expect-error The game has no such query.
  await player.query("top", { season: 1 });
  // @ts-expect-error A season is a number.
  player.subscribe("top", { season: "1" });
  // @ts-expect-error The view does not show that field.
  player.subscribe("top", { season: 1 }).onChange(({ rows }) => rows[0]?.value.secret);
  return [rank, points, amounts, games, await any.query("anything", 1), any.subscribe("anything").rows];
}
