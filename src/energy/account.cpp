#include "energy/account.h"

#include "base/text.h"
#include "energy/books.h"

#include <fcntl.h>
#include <unistd.h>

namespace corral::energy {
namespace {

std::optional<Usec> cpu_usage(const std::string& cgroup) {
    const Fd file(open((cgroup + "/cpu.stat").c_str(), O_RDONLY | O_CLOEXEC));
    return read_cpu_usage(file.get());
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
Figures settle(const std::string& books, const Opening& opening) {
    const Statement statement(books);
    const std::optional<Usec> cpu = cpu_usage(opening.cgroup);
    Balance balance = statement.find(opening.key()).value_or(Balance::of(opening));
    charge(balance, opening, statement.outlook(), std::max(monotonic_now(), balance.time + 1us),
           cpu.value_or(balance.cpu));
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
    : opening_{std::move(id), uid, std::move(cgroup), std::move(gpu_pci_addresses),
               monotonic_now()} {
    std::string books = books_path(paths);
    if (access(books.c_str(), W_OK) != 0 || opening_.key().size() >= sizeof(Balance::Text))
        return;
    for (std::string& address : opening_.gpus)
        address = lowercase(address);
    opening_.cpu = cpu_usage(opening_.cgroup).value_or(0us);
    if (file_entry(entry_path(books, opening_), encode_entry(opening_)))
        books_ = std::move(books);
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

} // namespace corral::energy
