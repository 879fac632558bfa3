// Writing a command's arguments. Include worldd.hpp.
#ifndef WORLDD_ARGS_HPP
#define WORLDD_ARGS_HPP

#include <worldd.h>

#include <initializer_list>
#include <locale>
#include <sstream>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace worldd {

// One JSON value, as in Args::object({{"to", name}, {"items", Args::list({12, 13})}}). Text stays text.
class Args {
  public:
    Args() : json_("null") {}
    Args(const char *text) : Args(std::string(text ? text : "")) {}

    Args(std::string_view text) : Args(std::string(text)) {}

    Args(const std::string &text) {
        size_t size = 0;
        worldd_quote(text.c_str(), nullptr, 0, &size);
        json_.resize(size);
        failure_ = worldd_quote(text.c_str(), json_.data(), size + 1, nullptr);
        if (text.find('\0') != std::string::npos) failure_ = WORLDD_BAD_TEXT;
    }

    template <class T, std::enable_if_t<std::is_arithmetic_v<T>, int> = 0> Args(T number) {
        if constexpr (std::is_same_v<T, bool>) {
            json_ = number ? "true" : "false";
        } else if constexpr (std::is_integral_v<T>) {
            json_ = std::to_string(number);
        } else {
            std::ostringstream out;
            out.imbue(std::locale::classic()); // a game's may have a decimal comma
            out.precision(std::is_same_v<T, float> ? 9 : 17);
            out << number;
            json_ = out.str();
        }
    }

    Args(worldd_vec v) : Args(object({{"x", v.x}, {"y", v.y}, {"z", v.z}})) {}

    static Args object(std::initializer_list<std::pair<std::string, Args>> members) {
        return object<decltype(members)>(members);
    }

    // Takes a map, or any range of pairs, for names that are known only as the game runs.
    template <class Members> static Args object(const Members &members) {
        Args all = raw("{");
        for (const auto &[name, value] : members) {
            all.append(all.json_.size() > 1 ? "," : "", name);
            all.append(":", value);
        }
        all.json_ += '}';
        return all;
    }

    static Args list(const std::vector<Args> &elements) {
        Args all = raw("[");
        for (const Args &element : elements) all.append(all.json_.size() > 1 ? "," : "", element);
        all.json_ += ']';
        return all;
    }

    // Takes JSON as it is, such as from an engine's own library.
    static Args raw(std::string json) {
        Args args;
        args.json_ = std::move(json);
        if (args.json_.find('\0') != std::string::npos) args.failure_ = WORLDD_BAD_JSON;
        return args;
    }

    [[nodiscard]] const std::string &json() const { return json_; }
    [[nodiscard]] worldd_result failure() const { return failure_; }

  private:
    void append(const char *separator, const Args &part) {
        json_.append(separator).append(part.json_);
        if (failure_ == WORLDD_OK) failure_ = part.failure_;
    }

    std::string json_;
    worldd_result failure_ = WORLDD_OK;
};

} // namespace worldd

#endif
