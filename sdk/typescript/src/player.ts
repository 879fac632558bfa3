import { type Bindings, Fit } from "./bindings.js";
import { type Change, Reported } from "./changes.js";
import type { Deployment } from "./deployment.js";
import type { Pose } from "./drawing.js";
import { Closed, type ErrorJSON, fromJSON, malformed, WorlddError } from "./errors.js";
import type { Ground } from "./ground.js";
import type { Container } from "./holdings.js";
import { parseJSON, toJSON } from "./json.js";
import type { Vec } from "./motion.js";
import type { Schema } from "./schema.js";
import { Session } from "./session.js";
import { type Feed, Subscription } from "./subscription.js";
import { encodeSuspension, parseSuspension } from "./suspension.js";
import { parseTicket } from "./ticket.js";
import { type Misfit, mismatch } from "./types.js";
import type { Known } from "./world.js";

/** A game's types, for a {@link Player} to be checked against. An integer of 64 bits in a component or a notice is a bigint. */
export interface Game {
  components: object;
  notices: object;
  commands: object;
  /** Each has an `args` and a `result`, as a command has. */
  queries?: object;
  /** Each has an `args`, and the type of one `row`. */
  views?: object;
}

/** A game of which nothing is known. */
export interface AnyGame {
  components: Record<string, unknown>;
  notices: Record<string, unknown>;
  commands: Record<string, { args: unknown; result: unknown }>;
  queries?: Record<string, { args: unknown; result: unknown }>;
  views?: Record<string, { args: unknown; row: unknown }>;
}

type Part<T, K extends string> = T extends Record<K, infer V> ? V : unknown;
type QueriesOf<G extends Game> = NonNullable<G["queries"]>;
type ViewsOf<G extends Game> = NonNullable<G["views"]>;

/** An entity as it is to be drawn. It is a copy, which never changes. */
export interface Entity<G extends Game = AnyGame> extends Pose {
  readonly id: bigint;
  /** 0 for none. */
  readonly parent: bigint;
  readonly isPlayer: boolean;
  /** Marks a member of the player's groups that is out of sight. It has components, and no place. */
  readonly away: boolean;
  /** Those that it has, and that this player may see. It is the same object until one of them changes. */
  readonly components: Readonly<Partial<G["components"]>>;
}

type ComponentName<G extends Game> = keyof G["components"] & string;

/**
 * A change to the entities that a player sees. Motion makes none. An entity that enters already has its components,
 * which get no events of their own. One that has left has those that were last reported. Ignore a type that you do not know.
 */
export type EntityEvent<G extends Game = AnyGame> =
  | { readonly type: "entered"; readonly entity: Entity<G> }
  | { readonly type: "left"; readonly entity: Entity<G> }
  | { [N in ComponentName<G>]: { readonly type: "set"; readonly entity: Entity<G>; readonly name: N; readonly value: G["components"][N] } }[ComponentName<G>]
  | { readonly type: "removed"; readonly entity: Entity<G>; readonly name: ComponentName<G> };

export interface PlayerOptions {
  /** It comes from the studio's own service. */
  ticket: string;
  /** What {@link Player.suspend} has returned, to go on with the session that the ticket has already begun. */
  resume?: string;
  /** The version of the game's assets that this client has. */
  assets?: number;
  /** How many milliseconds in the past others are drawn, so that a late packet does not show. The default is 100. */
  delay?: number;
  /** For how many milliseconds it goes on trying to reach a node. The default is 2 minutes. */
  retryFor?: number;
  /** Gives up connecting. It has no effect afterwards. */
  signal?: AbortSignal;
  /** Replaces the global one, which Node has only from version 22 on. That of the package ws serves. */
  WebSocket?: new (url: string, ...rest: never[]) => unknown;
}

/** The events of a player, with their arguments. */
export interface PlayerEvents {
  /** The connection has been lost, or is back. */
  connection: [connected: boolean];
  containers: [containers: ReadonlyMap<string, Container>];
  /** The world's manifest, maps or rules have changed, perhaps while the player was reconnecting. */
  deployment: [deployment: Deployment];
  /** The names of the bindings that do not fit have changed. For those at the login, read {@link Player.misfits}. */
  misfits: [misfits: readonly Misfit[]];
  /** The node had no room for so many notices. */
  missed: [count: number];
}

export interface QueryOptions {
  /** Gives up waiting for the result. The query then rejects with the signal's reason. */
  signal?: AbortSignal;
}

