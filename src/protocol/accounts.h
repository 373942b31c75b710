// Between corrald and corral-users, which looks users up for it.
#pragma once

#include "protocol/messages.h"

namespace corral::message {

struct AskAccount {
    static constexpr const char* type = "ask-account";
    uid_t uid = 0;
    /// The groups that matter.
    std::vector<std::string> groups;

    static void fields(auto& self, auto&& visit) {
        visit("uid", self.uid);
        visit("groups", self.groups);
    }
};

struct Account {
    static constexpr const char* type = "account";
    uid_t uid = 0;
    std::optional<Identity> identity = {};
    bool expired = false;
    /// Of those that were asked about: the user's, and those that were not found at all.
    std::vector<std::string> groups = {};
    std::vector<std::string> missing_groups = {};

    static void fields(auto& self, auto&& visit) {
        visit("uid", self.uid);
        visit("identity", self.identity);
        visit("expired", self.expired);
        visit("groups", self.groups);
        visit("missing_groups", self.missing_groups);
    }
};

} // namespace corral::message
