// Rows of jobs and steps that run or wait, for corral list and corral status.
#pragma once

#include "cli/node_client.h"
#include "cli/table.h"

#include <map>

namespace corral::cli {

struct Size {
    int64_t cpus = 0;
    std::optional<Bytes> memory;
    double gpus = 0;

    Size& operator+=(const Size& other);
};

/// What it holds; or while it waits, what it asks for.
Size size_of(const View& view);
/// "2 CPUs, 4.0G, 1 GPU".
std::string describe_size(const Size& size);

/// A terminal gets counts and times to go. A pipe gets the columns that scripts rely on.
class JobTable {
public:
    /// `branches` goes before the id. `folded` is what an array's elements hold, if its row is to
    /// stand for them too.
    void add(const View& view, const std::string& branches = {}, std::optional<Size> folded = {});
    std::string take();

    bool is_for_terminal() const { return for_terminal_; }

private:
    const std::string& owner(const View& view);

    bool for_terminal_ = screen_width().has_value();
    std::vector<std::vector<std::string>> rows_;
    std::map<uid_t, std::string> owners_;
};

} // namespace corral::cli
