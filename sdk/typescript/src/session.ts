import { sha256 } from "@noble/hashes/sha2.js";
import { Reader, Writer } from "./bytes.js";
import { applySchemaEdits, type Deployment, Deployments } from "./deployment.js";
import { Closed, malformed, WorlddError } from "./errors.js";
import { Handshake, type Random } from "./handshake.js";
import { Link } from "./link.js";
import { Queries } from "./queries.js";
import { type Call, type Channel, encodeCall } from "./requests.js";
import { decode, type Schema } from "./schema.js";
import type { Suspension } from "./suspension.js";
import { type Node, readNodes, type Ticket } from "./ticket.js";
import { type ViewListener, Views } from "./views.js";
import { World } from "./world.js";

const [COMMAND, TARGET, LOGOUT] = [64, 65, 66];
const RESUMES = 1;
const FOLLOWS_DEPLOYMENTS = 2;
const [COMMAND_WINDOW, COMMAND_BYTES, MAX_ARGS] = [16, 12 << 10, 8 << 10];
const [HELLO_INTERVAL, SILENCE] = [250, 3000];
/** These keep well within what a node allows. */
const [PACKET_INTERVAL, PACKET_BURST] = [1000 / 32, 4];

/** What a session tells its owner, as it takes a packet. */
export interface Listener {
  notice(name: string, value: unknown): void;
  missed(count: number): void;
  answer(number: number, json: string): void;
  containers(): void;
  entities(): void;
  deployment(deployment: Deployment): void;
}

interface Command extends Call {
  readonly number: number;
}

/** One session, over any number of connections in turn. It has no socket or clock: its owner hands it packets and the time, and sends what poll gives. */
export class Session {
  nodes: readonly Node[];
  welcome?: { readonly entity: bigint; readonly tickRate: number; readonly account: string; readonly character: string };
  link?: Link;
  readonly world: World;
  readonly queries = new Queries();
  readonly views = new Views();

  private secret: Uint8Array;
  private isResumed = false;
  private schemaText: Uint8Array = new Uint8Array();
  private schemaSum: Uint8Array = new Uint8Array(8);
  private readonly deployments = new Deployments();
  private channel?: Channel;
  private handshake?: Handshake;
  private dialledAt = 0;
  /** When the hello, or the first sealed packet, goes again. */
  private knockAt = 0;
  private welcomed = false;
  private hasHoldings = false;
  private freeAt = 0;

  /** Those that have no answer. The first so many have been written to this connection. */
  private commands: Command[] = [];
  private written = 0;
  private heard = 0;
  private lastRequestID = 0;
  private target = 0n;
  private leaving = false;
  private inputSent = { number: 0, packet: 0, at: 0 };

  constructor(
    private readonly ticket: Ticket,
    private readonly assets: number,
    delay: number,
    private readonly listener: Listener,
    private readonly random: Random,
  ) {
    [this.nodes, this.world, this.secret] = [ticket.nodes, new World(delay, () => listener.entities()), random(16)];
  }

  /** Returns what another client needs to go on with the session. This one must send nothing more. */
  suspend(): Suspension {
    const { secret, nodes, heard, commands } = this;
    return { secret, nodes, heard, commands, input: this.world.prediction.lastInput };
  }

  /** Goes on with a session that another client has suspended. It is called before the first dial. */
  resume({ secret, nodes, heard, input, commands }: Suspension): void {
    this.isResumed = true;
    this.secret = secret;
    this.nodes = nodes;
    this.heard = heard;
    this.commands = commands.map((call, i) => ({ ...call, number: heard + i + 1 }));
    this.world.prediction.takeOver(input);
  }

  /** Whether the present connection has brought all that a game needs to begin. */
  get joined(): boolean {
    return this.welcomed && this.hasHoldings && this.world.hasBody && this.world.self?.stale === false && !this.world.self.staged;
  }

  hangUp(): void {
    [this.handshake, this.link, this.welcomed, this.hasHoldings] = [undefined, undefined, false, false];
    this.pauseRequests();
  }

  private pauseRequests(): void {
    this.queries.pause();
    this.views.pause();
  }

