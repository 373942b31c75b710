#include "corrald/store/id_counter.h"

#include "base/directory.h"
#include "base/error.h"
#include "base/host.h"
#include "base/journal.h"
#include "base/value.h"

#include <fcntl.h>
#include <unistd.h>

namespace corral {
namespace {

constexpr int64_t headroom = 1000;

} // namespace

IdCounter::IdCounter(std::string path, int64_t highest_seen, std::function<void(Fd)> sync)
    : path_(std::move(path)), sync_(std::move(sync)), next_(highest_seen + 1) {
    try {
        if (const auto content = read_file(path_)) {
            const Value stored = parse_json(*content);
            next_ = std::max(next_,
                             stored[stored["boot_id"] == boot_id() ? "next" : "ceiling"].integer());
        }
    } catch (const Error& error) {
        log(Priority::Warning, "cannot read {} ({}); going on from job {}", path_, error.what(),
            next_);
    }
    try {
        ceiling_ = next_ + headroom;
        fsync(store().get());
    } catch (const Error&) {
        ceiling_ = 0; // take() will say why.
    }
}

IdCounter::~IdCounter() {
    try {
        ceiling_ = next_;
        fsync(store().get());
    } catch (const Error&) { // The old ceiling is as safe.
    }
}

Id IdCounter::take() {
    const int64_t old_ceiling = ceiling_;
    if (++next_ + headroom / 2 > ceiling_)
        ceiling_ = next_ + headroom;
    try {
        if (Fd file = store(); ceiling_ != old_ceiling)
            sync_(std::move(file));
    } catch (const Error&) {
        ceiling_ = old_ceiling;
        --next_;
        throw;
    }
    return Id(next_ - 1);
}

Id IdCounter::take_regardless() {
    try {
        return take();
    } catch (const Error&) {
        return Id(next_++);
    }
}

Fd IdCounter::store() const {
    Value stored;
    stored.set("version", 1).set("boot_id", boot_id()).set("next", next_).set("ceiling", ceiling_);
    // Always the same size, within one sector, so that it is overwritten whole and in place.
    const std::string line = format("{:<199}\n", to_json(stored));
    Fd file(open(path_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
    if (!file || write(file.get(), line.data(), line.size()) < 0)
        fail(ErrorKind::Failed,
             "cannot write {}: {} (an administrator must make room, or mend the disk)", path_,
             describe_errno(errno));
    return file;
}

} // namespace corral
