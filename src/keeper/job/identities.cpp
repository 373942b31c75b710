#include "keeper/job/identities.h"

#include "accounts/lookup.h"
#include "base/fields.h"

#include <unistd.h>

namespace corral {
namespace {

constexpr Usec deadline = 30s;

void print_identity(uid_t uid) {
    // An NSS module's warnings must not get into the result.
    const Fd result = Fd::duplicate(STDOUT_FILENO);
    const Fd null = open_null();
    dup2(null.get(), STDOUT_FILENO);
    dup2(null.get(), STDERR_FILENO);
    try {
        write_all(result.get(), to_cbor(to_value(look_up_identity(uid))));
    } catch (const Error&) {
        dup2(result.get(), STDERR_FILENO);
        throw;
    }
}

} // namespace

const Identity* Identities::known(uid_t uid) const {
    const auto found = known_.find(uid);
    return found == known_.end() ? nullptr : &found->second;
}

void Identities::forget() {
    known_.clear();
    lookups_.clear();
}

void Identities::look_up(uid_t uid, Found found) {
    if (const Identity* identity = known(uid))
        return found(identity, {});
    Lookup& lookup = lookups_[uid];
    lookup.waiting.push_back(std::move(found));
    if (lookup.child)
        return;
    try {
        lookup.child.emplace(
            loop_, reaper_, deadline, [uid] { print_identity(uid); },
            [this, uid](const TimedChild::Result& result) { finish(uid, result); });
    } catch (const Error& error) {
        finish(uid, {error.what(), {}});
    }
}

void Identities::finish(uid_t uid, const TimedChild::Result& result) {
    const std::vector<Found> waiting = std::move(lookups_.at(uid).waiting);
    lookups_.erase(uid);
    if (result.failure.empty())
        known_[uid] = from_value<Identity>(parse_cbor(result.output));
    for (const Found& found : waiting)
        found(known(uid), format("the lookup of uid {} {}", uid, result.failure));
}

} // namespace corral
