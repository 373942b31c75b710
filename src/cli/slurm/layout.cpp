#include "cli/slurm/layout.h"

#include "cli/slurm/document.h"
#include "cli/slurm/figures.h"
#include "cli/table.h"

#include <array>
#include <bit>
#include <cstring>
#include <thread>

namespace corral::cli::slurm {
namespace {

constexpr size_t widest_cell = 4096;

/// Takes "[.]WIDTH" off the front of the text.
void take_width(std::string_view& text, Cell& cell) {
    cell.to_right = text.starts_with('.');
    text.remove_prefix(cell.to_right ? 1 : 0);
    const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
    cell.width = std::min(to_integer<size_t>(digits).value_or(0), widest_cell);
    text.remove_prefix(digits.size());
}

} // namespace

void Cell::show(std::string_view text, std::string& line) const {
    const std::string safe = printable(text);
    const std::string_view shown = width > 0 ? first_columns(safe, width) : safe;
    const size_t blanks = width > 0 ? width - display_width(shown) : 0;
    line.append(to_right ? blanks : 0, ' ').append(shown).append(to_right ? 0 : blanks, ' ');
    line += suffix;
}

// Each field is a letter for its kind, in capitals if it goes downwards, and then its bytes.

void sort_key::add_rank(std::string& key, int64_t rank, bool down) {
    key += down ? 'R' : 'r';
    key.append(std::bit_cast<std::array<char, sizeof rank>>(rank).data(), sizeof rank);
}

void sort_key::add_text(std::string& key, std::string_view text, bool down) {
    key += down ? 'T' : 't';
    key.append(cut(text, '\0').first) += '\0';
}

int sort_key::compare(std::string_view one, std::string_view other) {
    while (!one.empty() && one != other) {
        const char kind = one[0];
        const char* const a = one.data() + 1;
        const char* const b = other.data() + 1;
        const bool is_text = kind == 't' || kind == 'T';
        int64_t first = 0;
        int64_t second = 0;
        if (is_text) {
            first = strverscmp(a, b);
        } else {
            std::memcpy(&first, a, sizeof first);
            std::memcpy(&second, b, sizeof second);
        }
        if (first != second)
            return (first < second) == (kind == 'r' || kind == 't') ? -1 : 1;
        const size_t size = 1 + (is_text ? std::strlen(a) + 1 : sizeof first);
        one.remove_prefix(size);
        other.remove_prefix(size);
    }
    return 0;
}

std::vector<Cell> parse_letter_format(std::string_view text) {
    if (lowercase(text) == "%all")
        return {{"all"}};
    std::vector<Cell> cells;
    for (const std::string& piece : split(text, '%')) {
        std::string_view rest = piece;
        Cell& cell = cells.emplace_back();
        if (cells.size() > 1) {
            rest.remove_prefix(rest.starts_with('#') || rest.starts_with('-') ? 1 : 0);
            take_width(rest, cell);
            if (rest.empty())
                fail_invalid("Invalid job format specification: %{}", piece);
            cell.field = rest.substr(0, 1);
        }
        cell.suffix = rest.substr(cell.field.size());
    }
    return cells;
}

std::vector<Cell> parse_name_format(std::string_view text) {
    std::vector<Cell> cells;
    for (const std::string& piece : split(text, ',')) {
        auto [name, rest] = cut(piece, ':');
        Cell cell{std::string(trim(name)), false, 20};
        if (name.size() < piece.size())
            take_width(rest, cell);
        cell.suffix = rest;
        if (!cell.field.empty())
            cells.push_back(cell);
    }
    return cells;
}

std::vector<Cell> chosen_format(const Arguments& given, std::string_view usual) {
    for (auto each = given.options.rbegin(); each != given.options.rend(); ++each) {
        // What is typed, such as --long, wins over a variable.
        if (!each->place.empty() && given.has("long"))
            break;
        if (each->name == "format" || each->name == "Format")
            return each->name == "format" ? parse_letter_format(each->value)
                                          : parse_name_format(each->value);
    }
    return parse_letter_format(usual);
}

void show_repeatedly(const Arguments& given, const std::function<void(Printer&)>& show) {
    const auto every = given.last("iterate");
    const std::chrono::seconds pause(every ? parse_count(*every, 1, 1'000'000) : 0);
    const bool dated =
        (every || given.has("long")) && !given.has("noheader") && !asks_for_document(given);
    for (;; std::this_thread::sleep_for(pause)) {
        Printer out;
        out.add(dated ? format_time(wall_now(), "%a %b %d %T %Y\n") : "");
        show(out);
        out.add(every ? "\n" : "");
        out.finish();
        if (!every)
            return;
    }
}

} // namespace corral::cli::slurm
