// The API of rules in TypeScript. docs/rules.md explains it, and the Go API's documentation has each call's limits.

/** Writes to the server's log, with the file and the line. Outside a handler it writes nothing. */
declare const console: Record<"debug" | "log" | "info" | "warn" | "error", (...values: unknown[]) => void>;

declare module "worldd/rules" {
  // Values

  /** The id of a thing in the world. 0n means none. */
  export type Entity = bigint;
  /** An amount or an id on its way in. A number must be a safe integer. */
  export type Whole = bigint | number;
  /** A position, a direction or a velocity, in millimetres. Y is up. */
  export interface Vec { x: number; y: number; z: number }
  /** Any JSON value. A whole number that a number would round is a bigint. */
  // eslint-disable-next-line @typescript-eslint/no-explicit-any
  export type Json = any;
  /** A metre, in millimetres. */
  export const METRE: 1000;

  interface Scalars {
    int: bigint; int32: number; float: number; text: string; bool: boolean; entity: Entity; vec: Vec;
    time: Date; json: Json;
  }
  interface ScalarsIn extends Omit<Scalars, "int" | "vec"> { int: Whole; vec: Partial<Vec> }

  /** Describes values, as in `{ amount: "int", names: ["text"] }`. */
  export type Type = keyof Scalars | readonly [Type] | { readonly [field: string]: Type };
  /** The values that a Type describes. */
  export type Value<T> = T extends keyof Scalars ? Scalars[T]
    : T extends readonly [infer E] ? Value<E>[]
    : { -readonly [K in keyof T]: Value<T[K]> };
  /** A Value on its way in. A field that is left out is zero. */
  export type Input<T> = T extends keyof Scalars ? ScalarsIn[T]
    : T extends readonly [infer E] ? readonly Input<E>[]
    : { readonly [K in keyof T]?: Input<T[K]> };

  // The ledger

  interface Money { currency: string; amount: Whole; up_to?: boolean }
  interface Stacks { item?: Whole; kind?: string; quantity?: Whole }
  interface RowRef { table: string; key: string; if_version?: Whole }

  /** An op of the ledger, with the names that docs/api.md gives it. */
  export type Op =
    | ({ op: "mint"; to: string } & Money)
    | ({ op: "burn"; from: string } & Money)
    | ({ op: "transfer"; from: string; to: string } & Money)
    | { op: "create_item"; to: string; kind: string; quantity?: Whole; attrs?: Json; slot?: string }
    | ({ op: "move_item"; from: string; to: string; slot?: string; onto?: Whole; top_up?: boolean } & Stacks)
    | ({ op: "destroy_item"; from: string; up_to?: boolean } & Stacks)
    | { op: "update_item"; from: string; item: Whole; attrs: Json; if_version?: Whole }
    | ({ op: "hold"; hold: string; from: string; expires_in: Whole; currency?: string; amount?: Whole } & Stacks)
    | { op: "capture"; hold: string; from: string; to: string; amount?: Whole }
    | { op: "release"; hold: string; from: string }
    | { op: "create_account"; account: string; system?: boolean; if_missing?: boolean }
    | { op: "delete_account" | "freeze" | "unfreeze"; account: string }
    | { op: "create_container"; holder: string; capacity?: Whole; if_missing?: boolean }
    | { op: "update_container"; holder: string; capacity?: Whole }
    | { op: "delete_container"; holder: string }
    | { op: "put_doc"; account: string; name: string; value: Json; if_version?: Whole }
    | { op: "delete_doc"; account: string; name: string; if_version?: Whole }
    | { op: "claim_name"; account: string; name: string }
    | { op: "expect"; account: string; revision: Whole }
    | { op: "expect"; holder: string; currency?: string; kind?: string; at_least: Whole }
    | ({ op: "put_row"; value: Json; owner?: string } & RowRef)
    | ({ op: "update_row"; set?: Json; add?: Record<string, Whole> } & RowRef)
    | ({ op: "delete_row" } & RowRef);

  /** The result of an op. It has only the members that apply to that op. */
  export interface OpResult {
    amount?: bigint;
    /** The id of the first of items. */
    item?: bigint;
    items?: { id: bigint; quantity: bigint }[];
    version?: bigint;
    created?: boolean;
  }

