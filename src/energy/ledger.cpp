#include "energy/ledger.h"

#include <fcntl.h>
#include <sys/select.h>

#include <algorithm>
#include <cstring>

namespace corral::energy {
namespace {

std::optional<Usec> read_cpu(Fd& kept, const std::string& cgroup) {
    if (kept)
        return read_cpu_usage(kept.get());
    const Fd file(open((cgroup + "/cpu.stat").c_str(), O_RDONLY | O_CLOEXEC));
    // It is kept open to save time, but only above the descriptors that freeipmi can use.
    kept.reset(fcntl(file.get(), F_DUPFD_CLOEXEC, FD_SETSIZE));
    return read_cpu_usage(file.get());
}

/// The part of the tariff's time for which the account has yet to be charged.
double part_held(const Balance& balance, const Tariff& measured) {
    const Usec held = std::max(measured.until - std::max(balance.time, measured.from), 0us);
    return to_seconds(held) / to_seconds(std::max(measured.until - measured.from, 1us));
}

} // namespace

Ledger::Ledger(Directory accounts, FaultLog& faults)
    : accounts_(std::move(accounts)), faults_(faults) {}

void Ledger::restore(const Statement& statement) {
    for (size_t row = 0; row < statement.size(); ++row) {
        const Balance balance = statement.at(row);
        entries_.emplace(Balance::text(balance.key), Entry{balance});
    }
}

bool Ledger::admit(const std::string& key, Usage& jobs) {
    auto found = entries_.find(key);
    if (found == entries_.end() || !found->second.opening || found->second.opening->parts) {
        if (found == entries_.end() && entries_.size() >= most_accounts) {
            is_full_ = true;
            return true;
        }
        auto opening = decode_entry<Opening>(accounts_.read(key));
        if (!opening || opening->key() != key)
            return false;
        found = entries_.try_emplace(key, Entry{Balance::of(*opening)}).first;
        found->second.opening = std::move(opening);
    }
    Entry& entry = found->second;
    entry.cpu = read_cpu(entry.cpu_stat, entry.opening->cgroup);
    if (entry.cpu && entry.opening->parts)
        entry.cpu = cpu_of_parts(*entry.opening);
    if (entry.cpu && entry.opening->is_job())
        jobs.cpu += std::max(*entry.cpu - entry.balance.cpu, 0us);
    return true;
}

bool Ledger::book_closing(const std::string& name, Usage& jobs) {
    const auto closing = decode_entry<Closing>(accounts_.read(name));
    if (!closing)
        return false;
    const std::string key = name.substr(0, name.size() - closed_suffix.size());
    accounts_.remove(key);
    accounts_.remove(name);
    jobs.joules += closing->joules;
    if (const auto known = entries_.extract(key); !known) {
        jobs.cpu += closing->cpu_used;
    } else {
        const Entry& entry = known.mapped();
        jobs.joules -= entry.balance.joules;
        if (entry.opening && !entry.cpu)
            jobs.cpu += closing->cpu_used - (entry.balance.cpu - entry.opening->cpu);
    }
    return true;
}

Ledger::Usage Ledger::read_accounts() {
    for (auto& keyed : entries_)
        keyed.second.cpu.reset();
    is_full_ = false;
    Usage jobs;
    std::set<std::string> unreadable;
    for (const std::string& name : accounts_.list()) {
        if (name.ends_with(closed_suffix) ? book_closing(name, jobs) : admit(name, jobs))
            continue;
        // The first time, its keeper may be writing it.
        if (unreadable_.contains(name))
            accounts_.remove(name);
        else
            unreadable.insert(name);
    }
    unreadable_ = std::move(unreadable);
    if (is_full_)
        faults_.report("the ledger", format("more than {} jobs and steps are open; the newest get "
                                            "a gap until others end",
                                            most_accounts));
    else
        faults_.clear("the ledger");
    return jobs;
}

/// An account that closed during the listing is kept for one more, which will show its closing.
void Ledger::drop_absent() {
    for (auto keyed = entries_.begin(); keyed != entries_.end();) {
        Entry& entry = keyed->second;
        entry.absences = entry.cpu ? 0 : entry.absences + 1;
        if (entry.absences < 2) {
            ++keyed;
            continue;
        }
        accounts_.remove(keyed->first);
        keyed = entries_.erase(keyed);
    }
}

void Ledger::share_gpus(Tariff& measured, Tariff& outlook) const {
    for (size_t index = 0; index < measured.gpus.size(); ++index) {
        GpuRate& gpu = measured.gpus[index];
        double jobs = 0;
        double steps = 0;
        for (const auto& keyed : entries_) {
            const Entry& entry = keyed.second;
            // An account names a card once for each part or share of it that it holds.
            if (const auto parts =
                    entry.cpu ? std::ranges::count(entry.opening->gpus, gpu.pci_address) : 0)
                (entry.opening->is_job() ? jobs : steps) += static_cast<double>(parts) *
                                                            entry.opening->gpu_weight *
                                                            part_held(entry.balance, measured);
        }
        outlook.gpus.at(index).jobs = gpu.jobs = std::max(jobs, 1.0);
        outlook.gpus.at(index).steps = gpu.steps = std::max(steps, 1.0);
    }
}

/// Where more is held than there is, as when Slurm oversubscribes, each holder pays less.
void Ledger::share_held_cpus(Tariff& measured, Tariff& outlook, double others_joules) const {
    double held = 0;
    double held_now = 0;
    for (const auto& [key, entry] : entries_) {
        const double share = entry.cpu ? entry.opening->held.value_or(0) : 0;
        held += share * part_held(entry.balance, measured);
        held_now += share;
    }
    const double others = others_joules / to_seconds(std::max(measured.until - measured.from, 1us));
    const auto set_price = [others](Tariff& tariff, double sold) {
        const double all = tariff.host_watts();
        tariff.held_watts = sold > 0 ? std::clamp((all - others) / sold, 0.0, all) : all;
    };
    set_price(measured, held);
    set_price(outlook, held_now);
}

void Ledger::share_whole_node(Tariff& measured, Tariff& outlook, double others_joules) const {
    double held = 0;
    int holders = 0;
    for (const auto& [key, entry] : entries_) {
        if (!entry.cpu || !entry.opening->whole_node)
            continue;
        held += part_held(entry.balance, measured);
        ++holders;
    }
    if (holders == 0)
        return;
    measured.whole_jobs = std::max(held, 1.0);
    outlook.whole_jobs = holders;
    outlook.others_watts = measured.others_watts =
        others_joules / to_seconds(std::max(measured.until - measured.from, 1us));
}

/// Gives the joules that those of them which are jobs were charged.
double Ledger::charge_accounts(const Tariff& measured, Basis basis) {
    double joules = 0;
    for (auto& [key, entry] : entries_) {
        if (!entry.cpu || basis != (entry.opening->whole_node ? Basis::WholeNode
                                    : entry.opening->held     ? Basis::Held
                                                              : Basis::Used))
            continue;
        const double before = entry.balance.joules;
        charge(entry.balance, *entry.opening, measured, measured.until, *entry.cpu);
        if (entry.opening->is_job())
            joules += entry.balance.joules - before;
    }
    return joules;
}

double Ledger::settle(Tariff& measured, Tariff& outlook, int cores) {
    const Usage jobs = read_accounts();
    drop_absent();
    const double elapsed = to_seconds(std::max(measured.until - measured.from, 1us));
    outlook.cpus = measured.cpus = std::max<double>(cores, to_seconds(jobs.cpu) / elapsed);
    share_gpus(measured, outlook);
    double sharers = charge_accounts(measured, Basis::Used);
    share_held_cpus(measured, outlook, sharers);
    sharers += charge_accounts(measured, Basis::Held);
    share_whole_node(measured, outlook, sharers);
    return jobs.joules + sharers + charge_accounts(measured, Basis::WholeNode);
}

std::vector<Balance> Ledger::balances() const {
    std::vector<Balance> rows;
    rows.reserve(entries_.size());
    for (const auto& keyed : entries_)
        rows.push_back(keyed.second.balance);
    return rows;
}

std::vector<AccountReport> Ledger::reports() const {
    std::vector<const Entry*> running;
    for (const auto& keyed : entries_)
        if (keyed.second.cpu)
            running.push_back(&keyed.second);
    std::sort(running.begin(), running.end(), [](const Entry* left, const Entry* right) {
        return strverscmp(left->opening->id.c_str(), right->opening->id.c_str()) < 0;
    });
    std::vector<AccountReport> reports;
    for (const Entry* entry : running) {
        const std::optional<double> joules = figures_of(entry->balance).joules;
        const Opening& opening = *entry->opening;
        reports.push_back({opening.id, opening.uid,
                           joules ? std::optional(entry->balance.watts) : std::nullopt, joules,
                           opening.slurm_job_id, opening.label});
    }
    return reports;
}

} // namespace corral::energy