/** The JSON of a command's answer, a query's result, or a view's end. */
interface Answer {
  value?: unknown;
  error?: ErrorJSON;
}

const LOGOUT_TIMEOUT = 3000;
/** So many notices wait for their first listener, so that those of the login are not lost. */
const EARLY_NOTICES = 256;

/** Logs in, and resolves once the player has its place, its components and its containers. It rejects with a {@link WorlddError}. */
export function connect<G extends Game = AnyGame>(options: PlayerOptions): Promise<Player<G>> {
  return logIn(options);
}

/** Is {@link connect} with the types that `worldctl generate` has written. See {@link Player.misfits}. */
export function connectTyped<G extends Game>(options: PlayerOptions, bindings: Bindings<G>): Promise<Player<G>> {
  return logIn(options, bindings);
}

function logIn<G extends Game>(options: PlayerOptions, bindings?: Bindings<G>): Promise<Player<G>> {
  return new Promise((resolve, reject) => {
    options.signal?.throwIfAborted();
    const player: Player<G> = new Player(options, bindings, () => {
      options.signal?.removeEventListener("abort", abandon);
      resolve(player);
    });
    const abandon = (): void => player.abandon();
    options.signal?.addEventListener("abort", abandon);
    void player.ended.then((why) => reject(options.signal?.aborted ? options.signal.reason : why));
  });
}

/**
 * One session. A game asks it what it sees at each frame, at any frame rate: its own character is predicted, and the
 * others are interpolated. If its node goes away it connects to another by itself. Its commands run exactly once all the same.
 */
export class Player<G extends Game = AnyGame> {
  /** Resolves with the reason once the session has ended, or no node could be reached. */
  readonly ended: Promise<WorlddError>;

  private readonly session: Session;
  private readonly fit: Fit;
  private readonly calls = new Map<number, { resolve(value: unknown): void; reject(error: Error): void }>();
  /** A function for each unanswered query and each live subscription, which ends it with the session. */
  private readonly enders = new Set<(why: WorlddError) => void>();
  private readonly listeners = new Map<string, Set<(...args: never[]) => void>>();
  private early: [string, unknown][] = [];
  /** Each entity listener, with what it has been told. */
  private readonly watchers = new Map<Reported, (event: unknown) => void>();
  private reportIsDue = false;
  private finish!: (why: WorlddError) => void;
  private why?: WorlddError;

  private socket?: WebSocket;
  private timer?: ReturnType<typeof setTimeout>;
  private turn = Math.floor(Math.random() * 2 ** 20);
  private failures = 0;
  private lostAt = performance.now();
  private playing = false;

  /** @internal Use {@link connect}. */
  constructor(
    private readonly options: PlayerOptions,
    bindings: Bindings | undefined,
    private readonly onJoin: () => void,
  ) {
    const { assets = 0, delay = 100 } = options;
    if (!Number.isSafeInteger(assets) || assets < 0) throw new WorlddError("invalid_request", `the version of the assets is a whole number, 0 or more, not ${assets}`);
    if (!options.WebSocket && typeof WebSocket === "undefined") throw new WorlddError("invalid_request", "there is no WebSocket here: give the option WebSocket");
    this.ended = new Promise((resolve) => (this.finish = resolve));
    const listener = {
      notice: (name: string, value: unknown) => this.takeNotice(name, value),
      missed: (count: number) => this.emit("missed", count),
      answer: (number: number, json: string) => this.takeAnswer(number, json),
      containers: () => this.emit("containers", this.containers),
      entities: () => this.scheduleReport(),
      deployment: (deployment: Deployment) => this.emit("deployment", deployment),
    };
    this.session = new Session(parseTicket(options.ticket), assets, delay, listener, (size) => crypto.getRandomValues(new Uint8Array(size)));
    this.fit = new Fit(bindings, () => this.emit("misfits", this.misfits));
    this.session.world.fit = this.fit;
    if (options.resume !== undefined) this.session.resume(parseSuspension(options.resume));
    this.dial();
  }

  get account(): string {
    return this.session.welcome?.account ?? "";
  }

  get character(): string {
    return this.session.welcome?.character ?? "";
  }

  get zone(): string {
    return this.session.world.zone;
  }

  /** It is false while the player looks for a node. */
  get connected(): boolean {
    return this.playing;
  }

  /** In milliseconds. */
  get roundTrip(): number {
    return this.session.link?.roundTrip ?? 0;
  }

  /** The last tick that it has heard of, and how many there are in a second. */
  get tick(): number {
    return this.session.world.tick;
  }

