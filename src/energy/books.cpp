#include "energy/books.h"

#include "base/text.h"

#include <fcntl.h>
#include <unistd.h>

namespace corral::energy {

static_assert(std::is_trivially_copyable_v<Balance>);

std::optional<Report> read_status(const Paths& paths) {
    auto report = decode_entry<Report>(read_file(books_path(paths) + "/status"));
    return report && monotonic_now() - report->time <= 3 * report->interval ? report : std::nullopt;
}

std::optional<Usec> read_cpu_usage(int cpu_stat) {
    char buffer[64];
    const ssize_t size = pread(cpu_stat, buffer, sizeof buffer, 0);
    if (size <= 0)
        return std::nullopt;
    const auto line = cut(cut({buffer, static_cast<size_t>(size)}, '\n').first, ' ');
    const auto usage = to_integer<int64_t>(line.second);
    if (line.first != "usage_usec" || !usage || *usage < 0)
        return std::nullopt;
    return Usec(*usage);
}

std::optional<Usec> read_cpu_usage(const std::string& cgroup) {
    const Fd file(open((cgroup + "/cpu.stat").c_str(), O_RDONLY | O_CLOEXEC));
    return read_cpu_usage(file.get());
}

Usec cpu_of_parts(const Opening& opening) {
    Usec cpu = opening.ended_cpu;
    for (const std::string& cgroup : opening.parts.value())
        cpu += read_cpu_usage(cgroup).value_or(0us);
    return cpu;
}

void Statement::write(const Directory& books, const Tariff& outlook, const std::string& counters,
                      const std::vector<Balance>& sorted_balances) {
    const std::string tariff = to_cbor(to_value(outlook));
    Header header;
    header.outlook_size = static_cast<uint32_t>(tariff.size());
    header.counters_size = static_cast<uint32_t>(counters.size());
    header.rows = static_cast<uint32_t>(sorted_balances.size());
    std::string content(reinterpret_cast<const char*>(&header), sizeof header);
    content.append(tariff).append(counters);
    content.append(reinterpret_cast<const char*>(sorted_balances.data()),
                   sorted_balances.size() * sizeof(Balance));
    books.replace("statement", content);
}

Statement::Statement(const std::string& books)
    : file_(check(open((books + "/statement").c_str(), O_RDONLY | O_CLOEXEC),
                  "cannot open {}/statement", books)) {
    read(&header_, sizeof header_, 0);
    if (header_.magic != Header().magic || header_.row_size < sizeof(Balance::Text) ||
        static_cast<off_t>(row_offset(header_.rows)) != lseek(file_.get(), 0, SEEK_END))
        fail_invalid("{}/statement is damaged", books);
    if (header_.version != books_version)
        fail(ErrorKind::Unsupported, "{}/statement has version {}, not {}", books, header_.version,
             books_version);
}

size_t Statement::row_offset(size_t row) const {
    return sizeof header_ + header_.outlook_size + header_.counters_size + row * header_.row_size;
}

void Statement::read(void* destination, size_t size, size_t offset) const {
    if (pread(file_.get(), destination, size, static_cast<off_t>(offset)) !=
        static_cast<ssize_t>(size))
        fail_invalid("the energy statement is cut short");
}

Tariff Statement::outlook() const {
    std::string bytes(header_.outlook_size, '\0');
    read(bytes.data(), bytes.size(), sizeof header_);
    return from_value<Tariff>(parse_cbor(bytes));
}

std::string Statement::counters() const {
    std::string bytes(header_.counters_size, '\0');
    read(bytes.data(), bytes.size(), sizeof header_ + header_.outlook_size);
    return bytes;
}

Balance Statement::at(size_t row) const {
    Balance balance;
    read(&balance, std::min<size_t>(sizeof balance, header_.row_size), row_offset(row));
    return balance;
}

std::optional<Balance> Statement::find(std::string_view key) const {
    for (size_t low = 0, high = size(); low < high;) {
        const size_t middle = low + (high - low) / 2;
        const Balance balance = at(middle);
        const int order = Balance::text(balance.key).compare(key);
        if (order == 0)
            return balance;
        if (order < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return std::nullopt;
}

} // namespace corral::energy
