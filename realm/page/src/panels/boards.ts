import type { Screen } from "../screen.js";

export const addBoards: (screen: Screen) => void = () => undefined;