  get tickRate(): number {
    return this.session.world.prediction.rate;
  }

  /** The tick that the server is at now, with its fraction, as for a cast bar. */
  get now(): number {
    return (this.session.world.clocks.server(performance.now()) * this.tickRate) / 1000;
  }

  /** The names in the bindings that the server's schema does not fit now. They are neither sent nor delivered. */
  get misfits(): readonly Misfit[] {
    return this.fit.misfits;
  }

  /** A deployment can replace it. */
  get schema(): Schema {
    return this.session.world.schema as Schema;
  }

  /** The account's, as they all were at one moment. The default one has the name "". It is the same map until they change. */
  get containers(): ReadonlyMap<string, Container> {
    return this.session.world.holdings.containers;
  }

  get ground(): Ground {
    return this.session.world.land;
  }

  private draw(e: Known, now: number): Entity<G> {
    const { world } = this.session;
    const components = e.components as Entity<G>["components"];
    return { id: e.id, parent: e.parent, isPlayer: e.isPlayer, away: !e.path && e !== world.self, components, ...world.pose(e, now) };
  }

  /** Returns the player's own entity, where its inputs will have taken it. The time is as performance.now gives it. */
  self(now = performance.now()): Entity<G> {
    return this.draw(this.session.world.self as Known, now);
  }

  entity(id: bigint, now = performance.now()): Entity<G> | undefined {
    const e = this.session.world.entities.get(id);
    return e?.components ? this.draw(e, now) : undefined;
  }

  /** Returns all that the player sees, itself too. */
  entities(now = performance.now()): Entity<G>[] {
    return [...this.session.world.entities.values()].filter((e) => e.components).map((e) => this.draw(e, now));
  }

  /**
   * Moves the player along the ground until the next call. A direction of 1,000 or more is full speed, and zero stops.
   * A facing of zero keeps the last. Calling it at every frame costs nothing while the wish stays the same.
   */
  steer(direction: Partial<Vec>, facing: Partial<Vec> = direction): void {
    const { prediction, clocks } = this.session.world;
    const whole = ({ x = 0, y = 0, z = 0 }: Partial<Vec>): Vec => ({ x, y, z });
    prediction.steer(whole(direction), whole(facing), clocks.own(performance.now()));
    this.flush();
  }

  /** Has an entity sent as if it were near, for as long as it is in sight. 0 is none. */
  target(id: bigint): void {
    this.session.setTarget(id > 0n && id < 2n ** 63n ? id : 0n);
    this.flush();
  }

  /**
   * Runs one of the game's commands. It resolves once that is durable, and by then the containers and the player's components show what it did.
   * It rejects with a refusal, or with "outcome_unknown" if the session ends first.
   */
  call<C extends keyof G["commands"] & string>(command: C, args?: Part<G["commands"][C], "args">): Promise<Part<G["commands"][C], "result">> {
    return new Promise((resolve, reject) => {
      if (this.why) throw this.why;
      const number = this.session.command(command, toJSON(this.fit.args("command", command, args)));
      const caller = { resolve: resolve as (value: unknown) => void, reject };
      this.calls.set(number, this.fit.guardCall(command, caller, () => this.session.withdraw(number)));
      this.flush();
    });
  }

  private takeAnswer(number: number, json: string): void {
    const { value, error } = parseJSON(json) as Answer;
    if (error) this.calls.get(number)?.reject(fromJSON(error));
    else this.calls.get(number)?.resolve(value);
    this.calls.delete(number);
  }

  /**
   * Runs one of the game's queries. A query only reads, and sees the effects of every command of this player that has resolved.
   * Any number can be under way, and one whose connection is lost is sent again on the next.
   * It rejects with a refusal, such as "unknown_query", or with the reason if the session ends first.
   */
  query<Q extends keyof QueriesOf<G> & string>(query: Q, args?: Part<QueriesOf<G>[Q], "args">, options: QueryOptions = {}): Promise<Part<QueriesOf<G>[Q], "result">> {
    return this.ask(query, args, options.signal) as Promise<Part<QueriesOf<G>[Q], "result">>;
  }

