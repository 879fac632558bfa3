import type { Api } from "./api.js";
import type { Child } from "./dom.js";
import type { Health } from "./health.js";

export interface Context {
  /** It ends when the operator leaves the view. */
  api: Api;
  /** A parameter of the address, or "". */
  param: (name: string) => string;
  health: Health;
}

export type View = (context: Context) => Child[];
