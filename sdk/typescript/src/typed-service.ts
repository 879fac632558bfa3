import type { Op, QueryRequest, QueryResult, RankedRow, Result, Row, RowPage } from "./api.js";
import { type Bindings, parseBindings } from "./bindings.js";
import { WorlddError } from "./errors.js";
import type { Service } from "./service.js";
import { fromPlain, toPlain } from "./typed-json.js";
import { type Misfit, mismatch, type Named, Types, type What } from "./types.js";

/** The types that `worldctl generate` writes for a service. */
export interface ServiceGame {
  commands: object;
  queries: object;
  tables: object;
}

type Name<List> = keyof List & string;
type ArgsOf<Call> = Call extends { args: infer Args } ? Args : never;
type ResultOf<Call> = Call extends { result: infer Value } ? Value : never;

/** For so many milliseconds a service goes by a schema, before it asks for it again. */
const SCHEMA_LIFETIME = 1000;

/**
 * Makes a service's calls with the types of its bindings. It checks each against the server's schema, which it reads at
 * most once a second, and rejects with "schema_mismatch" if the name no longer fits.
 */
export class TypedService<S extends ServiceGame> {
  private readonly built: Types;
  private server?: Promise<Types>;
  /** It is infinite while the schema is being read. */
  private expiresAt = 0;

  constructor(
    private readonly service: Service,
    bindings: Bindings<unknown, S>,
  ) {
    this.built = parseBindings(bindings);
  }

  /** Reads the server's schema, and returns the commands, queries and tables that it does not fit. */
  async misfits(): Promise<Misfit[]> {
    this.server = this.readSchema();
    return this.built.misfits(await this.server, "service");
  }

  /** Runs a command for an account, or for none, in a transaction of its own. */
  async call<C extends Name<S["commands"]>>(
    command: C,
    args: ArgsOf<S["commands"][C]>,
    account?: string,
  ): Promise<ResultOf<S["commands"][C]>> {
    const { results } = await this.service.tx({ ops: [await this.callOp(command, args, account)] });
    return this.result(command, results[0]);
  }

  /** Returns the op that runs a command, for a transaction with a key of your own or with other ops. */
  async callOp<C extends Name<S["commands"]>>(
    command: C,
    args: ArgsOf<S["commands"][C]>,
    account?: string,
  ): Promise<Extract<Op, { op: "call" }>> {
    const plain = toPlain(this.find("command", command).args, args, "args");
    await this.check("command", command);
    return { op: "call", command, as: account, args: plain };
  }

  /** Reads the result of a command's op. */
  result<C extends Name<S["commands"]>>(command: C, result: Result | undefined): ResultOf<S["commands"][C]> {
    return fromPlain("command", this.find("command", command), result?.value) as ResultOf<S["commands"][C]>;
  }

  /** Runs one of the game's queries, for an account or for none. */
  async runQuery<Q extends Name<S["queries"]>>(
    query: Q,
    args: ArgsOf<S["queries"][Q]>,
    account?: string,
  ): Promise<QueryResult<ResultOf<S["queries"][Q]>>> {
    const built = this.find("query", query);
    const plain = toPlain(built.args, args, "args");
    await this.check("query", query);
    const { seq, value } = await this.service.runQuery(query, plain, account);
    return { seq, value: fromPlain("query", built, value) as ResultOf<S["queries"][Q]> };
  }

  /** Reads one row. It rejects with not_found if the table has no such key. */
  async row<T extends Name<S["tables"]>>(table: T, key: string): Promise<Row<S["tables"][T]>> {
    await this.check("table", table);
    const row = await this.service.row(table, key);
    return { ...row, value: this.readRow(table, row) };
  }

  /** Reads one page of a table's rows. */
  async query<T extends Name<S["tables"]>>(query: QueryRequest & { table: T }): Promise<RowPage<S["tables"][T]>> {
    await this.check("table", query.table);
    const page = await this.service.query(query);
    const read = (row: RankedRow): RankedRow<S["tables"][T]> => ({ ...row, value: this.readRow<T>(query.table, row) });
    return { ...page, rows: page.rows.map(read) };
  }

  /** Returns the op that writes a whole row. A field that the table has gained since becomes zero. */
  async putRowOp<T extends Name<S["tables"]>>(
    table: T,
    key: string,
    value: S["tables"][T],
  ): Promise<Extract<Op, { op: "put_row" }>> {
    const plain = toPlain(this.find("table", table).row, value, "row") as object;
    await this.check("table", table);
    return { op: "put_row", table, key, value: plain };
  }

  private readRow<T extends Name<S["tables"]>>(table: T, row: Row): S["tables"][T] {
    return fromPlain("table", this.find("table", table), row.value) as S["tables"][T];
  }

  private find(what: What, name: string): Named {
    const built = this.built.find(what, name);
    if (!built) throw new WorlddError("invalid_request", `the bindings have no ${what} "${name}"`);
    return built;
  }

  private async check(what: What, name: string): Promise<void> {
    const built = this.find(what, name);
    if (!this.server || performance.now() >= this.expiresAt) this.server = this.readSchema();
    const misfit = (await this.server).misfitOf(what, built);
    if (misfit) throw mismatch(misfit);
  }

  private async readSchema(): Promise<Types> {
    this.expiresAt = Infinity;
    try {
      const server = new Types(await this.service.schema());
      this.expiresAt = performance.now() + SCHEMA_LIFETIME;
      return server;
    } catch (error) {
      this.expiresAt = 0;
      throw error;
    }
  }
}
