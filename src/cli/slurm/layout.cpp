#include "cli/slurm/layout.h"

#include "cli/slurm/figures.h"
#include "cli/table.h"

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

std::string Cell::show(std::string_view text) const {
    const std::string safe = printable(text);
    return (width > 0 ? padded(std::string(first_columns(safe, width)), width, to_right) : safe) +
           suffix;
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

void show_repeatedly(const Arguments& given, const std::function<std::string()>& screen) {
    const auto every = given.last("iterate");
    const std::chrono::seconds pause(every ? parse_count(*every, 1, 1'000'000) : 0);
    const bool dated = (every || given.has("long")) && !given.has("noheader");
    for (;; std::this_thread::sleep_for(pause)) {
        print((dated ? format_time(wall_now(), "%a %b %d %T %Y\n") : "") + screen() +
              (every ? "\n" : ""));
        if (!every)
            return;
    }
}

} // namespace corral::cli::slurm
