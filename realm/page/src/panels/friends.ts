import type { Screen } from "../screen.js";

export const addFriends: (screen: Screen) => void = () => undefined;
