// What passes between a step keeper and its helper, after the plan.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace corral {

/// To the helper, with a viewer's socket. When the keeper shuts its side, no task is left.
struct AttachViewer {
    static constexpr const char* type = "attach";
    static void fields(auto&, auto&&) {}
};

/// To the helper: words of corral's own, for the end of the step's log.
struct Remark {
    static constexpr const char* type = "remark";
    std::string text;
    bool urgent = false;  ///< A terminal shows it at once.
    bool at_once = false; ///< The log and the client have it at once too.

    static void fields(auto& self, auto&& visit) {
        visit("text", self.text);
        visit("urgent", self.urgent);
        visit("at_once", self.at_once);
    }
};

/// From a helper to whoever follows its step: one packet of a task's output.
struct FollowedOutput {
    static constexpr size_t largest_text = 32 << 10;

    /// It refers to the packet.
    static FollowedOutput decode(std::string_view packet);
    std::string encode() const;

    int rank = 0;
    bool is_error = false;
    std::string_view text;
};

/// All that a helper can say. Root reads it, so it is one byte and some text.
struct HelperWord {
    static constexpr size_t largest = 16 << 10;

    /// Throws on anything that encode() would not give.
    static HelperWord decode(std::string_view packet, size_t descriptors);
    std::string encode() const;
    std::vector<std::string> variables() const;

    /// If set, the step must end with this exit code, and the text says why. If not, the packet
    /// carries the next rank's descriptors, and the text holds NAME=value strings, each ended by
    /// NUL.
    std::optional<int> failure;
    std::string text;
};

} // namespace corral
