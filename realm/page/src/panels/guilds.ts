import type { Screen } from "../screen.js";

export const addGuilds: (screen: Screen) => void = () => undefined;
