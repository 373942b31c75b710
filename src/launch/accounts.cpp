#include "launch/accounts.h"

#include "base/fields.h"
#include "launch/identity.h"

#include <unistd.h>

namespace corral {
namespace {

constexpr Usec deadline = 30s;

void print_account(uid_t uid) {
    // An NSS module's warnings must not get into the result.
    const Fd result = Fd::duplicate(STDOUT_FILENO);
    const Fd null = open_null();
    dup2(null.get(), STDOUT_FILENO);
    dup2(null.get(), STDERR_FILENO);
    try {
        write_all(result.get(), to_cbor(to_value(look_up_account(uid))));
    } catch (const Error&) {
        dup2(result.get(), STDERR_FILENO);
        throw;
    }
}

} // namespace

const Account* Accounts::known(uid_t uid) const {
    const auto found = known_.find(uid);
    return found == known_.end() ? nullptr : &found->second;
}

void Accounts::forget() {
    known_.clear();
    lookups_.clear();
}

void Accounts::look_up(uid_t uid, Found found) {
    if (const Account* account = known(uid))
        return found(account, {});
    Lookup& lookup = lookups_[uid];
    lookup.waiting.push_back(std::move(found));
    if (lookup.errand)
        return;
    try {
        lookup.errand.emplace(
            loop_, reaper_, deadline, [uid] { print_account(uid); },
            [this, uid](const Errand::Result& result) { finish(uid, result); });
    } catch (const Error& error) {
        finish(uid, {error.what(), {}});
    }
}

void Accounts::finish(uid_t uid, const Errand::Result& result) {
    const std::vector<Found> waiting = std::move(lookups_.at(uid).waiting);
    lookups_.erase(uid);
    if (result.failure.empty())
        known_[uid] = from_value<Account>(parse_cbor(result.output));
    for (const Found& found : waiting)
        found(known(uid), format("the lookup of uid {} {}", uid, result.failure));
}

} // namespace corral
