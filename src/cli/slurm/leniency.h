// Slurm takes more spellings of a value than corral's flags do. These give corral's.
#pragma once

#include "base/bytes.h"
#include "base/duration.h"

#include <string>

namespace corral::cli::slurm {

/// Without blanks or a plus before it.
std::string plain_number(std::string_view text);
/// "1", if that many nodes will do.
std::string plain_nodes(std::string_view text);
std::string plain_array(std::string_view text);
/// Of two counts of one resource, the later counts.
std::string plain_gres(std::string_view text);
/// With each term once, and a term for each element that is named.
std::string plain_dependency(std::string_view text);

/// Rounded up to minutes, as Slurm counts; but a span with a unit, like 90s, is corral's own and
/// stays exact. 0 is unlimited.
Usec parse_minutes(std::string_view text);
/// Rounded up to those.
Bytes parse_mebibytes(std::string_view text);

struct MailTypes {
    std::string known;
    std::string unknown;
};
/// Throws if none of them is known.
MailTypes sort_mail_types(std::string_view text);

} // namespace corral::cli::slurm