  /** A stack of items. */
  export interface Item {
    id: bigint; kind: string; quantity: bigint; attrs: Json; slot: string; version: bigint; holder: string;
  }

  /** What a live hold has. */
  export interface Held { from: string; expiresAt: Date; currency: string; amount: bigint; items: Item[] }

  /** Why a rule has said no. The code is the one given to refuse, or else the API's, such as "insufficient_funds". */
  export interface Refusal { code: string; message: string; have: bigint; need: bigint }

  /** Says no: ends the handler, and undoes its changes. A try statement cannot catch this, but tx.try can. */
  export function refuse(code: string, message: string): never;

  // The ground

  export interface Cell { kind: string; height: number; wall: boolean }
  export interface Blueprint { kind: string; width: number; depth: number; passable?: boolean }
  export interface MapObject { id: bigint; name: string; class: string; position: Vec; size: Vec; properties: Json }
  export type Shape =
    | { centre: Vec; radius: number }
    | { apex: Vec; direction: Vec; range: number; degrees: number }
    | { centre: Vec; half: Vec; facing?: Vec };

  export interface Terrain {
    cellSize(): number;
    /** The height of the ground, or 2 ** 31 - 1 at a wall. */
    height(at: Vec): number;
    /** Traces a straight walk along the ground. */
    walk(from: Vec, to: Vec): { stop: Vec; arrived: boolean };
    /** Traces a straight line through the air. */
    fly(from: Vec, to: Vec): { stop: Vec; arrived: boolean };
  }

  export interface Manifest {
    name(): string;
    /** The table [game.NAME] without any defaults, or null. */
    section(name: string): Json;
    hasItem(kind: string): boolean;
    hasCurrency(name: string): boolean;
    hasTemplate(name: string): boolean;
    /** The objects of a class on all maps, each with its map's template, which is "" for the open world. */
    objects(className: string): [template: string, object: MapObject][];
  }

  /**
   * The transaction in which a handler runs. A call that is refused ends the handler, and undoes its changes.
   * Lengths are in millimetres, and durations in milliseconds.
   */
  export interface Tx {
    /** The account that the handler runs for, or "". */
    readonly account: string;

    /** Runs an op of the ledger. */
    do(op: Op): OpResult;
    /** Runs fn as a nested transaction. If it is refused, its changes are undone and the refusal is returned. */
    try(fn: () => void): Refusal | undefined;
    /** Runs any command of the game, for this handler's account or for the given one. */
    call(command: string, args?: Json, account?: string): Json;
    /** Runs any query of the game, for this handler's account or for the given one. */
    ask(query: string, args?: Json, account?: string): Json;
    /** Lets the handler use accounts besides its own. */
    allow(...accounts: string[]): void;
    /** Runs fn for no account, and allowed to use every account. */
    asWorld<T>(fn: () => T): T;
    /** Runs fn with no limit on how much of a currency a container can hold. */
    ignoreCaps<T>(fn: () => T): T;
    /** Uses up a key, so that any later use of it is refused as "already_done". */
    once(key: string): void;
    /** In a timer's handler, sets that timer to fire once more. */
    again(delay: number): void;

    /** When the transaction began. Date.now() gives the same. */
    now(): Date;
    tick(): bigint;
    /** The game's time, which stands still while every zone sleeps. */
    clock(): number;
    tickLength(): number;
    manifest(): Manifest;

    balance(holder: string, currency: string): bigint;
    balances(holder: string): Record<string, bigint>;
    count(holder: string, kind: string): bigint;
    items(holder: string): Item[];
    held(account: string, hold: string): Held | undefined;
    doc(account: string, name: string): { version: bigint; value: Json } | undefined;
    docNames(account: string, prefix: string, after: string, limit: number): { names: string[]; next: string };
    exists(holder: string): boolean;
    /** An account's display name, or "". */
    name(account: string): string;
    /** The account that has a display name, or "". */
    accountNamed(name: string): string;
    isFrozen(account: string): boolean;
    isSystem(account: string): boolean;
    /** Whether somebody is there to play an account's character. */
    isAttended(account: string): boolean;

