import type { Screen } from "../screen.js";

export const addQuests: (screen: Screen) => void = () => undefined;