  dial(now: number): void {
    this.hangUp();
    const flags = FOLLOWS_DEPLOYMENTS | (this.welcome || this.isResumed ? RESUMES : 0);
    const payload = new Writer().bytes(this.ticket.claim).raw(this.secret);
    payload.uint(flags, this.heard, this.assets).raw(this.schemaSum);
    [this.handshake, this.dialledAt, this.knockAt] = [new Handshake(this.ticket.key, payload.done(), this.random), now, 0];
  }

  /** Takes a packet. It throws a Closed if the connection has ended. */
  receive(packet: Uint8Array, now: number): void {
    if (!this.link) {
      const outcome = this.handshake?.receive(packet, now);
      if (outcome) this.knockAt = 0;
      if (outcome instanceof Link) this.link = outcome;
      return;
    }
    const opened = this.link.open(packet, now);
    if (!opened) return;
    this.knockAt = Infinity;
    for (const message of opened.messages) this.take(message, now);
    if (opened.closed) throw opened.closed;
    if (this.welcomed && opened.state.length > 0) this.world.takeState(opened.state, now, this.link.roundTrip + 2 * this.link.deviation);
  }

  private take(r: Reader, now: number): void {
    const { world } = this;
    const handlers: (() => void)[] = [
      () => undefined,
      () => this.takeSchema(r.bytes()),
      () => this.takeWelcome(r, now),
      () => (this.nodes = readNodes(r)),
      () => world.takeEntity(r, now),
      () => world.leave(r.uint()),
      () => world.dropStale(),
      () => (world.zone = r.text()),
      () => this.takeNotice(r),
      () => this.listener.missed(r.uint()),
      () => this.takeAnswer(r.uint(), r.text()),
      () => world.holdings.reset(),
      () => world.holdings.take(r),
      () => this.completeHoldings(),
      () => world.land.begin(r),
      () => world.land.centre(r.int(), r.int()),
      () => world.land.put(r.int(), r.int(), r.bytes()),
      () => world.land.finish(),
      () => this.views.takeRows(r),
      () => this.views.takeEnd(r.uint(), r.text()),
      () => this.queries.takeResult(r.uint(), r.text()),
      () => this.takeSchema(applySchemaEdits(this.schemaText, r.bytes())),
      () => this.takeDeployment(r, now),
    ];
    handlers[r.byte()]?.();
  }

  /** Takes the schema's text, at a login or at a deployment. */
  private takeSchema(text: Uint8Array): void {
    const schema = JSON.parse(new TextDecoder().decode(text)) as Schema;
    this.world.schema = schema;
    this.schemaText = text.slice();
    this.schemaSum = sha256(text).subarray(0, 8);
    if (this.channel) this.channel.schema = schema;
    this.world.fit.adopt(schema);
  }

  private takeDeployment(r: Reader, now: number): void {
    this.world.setRate(r.uint(), r.uint(), now);
    const deployment = this.deployments.take(r.take(8), r.take(8), this.schemaSum);
    if (deployment) this.listener.deployment(deployment);
  }

  /** Says again all that an earlier connection may not have passed on. */
  private takeWelcome(r: Reader, now: number): void {
    r.bigUint();
    this.welcome = { entity: r.bigUint(), tickRate: r.uint(), account: r.text(), character: r.text() };
    [this.welcomed, this.written, this.inputSent] = [true, 0, { number: 0, packet: 0, at: 0 }];
    this.world.begin();
    this.world.setRate(this.welcome.tickRate, this.world.tick, now);
    if (this.target) this.setTarget(this.target);
    this.writeCommands();
    if (!this.leaving) this.resumeRequests();
  }

  private resumeRequests(): void {
    const { schema } = this.world;
    if (!schema) throw malformed();
    this.channel = { schema, write: (message) => this.link?.write(message) };
    this.views.resume(this.channel);
    this.queries.resume(this.channel);
  }

  private takeNotice(r: Reader): void {
    const kind = this.world.schema?.notices[r.uint()];
    if (!kind) throw malformed();
    if (this.world.fit.misfit("notice", kind.name)) return;
    this.listener.notice(kind.name, decode(kind.shape, new Reader(r.bytes())));
  }

  private completeHoldings(): void {
    this.world.holdings.complete();
    this.hasHoldings = true;
    this.listener.containers();
  }

