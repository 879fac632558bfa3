// The golden vectors through the C++ API, and what the header adds: ownership, results and arguments.
#include <cmath>
#include <cstring>
#include <map>
#include <worldd.hpp>

extern "C" {
#include "rig.h"
}

namespace {

using worldd::Args;
using worldd::Event;
using worldd::Holding;
using worldd::Player;

rig the_rig;

Player open() {
    const worldd_config config = rig_config(&the_rig);
    Player player = *Player::create(config.ticket, config);
    the_rig.player = player.handle();
    return player;
}

Player join() {
    Player player = open();
    rig_join(&the_rig);
    return player;
}

Args spell(worldd::Vec v) { return Args::list({v.x, v.y, v.z}); }
Args wide(int64_t n) { return std::to_string(n); }

Args object_of(const std::vector<std::pair<std::string, std::string>> &members) {
    std::string json;
    for (const auto &[name, value] : members) json += (json.empty() ? "" : ",") + Args(name).json() + ":" + value;
    return Args::raw("{" + json + "}");
}

Args spell_entities(const Player &player) {
    std::vector<worldd::Entity> all;
    std::vector<Args> spelt;
    CHECK(player.entities(all));
    for (const worldd::Entity &e : all) {
        const worldd_motion &m = e.motion;
        const Args motion = Args::object({{"position", spell(m.position)},
                                          {"velocity", spell(m.velocity)},
                                          {"acceleration", spell(m.acceleration)},
                                          {"ramp", m.ramp},
                                          {"for", m.duration},
                                          {"start", m.start}});
        std::vector<std::pair<std::string, std::string>> components;
        for (const auto &[name, value] : player.components(e.id)) components.emplace_back(name, *value.json());
        std::vector<std::pair<std::string, std::string>> members = {
            {"id", wide(e.id).json()},
            {"parent", wide(e.parent).json()},
            {"player", Args((e.flags & WORLDD_ENTITY_PLAYER) != 0).json()},
            {"components", object_of(components).json()}};
        if (!(e.flags & (WORLDD_ENTITY_SELF | WORLDD_ENTITY_AWAY))) {
            members.emplace_back("track", Args::object({{"motion", motion}}).json());
        }
        spelt.push_back(object_of(members));
    }
    return Args::list(spelt);
}

Args spell_holdings(const Player &player) {
    std::vector<Args> spelt;
    for (const Holding &h : *player.holdings()) {
        const bool item = h.type == Holding::Type::item;
        spelt.push_back(Args::object({{"container", h.container},
                                      {item ? "kind" : "currency", h.name},
                                      {"slot", h.slot},
                                      {"amount", wide(h.amount)},
                                      {"item", wide(h.item)},
                                      {"version", wide(h.version)},
                                      {"attrs", item ? *h.attrs.json() : ""}}));
    }
    return Args::list(spelt);
}

Args spell_chunks(const Player &player) {
    std::vector<worldd::Chunk> all;
    std::vector<Args> spelt;
    CHECK(player.chunks(all));
    for (const worldd::Chunk &chunk : all) {
        std::vector<std::pair<std::string, std::string>> runs;
        size_t count = 0;
        for (const worldd::Cell &c : *player.cells(chunk.x, chunk.z)) {
            std::vector<Args> tiles;
            tiles.reserve(c.tiles.size());
            for (const worldd_tile &t : c.tiles) tiles.push_back(Args::object({{"layer", t.layer}, {"id", t.id}}));
            const Args cell = Args::object({{"kind", c.kind},
                                            {"height", c.height},
                                            {"wall", (c.flags & WORLDD_CELL_WALL) != 0},
                                            {"tiles", Args::list(tiles)}});
            if (runs.empty() || runs.back().second != cell.json())
                runs.emplace_back(std::to_string(count), cell.json());
            count++;
        }
        spelt.push_back(Args::object({{"x", chunk.x}, {"z", chunk.z}, {"count", count}, {"cells", object_of(runs)}}));
    }
    return Args::list(spelt);
}

Args spell_events(Player &player) {
    std::vector<Args> spelt;
    while (auto e = player.next_event()) {
        const Args value = Args::raw(*e->value.json());
        if (e->type == Event::Type::notice) {
            spelt.push_back(Args::object({{"notice", e->name}, {"value", value}}));
            spelt.push_back(Args::object({{"missed", player.status()->missed_notices}}));
        } else if (e->type == Event::Type::answer) {
            spelt.push_back(Args::object({{"answer", e->number}, {"json", Args::object({{"value", value}}).json()}}));
        } else if (e->type == Event::Type::ended) {
            spelt.push_back(Args::object({{"closed", e->error.code}, {"message", e->error.message}}));
        }
    }
    return Args::list(spelt);
}

void vectors() {
    Player player = open();
    for (wd_span steps = golden("steps"), step; next_of(&steps, &step);) {
        const std::string what = text_in(step, "what");
        const bool from_node = std::strcmp(text_in(step, "from"), "node") == 0;
        the_rig.time = static_cast<double>(number_in(step, "time"));
        if (what.rfind("a command", 0) == 0) {
            EQUAL(*player.call("buy", Args::object({{"Kind", "sword"}})), 1);
            CHECK(player.target(int64_t{1} << 60));
        }
        if (what == "the logout") CHECK(player.log_out());
        if (from_node) the_rig.inbox = bytes_in(step, "packet");
        player.poll();
        if (from_node) {
            const Args shown = Args::object({{"tick", player.status()->tick},
                                             {"zone", player.status()->zone},
                                             {"entities", spell_entities(player)},
                                             {"holdings", spell_holdings(player)},
                                             {"chunks", spell_chunks(player)},
                                             {"events", spell_events(player)}});
            check_json(shown.json().c_str(), wd_json_member(step, "then"), false);
        } else if (wd_json_member(step, "plaintext").size == 0) {
            CHECK(wd_span_equal({the_rig.sent, the_rig.sent_size}, bytes_in(step, "packet")));
        }
    }
    CHECK(player.status()->state == worldd::State::ended);
}

void values() {
    Player player = join();
    const worldd::Value gear = player.component(0, "gear");
    CHECK(*gear["runes"].at(1)["lit"].as<bool>() && *gear["luck"].as<float>() == 0.25F);
    CHECK(*gear["name"].as<std::string>() == "Zo\xc3\xab's <b>" && *gear.name_at(1) == "level");
    CHECK(*gear["runes"].size() == 2 && *gear["runes"].type() == worldd::Value::Type::list);
    CHECK(*gear["runes"][0].type() == worldd::Value::Type::structure && *gear["runes"][1]["lit"].as<bool>());
    EQUAL(gear["runes"][-1].code(), WORLDD_NOT_FOUND);
    EQUAL(*gear["level"].as<uint8_t>(), 200);
    EQUAL(gear["level"].as<int8_t>().code(), WORLDD_WRONG_TYPE);
    EQUAL(gear["owner"].as<int32_t>().value_or(3), 3);
    EQUAL(gear["hat"]["size"].as<int>().code(), WORLDD_NOT_FOUND);
    EQUAL(*player.balance("gold"), 9007199254740993);
    CHECK(*player.schema()["commands.0.name"].as<std::string>() == "buy");
    EQUAL(player.cell_at({}).code(), WORLDD_NOT_FOUND);
    EQUAL(player.ground()->cell_size, WORLDD_METRE);
    player.poll();
    EQUAL(gear.json().code(), WORLDD_STALE);
}

void entity_events() {
    using Type = worldd::EntityEvent::Type;
    Player player = join();
    const auto expect = [&](Type type, int64_t entity, const char *name) {
        auto event = player.next_entity_event();
        if (!event) check_failed(__FILE__, __LINE__, "there is an event");
        CHECK(event->type == type && event->entity == entity && event->name == name);
        return event->value;
    };
    const auto say = [](const std::vector<uint8_t> &message) {
        OK(rig_say(&the_rig, {message.data(), message.size()}, {message.data(), 0}));
    };
    for (const int64_t id : {int64_t{7}, int64_t{8}, int64_t{1} << 60}) expect(Type::entered, id, "");
    say({4, 0, 0, 2, 0, 1, 6, 3}); // the player's health is 3, and its gear is removed
    say({5, 2});                   // slot 2 is left
    expect(Type::left, 8, "");
    EQUAL(*expect(Type::set, 7, "health").as<int>(), 3);
    expect(Type::removed, 7, "gear");
    CHECK(!player.next_entity_event() && !Player().next_entity_event());
}

void ownership() {
    Player player = join(), heir = std::move(player);
    const worldd::Value health = heir.component(0, "health");
    EQUAL(*health.as<int>(), -5);
    heir = Player();
    EQUAL(the_rig.closes, 1);
    EQUAL(health.as<int>().code(), WORLDD_STALE);
    EQUAL(heir.poll().code(), WORLDD_NULL);
    EQUAL(heir.component(0, "gear")["name"].json().code(), WORLDD_NULL);
    CHECK(!heir.status() && !heir.holdings() && !heir.cells(0, 0) && !heir.next_event() && !worldd::Value().size());
    SAME(Player::create("wd1.").message(), worldd_message(WORLDD_BAD_TICKET));

    static Player doomed;
    doomed = open();
    the_rig.on_send = [](rig *) { doomed = Player(); };
    CHECK(doomed.poll());
    EQUAL(the_rig.closes, 1);
}

Event next(Player &player) {
    auto event = player.next_event();
    if (!event) check_failed(__FILE__, __LINE__, "there is an event");
    return *event;
}

Player welcome() {
    Player player = open();
    rig_link(&the_rig);
    rig_welcome(&the_rig, RIG_SCHEMA);
    return player;
}

void queries() {
    Player player = welcome();
    const int64_t number = *player.query("best", Args::object({{"season", "s1"}}));
    player.poll();
    rig_result(&the_rig, static_cast<uint64_t>(number), R"({"value":{"points":"30"}})");
    const Event result = next(player);
    CHECK(result.type == Event::Type::result && result.number == number && *result.value["points"].as<int>() == 30);
    EQUAL(player.query("best", std::string(8191, 'x')).code(), WORLDD_TOO_LARGE);
    EQUAL(player.query(std::string("be\0st", 5)).code(), WORLDD_BAD_TEXT);
}

void subscriptions() {
    Player player = welcome();
    worldd::Subscription top = *player.subscribe("top");
    player.poll();
    CHECK(top.view() && top.view()->revision == 0 && top.rows().empty());
    const std::string rows = "\22\1\3\50\5\17{\"n\":1}\17{\"n\":2}"; // two of 40, from rank 5
    OK(rig_say(&the_rig, wd_span_of(rows.c_str()), wd_span_of("")));
    const Event change = next(player);
    CHECK(change.type == Event::Type::view_changed && change.number == top.number() && change.name == "top");
    CHECK(top.view()->count == 40 && top.view()->rank == 5 && top.rows().size() == 2);
    EQUAL(*top.rows()[1]["n"].as<int>(), 2);
    EQUAL(top.row(2)["n"].code(), WORLDD_NOT_FOUND);
    rig_view_ended(&the_rig, 1, R"({"error":{"code":"refused","game_code":"expelled"}})");
    const Event end = next(player);
    CHECK(end.type == Event::Type::view_ended && end.error.game_code == "expelled" && top.rows().empty());
    EQUAL(player.subscribe("top", std::string(1023, 'x')).code(), WORLDD_TOO_LARGE);
}

void subscriptions_close_with_their_owners() {
    Player player = welcome();
    const auto is_live = [&](int64_t number) {
        worldd::View view;
        return worldd_get_view(player.handle(), number, &view) == WORLDD_OK;
    };
    worldd::Subscription kept = *player.subscribe("top");
    {
        worldd::Subscription moved = *player.subscribe("top");
        const worldd::Subscription dropped = *player.subscribe("top");
        CHECK(is_live(1) && is_live(2) && is_live(3));
        kept = std::move(moved);
    }
    CHECK(!is_live(1) && is_live(2) && !is_live(3) && kept.number() == 2);
    CHECK(kept.close() && !is_live(2) && !kept.close());
    kept = *player.subscribe("top");
    player = Player();
    CHECK(kept.view().code() == WORLDD_NOT_FOUND && kept.rows().empty());
    EQUAL(player.subscribe("top").code(), WORLDD_NULL);
}

void deployments() {
    Player player = join();
    rig_say(&the_rig, wd_span_of("\26\24\1catalog1the maps"), wd_span_of(""));
    rig_say(&the_rig, wd_span_of("\26\24\2catalog2new maps"), wd_span_of(""));
    rig_say(&the_rig, wd_span_of("\26\24\3catalog3new maps"), wd_span_of(""));
    int count = 0;
    while (const auto event = player.next_event()) {
        count += event->type == Event::Type::deployed;
        CHECK(event->map_changed() == (event->type == Event::Type::deployed) && !event->schema_changed());
    }
    EQUAL(count, 1);
}

void arguments() {
    Player player = open();
    const Args all = Args::object(
        {{"a\"", Args::list({1, -2.5, true, Args(), UINT64_MAX, worldd::Vec{1, 2, 3}})}, {"b", Args::object({})}});
    SAME(all.json().c_str(), R"({"a\"":[1,-2.5,true,null,18446744073709551615,{"x":1,"y":2,"z":3}],"b":{}})");
    const std::map<std::string_view, int> offer = {{"gems", 2}, {"gold", 15}};
    SAME(Args::object(offer).json().c_str(), R"({"gems":2,"gold":15})");
    EQUAL(player.call("say", Args::list({"caf\xe9"})).code(), WORLDD_BAD_TEXT);
    EQUAL(player.call("say", std::string("a\0b", 3)).code(), WORLDD_BAD_TEXT);
    EQUAL(player.call("say", NAN).code(), WORLDD_BAD_JSON);
    EQUAL(*player.call("say"), 1);
}

} // namespace

int main() {
    vectors();
    values();
    entity_events();
    ownership();
    queries();
    subscriptions();
    subscriptions_close_with_their_owners();
    deployments();
    arguments();
}
