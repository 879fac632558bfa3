// Results, and reading components, notices and answers. Include worldd.hpp.
#ifndef WORLDD_VALUE_HPP
#define WORLDD_VALUE_HPP

#include <worldd.h>

#include <memory>
#include <string>
#include <type_traits>
#include <utility>

namespace worldd {

// It is true if a call has succeeded.
class Outcome {
  public:
    Outcome(worldd_result code) : code_(code) {}

    explicit operator bool() const { return code_ == WORLDD_OK; }
    [[nodiscard]] worldd_result code() const { return code_; }
    [[nodiscard]] const char *message() const { return worldd_message(code_); }

  private:
    worldd_result code_;
};

// After a failure it holds an empty T, so that a check that was forgotten is no crash.
template <class T> class Result : public Outcome {
  public:
    Result(worldd_result failure, T value) : Outcome(failure), value_(std::move(value)) {}

    T &operator*() & { return value_; }
    const T &operator*() const & { return value_; }
    T operator*() && { return std::move(value_); }
    T *operator->() { return &value_; }
    const T *operator->() const { return &value_; }
    [[nodiscard]] T value_or(T other) const { return *this ? value_ : other; }

  private:
    T value_;
};

// A failure passes down a chain, as in player.component(0, "gear")["runes"].at(1)["lit"].as<bool>().
class Value : public Outcome {
  public:
    enum class Type { null, boolean, integer, unsigned_integer, floating, text, list, structure };

    Value() : Outcome(WORLDD_NULL) {}

    // Finds a part by names and indexes with dots between them.
    Value operator[](const char *path) const {
        return part([&](auto *p, auto *found) { return worldd_value_get(p, &value_, path, found); });
    }

    // Without this, [0] would be a null path, and give the list itself.
    template <class T, std::enable_if_t<std::is_integral_v<T>, int> = 0> Value operator[](T index) const {
        return at(static_cast<size_t>(index));
    }

    // These give a list's element or a struct's field, and that field's name.
    [[nodiscard]] Value at(size_t index) const {
        return part([&](auto *p, auto *found) { return worldd_value_at(p, &value_, index, nullptr, found); });
    }
    [[nodiscard]] Result<std::string> name_at(size_t index) const {
        worldd_value unused;
        return part([&](auto *p, auto *name) { return worldd_value_at(p, &value_, index, name, &unused); })
            .text(worldd_value_text);
    }

    [[nodiscard]] Result<size_t> size() const { return read<size_t, size_t>(worldd_value_count); }

    [[nodiscard]] Result<Type> type() const {
        return read<Type, int32_t>([](auto *p, auto *v, auto, auto *found) { return worldd_value_type(p, v, found); });
    }

    // T is bool, a type of number, or std::string. An integer that does not fit is WORLDD_WRONG_TYPE.
    template <class T> [[nodiscard]] Result<T> as() const {
        if constexpr (std::is_same_v<T, std::string>) {
            return text(worldd_value_text);
        } else if constexpr (std::is_same_v<T, bool>) {
            return read<T, int32_t>(worldd_value_bool);
        } else if constexpr (std::is_floating_point_v<T>) {
            return read<T, double>(worldd_value_float);
        } else if constexpr (std::is_signed_v<T>) {
            return read<T, int64_t>(worldd_value_int);
        } else {
            static_assert(std::is_unsigned_v<T>, "a value is read as bool, a number or std::string");
            return read<T, uint64_t>(worldd_value_uint);
        }
    }

    [[nodiscard]] Result<std::string> json() const { return text(worldd_value_json); }

  private:
    friend class Player;
    friend class Subscription;

    Value(std::weak_ptr<worldd_player> player, worldd_value value, worldd_result failure)
        : Outcome(failure), player_(std::move(player)), value_(value) {}

    template <class Call> [[nodiscard]] worldd_result with(Call call) const {
        if (!*this) return code();
        const auto player = player_.lock();
        return player ? call(player.get()) : WORLDD_STALE;
    }

    template <class Find> [[nodiscard]] Value part(Find find) const {
        worldd_value found{};
        worldd_result failure = with([&](auto *p) { return find(p, &found); });
        return {player_, found, failure};
    }

    template <class T, class Wide, class Read> [[nodiscard]] Result<T> read(Read get) const {
        Wide found{};
        worldd_result failure = with([&](auto *p) { return get(p, &value_, nullptr, &found); });
        if constexpr (std::is_integral_v<T>) {
            if (static_cast<Wide>(static_cast<T>(found)) != found) return {WORLDD_WRONG_TYPE, {}};
        }
        return {failure, static_cast<T>(found)};
    }

    [[nodiscard]] Result<std::string> text(decltype(worldd_value_text) *get) const {
        std::string found;
        worldd_result failure = with([&](auto *p) {
            size_t length = 0;
            worldd_result measured = get(p, &value_, nullptr, nullptr, 0, &length);
            found.resize(length);
            return measured == WORLDD_NO_ROOM ? get(p, &value_, nullptr, found.data(), length + 1, nullptr) : measured;
        });
        return {failure, std::move(found)};
    }

    std::weak_ptr<worldd_player> player_;
    worldd_value value_{};
};

} // namespace worldd

#endif
