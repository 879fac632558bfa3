import type { WorlddError } from "worldd";

export const OUTAGE = "The connection is lost, so nothing was sent.";

/** The server's own messages name accounts, containers and kinds, which mean nothing to a player. */
const PLAIN: Record<string, string> = {
  container_full: "A bag has no room for that.",
  insufficient_funds: "You cannot afford that.",
  insufficient_items: "You do not have enough of that.",
  over_cap: "That would be more than a purse or a stack can hold.",
  not_holder: "You no longer have that.",
  frozen: "An operator has frozen an account that this needs.",
  retired: "That is no longer part of the game.",
  command_disabled: "An operator has switched that off for now.",
  world_full: "The world is full.",
  too_large: "That is too long to send.",
  overloaded: "The server is busy, and has done nothing. Try again in a moment.",
  outcome_unknown: "The connection ended before the answer came. Look whether it happened before you try again.",
};

export const sentence = (text: string): string =>
  `${text.charAt(0).toUpperCase()}${text.slice(1)}${/[.!?]$/.test(text) ? "" : "."}`;

/** The kit keeps the ledger's codes when it rewords a refusal. Unlike the ledger, it then addresses the player. */
const isReworded = (error: WorlddError): boolean => /^your? /.test(error.message);

/** Returns a refusal in words for the player. */
export const explain = (error: WorlddError): string =>
  (isReworded(error) ? undefined : PLAIN[error.code]) ?? sentence(error.message);
