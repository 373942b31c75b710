// The service's side of the open accounts: finds them, charges them and lets them go.
#pragma once

#include "base/journal.h"
#include "energy/books.h"
#include "energy/report.h"

#include <set>

namespace corral::energy {

inline constexpr size_t most_accounts = 16'384;

class Ledger {
public:
    Ledger(Directory accounts, FaultLog& faults);

    void restore(const Statement& statement);
    /// Charges each account up to the end of `measured`, and tells both tariffs how the CPUs and
    /// GPUs were shared. Gives the joules that jobs were charged.
    double settle(Tariff& measured, Tariff& outlook, int cores);

    /// In the order of their keys.
    std::vector<Balance> balances() const;
    std::vector<AccountReport> reports() const;

private:
    struct Entry {
        Balance balance;
        std::optional<Opening> opening = {}; ///< Missing from a restored entry until it is listed.
        Fd cpu_stat = {};
        std::optional<Usec> cpu = {}; ///< Set if it is listed and its cgroup could be read.
        int absences = 0;
    };
    struct Usage {
        double joules = 0;
        Usec cpu{};
    };
    bool admit(const std::string& key, Usage& jobs);
    bool book_closing(const std::string& name, Usage& jobs);
    Usage read_accounts();
    void drop_absent();
    void share_gpus(Tariff& measured, Tariff& outlook) const;
    void share_whole_node(Tariff& measured, Tariff& outlook, double others_joules) const;
    void share_held_cpus(Tariff& measured, Tariff& outlook, double others_joules) const;
    enum class Basis { Used, Held, WholeNode };
    double charge_accounts(const Tariff& measured, Basis basis);

    Directory accounts_;
    FaultLog& faults_;
    std::map<std::string, Entry> entries_;
    std::set<std::string> unreadable_;
    bool is_full_ = false;
};

} // namespace corral::energy
