// One line of corral doctor's.
#pragma once

#include <array>
#include <string>

namespace corral::cli {

enum class Grade { Ok, Warning, Failure };

constexpr auto names_of(Grade) {
    return std::to_array<std::string_view>({"ok", "warning", "failure"});
}

struct Finding {
    Grade grade;
    std::string subject;
    std::string text;
    std::string cure;

    static void fields(auto& self, auto&& visit) {
        visit("grade", self.grade);
        visit("subject", self.subject);
        visit("text", self.text);
        visit("cure", self.cure);
    }
};

} // namespace corral::cli
