// PMI-1's wire format: lines of key=value pairs.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace corral::pmi {

class Pmi1Line {
public:
    static constexpr size_t longest = 4096;

    /// Takes the first whole line off the buffer. Throws if it is malformed or too long.
    static std::optional<Pmi1Line> take(std::string& buffer);

    /// Throws if the key is missing.
    const std::string& operator[](const std::string& key) const;
    int number(const std::string& key) const;
    bool has(const std::string& key) const { return fields_.contains(key); }

private:
    std::map<std::string, std::string> fields_;
};

} // namespace corral::pmi
