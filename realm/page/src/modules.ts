import { addAuctions } from "./panels/auctions.js";
import { addBoards } from "./panels/boards.js";
import { addChat } from "./panels/chat.js";
import { addCompany } from "./panels/company.js";
import { addFriends } from "./panels/friends.js";
import { addGuilds } from "./panels/guilds.js";
import { addMail } from "./panels/mail.js";
import { addMarket } from "./panels/market.js";
import { addMatch } from "./panels/match.js";
import { addQuests } from "./panels/quests.js";
import { addShop } from "./panels/shop.js";
import { addTrade } from "./panels/trade.js";
import { addWorkshop } from "./panels/workshop.js";
import type { Screen } from "./screen.js";

/** Each puts one of the game's modules on the screen. The menu and a selected player's buttons are in this order. */
export const MODULES: ((screen: Screen) => void)[] = [
  addChat,
  addTrade,
  addCompany,
  addShop,
  addWorkshop,
  addMail,
  addAuctions,
  addMarket,
  addQuests,
  addFriends,
  addGuilds,
  addBoards,
  addMatch,
];