  private async ask(query: string, args: unknown, signal?: AbortSignal): Promise<unknown> {
    if (this.why) throw this.why;
    signal?.throwIfAborted();
    let id = 0;
    let giveUp!: (why: unknown) => void;
    const answered = new Promise<string>((resolve, reject) => {
      giveUp = reject;
      id = this.session.query(query, toJSON(this.fit.args("query", query, args)), resolve);
    });
    const abort = (): void => giveUp(signal?.reason);
    signal?.addEventListener("abort", abort);
    this.enders.add(giveUp);
    const unwatch = this.fit.watch("query", query, (misfit) => giveUp(mismatch(misfit)));
    this.flush();
    try {
      const { value, error } = parseJSON(await answered) as Answer;
      if (error) throw fromJSON(error);
      return this.fit.read("query", query, value);
    } finally {
      unwatch();
      signal?.removeEventListener("abort", abort);
      this.enders.delete(giveUp);
      this.session.queries.cancel(id);
    }
  }

  /**
   * Subscribes to one of the game's views. A player can have 32 subscriptions at a time, each with up to 1 KiB of arguments.
   * The first rows, or the server's refusal, come later. It throws only if the arguments are too large, or the session has ended.
   */
  subscribe<V extends keyof ViewsOf<G> & string>(view: V, args?: Part<ViewsOf<G>[V], "args">): Subscription<Part<ViewsOf<G>[V], "row">> {
    if (this.why) throw this.why;
    const json = toJSON(this.fit.args("view", view, args));
    const start = (feed: Feed): (() => void) => {
      const end = (why: WorlddError): void => {
        this.enders.delete(end);
        feed.end(why);
      };
      let hasEnded = false;
      const ended = (json: string): void => {
        hasEnded = true;
        end(fromJSON((parseJSON(json) as Answer).error ?? { code: "refused", message: "the server has ended the view" }));
      };
      const id = this.session.subscribe(view, json, { rows: feed.rows, ended });
      if (!hasEnded) this.enders.add(end);
      this.flush();
      return () => {
        this.enders.delete(end);
        this.session.views.unsubscribe(id);
        this.flush();
      };
    };
    return new Subscription((feed) => this.fit.guardView(view, feed, start));
  }

  /** Listens to an event, and returns the function that stops that. */
  on<E extends keyof PlayerEvents>(event: E, listener: (...args: PlayerEvents[E]) => void): () => void {
    return this.listen(event, listener as unknown as (...args: never[]) => void);
  }

  /** Listens to one kind of the game's notices. The first listener also gets those that have come before it. */
  onNotice<N extends keyof G["notices"] & string>(name: N, listener: (value: G["notices"][N]) => void): () => void {
    const stop = this.listen(`notice/${name}`, listener);
    const waiting = this.early;
    this.early = [];
    for (const [kind, value] of waiting) this.takeNotice(kind, value);
    return stop;
  }

  /**
   * Listens to entities that enter and leave, and to their components, and returns the function that stops that.
   * The listener is first told that every entity has entered, the player's own too. A reconnection makes events only for
   * what is different afterwards. Each "entered" is matched by exactly one "left", at the latest as the session ends.
   */
  onEntity<H extends G = G>(listener: (event: EntityEvent<H>) => void): () => void {
    // With G in the place of H, a Player of one game could not be passed as a Player<Game>.
    const reported = new Reported();
    this.watchers.set(reported, listener as (event: unknown) => void);
    this.scheduleReport();
    return () => void this.watchers.delete(reported);
  }

  /** The report runs after the packet, and before the listeners of the notices and answers that followed the change. */
  private scheduleReport(): void {
    if (this.reportIsDue || this.watchers.size === 0) return;
    this.reportIsDue = true;
    queueMicrotask(() => this.report());
  }

  private report(): void {
    this.reportIsDue = false;
    for (const reported of this.watchers.keys()) {
      for (const change of reported.update(this.why ? new Map() : this.session.world.entities)) {
        try {
          this.watchers.get(reported)?.(this.eventOf(change));
        } catch (error) {
          // It is uncaught like any other listener's, but the events after it must not be lost.
          queueMicrotask(() => {
            throw error;
          });
        }
      }
    }
  }

  private eventOf({ type, known, components, name }: Change): EntityEvent<G> {
    const entity = { ...this.draw(known, performance.now()), components };
    if (name === undefined) return { type, entity } as EntityEvent<G>;
    return (type === "set" ? { type, entity, name, value: components[name] } : { type, entity, name }) as EntityEvent<G>;
  }

  private takeNotice(name: string, value: unknown): void {
    if (this.listeners.has(`notice/${name}`)) this.emit(`notice/${name}`, value);
    else this.early = [...this.early.slice(1 - EARLY_NOTICES), [name, value]];
  }

  private listen(event: string, listener: (...args: never[]) => void): () => void {
    const all = this.listeners.get(event) ?? new Set();
    this.listeners.set(event, all.add(listener));
    return () => void all.delete(listener);
  }

