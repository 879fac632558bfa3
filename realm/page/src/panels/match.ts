import type { Screen } from "../screen.js";

export const addMatch: (screen: Screen) => void = () => undefined;
