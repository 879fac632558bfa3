// The API of tests that worldctl test runs. docs/testing-rules.md explains it.

declare module "worldd/test" {
  import type { Entity, Item, Json, Tx, Vec, Whole } from "worldd/rules";

  /** Chooses the manifest, the maps and the rules that a world runs. The default is the project's own. */
  export interface Source {
    /** Another folder that has a world.toml, relative to the project. */
    dir?: string;
    /** Texts to use in place of files, by their paths relative to world.toml. */
    files?: Record<string, string>;
  }

  export interface TestOptions extends Source {
    /** Decides Math.random, and what a crash leaves on the disk. The default is that of --seed. */
    seed?: Whole;
  }

  /** Declares a test, which is given a new world. */
  export function test(name: string, body: (world: World) => void, options?: TestOptions): void;

  /** Fails unless the value is truthy. */
  export function ok(value: unknown, message?: string): asserts value;
  /** Fails unless two values have the same contents. A bigint is never equal to a number. */
  export function equal<T>(actual: T, expected: NoInfer<T>, message?: string): void;
  /** Fails unless fn is refused with the code. */
  export function refuses(code: string, fn: () => unknown): RefusalError;
  /** Fails unless fn throws an error whose message has the text. */
  export function throws(text: string, fn: () => unknown): Error;

  /** What a world or a player throws when a rule says no. */
  export interface RefusalError extends Error { code: string; have: bigint; need: bigint }

  /** A running game. Its clock begins at noon UTC on 1 January 2030, and moves only when the test says so. */
  export interface World {
    /** Brings a character into the world, and creates its account if that is new. */
    join(account: string, options?: { character?: string; assets?: Whole }): Player;
    /** Runs a command as a service does, for an account or for none. */
    call(command: string, args?: Json, account?: string): Json;
    /** Runs a query as a service does, for an account or for none. */
    ask(query: string, args?: Json, account?: string): Json;
    /** Runs fn in a transaction that may use every account, and returns its result. */
    do<T>(fn: (tx: Tx) => T): T;

    now(): Date;
    /** Runs ticks, by default one, and the timers and deploy steps that are due meanwhile. */
    step(ticks?: number): void;
    /** Like step, for a number of milliseconds. It rounds up to whole ticks. */
    advance(duration: number): void;
    /** Lets milliseconds pass with no ticks, as in an outage, and then runs what is due. */
    skip(duration: number): void;

    /** Cuts the power, and restarts from what is on the disk. Players stay in the world. */
    crash(): void;
    /** Writes a checkpoint, so that the next recovery begins there. */
    checkpoint(): void;
    /** Takes accounts out of memory. No handler should be able to tell. */
    hibernate(...accounts: string[]): void;
    /** Makes other files live, as worldctl deploy does. It throws if they are refused. */
    deploy(source?: Source): void;

    /** The hash of the world's whole state. Any write changes it. */
    hash(): string;
    /** The failures of handlers since the last call. One that no call has returned fails the test. */
    failures(): string[];
  }

  /** A row as a view shows it. What the view leaves out is missing from value, or else "" or 0. */
  export interface ViewRow { key: string; owner: string; rank: number; value: Json }

  /** A player with no connection, whose commands and inputs go straight to the engine. */
  export interface Player {
    readonly account: string;
    readonly entity: Entity;

    call(command: string, args?: Json): Json;
    ask(query: string, args?: Json): Json;
    /** What the player would see of a view of a table. */
    rows(view: string, args?: Json): ViewRow[];
    /** What the player would see of a view of a container. */
    look(view: string, args?: Json): { balances: Record<string, bigint>; items: Item[] };
    /** The notices of one kind that the player has received since the last call, oldest first. */
    heard(notice: string): Json[];

    /** Walks in a direction from the next tick on. A metre or more is full speed, and {} stops. */
    steer(direction: Partial<Vec>): void;
    /** Like steer, for a given tick. It returns whether the server has kept the input. */
    steerAt(tick: Whole, direction: Partial<Vec>): boolean;
    position(): Vec;

    /** Logs out, after which keepInWorld can keep the character in the world for a while. */
    logOut(): void;
    /** Leaves the world at once, as when an operator kicks the player. */
    leave(): void;
  }
}
