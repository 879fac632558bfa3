import type { Screen } from "../screen.js";

export const addMarket: (screen: Screen) => void = () => undefined;