    /** The entity of the handler's account. It refuses as "not_in_world" if there is none. */
    player(): Entity;
    playerOf(account: string): Entity;
    owner(e: Entity): { account: string; character: string };
    spawn(at: Vec): Entity;
    spawnChild(parent: Entity, offset: Vec): Entity;
    despawn(e: Entity): void;
    alive(e: Entity): boolean;
    attach(e: Entity, parent: Entity, offset: Vec): void;
    detach(e: Entity): void;
    parent(e: Entity): Entity;
    children(e: Entity): Entity[];
    revision(e: Entity): bigint;
    /** In a system, the revision at the end of its last run in this zone. */
    lastRun(): bigint;
    joinGroup(e: Entity, group: string): void;
    leaveGroup(e: Entity, group: string): void;
    group(group: string): Entity[];

    position(e: Entity): Vec;
    velocity(e: Entity): Vec;
    facing(e: Entity): Vec;
    face(e: Entity, direction: Vec): void;
    setSpeed(e: Entity, speed: number, acceleration: number): void;
    steer(e: Entity, direction: Vec): void;
    walkTo(e: Entity, target: Vec): void;
    launch(e: Entity, velocity: Vec, acceleration: Vec, duration: number): void;
    teleport(e: Entity, to: Vec): void;
    inRange(a: Entity, b: Entity, distance: number): boolean;
    near(centre: Vec, distance: number): Entity[];
    within(shape: Shape): Entity[];

    /** The zone in which the handler runs, or "". An instance is named as in "crypt/17". */
    zone(): string;
    zoneOf(e: Entity): string;
    isOpen(zone: string): boolean;
    isInWorld(at: Vec): boolean;
    /** Runs fn as if the handler ran in another zone. */
    in<T>(zone: string, fn: () => T): T;
    openInstance(template: string): string;
    enter(e: Entity, zone: string): void;
    exitInstance(e: Entity): void;

    terrain(): Terrain;
    cell(at: Vec): Cell;
    setCell(at: Vec, cell: Partial<Cell>): void;
    restoreCell(at: Vec): void;
    build(at: Vec, blueprint: Blueprint): Entity;
    structureAt(at: Vec): { entity: Entity; builder: string };
    objects(className: string): MapObject[];
  }

  // Commands and queries

  export interface CallOptions<R> {
    /** The result's type, for typed clients. Without it, the result is any JSON, with bigints as strings. */
    result?: R;
    /** Keeps players from calling it. */
    servicesOnly?: boolean;
  }

  /** Declares a command, which players and services can call. An argument that a caller leaves out is zero. */
  export function command<const A extends Type, const R extends Type = "json">(
    name: string, args: A, handler: (tx: Tx, args: Value<A>) => NoInfer<Input<R>>, options?: CallOptions<R>,
  ): void;

  /** Declares a query, which is like a command that only reads. It runs on the caller's node. */
  export function query<const A extends Type, const R extends Type = "json">(
    name: string, args: A, handler: (tx: Tx, args: Value<A>) => NoInfer<Input<R>>, options?: CallOptions<R>,
  ): void;

  /** Runs a check before a command, such as one of the kit's, in the same transaction. It vetoes by calling refuse. */
  export function before<A = Json>(command: string, check: (tx: Tx, args: A) => void): void;

  /** Listens to a signal of the game's Go code, such as the kit's "deed". */
  export function on<T = Json>(signal: string, handler: (tx: Tx, value: T) => void): void;

  // Components

  export type Audience = "server" | "owner" | "group" | "nearby";

  export interface Component<T, In = T> {
    readonly name: string;
    /** Returns a copy of an entity's value. To change the value, change the copy and call set. */
    get(tx: Tx, e: Entity): T | undefined;
    has(tx: Tx, e: Entity): boolean;
    set(tx: Tx, e: Entity, value: In): void;
    remove(tx: Tx, e: Entity): void;
    /** The entities of the handler's zone that have the component; or only those that have changed since a revision. */
    all(tx: Tx, changedSince?: bigint): Iterable<[Entity, T]>;
    /** Like a loop over all, and quicker. */
    each(tx: Tx, visit: (e: Entity, value: T) => void, changedSince?: bigint): void;
  }

