// The player client of worldd, in C++17, over worldd.h, which says what each call does.
//
// It needs neither exceptions nor RTTI, which engines turn off: a call gives a Result. What it returns is
// a copy, except for a Value, which is valid until the next poll and says so if it is used later.
#ifndef WORLDD_HPP
#define WORLDD_HPP

#include <worldd.h>

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "worldd/args.hpp"
#include "worldd/value.hpp"

namespace worldd {

using Vec = worldd_vec;
using Entity = worldd_entity;
using Chunk = worldd_chunk;
using View = worldd_view;

enum class State { connecting, playing, reconnecting, ended };

// Why a command or a query was refused, or a view, a connection or the session has ended. It is false if all is well.
struct Error {
    std::string code, message, game_code;
    int64_t have = 0, need = 0;

    explicit operator bool() const { return !code.empty(); }
};

struct Status {
    State state = State::ended;
    std::string account, character, zone, node;
    int32_t reconnects = 0;
    int64_t entity = 0, tick = 0, tick_rate = 0, holdings = 0, missed_notices = 0, bytes_in = 0, bytes_out = 0;
    double clock = 0, round_trip = 0;
    Error error;
};

struct Event {
    enum class Type {
        joined = WORLDD_EVENT_JOINED,
        lost,
        ended,
        answer,
        notice,
        result,
        view_changed,
        view_ended,
        deployed
    };

    Type type;
    int64_t number;
    std::string name;
    Value value;
    Error error;

    // These say what a deployment has changed, and are false for any other event.
    [[nodiscard]] bool schema_changed() const { return type == Type::deployed && number & WORLDD_CHANGED_SCHEMA; }
    [[nodiscard]] bool map_changed() const { return type == Type::deployed && number & WORLDD_CHANGED_MAP; }
};

// A change to the entities that a player sees. The name is the component's, and only set has a value.
struct EntityEvent {
    enum class Type { entered = WORLDD_ENTITY_EVENT_ENTERED, left, set, removed };

    Type type;
    int64_t entity;
    std::string name;
    Value value;
};

struct Holding {
    enum class Type { container, balance, item };

    Type type;
    std::string container, name, slot;
    int64_t amount, item, version;
    Value attrs;
};

struct Ground {
    int32_t cell_size = 0;
    bool complete = false;
    int64_t revision = 0;
    Value legend;
};

struct Cell {
    std::string kind;
    int32_t height = 0, flags = 0;
    std::vector<worldd_tile> tiles;
};

// Owns a subscription to a view, and closes it when it is destroyed. It may outlive its player. Once it has ended or
// been closed, its reads give WORLDD_NOT_FOUND and no rows.
class Subscription {
  public:
    Subscription() = default;
    Subscription(Subscription &&other) noexcept { swap(other); }
    Subscription &operator=(Subscription &&other) noexcept {
        Subscription(std::move(other)).swap(*this);
        return *this;
    }
    Subscription(const Subscription &) = delete;
    Subscription &operator=(const Subscription &) = delete;
    ~Subscription() { close(); }

    // Its events have this number.
    [[nodiscard]] int64_t number() const { return number_; }

    // Gives the revision, the count and the first row's rank.
    [[nodiscard]] Result<View> view() const {
        View found{};
        worldd_result code = with([&](auto *p) { return worldd_get_view(p, number_, &found); });
        return {code, found};
    }

    [[nodiscard]] Value row(size_t index) const {
        worldd_value found{};
        worldd_result code = with([&](auto *p) { return worldd_view_row(p, number_, index, &found); });
        return {player_, found, code};
    }

    [[nodiscard]] std::vector<Value> rows() const {
        std::vector<Value> all(view()->rows);
        for (size_t i = 0; i < all.size(); i++) all[i] = row(i);
        return all;
    }

    Outcome close() {
        return with([&](auto *p) { return worldd_unsubscribe(p, number_); });
    }

  private:
    friend class Player;

    Subscription(std::weak_ptr<worldd_player> player, int64_t number) : player_(std::move(player)), number_(number) {}

    void swap(Subscription &other) noexcept {
        player_.swap(other.player_);
        std::swap(number_, other.number_);
    }

    template <class Call> [[nodiscard]] worldd_result with(Call call) const {
        const auto player = player_.lock();
        return player ? call(player.get()) : WORLDD_NOT_FOUND;
    }

    std::weak_ptr<worldd_player> player_;
    int64_t number_ = 0;
};

// Owns a session. One that is default-made, moved from or could not be created gives WORLDD_NULL.
class Player {
  public:
    Player() = default;
    Player(Player &&) noexcept = default;
    Player &operator=(Player &&) noexcept = default;
    Player(const Player &) = delete;
    Player &operator=(const Player &) = delete;
    ~Player() = default;

    static Result<Player> create(const std::string &ticket, worldd_config config = WORLDD_CONFIG_INIT) {
        worldd_player *made = nullptr;
        Player player;
        config.ticket = ticket.c_str();
        worldd_result code = worldd_create(&config, &made);
        if (made) player.handle_.reset(made, [](worldd_player *p) { worldd_destroy(&p); });
        return {code, std::move(player)};
    }

    // For the calls of worldd.h. The player still owns it.
    [[nodiscard]] worldd_player *handle() const { return handle_.get(); }

    Outcome poll() {
        const auto held = handle_; // a callback may destroy this player
        return worldd_poll(held.get());
    }
    Outcome log_out() { return worldd_log_out(handle()); }
    Outcome steer(Vec direction, Vec facing = {}) { return worldd_steer(handle(), &direction, &facing); }
    Outcome target(int64_t id) { return worldd_target(handle(), id); }

