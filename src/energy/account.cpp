#include "energy/account.h"

#include "base/text.h"
#include "energy/books.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>

namespace corral::energy {
namespace {

std::optional<Usec> cpu_usage(const Opening& opening) {
    return opening.parts ? cpu_of_parts(opening) : read_cpu_usage(opening.cgroup);
}

void normalise_gpus(Opening& opening) {
    for (std::string& address : opening.gpus)
        address = lowercase(address);
}

std::string entry_path(const std::string& books, const Opening& opening) {
    return books + "/accounts/" + opening.key();
}

bool file_entry(const std::string& path, std::string_view content) {
    const Fd file(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
    if (!file)
        return false;
    if (write(file.get(), content.data(), content.size()) == static_cast<ssize_t>(content.size()))
        return true;
    unlink(path.c_str());
    return false;
}

/// The time since the service's last reading is charged at that reading's power.
Balance balance_now(const std::string& books, const Opening& opening, std::optional<Usec> cpu) {
    const Statement statement(books);
    Balance balance = statement.find(opening.key()).value_or(Balance::of(opening));
    charge(balance, opening, statement.outlook(), std::max(monotonic_now(), balance.time + 1us),
           cpu.value_or(balance.cpu));
    return balance;
}

Figures settle(const std::string& books, const Opening& opening) {
    const std::optional<Usec> cpu = cpu_usage(opening);
    const Balance balance = balance_now(books, opening, cpu);
    Figures figures = figures_of(balance);
    if (!cpu)
        figures.joules.reset();
    if (figures.joules && opening.is_job())
        file_entry(entry_path(books, opening).append(closed_suffix),
                   encode_entry(Closing{*figures.joules, balance.cpu - opening.cpu}));
    return figures;
}

} // namespace

Account::Account(const Paths& paths, std::string id, uid_t uid, std::string cgroup,
                 std::vector<std::string> gpu_pci_addresses)
    : Account(paths, {std::move(id), uid, std::move(cgroup), std::move(gpu_pci_addresses)}) {}

Account::Account(const Paths& paths, Opening opening) : opening_(std::move(opening)) {
    opening_.time = monotonic_now();
    std::string books = books_path(paths);
    if (access(books.c_str(), W_OK) != 0 || opening_.key().size() >= sizeof(Balance::Text))
        return;
    normalise_gpus(opening_);
    opening_.cpu = cpu_usage(opening_).value_or(0us);
    if (file_entry(entry_path(books, opening_), encode_entry(opening_)))
        books_ = std::move(books);
}

void Account::amend(Opening changed) {
    changed.id = opening_.id;
    changed.time = opening_.time;
    changed.cpu = opening_.cpu;
    normalise_gpus(changed);
    opening_ = std::move(changed);
    // Drafted outside the folder that the service lists.
    const std::string draft = books_ + "/" + opening_.key();
    if (!books_.empty() && file_entry(draft, encode_entry(opening_)) &&
        rename(draft.c_str(), entry_path(books_, opening_).c_str()) < 0)
        unlink(draft.c_str());
}

void Account::set_gpus(std::vector<std::string> pci_addresses) {
    Opening changed = opening_;
    changed.gpus = std::move(pci_addresses);
    normalise_gpus(changed);
    if (changed.gpus != opening_.gpus)
        amend(std::move(changed));
}

std::optional<double> Account::watts() {
    if (books_.empty())
        return std::nullopt;
    try {
        const Statement statement(books_);
        const Tariff outlook = statement.outlook();
        const std::optional<Balance> balance = statement.find(opening_.key());
        if (balance && !outlook.source.empty() && monotonic_now() <= outlook.until)
            return balance->watts;
    } catch (const Error&) {
        // The service has not written its first statement.
    }
    return std::nullopt;
}

Figures Account::close() {
    const std::string books = std::exchange(books_, {});
    if (books.empty())
        return {};
    Figures figures;
    try {
        figures = settle(books, opening_);
    } catch (const Error&) {
        // Without a statement, nothing was measured.
    }
    unlink(entry_path(books, opening_).c_str());
    return figures;
}

Interim read_interim(const Paths& paths, const Opening& opening) {
    try {
        const Balance balance = balance_now(books_path(paths), opening, cpu_usage(opening));
        const std::optional<double> joules = figures_of(balance).joules;
        return {joules, joules ? std::optional(balance.watts) : std::nullopt};
    } catch (const Error&) {
        return {}; // Without a statement, nothing was measured.
    }
}

} // namespace corral::energy
