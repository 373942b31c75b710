#include "base/journal_reader.h"

#include "base/error.h"
#include "base/text.h"

#include <systemd/sd-journal.h>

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

int JournalReader::changes() const {
    return check_sd(sd_journal_get_fd(journal_.get()), "cannot follow the journal");
}

void JournalReader::refresh() {
    sd_journal_process(journal_.get());
}

void JournalReader::go_to_end() {
    check_sd(sd_journal_seek_tail(journal_.get()), "cannot search the journal");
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

Usec JournalReader::time() const {
    uint64_t usec = 0;
    sd_journal_get_realtime_usec(journal_.get(), &usec);
    return Usec(usec);
}

} // namespace corral