  export interface Upgradable<In> {
    /** Declares how to read the values that were stored at a version, when they had the type old. */
    upgrade<const Old extends Type>(from: number, old: Old, convert: (old: Value<Old>) => In): void;
  }

  /** Declares a kind of data that entities can have, and says which players are sent it. */
  export function component<const T extends Type>(
    name: string, type: T, audience: Audience,
  ): Component<Value<T>, Input<T>> & Upgradable<Input<T>>;

  /** Returns a component of the game's Go code. */
  export function useComponent<T = Json>(name: string): Component<T>;

  /** Narrows an entityQuery to players. */
  export const isPlayer: unique symbol;

  /** Declares a query for the entities that pass all of the filters. */
  export function entityQuery(...filters: (Component<unknown, never> | typeof isPlayer)[]): {
    all(tx: Tx, changedSince?: bigint): Iterable<Entity>;
  };

  // Tables

  export type Fields = Readonly<Record<string, "text" | "int" | "bool" | "time" | "json">>;
  /** A value of an indexed field. */
  export type Bound = string | Whole | boolean | Date;

  export interface Row<F> { key: string; owner: string; version: bigint; rank: number; value: Value<F> }

  /** Chooses a page of an index. */
  export interface Range {
    /** The values of the index's first fields. */
    equal?: Bound[];
    /** The first and the last value of the next field, in the index's order. */
    from?: Bound;
    to?: Bound;
    /** The next of the page before. */
    after?: string;
    /** The key of a row to put in the middle. */
    around?: string;
    /** Up to 1,000. The default is 100. */
    limit?: number;
  }

  export interface Index<F> {
    page(tx: Tx, range?: Range): { rows: Row<F>[]; count: number; next: string };
    count(tx: Tx, ...equal: Bound[]): number;
    first(tx: Tx, ...equal: Bound[]): Row<F> | undefined;
    all(tx: Tx, ...equal: Bound[]): Iterable<Row<F>>;
  }

  export interface Table<F> {
    readonly name: string;
    /** The rows in the order of their keys. */
    readonly byKey: Index<F>;
    index(name: string): Index<F>;
    get(tx: Tx, key: string): Value<F> | undefined;
    row(tx: Tx, key: string): Row<F> | undefined;
    getAll(tx: Tx, keys: readonly string[]): Row<F>[];
    has(tx: Tx, key: string): boolean;
    count(tx: Tx): number;
    /** Creates a row, or replaces its value. */
    put(tx: Tx, key: string, value: Input<F>): void;
    /** Like put, and the row is then deleted and erased with the owner's account. */
    putOwned(tx: Tx, key: string, owner: string, value: Input<F>): void;
    /** Changes some fields of a row, and keeps the others. */
    update(tx: Tx, key: string, changes: Input<F>): void;
    /** Adds to an int field of a row, and returns the sum. */
    add(tx: Tx, key: string, field: keyof F, amount: Whole): bigint;
    delete(tx: Tx, key: string): boolean;
    /** Declares a deploy step that runs once for each row. */
    onDeployRows(name: string, handler: (tx: Tx, row: Row<F>) => void): void;
  }

  /** Each member has the fields of indexes, by the indexes' names. A "-" before a field makes it descend. */
  export type TableOptions = Partial<Record<"indexes" | "unique", Readonly<Record<string, readonly string[]>>>>;

  /** Declares a set of rows that the whole world shares. */
  export function table<const F extends Fields>(name: string, fields: F, options?: TableOptions): Table<F>;

  /** Returns a table of the manifest or of the game's Go code. It has these fields, and writes keep any others. */
  export function useTable<const F extends Fields>(name: string, fields: F): Table<F>;

  /** Lists what a view sends of each row. Nothing else leaves the server. */
  export interface Show<F> { fields: readonly (keyof F)[]; key?: boolean; owner?: boolean; rank?: boolean }

  /** Declares rows that players can subscribe to. choose decides which range a player sees, or refuses. */
  export function view<const A extends Type, F>(
    name: string, args: A, index: Index<F>, show: NoInfer<Show<F>>, choose: (tx: Tx, args: Value<A>) => Range,
  ): void;

