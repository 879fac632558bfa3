export type * from "./api.js";
export type { Pose } from "./drawing.js";
export { type Details, WorlddError } from "./errors.js";
export type { Cell, Chunk, Ground, Legend } from "./ground.js";
export type { Container, Item } from "./holdings.js";
export { METRE, type Vec } from "./motion.js";
export { type AnyGame, connect, type Entity, type EntityEvent, type Game, type Player, type PlayerEvents, type PlayerOptions } from "./player.js";
export type { Declaration, Schema, Shape } from "./schema.js";
export { Service, type ServiceOptions } from "./service.js";