  private takeAnswer(number: number, json: string): void {
    if (this.commands.shift()?.number !== number) throw malformed();
    [this.heard, this.written] = [number, this.written - 1];
    this.listener.answer(number, json);
    this.writeCommands();
  }

  /** Keeps a command until its answer comes, and returns its number. */
  command(name: string, json: string): number {
    this.checkStaying();
    const command = { number: this.heard + this.commands.length + 1, ...encodeCall("command", name, json, MAX_ARGS) };
    this.commands.push(command);
    this.writeCommands();
    return command.number;
  }

  /**
   * Keeps a command from being sent, or sent again. Its number has to be used, so it goes with a name that no game has.
   * If the command has run already, the node repeats its answer all the same.
   */
  withdraw(number: number): void {
    const blank = { number, ...encodeCall("command", "", "", MAX_ARGS) };
    this.commands = this.commands.map((command) => (command.number === number ? blank : command));
  }

  /** Keeps a query until its result comes, and returns its id. */
  query(name: string, json: string, onResult: (json: string) => void): number {
    const id = this.newRequestID();
    this.queries.add(id, name, json, onResult);
    return id;
  }

  /** Keeps a subscription until it ends, and returns its id. */
  subscribe(name: string, json: string, listener: ViewListener): number {
    const id = this.newRequestID();
    this.views.subscribe(id, name, json, listener);
    return id;
  }

  private newRequestID(): number {
    this.checkStaying();
    this.lastRequestID++;
    return this.lastRequestID;
  }

  private checkStaying(): void {
    if (this.leaving) throw new WorlddError("logged_out", "the player is logging out");
  }

  private writeCommands(): void {
    if (!this.welcomed) return;
    let bytes = 0;
    for (const [i, { number, name, args }] of this.commands.slice(0, COMMAND_WINDOW).entries()) {
      if ((bytes += name.length + args.length) > COMMAND_BYTES) break;
      if (i < this.written) continue;
      this.link?.write(new Writer().uint(COMMAND, number, this.heard).bytes(name).bytes(args).done());
      this.written++;
    }
    // The answers would end with the session.
    if (this.leaving && this.commands.length === 0) this.link?.write(Uint8Array.of(LOGOUT));
  }

  setTarget(id: bigint): void {
    this.target = id;
    if (this.welcomed) this.link?.write(new Writer().uint(TARGET, id).done());
  }

  logOut(): void {
    this.leaving = true;
    this.pauseRequests();
    this.writeCommands();
  }

  private get inputsDueAt(): number {
    const last = this.world.prediction.inputs.at(-1);
    if (!this.welcomed || !this.link || !last) return Infinity;
    if (last.number > this.inputSent.number) return 0;
    // Even if the node has them, a leader may have died with them.
    return this.inputSent.at + (this.link.acknowledged < this.inputSent.packet ? 70 : 300 + this.link.roundTrip);
  }

  /** When poll has something to do. */
  get dueAt(): number {
    if (!this.link) return this.knockAt;
    return Math.max(Math.min(this.knockAt, this.link.dueAt, this.inputsDueAt), this.freeAt - (PACKET_BURST - 1) * PACKET_INTERVAL);
  }

  /** Returns the next packet to send, if one is due. It throws a Closed if the node is silent. */
  poll(now: number): Uint8Array | undefined {
    if (now - (this.link?.heardAt ?? this.dialledAt) >= SILENCE) throw new Closed("unavailable", "the server does not answer", true);
    if (now < this.dueAt) return undefined;
    const knocking = now >= this.knockAt;
    if (knocking) this.knockAt = now + HELLO_INTERVAL;
    if (!this.link) return this.handshake?.hello.slice();
    const state = new Writer();
    if (now >= this.inputsDueAt) {
      for (const { number, tick, steer, facing } of this.world.prediction.inputs.slice(-8)) {
        state.uint(number, tick).vec(steer).vec(facing);
        this.inputSent = { number, packet: this.link.sent + 1, at: now };
      }
    }
    this.freeAt = Math.max(this.freeAt, now) + PACKET_INTERVAL;
    return this.link.seal(state.done(), knocking, now);
  }
}
