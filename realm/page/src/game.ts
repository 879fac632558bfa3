// The page's own names for the stock game's types. make page generates bindings.ts from the server's schema.
import type { Game } from "./bindings.js";

export type Realm = Game;
export type Commands = Game["commands"];
export type Queries = Game["queries"];
export type Views = Game["views"];

/** Amounts by currency or by kind. They are bigints in a result, and numbers in the guide. */
export type Amounts = Record<string, number | bigint>;