    // Gives the number of the answer.
    Result<int64_t> call(const std::string &command, const Args &args = {}) {
        return request(worldd_call, command, args);
    }

    // Gives the number of the result.
    Result<int64_t> query(const std::string &name, const Args &args = {}) { return request(worldd_query, name, args); }

    // Keep the subscription for as long as you want its rows.
    [[nodiscard]] Result<Subscription> subscribe(const std::string &view, const Args &args = {}) {
        const Result<int64_t> number = request(worldd_subscribe, view, args);
        return {number.code(), Subscription(handle_, *number)};
    }

    std::optional<Event> next_event() {
        worldd_event e;
        if (worldd_next_event(handle(), &e) != WORLDD_OK) return std::nullopt;
        return Event{static_cast<Event::Type>(e.type), e.number, e.name, own(e.value), copy(e.error)};
    }

    // It is empty if there is none. An event that finds no memory comes at a later call.
    std::optional<EntityEvent> next_entity_event() {
        worldd_entity_event e;
        if (worldd_next_entity_event(handle(), &e) != WORLDD_OK) return std::nullopt;
        return EntityEvent{static_cast<EntityEvent::Type>(e.type), e.entity, e.name, own(e.value)};
    }

    [[nodiscard]] Result<Status> status() const {
        worldd_status s;
        if (worldd_result code = worldd_get_status(handle(), &s)) return {code, {}};
        return {WORLDD_OK,
                {static_cast<State>(s.state), s.account, s.character, s.zone, s.node, s.reconnects, s.entity, s.tick,
                 s.tick_rate, s.holdings, s.missed_notices, s.bytes_in, s.bytes_out, s.clock, s.round_trip,
                 copy(s.error)}};
    }

    // Keep the vector from frame to frame, and this allocates only when it has to grow.
    Outcome entities(std::vector<Entity> &all) const { return fill(all, worldd_entities); }

    // The id 0 stands for the player's own.
    [[nodiscard]] Result<Entity> entity(int64_t id = 0) const {
        Entity found{};
        worldd_result code = worldd_get_entity(handle(), id, &found);
        return {code, found};
    }

    [[nodiscard]] Value component(int64_t id, const char *name) const {
        worldd_value found{};
        worldd_result code = worldd_component(handle(), id, name, &found);
        return own(found, code);
    }

    [[nodiscard]] std::vector<std::pair<std::string, Value>> components(int64_t id) const {
        std::vector<std::pair<std::string, Value>> all;
        const char *name;
        for (worldd_value found; worldd_component_at(handle(), id, all.size(), &name, &found) == WORLDD_OK;) {
            all.emplace_back(name, own(found));
        }
        return all;
    }

    [[nodiscard]] Value schema() const {
        worldd_value found{};
        worldd_result code = worldd_schema(handle(), &found);
        return own(found, code);
    }

    [[nodiscard]] Result<std::vector<Holding>> holdings() const {
        std::vector<worldd_holding> rows;
        Result<std::vector<Holding>> all{fill(rows, worldd_holdings), {}};
        for (const worldd_holding &h : rows) {
            all->push_back({static_cast<Holding::Type>(h.type), h.container, h.name, h.slot, h.amount, h.item,
                            h.version, own(h.attrs)});
        }
        return all;
    }

    [[nodiscard]] Result<int64_t> balance(const char *currency, const char *container = "") const {
        int64_t amount = 0;
        worldd_result code = worldd_balance(handle(), container, currency, &amount);
        return {code, amount};
    }

    [[nodiscard]] Result<Ground> ground() const {
        worldd_ground g{};
        worldd_result code = worldd_get_ground(handle(), &g);
        return {code, {g.cell_size, g.complete != 0, g.revision, own(g.legend, code)}};
    }

    Outcome chunks(std::vector<Chunk> &all) const { return fill(all, worldd_chunks); }

    [[nodiscard]] Result<std::vector<Cell>> cells(int32_t x, int32_t z) const {
        std::vector<worldd_cell> rows;
        auto list = [=](const worldd_player *p, auto... rest) { return worldd_cells(p, x, z, rest...); };
        Result<std::vector<Cell>> all{fill(rows, list), {}};
        for (const worldd_cell &c : rows) all->push_back(copy(c));
        return all;
    }

    [[nodiscard]] Result<Cell> cell_at(Vec point) const {
        worldd_cell c;
        worldd_result code = worldd_cell_at(handle(), &point, &c);
        return {code, code == WORLDD_OK ? copy(c) : Cell{}};
    }

  private:
    static Error copy(const worldd_error &e) { return {e.code, e.message, e.game_code, e.have, e.need}; }
    static Cell copy(const worldd_cell &c) { return {c.kind, c.height, c.flags, {c.tiles, c.tiles + c.tile_count}}; }

    Result<int64_t> request(decltype(worldd_call) *send, const std::string &name, const Args &args) {
        int64_t number = 0;
        worldd_result code = args.failure();
        if (name.find('\0') != std::string::npos) code = WORLDD_BAD_TEXT;
        if (code == WORLDD_OK) code = send(handle(), name.c_str(), args.json().c_str(), &number);
        return {code, number};
    }

    [[nodiscard]] Value own(worldd_value value, worldd_result code = WORLDD_OK) const { return {handle_, value, code}; }

    template <class T, class List> worldd_result fill(std::vector<T> &all, List list) const {
        size_t count = 0;
        worldd_result code = list(handle(), all.data(), all.size(), &count);
        all.resize(count);
        return code == WORLDD_NO_ROOM ? list(handle(), all.data(), all.size(), &count) : code;
    }

    std::shared_ptr<worldd_player> handle_; // values have weak ones
};

} // namespace worldd

#endif