  /** Listeners run after the packet, so that one which throws or calls back finds the session whole. */
  private emit(event: string, ...args: unknown[]): void {
    for (const listener of this.listeners.get(event) ?? []) queueMicrotask(() => listener(...(args as never[])));
  }

  /** Logs out, once the commands that are under way have their answers. It rejects if no node confirms that in 3 seconds. */
  async close(): Promise<void> {
    this.session.logOut();
    this.flush();
    const timeout = setTimeout(() => this.end(new WorlddError("unavailable", "no node has confirmed the logout")), LOGOUT_TIMEOUT);
    const why = await this.ended;
    clearTimeout(timeout);
    if (!["logged_out", "replaced", "session_ended"].includes(why.code)) throw why;
  }

  /** Stops at once and tells nobody, as a crash would. The character stays in the world until the session lapses. */
  abandon(): void {
    this.end(new WorlddError("logged_out", "the client has been closed"));
  }

  /**
   * Stops as {@link abandon} does, and returns a text with which one other client can go on with the session, as after
   * a page's reload: see the option resume. Keep it as secret as a password. Unanswered commands still run only once.
   */
  suspend(): string {
    this.abandon();
    return encodeSuspension(this.session.suspend());
  }

  private end(why: WorlddError): void {
    this.hangUp();
    this.scheduleReport();
    this.finish((this.why ??= why));
    for (const call of this.calls.values()) call.reject(new WorlddError("outcome_unknown", `the command has had no answer: ${why.message}`));
    this.calls.clear();
    for (const end of this.enders) end(this.why);
  }

  private hangUp(): void {
    const { socket } = this;
    this.socket = undefined;
    socket?.close();
    clearTimeout(this.timer);
    this.session.hangUp();
    if (!this.playing) return;
    [this.playing, this.failures, this.lostAt] = [false, 0, performance.now()];
    this.emit("connection", false);
  }

  private get url(): string {
    return this.session.nodes[this.turn % this.session.nodes.length]?.websocket ?? "";
  }

  private dial(): void {
    let socket: WebSocket;
    try {
      socket = this.socket = new (this.options.WebSocket ?? WebSocket)(this.url) as WebSocket;
    } catch (error) {
      // As for ws:// on a page that came by HTTPS.
      this.end(new WorlddError("unavailable", `cannot play at ${this.url}: ${String(error)}`));
      return;
    }
    const step = (fn: () => void): void => {
      if (this.socket === socket) this.guard(fn);
    };
    const lost = (): void => step(() => this.lose(new Closed("unavailable", "the connection has closed, or could not be made", true)));
    socket.binaryType = "arraybuffer";
    socket.onerror = socket.onclose = lost;
    this.timer = setTimeout(lost, 3000);
    socket.onopen = () => step(() => this.session.dial(performance.now()));
    socket.onmessage = (event: MessageEvent<ArrayBuffer>) => step(() => this.receive(new Uint8Array(event.data)));
  }

  private receive(packet: Uint8Array): void {
    this.session.receive(packet, performance.now());
    if (this.playing || !this.session.joined) return;
    this.playing = true;
    this.emit("connection", true);
    this.onJoin();
  }

  private flush(): void {
    this.guard(() => undefined);
  }

  /** Runs a step of the connection, sends what is due, and sets the timer for what will be. */
  private guard(step: () => void): void {
    try {
      step();
      if (this.socket?.readyState !== 1) return;
      const now = performance.now();
      for (let packet; (packet = this.session.poll(now)); ) this.socket.send(packet as Uint8Array<ArrayBuffer>);
      clearTimeout(this.timer);
      this.timer = setTimeout(() => this.flush(), Math.ceil(this.session.dueAt - now));
    } catch (error) {
      this.lose(error instanceof Closed ? error : Object.assign(malformed(), { cause: error }));
    }
  }

  private lose(why: Closed): void {
    this.hangUp();
    if (!why.retry) return this.end(why);
    if (performance.now() - this.lostAt > (this.options.retryFor ?? 120_000)) return this.end(new WorlddError("unavailable", `cannot play at ${this.url}: ${why.message}`));
    // The pause is random, so that the players of a node that has died do not all come at once.
    const longest = Math.min(250 * 2 ** Math.floor(this.failures++ / this.session.nodes.length), 3000);
    this.turn++;
    this.timer = setTimeout(() => this.dial(), Math.random() * longest);
  }
}
