// Follows the leaderboard of tests/meadow until the player's own score is on it, and then asks for the player's rank.
//
//     leaderboard TICKET POINTS
#include <chrono>
#include <iostream>
#include <thread>
#include <worldd.hpp>

namespace {

int fail(const std::string &why) {
    std::cerr << why << '\n';
    return 1;
}

bool has_player(const worldd::Subscription &top, const std::string &account) {
    for (const worldd::Value &row : top.rows()) {
        if (*row["value.player"].as<std::string>() == account) return true;
    }
    return false;
}

void print(const worldd::Subscription &top) {
    int64_t rank = top.view()->rank;
    for (const worldd::Value &row : top.rows()) {
        std::cout << rank << ". " << *row["value.player"].as<std::string>() << ' ' << *row["value.points"].as<int64_t>()
                  << '\n';
        rank++;
    }
}

} // namespace

int main(int argc, char **argv) {
    using Type = worldd::Event::Type;
    if (argc != 3) return fail("usage: leaderboard TICKET POINTS");
    auto player = worldd::Player::create(argv[1]);
    if (!player) return fail(player.message());
    const auto top = player->subscribe("top", 3);
    const auto scored = player->call("score", worldd::Args::raw(argv[2]));
    if (!top || !scored) return fail(top ? scored.message() : top.message());

    for (;; std::this_thread::sleep_for(std::chrono::milliseconds(16))) {
        player->poll();
        while (const auto event = player->next_event()) {
            if (event->error && event->type != Type::lost) return fail(event->error.message);
            if (event->type == Type::view_changed && has_player(*top, player->status()->account)) {
                print(*top);
                player->query("rank");
            } else if (event->type == Type::result) {
                std::cout << "you are " << *event->value.as<int64_t>() << " of " << top->view()->count << '\n';
                return 0;
            }
        }
    }
}
