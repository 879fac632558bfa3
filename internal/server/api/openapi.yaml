openapi: 3.0.3
info:
  title: worldd
  version: "1"
  description: >
    Replies give 64-bit numbers as decimal strings; requests may use a string or a JSON integer.
    Clients ignore reply fields, and tolerate error codes, that they do not know.
security:
  - token: []
paths:
  /v1/tx:
    post:
      operationId: transact
      summary: Run one transaction. All its ops happen, in order, or none.
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Tx"}}}
      responses:
        "200": {$ref: "#/components/responses/Answer"}
        "422": {$ref: "#/components/responses/Answer"}
        default: {$ref: "#/components/responses/Error"}
  /v1/batch:
    post:
      operationId: batch
      summary: Run independent transactions, in order.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [txs]
              properties:
                txs: {type: array, maxItems: 10000, items: {$ref: "#/components/schemas/Tx"}}
      responses:
        "200":
          description: A reply for each transaction, with the status that it would have had alone.
          content:
            application/json:
              schema:
                type: object
                required: [replies]
                properties:
                  replies: {type: array, items: {$ref: "#/components/schemas/Reply"}}
        default: {$ref: "#/components/responses/Error"}
  /v1/tx/{key}:
    get:
      operationId: getTx
      summary: The answer that a key was given, and its changes while history is kept.
      parameters:
        - {name: key, in: path, required: true, schema: {type: string}}
        - name: issued_at
          in: query
          description: The date with which the key was sent. A key that the world may have forgotten gives `key_expired`, not 404.
          schema: {type: string, format: date-time}
        - $ref: "#/components/parameters/stale"
      responses:
        "200":
          description: The answer. Its `status` is 422 for a refusal.
          content:
            application/json:
              schema:
                type: object
                required: [seq, status, key]
                properties:
                  status: {type: integer}
                  seq: {$ref: "#/components/schemas/Number"}
                  replayed: {type: boolean}
                  results: {type: array, items: {$ref: "#/components/schemas/Result"}}
                  error: {$ref: "#/components/schemas/Error"}
                  key: {type: string}
                  at: {type: string, format: date-time}
                  reason: {type: string}
                  actor: {type: string}
                  once: {type: string}
                  meta: {}
                  changes: {type: array, items: {$ref: "#/components/schemas/Change"}}
        default: {$ref: "#/components/responses/Error"}
  /v1/onces/{once}:
    get:
      operationId: getOnce
      summary: The transaction that used up a once. A once that is unused gives 404.
      parameters:
        - {name: once, in: path, required: true, schema: {type: string, minLength: 1, maxLength: 255}}
        - $ref: "#/components/parameters/stale"
      responses:
        "200":
          description: The transaction's seq. Once history has lost a transaction whose handler used the once, it is the seq of an event in that transaction.
          content:
            application/json:
              schema:
                type: object
                required: [seq]
                properties:
                  seq: {$ref: "#/components/schemas/Number"}
                  key: {type: string, description: "The transaction's key, if it had one and history is kept."}
        default: {$ref: "#/components/responses/Error"}
  /v1/accounts:
    get:
      operationId: listAccounts
      summary: A page of account ids, in byte order.
      parameters:
        - {name: prefix, in: query, schema: {type: string}}
        - {name: after, in: query, description: The `next` of the page before., schema: {type: string}}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 10000, default: 100}}
        - $ref: "#/components/parameters/stale"
      responses:
        "200":
          description: The page. The last one has no `next`.
          content:
            application/json:
              schema:
                type: object
                required: [seq, accounts]
                properties:
                  seq: {$ref: "#/components/schemas/Number"}
                  accounts: {type: array, items: {type: string}}
                  next: {type: string}
        default: {$ref: "#/components/responses/Error"}
  /v1/accounts/{id}:
    get:
      operationId: getAccount
      summary: An account with all that it holds, or with `limit` or `after` a page of that.
      parameters:
        - {name: id, in: path, required: true, schema: {type: string}}
        - name: container
          in: query
          allowEmptyValue: true
          description: Only these containers. The empty name is the default container, and hold/NAME has the goods of a hold.
          schema: {type: array, items: {type: string}}
        - name: docs
          in: query
          allowEmptyValue: true
          description: Only these documents, repeated or between commas. Empty for none.
          schema: {type: array, items: {type: string}}
        - name: limit
          in: query
          description: The most stacks, containers and documents in a page, which also ends at about 1 MiB.
          schema: {type: integer, minimum: 1, maximum: 10000, default: 1000}
        - {name: after, in: query, description: The `next` of the page before., schema: {type: string}}
        - {name: at, in: query, description: The whole account as it was at this time., schema: {type: string, format: date-time}}
        - $ref: "#/components/parameters/stale"
      responses:
        "200":
          description: The account. `balances`, `items` and `capacity` are its default container's.
          content:
            application/json:
              schema:
                type: object
                required: [seq, account, revision, name, system, frozen, containers, docs]
                properties:
                  seq: {$ref: "#/components/schemas/Number"}
                  account: {type: string}
                  revision: {$ref: "#/components/schemas/Number"}
                  name: {type: string}
                  system: {type: boolean}
                  frozen: {type: boolean}
                  at: {type: string, format: date-time}
                  next: {type: string, description: On every page but the last. Pages with the same `revision` are of one state.}
                  unknown: {type: array, items: {type: string}, description: "With `at`, the details that history no longer tells."}
                  balances: {$ref: "#/components/schemas/Amounts"}
                  items: {type: array, items: {$ref: "#/components/schemas/Item"}}
                  capacity: {$ref: "#/components/schemas/Capacity"}
                  containers:
                    type: object
                    additionalProperties:
                      type: object
                      required: [balances, items, capacity]
                      properties:
                        balances: {$ref: "#/components/schemas/Amounts"}
                        items: {type: array, items: {$ref: "#/components/schemas/Item"}}
                        capacity: {$ref: "#/components/schemas/Capacity"}
                  docs:
                    type: object
                    additionalProperties:
                      type: object
                      required: [version, value]
                      properties:
                        version: {$ref: "#/components/schemas/Number"}
                        value: {nullable: true}
        default: {$ref: "#/components/responses/Error"}
  /v1/accounts/{id}/docs:
    get:
      operationId: listDocs
      summary: A page of an account's documents without their values, in the byte order of their names. It wakes no account.
      parameters:
        - {name: id, in: path, required: true, schema: {type: string}}
        - {name: prefix, in: query, schema: {type: string}}
        - {name: after, in: query, description: The `next` of the page before., schema: {type: string}}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 10000, default: 100}}
        - $ref: "#/components/parameters/stale"
      responses:
        "200":
          description: The page. The last one has no `next`.
          content:
            application/json:
              schema:
                type: object
                required: [seq, revision, docs]
                properties:
                  seq: {$ref: "#/components/schemas/Number"}
                  revision: {$ref: "#/components/schemas/Number"}
                  docs:
                    type: array
                    items:
                      type: object
                      required: [name, version, bytes]
                      properties:
                        name: {type: string}
                        version: {$ref: "#/components/schemas/Number"}
                        bytes: {$ref: "#/components/schemas/Number"}
                  next: {type: string}
        default: {$ref: "#/components/responses/Error"}
  /v1/accounts/{id}/holds:
    get:
      operationId: listHolds
      summary: A page of an account's live holds, in the byte order of their names. It wakes no account.
      parameters:
        - {name: id, in: path, required: true, schema: {type: string}}
        - {name: after, in: query, description: The `next` of the page before., schema: {type: string}}
        - name: limit
          in: query
          description: The most holds in a page, which also ends at about 1 MiB.
          schema: {type: integer, minimum: 1, maximum: 1000, default: 1000}
        - $ref: "#/components/parameters/stale"
      responses:
        "200":
          description: The page. The last one has no `next`.
          content:
            application/json:
              schema:
                type: object
                required: [seq, holds]
                properties:
                  seq: {$ref: "#/components/schemas/Number"}
                  holds:
                    type: array
                    items:
                      type: object
                      required: [hold, from, expires_at, balances, items]
                      properties:
                        hold: {type: string}
                        from: {type: string, description: The holder that the goods came from.}
                        expires_at: {type: string, format: date-time}
                        balances: {$ref: "#/components/schemas/Amounts"}
                        items: {type: array, items: {$ref: "#/components/schemas/Item"}}
                  next: {type: string}
        default: {$ref: "#/components/responses/Error"}
  /v1/names/{name}:
    get:
      operationId: getName
      summary: The account that holds a display name, in any case or Unicode form.
      parameters:
        - {name: name, in: path, required: true, schema: {type: string}}
        - $ref: "#/components/parameters/stale"
      responses:
        "200":
          description: The account's id.
          content:
            application/json:
              schema: {type: object, required: [account], properties: {account: {type: string}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/items/{id}:
    get:
      operationId: getItem
      summary: An item and its holder.
      parameters:
        - {name: id, in: path, required: true, schema: {$ref: "#/components/schemas/Number"}}
        - $ref: "#/components/parameters/stale"
      responses:
        "200":
          description: The item, with `seq` and `holder`.
          content: {application/json: {schema: {$ref: "#/components/schemas/Item"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/tables:
    get:
      operationId: listTables
      summary: The tables that can be used, with their fields, indexes and numbers of rows.
      parameters:
        - $ref: "#/components/parameters/stale"
      responses:
        "200":
          description: The list. It leaves out the tables and fields that are retired.
          content:
            application/json:
              schema:
                type: object
                required: [seq, tables]
                properties:
                  seq: {$ref: "#/components/schemas/Number"}
                  tables:
                    type: array
                    items:
                      type: object
                      required: [name, rows, fields, indexes]
                      properties:
                        name: {type: string}
                        rows: {$ref: "#/components/schemas/Number"}
                        fields: {type: array, items: {$ref: "#/components/schemas/Field"}}
                        indexes:
                          type: array
                          items:
                            type: object
                            required: [name, fields, unique, ready]
                            properties:
                              name: {type: string}
                              fields: {type: array, items: {type: string}, description: A leading - means descending.}
                              unique: {type: boolean}
                              ready: {type: boolean, description: It is false while a new index is being filled.}
        default: {$ref: "#/components/responses/Error"}
  /v1/tables/{table}/rows/{key}:
    get:
      operationId: getRow
      summary: One row of a table. A missing table or row gives 404.
      parameters:
        - {name: table, in: path, required: true, schema: {type: string}}
        - {name: key, in: path, required: true, schema: {type: string, minLength: 1, maxLength: 255}}
        - $ref: "#/components/parameters/stale"
      responses:
        "200":
          description: The row, with `seq`.
          content: {application/json: {schema: {$ref: "#/components/schemas/Row"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/query:
    post:
      operationId: query
      summary: A page of a table's rows, in the order of an index or of their keys. It writes nothing.
      parameters:
        - $ref: "#/components/parameters/stale"
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [table]
              properties:
                table: {type: string}
                index: {type: string, nullable: true, description: "Without it, the rows come by key."}
                equal: {type: array, nullable: true, items: {nullable: true}, description: The values of the index's first fields.}
                from: {nullable: true, description: "The first value of the next field, in the index's order. It is included."}
                to: {nullable: true, description: The last value of that field. It is included.}
                after: {type: string, nullable: true, description: The `next` of the page before.}
                around: {type: string, nullable: true, description: The key of a row that is to be in the middle of the page.}
                limit:
                  description: From 1 to 1000, and 100 by default. A page also ends at about 1 MiB.
                  allOf: [{$ref: "#/components/schemas/NumberIn"}]
      responses:
        "200":
          description: The page. On the last one, `next` is null.
          content:
            application/json:
              schema:
                type: object
                required: [seq, count, next, rows]
                properties:
                  seq: {$ref: "#/components/schemas/Number"}
                  count:
                    description: How many rows match `equal`, `from` and `to`, in all the pages.
                    allOf: [{$ref: "#/components/schemas/Number"}]
                  next: {type: string, nullable: true}
                  rows: {type: array, items: {$ref: "#/components/schemas/Row"}}
        default: {$ref: "#/components/responses/Error"}
  /v1/query/{name}:
    post:
      operationId: runQuery
      summary: Run one of the game's queries, on the node that gets the request. It writes nothing.
      parameters:
        - {name: name, in: path, required: true, schema: {type: string}}
        - $ref: "#/components/parameters/stale"
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                as: {type: string, nullable: true, description: The account for which the query runs.}
                args: {nullable: true, description: At most 64 KiB.}
      responses:
        "200":
          description: What the query returned, and the seq of the state that it read.
          content:
            application/json:
              schema:
                type: object
                required: [seq, value]
                properties:
                  seq: {$ref: "#/components/schemas/Number"}
                  value: {nullable: true}
        default: {$ref: "#/components/responses/Error"}
  /v1/events:
    get:
      operationId: events
      summary: The change feed.
      parameters:
        - {name: after, in: query, description: The last seq seen. By default the oldest that is kept., schema: {$ref: "#/components/schemas/Number"}}
        - {name: follow, in: query, description: Stay open for more., schema: {type: boolean}}
        - {name: heartbeat, in: query, description: Add an empty line every second or two., schema: {type: boolean}}
        - {name: timeline, in: query, description: The cursor's timeline. Another gives 410., schema: {type: string}}
        - {name: limit, in: query, description: End after this many lines., schema: {type: integer, minimum: 1}}
        - $ref: "#/components/parameters/stale"
      responses:
        "200":
          description: A line for each committed transaction. A failure after the first line is a last line with `error`.
          headers:
            Worldd-Timeline: {required: true, schema: {type: string}}
          content: {application/x-ndjson: {schema: {$ref: "#/components/schemas/Event"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/history:
    get:
      operationId: history
      summary: The transactions that changed one account, item, table or row, oldest first, with just those changes.
      parameters:
        - {name: account, in: query, schema: {type: string}}
        - {name: item, in: query, schema: {$ref: "#/components/schemas/Number"}}
        - {name: table, in: query, description: The changes to this table's rows., schema: {type: string}}
        - {name: row, in: query, description: "With `table`, only the changes to the row with this key.", schema: {type: string}}
        - {name: after, in: query, description: The last seq seen., schema: {$ref: "#/components/schemas/Number"}}
        - {name: since, in: query, schema: {type: string, format: date-time}}
        - {name: limit, in: query, description: End after this many transactions., schema: {type: integer, minimum: 1}}
        - $ref: "#/components/parameters/stale"
      responses:
        "200":
          description: A line for each transaction, and one for each stretch of history that is not to be had.
          content:
            application/x-ndjson:
              schema:
                oneOf:
                  - $ref: "#/components/schemas/Event"
                  - {type: object, required: [gap], properties: {gap: {$ref: "#/components/schemas/Gap"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/entities:
    get:
      operationId: listEntities
      summary: A page of the entities in the world, by id. It can be short, or empty, and still have `next`.
      parameters:
        - {name: zone, in: query, schema: {type: string}}
        - {name: after, in: query, schema: {type: string}}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 10000, default: 100}}
        - $ref: "#/components/parameters/stale"
      responses:
        "200":
          description: The page.
          content:
            application/json:
              schema:
                type: object
                required: [seq, tick, entities]
                properties:
                  seq: {$ref: "#/components/schemas/Number"}
                  tick: {$ref: "#/components/schemas/Number"}
                  entities: {type: array, items: {$ref: "#/components/schemas/Entity"}}
                  next: {$ref: "#/components/schemas/Number"}
        default: {$ref: "#/components/responses/Error"}
  /v1/entities/{id}:
    get:
      operationId: getEntity
      summary: An entity, with all its components.
      parameters:
        - {name: id, in: path, required: true, schema: {type: string}}
        - $ref: "#/components/parameters/stale"
      responses:
        "200":
          description: The entity.
          content: {application/json: {schema: {$ref: "#/components/schemas/Entity"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/positions:
    get:
      operationId: listPositions
      summary: Where the entities of the open world or of an instance are, by id. A page can be short, or empty, and still have `next`.
      parameters:
        - {name: instance, in: query, description: By default the open world., schema: {type: string}}
        - {name: after, in: query, schema: {type: string}}
        - $ref: "#/components/parameters/stale"
      responses:
        "200":
          description: The page.
          content:
            application/json:
              schema:
                type: object
                required: [seq, entities, sets]
                properties:
                  seq: {$ref: "#/components/schemas/Number"}
                  instances:
                    description: On the first page, up to 256 of those that are open.
                    type: array
                    items: {type: object, properties: {name: {type: string}, players: {$ref: "#/components/schemas/Number"}}}
                  entities:
                    type: array
                    items:
                      type: object
                      required: [id, x, z, set]
                      properties:
                        id: {$ref: "#/components/schemas/Number"}
                        x: {type: integer, description: In millimetres.}
                        z: {type: integer}
                        set: {type: integer, description: Which of this page's `sets` names its components.}
                        account: {type: string, description: Of a player.}
                  sets: {type: array, items: {type: array, items: {type: string}}}
                  next: {$ref: "#/components/schemas/Number"}
        default: {$ref: "#/components/responses/Error"}
  /v1/ground:
    get:
      operationId: getGround
      summary: A square of 128 by 128 cells, with its edits and structures.
      parameters:
        - {name: instance, in: query, description: By default the open world., schema: {type: string}}
        - {name: x, in: query, description: It counts squares from the origin., schema: {type: integer, minimum: -1048576, maximum: 1048576, default: 0}}
        - {name: z, in: query, schema: {type: integer, minimum: -1048576, maximum: 1048576, default: 0}}
        - $ref: "#/components/parameters/stale"
      responses:
        "200":
          description: The square.
          content:
            application/json:
              schema:
                type: object
                required: [seq, cell_size, side, palette, runs]
                properties:
                  seq: {$ref: "#/components/schemas/Number"}
                  cell_size: {type: integer, description: In millimetres.}
                  side: {type: integer, description: In cells.}
                  palette:
                    type: array
                    items:
                      type: object
                      properties:
                        kind: {type: string}
                        height: {type: integer}
                        tile: {type: integer, description: "The map's top one, or 0."}
                        wall: {type: boolean}
                        edited: {type: boolean}
                        built: {type: boolean}
                  runs:
                    description: Pairs of a length and an index into `palette`. They go along X, and then along Z.
                    type: array
                    items: {type: integer}
        default: {$ref: "#/components/responses/Error"}
  /v1/stats:
    get:
      operationId: getStats
      summary: This node's samples, one a second for the last hour, the oldest first. A restart empties them. It needs no leader.
      parameters:
        - {name: after, in: query, description: The `millis` of the last sample that the caller has., schema: {type: string}}
        - {name: leader, in: query, description: Give the leader's samples., schema: {type: boolean}}
      responses:
        "200":
          description: A page. There are more as long as it has `next`.
          content:
            application/json:
              schema:
                type: object
                required: [node, samples]
                properties:
                  node: {type: string}
                  next: {$ref: "#/components/schemas/Number"}
                  samples:
                    type: array
                    items:
                      type: object
                      required: [millis, seconds, seq, events, transactions, players, entities, supply]
                      properties:
                        millis: {type: string, description: "When it was taken, since 1970."}
                        seconds: {type: number, description: The time that its counts cover.}
                        seq: {$ref: "#/components/schemas/Number"}
                        events: {$ref: "#/components/schemas/Number"}
                        transactions: {type: string, description: Those of the API that the node committed as leader.}
                        players: {$ref: "#/components/schemas/Number"}
                        entities: {$ref: "#/components/schemas/Number"}
                        ticks: {$ref: "#/components/schemas/Timing"}
                        commits: {$ref: "#/components/schemas/Timing"}
                        sink_lag_seconds: {type: number}
                        supply: {$ref: "#/components/schemas/Amounts"}
        default: {$ref: "#/components/responses/Error"}
  /v1/catalog:
    get:
      operationId: getCatalog
      summary: What the world has of its manifest.
      parameters:
        - $ref: "#/components/parameters/stale"
      responses:
        "200":
          description: The catalog.
          content:
            application/json:
              schema:
                type: object
                required: [seq, name, version, currencies, items]
                properties:
                  seq: {$ref: "#/components/schemas/Number"}
                  name: {type: string}
                  version: {$ref: "#/components/schemas/Number"}
                  script:
                    description: It names the rules in TypeScript. No route gives their code.
                    type: object
                    properties: {digest: {type: string}}
                  currencies: {$ref: "#/components/schemas/Assets"}
                  items: {$ref: "#/components/schemas/Assets"}
                  start: {type: string}
                  tick_rate: {$ref: "#/components/schemas/Number"}
                  max_players: {$ref: "#/components/schemas/Number"}
                  key_days: {$ref: "#/components/schemas/Number"}
                  game: {type: object, additionalProperties: true}
                  source: {type: string, enum: [binary, file, api], description: Where the manifest came from.}
                  login:
                    description: Whose subjects the accounts of logins are.
                    type: object
                    properties:
                      issuer: {type: string}
                      claim: {type: string}
                      prefix: {type: string}
                      revision: {$ref: "#/components/schemas/Number"}
                  tables:
                    description: The manifest's and the game's, with those that are retired.
                    type: array
                    items:
                      type: object
                      required: [name, fields]
                      properties:
                        name: {type: string}
                        fields: {type: array, nullable: true, items: {$ref: "#/components/schemas/Field"}}
                        indexes:
                          type: array
                          items:
                            type: object
                            required: [name, fields]
                            properties:
                              name: {type: string}
                              fields: {type: array, items: {type: string}}
                              unique: {type: boolean}
                              id: {$ref: "#/components/schemas/Number"}
                        from_code: {type: boolean, description: "The game's Go code declares it, and not the manifest or a script."}
                        retired: {type: boolean}
                  last_index_id: {$ref: "#/components/schemas/Number"}
                  maps:
                    description: Each map's objects and legend, without its cells.
                    type: array
                    items: {type: object, additionalProperties: true}
                  zones:
                    type: array
                    items:
                      type: object
                      properties:
                        name: {type: string}
                        min: {$ref: "#/components/schemas/Vec"}
                        max: {$ref: "#/components/schemas/Vec"}
                        spawn: {$ref: "#/components/schemas/Vec"}
                        instance: {type: boolean}
                        assets: {$ref: "#/components/schemas/Number"}
                        retired: {type: boolean}
        default: {$ref: "#/components/responses/Error"}
  /v1/deployments:
    get:
      operationId: listDeployments
      summary: The world's deployments, the newest first.
      parameters:
        - {name: before, in: query, description: Only those with a lower number., schema: {type: integer, minimum: 1}}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 100}}
        - $ref: "#/components/parameters/stale"
      responses:
        "200":
          description: The list. If there are older ones, `next` is the `before` that gives them.
          content:
            application/json:
              schema:
                type: object
                required: [seq, deployments]
                properties:
                  seq: {$ref: "#/components/schemas/Number"}
                  deployments: {type: array, items: {$ref: "#/components/schemas/Deployment"}}
                  next: {$ref: "#/components/schemas/Number"}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: deploy
      summary: Check a manifest with all its files, and make it live. It is safe to send again.
      description: >
        A bad one gets 422 `bad_deployment`, with a file and a line at the start of each line of the message.
        If another deployment has replaced `if_current`, it gets 409 `deployment_conflict`. Neither changes anything.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [manifest, files]
              properties:
                manifest: {type: string, description: The manifest's name in `files`.}
                files:
                  description: Each file in base64, by its path from the manifest's folder. 32 MiB in 2,000 files at most.
                  type: object
                  additionalProperties: {type: string, format: byte}
                if_current:
                  description: The number of the deployment to replace. Only a dry run may leave it out.
                  allOf: [{$ref: "#/components/schemas/NumberIn"}]
                dry_run: {type: boolean}
      responses:
        "200": {$ref: "#/components/responses/Deployed"}
        default: {$ref: "#/components/responses/Error"}
  /v1/deployments/rollback:
    post:
      operationId: rollBack
      summary: Deploy the files of an earlier deployment again.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                to:
                  description: Its number. Without it, the one before the running one.
                  allOf: [{$ref: "#/components/schemas/NumberIn"}]
                if_current:
                  description: The number of the deployment to replace. Only a dry run may leave it out.
                  allOf: [{$ref: "#/components/schemas/NumberIn"}]
                dry_run: {type: boolean}
      responses:
        "200": {$ref: "#/components/responses/Deployed"}
        default: {$ref: "#/components/responses/Error"}
  /v1/status:
    get:
      operationId: getStatus
      summary: The node and the world at a glance.
      parameters:
        - $ref: "#/components/parameters/stale"
      responses:
        "200":
          description: The status.
          content:
            application/json:
              schema:
                type: object
                required: [node, role, ready, seq, world, timeline, hash, supply, accounts, players, zones, journal_bytes, disk_free_bytes, history_since, journal_since, alarms]
                properties:
                  node: {type: string}
                  role: {type: string, enum: [leader, follower]}
                  ready: {type: boolean}
                  diverged: {type: boolean, description: The state hash differed from the leader's at the last check.}
                  seq: {$ref: "#/components/schemas/Number"}
                  world: {type: string}
                  timeline: {type: string}
                  hash: {type: string}
                  supply: {$ref: "#/components/schemas/Amounts"}
                  accounts:
                    type: object
                    properties:
                      awake: {$ref: "#/components/schemas/Number"}
                      hibernated: {$ref: "#/components/schemas/Number"}
                      in_postgres: {$ref: "#/components/schemas/Number"}
                  players: {$ref: "#/components/schemas/Number"}
                  deployment: {$ref: "#/components/schemas/Deployment"}
                  lifecycle: {type: string, enum: [booting, running, draining]}
                  tick: {$ref: "#/components/schemas/Number"}
                  entities: {$ref: "#/components/schemas/Number"}
                  timers: {$ref: "#/components/schemas/Number"}
                  instances: {$ref: "#/components/schemas/Number"}
                  zones:
                    description: Those of the open world. Their entities are counted without children.
                    type: array
                    items:
                      type: object
                      properties:
                        name: {type: string}
                        awake: {type: boolean}
                        entities: {$ref: "#/components/schemas/Number"}
                        players: {$ref: "#/components/schemas/Number"}
                  steps:
                    description: The game's deploy steps in their order, and then the unfinished walks that it no longer declares.
                    type: array
                    items:
                      type: object
                      required: [name, state, visited]
                      properties:
                        name: {type: string}
                        state: {type: string, enum: [done, running, waiting, held, undeclared]}
                        visited: {$ref: "#/components/schemas/Number"}
                        total: {$ref: "#/components/schemas/Number"}
                  journal_bytes: {$ref: "#/components/schemas/Number"}
                  disk_free_bytes: {$ref: "#/components/schemas/Number"}
                  history_since: {type: string, format: date-time, description: The oldest time of which this node keeps the ledger's history.}
                  journal_since: {type: string, format: date-time, description: The oldest time of which it keeps every event.}
                  alarms:
                    description: What an operator should look into on this node. It is empty when all is well.
                    type: array
                    items:
                      type: object
                      required: [code, message]
                      properties:
                        code: {type: string}
                        message: {type: string}
                  checkpoint: {$ref: "#/components/schemas/Checkpoint"}
                  sink: {$ref: "#/components/schemas/Sink"}
        default: {$ref: "#/components/responses/Error"}
  /v1/tickets:
    post:
      operationId: ticket
      summary: Make a ticket with which a player logs in once. It writes nothing.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [account]
              properties:
                account: {type: string}
                character: {type: string, default: main}
                expires_in: {$ref: "#/components/schemas/NumberIn"}
                position:
                  description: Where in the open world the character is put as it logs in, in millimetres.
                  type: object
                  additionalProperties: false
                  required: [x, z]
                  properties: {x: {type: integer}, y: {type: integer}, z: {type: integer}}
      responses:
        "200":
          description: The ticket is all that a client needs. The rest repeats what it holds.
          content:
            application/json:
              schema:
                type: object
                required: [ticket, expires_at, nodes]
                properties:
                  ticket: {type: string}
                  expires_at: {type: string, format: date-time}
                  nodes:
                    type: array
                    items: {type: object, properties: {udp: {type: string}, websocket: {type: string}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/login:
    post:
      operationId: login
      summary: Turn a JWT of the studio's identity provider into a ticket. The first login makes the account.
      description: It needs no API token, and is open to pages of any origin. Without --login-jwks it gives 404. A first login gets 429 while new accounts come faster than --login-rate.
      security: []
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                token: {type: string, description: "The JWT. Without this field, it is read from Authorization: Bearer."}
      responses:
        "200":
          description: A ticket for the character main, as from /v1/tickets, and its account.
          content:
            application/json:
              schema:
                type: object
                required: [account, ticket, expires_at, nodes]
                properties:
                  account: {type: string}
                  ticket: {type: string}
                  expires_at: {type: string, format: date-time}
                  nodes:
                    type: array
                    items: {type: object, properties: {udp: {type: string}, websocket: {type: string}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/schema:
    get:
      operationId: schema
      summary: The components, notices, commands, queries and views that this node's players can meet. docs/protocol.md explains it.
      responses:
        "200":
          description: What each player is also sent as it connects.
          content:
            application/json:
              schema:
                type: object
                required: [components, notices, commands]
                properties:
                  components: {type: array, items: {$ref: "#/components/schemas/Declaration"}}
                  notices: {type: array, items: {$ref: "#/components/schemas/Declaration"}}
                  commands:
                    type: array
                    items: {type: object, properties: {name: {type: string}, args: {type: object}, result: {type: object}}}
                  queries:
                    type: array
                    items: {type: object, properties: {name: {type: string}, args: {type: object}, result: {type: object}}}
                  views:
                    type: array
                    items:
                      type: object
                      properties:
                        name: {type: string}
                        args: {type: object}
                        of: {type: string, enum: [rows, container]}
                        row: {type: object, description: The JSON Schema of one row.}
        default: {$ref: "#/components/responses/Error"}
  /v1/schema/services:
    get:
      operationId: serviceSchema
      summary: All that typed bindings are generated from and checked against. docs/bindings.md explains it.
      parameters: [{$ref: "#/components/parameters/stale"}]
      responses:
        "200":
          description: >-
            The players' schema, with the tables and with what only services can call. Each entry has a `name`, and its
            `args`, `result`, `row` or `shape`. A command and a query also have `services_only`.
          content:
            application/json:
              schema:
                type: object
                required: [commands, queries, views, components, notices, tables]
                properties:
                  commands: {type: array, items: {type: object}}
                  queries: {type: array, items: {type: object}}
                  views: {type: array, items: {type: object}}
                  components: {type: array, items: {type: object}}
                  notices: {type: array, items: {type: object}}
                  tables: {type: array, items: {type: object}}
        default: {$ref: "#/components/responses/Error"}
  /v1/checkpoint:
    post:
      operationId: checkpoint
      summary: Write a checkpoint on this node, and return when it is durable.
      responses:
        "200":
          description: The checkpoint.
          content: {application/json: {schema: {$ref: "#/components/schemas/Checkpoint"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/hibernate:
    post:
      operationId: hibernate
      summary: Hibernate accounts now, idle or not. Each succeeds or fails alone.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [accounts]
              properties: {accounts: {type: array, minItems: 1, maxItems: 10000, items: {type: string}}}
      responses:
        "200":
          description: What came of each, in order.
          content:
            application/json:
              schema:
                type: object
                required: [accounts]
                properties:
                  accounts:
                    type: array
                    items:
                      type: object
                      required: [account, hibernated, in_postgres]
                      properties:
                        account: {type: string}
                        hibernated: {type: boolean}
                        in_postgres: {type: boolean}
                        error: {$ref: "#/components/schemas/Error"}
        default: {$ref: "#/components/responses/Error"}
  /v1/sink/rebuild:
    post:
      operationId: rebuildSink
      summary: Have the sink load the SQL schema worldd again. History that only SQL has is kept.
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                take_over: {type: boolean, description: Accept a database that is refused. History that is not this world's past moves to the tables worldd.abandoned_*.}
                discard_history: {type: boolean, description: "Delete the history that only SQL has, abandoned history too."}
      responses:
        "200":
          description: The rebuild has begun. The tables are whole again once the status has the sink running at this seq.
          content: {application/json: {schema: {type: object, required: [seq], properties: {seq: {$ref: "#/components/schemas/Number"}}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/backup:
    get:
      operationId: backup
      summary: The whole world as of one seq. A failure on the way is told in the file, so use worldctl backup, which verifies it.
      parameters:
        - {name: allow_missing_blobs, in: query, schema: {type: boolean}}
        - $ref: "#/components/parameters/stale"
      responses:
        "200":
          description: The backup.
          content: {application/octet-stream: {schema: {type: string, format: binary}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/export:
    get:
      operationId: export
      summary: The accounts or rows as of one seq, in the order of their ids or keys. worldctl export turns this into its files.
      parameters:
        - {name: prefix, in: query, schema: {type: string}}
        - {name: table, in: query, description: "Export the rows of this table, or with * of every table, in place of the accounts. prefix then applies to their keys.", schema: {type: string}}
        - {name: accounts, in: query, description: "With table, whether the accounts come too, before the rows and as of the same seq.", schema: {type: boolean, default: false}}
        - $ref: "#/components/parameters/stale"
      responses:
        "200":
          description: >
            A line with `seq` and `accounts_in_world`, a line for each account, and a last line with `end`, or else with `error`.
            With `table`, the first line has `seq`, `tables` (their definitions) and `rows_in_tables`, and each row's line has its
            `table`, `key`, `owner` and `value`.
            An account that has holds also has `holds`, a list of each one's `hold`, `from` and `expires_at`. Their goods are only
            in `containers`, under `hold/NAME`.
          content: {application/x-ndjson: {schema: {type: object}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/revert:
    post:
      operationId: revert
      summary: Plan the transaction that undoes an account's changes since a time, or chosen transactions. With `plan`, carry it out.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                account: {type: string}
                since: {type: string, format: date-time}
                seqs: {type: array, items: {$ref: "#/components/schemas/NumberIn"}}
                except: {type: array, items: {$ref: "#/components/schemas/NumberIn"}}
                reason: {type: string}
                plan: {type: string, description: From the reply to the same request without it.}
      responses:
        "200":
          description: The plan. It has `seq` if it has been carried out.
          content:
            application/json:
              schema:
                type: object
                required: [plan, transactions, receipts, ops, spent, notes]
                properties:
                  plan: {type: string}
                  seq: {$ref: "#/components/schemas/Number"}
                  transactions: {$ref: "#/components/schemas/Number"}
                  changes_left:
                    description: The earlier changes that do not fit in this plan's transaction. Once it is carried out, the same request plans them.
                    allOf: [{$ref: "#/components/schemas/Number"}]
                  receipts:
                    type: array
                    items: {type: object, properties: {seq: {$ref: "#/components/schemas/Number"}, once: {type: string}}}
                  ops: {type: array, items: {$ref: "#/components/schemas/Change"}}
                  spent:
                    description: What `from` no longer has, and what `to` is still owed.
                    type: array
                    items:
                      type: object
                      properties:
                        from: {type: string}
                        to: {type: string}
                        currency: {type: string}
                        kind: {type: string}
                        item: {$ref: "#/components/schemas/Number"}
                        amount: {$ref: "#/components/schemas/Number"}
                  rows_left:
                    description: The rows whose chosen changes are not undone, or not all of them.
                    type: array
                    items:
                      type: object
                      required: [table, key, code, message]
                      properties:
                        table: {type: string}
                        key: {type: string}
                        code: {type: string, enum: [changed_since, owner_deleted, not_unique]}
                        message: {type: string}
                  notes: {type: array, items: {type: string}}
        default: {$ref: "#/components/responses/Error"}
  /v1/tokens:
    get:
      operationId: listTokens
      summary: The named tokens that have not been revoked.
      parameters:
        - $ref: "#/components/parameters/stale"
      responses:
        "200":
          description: The list.
          content:
            application/json:
              schema:
                type: object
                required: [seq, tokens]
                properties:
                  seq: {$ref: "#/components/schemas/Number"}
                  tokens: {type: array, items: {$ref: "#/components/schemas/Token"}}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: createToken
      summary: Make a named token. Only this reply has it.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [name, role]
              properties:
                name: {type: string}
                role: {type: string, enum: [admin, service, support, read-only]}
                expires_in:
                  description: In seconds, up to ten years. Without it the token does not expire.
                  allOf: [{$ref: "#/components/schemas/NumberIn"}]
      responses:
        "200": {description: The token., content: {application/json: {schema: {$ref: "#/components/schemas/Token"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/tokens/revoke:
    post:
      operationId: revokeToken
      summary: End a named token.
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, additionalProperties: false, required: [name], properties: {name: {type: string}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /v1/tokens/confirm:
    post:
      operationId: confirmToken
      summary: Let a token that a restore has suspended work again.
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, additionalProperties: false, required: [name], properties: {name: {type: string}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /v1/commands:
    get:
      operationId: listCommands
      summary: The game's commands, and whether each is on, and its queries.
      parameters:
        - $ref: "#/components/parameters/stale"
      responses:
        "200":
          description: The list.
          content:
            application/json:
              schema:
                type: object
                required: [seq, commands]
                properties:
                  seq: {$ref: "#/components/schemas/Number"}
                  commands: {type: array, items: {type: object, properties: {name: {type: string}, enabled: {type: boolean}}}}
                  queries: {type: array, items: {type: object, properties: {name: {type: string}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/commands/disable:
    post:
      operationId: disableCommand
      summary: Refuse a command with `command_disabled`, until it is enabled.
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, additionalProperties: false, required: [name], properties: {name: {type: string}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /v1/commands/enable:
    post:
      operationId: enableCommand
      summary: Take a command again.
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, additionalProperties: false, required: [name], properties: {name: {type: string}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /v1/broadcast:
    post:
      operationId: broadcast
      summary: Send every player the notice `worldd.broadcast`.
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, additionalProperties: false, required: [text], properties: {text: {type: string}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /v1/cluster:
    get:
      operationId: getCluster
      summary: The members as this node knows them, and what each says of itself. It needs no leader.
      responses:
        "200":
          description: The cluster. A member that does not answer has `error`.
          content:
            application/json:
              schema:
                type: object
                required: [node, leader, members]
                properties:
                  node: {type: string}
                  leader: {type: string, description: Empty if there is none.}
                  members:
                    type: array
                    items:
                      type: object
                      required: [node, address, voter, joining]
                      properties:
                        node: {type: string}
                        address: {type: string}
                        voter: {type: boolean}
                        joining: {type: boolean, description: It votes once it has caught up.}
                        error: {type: string}
                        ready: {type: boolean}
                        diverged: {type: boolean}
                        seq: {$ref: "#/components/schemas/Number"}
                        hash: {type: string}
                        format: {$ref: "#/components/schemas/Number"}
        default: {$ref: "#/components/responses/Error"}
  /v1/cluster/add:
    post:
      operationId: addNode
      summary: Add a running node, change a member's address, or give a replica a vote.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [node, address]
              properties: {node: {type: string}, address: {type: string}, replica: {type: boolean}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /v1/cluster/remove:
    post:
      operationId: removeNode
      summary: Take a node out of the cluster.
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, additionalProperties: false, required: [node], properties: {node: {type: string}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /v1/cluster/transfer:
    post:
      operationId: transferLeadership
      summary: Hand leadership to a voter; by default the one that is furthest on.
      requestBody:
        content:
          application/json:
            schema: {type: object, additionalProperties: false, properties: {node: {type: string}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /healthz:
    get:
      operationId: health
      security: []
      responses:
        "200": {description: The process is serving.}
  /readyz:
    get:
      operationId: ready
      security: []
      responses:
        "200": {description: The node can serve reads and get writes committed.}
        "503": {description: "It cannot, or it is shutting down."}
  /metrics:
    get:
      operationId: metrics
      description: It takes a token of any role. A private server asks for none from its own machine, and the listener of --metrics asks for none.
      responses:
        "200": {description: Prometheus metrics.}
        default: {$ref: "#/components/responses/Error"}
  /openapi.yaml:
    get:
      operationId: openapi
      security: []
      responses:
        "200": {description: This file.}
components:
  securitySchemes:
    token: {type: http, scheme: bearer}
  parameters:
    stale: {name: stale, in: query, description: "Read this node's state as it is, which may be behind.", schema: {type: boolean}}
  responses:
    Answer:
      description: The answer, which the key keeps for ever, or for the world's key_days if it is dated.
      content: {application/json: {schema: {$ref: "#/components/schemas/Reply"}}}
    Deployed:
      description: What became of a deployment or a rollback.
      content:
        application/json:
          schema:
            type: object
            required: [outcome, current, changes]
            properties:
              outcome:
                description: "`planned` is for a dry run, and `replayed` for a request that an earlier try has carried out."
                type: string
                enum: [deployed, planned, unchanged, replayed]
              current:
                description: The number of the deployment that was running when the request came.
                allOf: [{$ref: "#/components/schemas/Number"}]
              deployment: {$ref: "#/components/schemas/Deployment"}
              changes:
                type: array
                items:
                  type: object
                  required: [what, name, action]
                  properties:
                    what: {type: string, description: "Such as currency, item, zone, map, index, setting or command."}
                    name: {type: string}
                    action: {type: string, enum: [added, removed, changed]}
                    from: {type: string}
                    to: {type: string}
              more_changes: {$ref: "#/components/schemas/Number"}
              warnings: {type: array, items: {type: string}}
    Done:
      description: The change has been made.
      content: {application/json: {schema: {type: object}}}
    Error:
      description: A failure. After 429 or 503, try again with the same key.
      content:
        application/json:
          schema: {type: object, required: [error], properties: {error: {$ref: "#/components/schemas/Error"}}}
  schemas:
    Number: {type: string, pattern: "^[0-9]+$"}
    Declaration:
      type: object
      required: [name, version, shape]
      properties: {name: {type: string}, version: {type: integer}, audience: {type: string}, shape: {type: object}}
    NumberIn:
      oneOf: [{$ref: "#/components/schemas/Number"}, {type: integer, format: int64, minimum: 0}]
    ItemIn:
      description: An item's id, or "$0" for the item that op 0 gave.
      oneOf: [{type: string, pattern: "^[$]?[0-9]+$"}, {type: integer, format: int64, minimum: 0}]
    Capacity: {type: string, pattern: "^[0-9]+$", nullable: true, description: In stacks; null for no limit.}
    Amounts: {type: object, additionalProperties: {$ref: "#/components/schemas/Number"}}
    Tx:
      type: object
      additionalProperties: false
      required: [key, ops]
      properties:
        key: {type: string, minLength: 1, maxLength: 255, description: Names one attempt. The same key and request return the first answer.}
        issued_at: {type: string, format: date-time, description: "Dates the key, so that the world can forget it after key_days."}
        once: {type: string, minLength: 1, maxLength: 255, description: Names a deed. Only success uses it up.}
        reason: {type: string, maxLength: 255}
        meta: {description: Any JSON. It is kept with the history.}
        exact: {type: boolean, description: "Marks a line of a restore's list, which has the ops and limits of docs/backup.md. Only a restore writes these."}
        held: {type: string, maxLength: 1000, description: Why a restore held the line back. The server ignores it.}
        ops: {type: array, minItems: 1, maxItems: 1000, items: {$ref: "#/components/schemas/Op"}}
    Op:
      description: Which fields each op takes is in docs/api.md.
      type: object
      additionalProperties: false
      required: [op]
      properties:
        op:
          type: string
          enum: [transfer, mint, burn, create_item, move_item, destroy_item, update_item, hold, capture, release,
            create_account, delete_account, create_container, update_container, delete_container, put_doc, delete_doc,
            claim_name, expect, freeze, unfreeze, put_row, update_row, delete_row, call, join, leave]
        hold: {type: string, description: A hold's name within its account.}
        expires_in: {$ref: "#/components/schemas/NumberIn"}
        command: {type: string}
        as: {type: string}
        args: {nullable: true}
        character: {type: string}
        assets: {$ref: "#/components/schemas/NumberIn"}
        account: {type: string}
        holder: {type: string}
        from: {type: string}
        to: {type: string}
        currency: {type: string}
        kind: {type: string}
        name: {type: string}
        table: {type: string}
        key: {type: string, minLength: 1, maxLength: 255, description: A row's key.}
        owner: {type: string}
        set: {type: object, additionalProperties: true}
        add: {type: object, additionalProperties: {oneOf: [{type: string, pattern: "^-?[0-9]+$"}, {type: integer, format: int64}]}}
        slot: {oneOf: [{type: string}, {type: integer, minimum: 0}]}
        attrs: {type: object, additionalProperties: true}
        value: {nullable: true}
        amount: {$ref: "#/components/schemas/NumberIn"}
        quantity: {$ref: "#/components/schemas/NumberIn"}
        capacity: {$ref: "#/components/schemas/NumberIn"}
        at_least: {$ref: "#/components/schemas/NumberIn"}
        revision: {$ref: "#/components/schemas/NumberIn"}
        if_version: {$ref: "#/components/schemas/NumberIn"}
        item: {$ref: "#/components/schemas/ItemIn"}
        onto: {$ref: "#/components/schemas/ItemIn"}
        top_up: {type: boolean, description: "For move_item, without slot or onto: fill the receiver's like stacks first."}
        system: {type: boolean}
        if_missing: {type: boolean}
        up_to: {type: boolean}
    Reply:
      type: object
      properties:
        status: {type: integer, description: Only in a batch.}
        seq: {$ref: "#/components/schemas/Number"}
        replayed: {type: boolean}
        results: {type: array, items: {$ref: "#/components/schemas/Result"}}
        error: {$ref: "#/components/schemas/Error"}
    Result:
      type: object
      properties:
        amount: {$ref: "#/components/schemas/Number"}
        item: {$ref: "#/components/schemas/Number"}
        items:
          type: array
          items:
            type: object
            required: [id, quantity]
            properties:
              id: {$ref: "#/components/schemas/Number"}
              quantity: {$ref: "#/components/schemas/Number"}
        version: {$ref: "#/components/schemas/Number"}
        created: {type: boolean}
        value: {nullable: true, description: What a command returned.}
        entity: {$ref: "#/components/schemas/Number"}
    Error:
      type: object
      required: [code, message]
      properties:
        code: {type: string}
        message: {type: string}
        op: {type: integer, description: The position of the op at fault.}
        game_code: {type: string, description: "The game's own, with the code refused."}
        have: {$ref: "#/components/schemas/Number"}
        need: {$ref: "#/components/schemas/Number"}
    Vec:
      description: In millimetres. Y is up.
      type: object
      properties: {x: {type: integer}, "y": {type: integer}, z: {type: integer}}
    Entity:
      type: object
      required: [id, revision, zone, position, velocity, facing, components]
      properties:
        id: {$ref: "#/components/schemas/Number"}
        revision: {$ref: "#/components/schemas/Number"}
        zone: {type: string}
        position: {$ref: "#/components/schemas/Vec"}
        velocity: {$ref: "#/components/schemas/Vec"}
        facing: {$ref: "#/components/schemas/Vec"}
        parent: {$ref: "#/components/schemas/Number"}
        account: {type: string, description: Of a player.}
        character: {type: string}
        components: {type: object, additionalProperties: true}
        seq: {$ref: "#/components/schemas/Number"}
        tick: {$ref: "#/components/schemas/Number"}
    Timing:
      description: Only a leader has it, and only if there were any.
      type: object
      required: [count, mean_seconds, max_seconds]
      properties: {count: {$ref: "#/components/schemas/Number"}, mean_seconds: {type: number}, max_seconds: {type: number}}
    Sink:
      description: Only with --postgres. The members from seq on are missing until the node has read its world's cursor.
      type: object
      required: [state]
      properties:
        state: {type: string, enum: [connecting, running, loading, failing, refused]}
        error: {type: string}
        seq: {$ref: "#/components/schemas/Number"}
        lost_accounts: {$ref: "#/components/schemas/Number"}
        lag_events: {$ref: "#/components/schemas/Number"}
        lag_seconds: {type: number, description: The age of the oldest event that SQL lacks.}
        gaps:
          description: The events that the history tables lack.
          type: array
          items:
            type: object
            properties: {first_seq: {$ref: "#/components/schemas/Number"}, last_seq: {$ref: "#/components/schemas/Number"}}
    Item:
      type: object
      required: [id, kind, quantity, attrs, slot]
      properties:
        id: {$ref: "#/components/schemas/Number"}
        kind: {type: string}
        quantity: {$ref: "#/components/schemas/Number"}
        attrs: {type: object, additionalProperties: true}
        slot: {type: string}
        version: {$ref: "#/components/schemas/Number"}
        holder: {type: string, description: "Only from /v1/items, and in a list of holds."}
        seq: {$ref: "#/components/schemas/Number"}
    Field:
      type: object
      required: [name, type]
      properties:
        name: {type: string}
        type: {type: string, enum: [text, int, bool, time, json]}
        retired: {type: boolean, description: Only in the catalog.}
    Row:
      type: object
      required: [key, version, owner, value]
      properties:
        key: {type: string}
        version: {$ref: "#/components/schemas/Number"}
        owner: {type: string, nullable: true, description: The account with which the row is deleted.}
        value: {type: object, additionalProperties: true, description: Every field of the table. An int is a decimal string.}
        rank:
          description: Only from /v1/query. It counts from 1 among the rows that match `equal`.
          allOf: [{$ref: "#/components/schemas/Number"}]
        seq: {$ref: "#/components/schemas/Number"}
    Event:
      type: object
      required: [seq, at, key, reason, actor, changes]
      properties:
        seq: {$ref: "#/components/schemas/Number"}
        at: {type: string, format: date-time}
        key: {type: string}
        reason: {type: string}
        actor: {type: string}
        once: {type: string}
        meta: {}
        changes: {type: array, items: {$ref: "#/components/schemas/Change"}}
        from_sql: {type: boolean, description: It has only money and items.}
    Token:
      type: object
      required: [name, role, created_seq]
      properties:
        name: {type: string}
        role: {type: string}
        created_seq: {$ref: "#/components/schemas/Number"}
        expires_at: {type: string, format: date-time}
        expired: {type: boolean}
        suspended: {type: boolean, description: "The world has been restored since it was made, and no admin has confirmed it."}
        token: {type: string}
    Deployment:
      type: object
      required: [number, version, digest, source, actor]
      properties:
        number: {$ref: "#/components/schemas/Number"}
        version: {$ref: "#/components/schemas/Number"}
        digest: {type: string, description: A hash of its files.}
        source: {type: string, enum: [api, watch, file, binary]}
        actor: {type: string}
        seq: {$ref: "#/components/schemas/Number"}
        at: {type: string, format: date-time}
        restores: {$ref: "#/components/schemas/Number"}
        has_files: {type: boolean, description: "The world still has its files, so it can be rolled back to."}
    Gap:
      type: object
      required: [first_seq, last_seq, cause]
      properties:
        first_seq: {$ref: "#/components/schemas/Number"}
        last_seq: {$ref: "#/components/schemas/Number"}
        cause: {type: string}
    Change:
      type: object
      required: [op]
      properties:
        op: {type: string}
        account: {type: string}
        holder: {type: string}
        from: {type: string}
        to: {type: string}
        currency: {type: string}
        kind: {type: string}
        name: {type: string}
        slot: {type: string}
        attrs: {type: object, additionalProperties: true}
        value: {nullable: true}
        amount: {$ref: "#/components/schemas/Number"}
        item: {$ref: "#/components/schemas/Number"}
        quantity: {$ref: "#/components/schemas/Number"}
        onto: {$ref: "#/components/schemas/Number"}
        new_item: {$ref: "#/components/schemas/Number"}
        version: {$ref: "#/components/schemas/Number"}
        capacity: {$ref: "#/components/schemas/Number"}
        table: {type: string}
        key: {type: string}
        owner: {type: string}
        old:
          description: The row as it was before. A new row has none. A line from SQL may lack its `value` and `version`.
          type: object
          properties:
            owner: {type: string}
            value: {type: object, additionalProperties: true}
            version: {$ref: "#/components/schemas/Number"}
        if_version: {$ref: "#/components/schemas/Number"}
        hold: {type: string, description: "The name of the hold that the op hold, capture, release or expire begins or ends."}
        expires_at: {type: string, format: date-time}
        top_up: {type: boolean}
        system: {type: boolean}
        deployment: {$ref: "#/components/schemas/Number"}
        digest: {type: string}
        restores: {$ref: "#/components/schemas/Number"}
    Assets:
      type: array
      items:
        type: object
        required: [name, max]
        properties:
          name: {type: string}
          max: {$ref: "#/components/schemas/Number"}
          retired: {type: boolean}
    Checkpoint:
      type: object
      required: [checkpoint, seq, hash]
      properties:
        checkpoint: {type: string}
        seq: {$ref: "#/components/schemas/Number"}
        hash: {type: string}
