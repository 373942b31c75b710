// Who has how much of each GPU. A card is given whole, or in shares of its memory.
#pragma once

#include "job/grant.h"
#include "job/request.h"

namespace corral {

class GpuBook {
public:
    /// All are free. They must outlast it.
    explicit GpuBook(const std::vector<Gpu>& all, const std::vector<GpuOutsider>& outsiders = {});

    /// Two may hold the same card, while one of them makes way for the other.
    void hold(const Grant& grant) { count(grant, 1); }
    void release(const Grant& grant) { count(grant, -1); }

    /// Those of which nothing is held.
    std::vector<Gpu> free(std::string_view type = {}) const;
    int free_count() const;
    /// Whether all the GPUs of that very grant are to be had.
    bool has_room(const Grant& grant) const;

    struct Wish {
        const Resources& asked;
        /// Only the jobs of one reservation share a card, since a reservation books whole ones.
        int64_t reservation = 0;
        std::vector<Gpu> avoided = {};
    };
    /// Nothing if they are not to be had. Shares go on the fullest card that fits. Whole GPUs lie
    /// side by side if can be, and beside free CPUs.
    std::optional<std::vector<Gpu>> choose(const Wish& wish, const CpuSet& free_cpus = {}) const;
    /// Like "2 GPUs (1 free)".
    std::string describe_lack(const Wish& wish) const;
    /// The cards that are nearest to meeting a wish, and so are kept for it.
    std::vector<Gpu> nearest_to(const Resources& asked) const;

private:
    struct Card {
        const Gpu* gpu;
        int whole_holders = 0;
        int shares = 0;
        Bytes shared = {};
        int64_t reservation = 0;
        bool has_outsider = false;
        Bytes outside = {};

        bool is_free() const { return whole_holders == 0 && shares == 0; }
        Bytes room() const;
    };
    void count(const Grant& grant, int sign);
    std::vector<Card> of_type(std::string_view type) const;
    std::vector<Card> candidates(const Wish& wish) const;
    static std::optional<std::vector<Gpu>> choose_shares(std::vector<Card> cards,
                                                         const Resources& asked);
    static std::vector<Gpu> choose_whole(const std::vector<Card>& cards, const Resources& asked,
                                         const CpuSet& free_cpus);

    const std::vector<Gpu>* all_;
    std::vector<Card> cards_;
};

/// Whether the two have a card in common.
bool meet(const std::vector<Gpu>& some, const std::vector<Gpu>& others);

} // namespace corral
