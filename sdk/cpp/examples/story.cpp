// Two players of the stock game. The hero walks to a wolf, kills and loots it, and sells its sword to a
// friend for 10 gold. With --failover they close the deal only once the hero's node has been lost.
//
//     story HERO_TICKET FRIEND_TICKET [--failover]
#include <chrono>
#include <cmath>
#include <cstdlib>
#include <iostream>
#include <thread>
#include <worldd.hpp>

namespace {

using worldd::Args;
using worldd::Event;

[[noreturn]] void fail(const std::string &what, const std::string &why) {
    std::cerr << what << ": " << why << '\n';
    std::exit(1);
}

template <class T> T checked(worldd::Result<T> result) {
    if (!result) fail("worldd", result.message());
    return *std::move(result);
}

struct Seat {
    explicit Seat(const char *ticket) : player(checked(worldd::Player::create(ticket))) {}

    void update() {
        player.poll();
        while (auto event = player.next_event()) {
            if (event->type == Event::Type::joined) joined = true;
            if (event->type == Event::Type::lost) lost = true;
            if (event->type == Event::Type::ended && !leaving) fail(event->error.code, event->error.message);
            if (event->type != Event::Type::answer) continue;
            answered = event->number;
            refusal = event->error;
        }
    }

    [[nodiscard]] int64_t id() const { return player.status()->entity; }

    [[nodiscard]] int64_t sword() const {
        for (const worldd::Holding &held : checked(player.holdings())) {
            if (held.type == worldd::Holding::Type::item && held.name == "sword") return held.item;
        }
        return 0;
    }

    worldd::Player player;
    bool joined = false, lost = false, leaving = false;
    int64_t answered = 0;
    worldd::Error refusal; // of the last answer
};

class Story {
  public:
    Story(const char *hero, const char *buyer) : hero_(hero), buyer_(buyer) {
        while (!hero_.joined || !buyer_.joined) frame();
    }

    void hunt() {
        while (nearest_mob() == 0) frame();
        const int64_t wolf = nearest_mob();
        hero_.player.target(wolf);
        while (checked(hero_.player.component(wolf, "vitals")["health"].as<int>()) > 0) {
            walk_to(wolf);
            // It is refused while it cools down, or if the wolf has moved off.
            if (attempt(hero_, "combat.use", Args::object({{"ability", "strike"}, {"target", wolf}}))) continue;
            for (int i = 0; i < 15; i++) frame();
        }
        do walk_to(wolf);
        while (!attempt(hero_, "mobs.loot", Args::object({{"corpse", wolf}})));
        std::cout << "looted sword " << hero_.sword() << '\n';
    }

    void trade(bool failover) {
        walk_to(buyer_.id());
        call(hero_, "trade.ask", Args::object({{"with", buyer_.id()}}));
        call(buyer_, "trade.ask", Args::object({{"with", hero_.id()}}));
        const Args sword = Args::object({{"item", hero_.sword()}});
        const Args price = Args::object({{"currency", "gold"}, {"amount", 10}});
        call(hero_, "trade.offer", Args::object({{"items", Args::list({sword})}}));
        call(buyer_, "trade.offer", Args::object({{"money", Args::list({price})}}));
        const int64_t revision = checked(buyer_.player.component(0, "trade")["revision"].as<int64_t>());
        call(buyer_, "trade.accept", Args::object({{"revision", revision}}));
        hero_.lost = false;
        std::cout << "playing at " << hero_.player.status()->node << '\n' << std::flush;
        while (failover && !hero_.lost) frame();
        call(hero_, "trade.accept", Args::object({{"revision", revision}}));
        while (buyer_.sword() == 0) frame();
        std::cout << "sold sword " << buyer_.sword() << ", and has " << *hero_.player.balance("gold") << " gold\n";
    }

    void leave() {
        for (Seat *seat : {&hero_, &buyer_}) {
            seat->leaving = true;
            seat->player.log_out();
            while (seat->player.status()->state != worldd::State::ended) frame();
            std::cout << seat->player.status()->account << ": " << seat->player.status()->error.code << '\n';
        }
    }

  private:
    void frame() {
        std::this_thread::sleep_for(std::chrono::milliseconds(16));
        hero_.update();
        buyer_.update();
    }

    bool attempt(Seat &seat, const char *command, const Args &args) {
        const int64_t number = checked(seat.player.call(command, args));
        while (seat.answered < number) frame();
        return !seat.refusal;
    }

    void call(Seat &seat, const char *command, const Args &args) {
        if (!attempt(seat, command, args)) fail(command, seat.refusal.message);
    }

    [[nodiscard]] worldd::Vec way_to(int64_t id) const {
        const worldd::Vec from = hero_.player.entity()->position, to = checked(hero_.player.entity(id)).position;
        return {to.x - from.x, 0, to.z - from.z};
    }

    [[nodiscard]] double distance_to(int64_t id) const { return std::hypot(way_to(id).x, way_to(id).z); }

    void walk_to(int64_t id) {
        for (; distance_to(id) > 2 * WORLDD_METRE; frame()) hero_.player.steer(way_to(id), way_to(id));
        hero_.player.steer({});
    }

    int64_t nearest_mob() {
        int64_t nearest = 0;
        hero_.player.entities(seen_);
        for (const worldd::Entity &e : seen_) {
            if (!hero_.player.component(e.id, "mob")) continue;
            if (nearest == 0 || distance_to(e.id) < distance_to(nearest)) nearest = e.id;
        }
        return nearest;
    }

    Seat hero_, buyer_;
    std::vector<worldd::Entity> seen_;
};

} // namespace

int main(int argc, char **argv) {
    if (argc < 3) fail("usage", "story HERO_TICKET FRIEND_TICKET [--failover]");
    Story story(argv[1], argv[2]);
    story.hunt();
    story.trade(argc > 3);
    story.leave();
}
