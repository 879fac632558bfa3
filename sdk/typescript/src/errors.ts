/** What else a refusal can say. */
export interface Details {
  /** The game's own code, with the code "refused". */
  gameCode?: string;
  have?: bigint;
  need?: bigint;
  /** The position of the op at fault. */
  op?: number;
  /** The HTTP status, if a server answered. */
  status?: number;
  /** The transaction's key, also when the client made it. */
  key?: string;
}

/** A refusal or a failure. Its code is one of the API's or the protocol's, and its message can be shown. */
export class WorlddError extends Error {
  override name = "WorlddError";

  constructor(
    readonly code: string,
    message: string,
    readonly details: Details = {},
  ) {
    super(message);
  }

  /** Whether the same call may succeed later. */
  get temporary(): boolean {
    return ["overloaded", "unavailable", "outcome_unknown"].includes(this.code);
  }
}

/** An error as the server spells it. */
export interface ErrorJSON {
  code: string;
  message: string;
  game_code?: string;
  have?: string;
  need?: string;
  op?: number;
}

export function fromJSON(e: ErrorJSON, details: Details = {}): WorlddError {
  const amount = (text?: string): bigint | undefined => (text === undefined ? undefined : BigInt(text));
  return new WorlddError(e.code, e.message, { ...details, gameCode: e.game_code, have: amount(e.have), need: amount(e.need), op: e.op });
}

/** Why a connection has ended. */
export class Closed extends WorlddError {
  constructor(
    code: string,
    message: string,
    /** Whether to connect again. */
    readonly retry: boolean,
    gameCode = "",
  ) {
    super(code, message, gameCode ? { gameCode } : {});
  }
}

export function malformed(): Closed {
  return new Closed("protocol_error", "the server has sent something that this client cannot read", false);
}
