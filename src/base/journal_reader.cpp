#include "base/journal_reader.h"

#include "base/error.h"
#include "base/text.h"

#include <systemd/sd-journal.h>

#include <cstdlib>

namespace corral {

JournalReader::JournalReader(const std::vector<std::string>& matches)
    : journal_(nullptr, sd_journal_close) {
    sd_journal* opened = nullptr;
    check_sd(sd_journal_open(&opened, SD_JOURNAL_LOCAL_ONLY), "cannot open the journal");
    journal_.reset(opened);
    sd_journal_set_data_threshold(opened, 0);
    for (const std::string& match : matches)
        check_sd(sd_journal_add_match(opened, match.data(), match.size()),
                 "cannot search the journal");
}

void JournalReader::go_to_end() {
    check_sd(sd_journal_seek_tail(journal_.get()), "cannot search the journal");
}

bool JournalReader::next_after(const std::string& cursor) {
    if (cursor.empty())
        return next();
    if (sd_journal_seek_cursor(journal_.get(), cursor.c_str()) < 0)
        fail_invalid("that is no cursor of the journal");
    // The cursor's own entry may have been rotated away.
    return next() && (sd_journal_test_cursor(journal_.get(), cursor.c_str()) <= 0 || next());
}

bool JournalReader::next() {
    return sd_journal_next(journal_.get()) > 0;
}

bool JournalReader::previous() {
    return sd_journal_previous(journal_.get()) > 0;
}

std::string_view JournalReader::field(const char* name) const {
    const void* data = nullptr;
    size_t size = 0;
    if (sd_journal_get_data(journal_.get(), name, &data, &size) < 0)
        return {};
    return cut({static_cast<const char*>(data), size}, '=').second;
}

std::string JournalReader::cursor() const {
    char* text = nullptr;
    check_sd(sd_journal_get_cursor(journal_.get(), &text), "cannot read the journal");
    return std::unique_ptr<char, void (*)(void*)>(text, std::free).get();
}

Usec JournalReader::time() const {
    uint64_t usec = 0;
    sd_journal_get_realtime_usec(journal_.get(), &usec);
    return Usec(usec);
}

} // namespace corral