  /** Declares a container that players can subscribe to. choose returns the holder. Only the named attrs are sent. */
  export function containerView<const A extends Type>(
    name: string, args: A, attrs: readonly string[], choose: (tx: Tx, args: Value<A>) => string,
  ): void;

  // Documents and settings

  export interface Document<T> {
    readonly name: string;
    get(tx: Tx, account: string): Value<T> | undefined;
    /** Keeps the members of the stored document that the type does not know. */
    set(tx: Tx, account: string, value: Input<T>): void;
    delete(tx: Tx, account: string): void;
    /** Returns the document "NAME.KEY", which has the same type. */
    for(key: string): Document<T>;
  }

  /** Declares a kind of data that accounts can have. */
  export function document<const T extends Type>(name: string, type: T): Document<T> & Upgradable<Input<T>>;

  /** Declares the manifest's table [game.SECTION], which is read over the defaults. */
  export function settings<const T extends Type>(section: string, type: T, defaults?: NoInfer<Input<T>>): {
    get(tx: Tx): Value<T>;
    /** For a check, which has no tx. */
    in(manifest: Manifest): Value<T>;
  };

  /** Declares a test that a manifest has to pass before it goes live. The test throws an Error if it fails. */
  export function check(test: (manifest: Manifest) => void): void;

  // Timers and notices

  export interface Timer<T> {
    /** Schedules the handler, in place of any timer of this kind that has the same key and owner. */
    set(tx: Tx, key: string, delay: number, args: Input<T>): void;
    due(tx: Tx, key: string): Date | undefined;
    cancel(tx: Tx, key: string): void;
  }

  /** Declares a kind of delayed call. A timer belongs to the account, or else the instance, whose handler sets it. */
  export function timer<const T extends Type>(name: string, args: T, handler: (tx: Tx, args: Value<T>) => void): Timer<T>;

  /** Like timer, for timers that nobody owns. Their handler may use every account. */
  export const worldTimer: typeof timer;

  /** Says which players receive a notice. */
  export type Scope =
    | { player: string }
    | { group: string }
    | { zone: string }
    | { around: Entity; radius: number }
    | { allExcept: readonly Entity[] }
    | { all: true };

  export interface Notice<In> {
    readonly name: string;
    /** The notice is delivered only if the transaction commits. */
    send(tx: Tx, to: Scope, value: In): void;
  }

  /** Declares a kind of message to players. */
  export function notice<const T extends Type>(name: string, type: T): Notice<Input<T>>;

  /** Like notice, for one that may be dropped under load. */
  export const cosmetic: typeof notice;

  /** Returns a notice of the game's Go code. */
  export function useNotice<T = Json>(name: string): Notice<T>;

  // Systems and hooks

  export type Handler = (tx: Tx) => void;

  /** Declares a handler that runs at each tick, once for each zone that is awake. It may use every account. */
  export function system(phase: "think" | "act" | "settle", name: string, handler: Handler): void;

  /** Runs when a character enters the world. A refusal refuses the join. */
  export function onJoin(handler: Handler): void;
  /** Runs just before a character leaves the world. */
  export function onLeave(handler: Handler): void;
  /** Runs for an account just before it is deleted. */
  export function onDelete(handler: Handler): void;
  /** Runs for an account just after it has been frozen. */
  export function onFreeze(handler: Handler): void;
  /** Runs once in the life of a zone of the open world, or for each new instance of a template. */
  export function onOpen(zone: string, handler: Handler): void;
  /** Runs just before an instance of a template is removed. */
  export function onClose(template: string, handler: Handler): void;
  /** Keeps a character that logs out in the world while the check returns true, for up to 30 seconds. */
  export function keepInWorld(check: (tx: Tx) => boolean): void;
  /** Declares an account that holds other players' goods, and so cannot join the world or be deleted. */
  export function reserve(account: string): void;

  // Deploy steps. Each runs once in a world's life, in the order of declaration, and is known by its name.

  export function onDeploy(name: string, handler: Handler): void;
  /** Runs in a zone of the open world, as for new content in a zone that is open already. */
  export function onDeployZone(name: string, zone: string, handler: Handler): void;
  /** Runs for each account, in bounded steps that survive a failover. */
  export function onDeployAccounts(name: string, handler: Handler): void;
}
