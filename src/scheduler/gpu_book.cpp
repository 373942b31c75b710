#include "scheduler/gpu_book.h"

#include "base/text.h"

#include <algorithm>
#include <map>

namespace corral {

GpuBook::GpuBook(const std::vector<Gpu>& all, const std::vector<GpuOutsider>& outsiders)
    : all_(&all) {
    for (const Gpu& gpu : all) {
        Card& card = cards_.emplace_back(Card{&gpu});
        for (const GpuOutsider& each : outsiders) {
            if (each.gpu == gpu.name) {
                card.has_outsider = true;
                card.outside = card.outside + each.memory.value_or(Bytes(0));
            }
        }
    }
}

Bytes GpuBook::Card::room() const {
    return whole_holders > 0 || !gpu->shareable
               ? Bytes(0)
               : std::max(*gpu->shareable - shared - outside, Bytes(0));
}

void GpuBook::count(const Grant& grant, int sign) {
    for (const Gpu& gpu : grant.gpus) {
        const auto card =
            std::ranges::find_if(cards_, [&](const Card& each) { return *each.gpu == gpu; });
        if (card == cards_.end())
            continue;
        if (card->shares == 0)
            card->reservation = grant.reservation;
        (grant.gpu_memory ? card->shares : card->whole_holders) += sign;
        card->shared = card->shared + grant.gpu_memory.value_or(Bytes(0)) * sign;
    }
}

std::vector<GpuBook::Card> GpuBook::of_type(std::string_view type) const {
    std::vector<Card> cards = cards_;
    if (type.empty())
        return cards;
    const std::vector<Gpu> named = gpus_of_type(*all_, type);
    std::erase_if(cards,
                  [&](const Card& card) { return std::ranges::count(named, *card.gpu) == 0; });
    return cards;
}

std::vector<Gpu> GpuBook::free(std::string_view type) const {
    std::vector<Gpu> gpus;
    for (const Card& card : of_type(type))
        if (card.is_free())
            gpus.push_back(*card.gpu);
    return gpus;
}

int GpuBook::free_count() const {
    return static_cast<int>(std::ranges::count_if(cards_, &Card::is_free));
}

bool GpuBook::has_room(const Grant& grant) const {
    int64_t found = 0;
    for (const Card& card : cards_)
        if (const int64_t times = std::ranges::count(grant.gpus, *card.gpu);
            grant.gpu_memory ? *grant.gpu_memory * times <= card.room() : card.is_free())
            found += times;
    return found == std::ssize(grant.gpus);
}

std::vector<GpuBook::Card> GpuBook::candidates(const Wish& wish) const {
    std::vector<Card> cards = of_type(wish.asked.gpu_type);
    std::erase_if(cards, [&](const Card& card) {
        return std::ranges::count(wish.avoided, *card.gpu) > 0 ||
               !(card.is_free() || (wish.asked.gpu_memory && card.reservation == wish.reservation));
    });
    return cards;
}

std::optional<std::vector<Gpu>> GpuBook::choose_shares(std::vector<Card> cards,
                                                       const Resources& asked) {
    // A card that is whole stays so for as long as can be.
    std::ranges::stable_sort(
        cards, {}, [](const Card& card) { return std::pair(card.is_free(), card.room()); });
    std::vector<Gpu> chosen;
    const auto count = static_cast<size_t>(asked.gpus.value());
    for (const Card& card : cards)
        chosen.resize(
            std::min(count, chosen.size() + static_cast<size_t>(card.room().count() /
                                                                asked.gpu_memory->count())),
            *card.gpu);
    return chosen.size() == count ? std::optional(std::move(chosen)) : std::nullopt;
}

std::vector<Gpu> GpuBook::choose_whole(const std::vector<Card>& cards, const Resources& asked,
                                       const CpuSet& free_cpus) {
    const auto count = static_cast<size_t>(asked.gpus.value());
    std::map<std::string, size_t> group_size;
    std::vector<const Card*> best;
    for (const Card& card : cards) {
        ++group_size[card.gpu->near_cpus.text()];
        best.push_back(&card);
    }
    std::ranges::stable_sort(best, {}, [&](const Card* card) {
        const Gpu& gpu = *card->gpu;
        const size_t size = group_size[gpu.near_cpus.text()];
        const bool crowded = (gpu.near_cpus & free_cpus).count() < asked.cpu_count();
        return std::tuple(card->has_outsider, gpu.is_part, size < count, crowded,
                          size < count ? count - size : size, gpu.near_cpus.words());
    });
    best.resize(count);
    std::ranges::sort(best);
    std::vector<Gpu> chosen(count);
    std::ranges::transform(best, chosen.begin(), [](const Card* card) { return *card->gpu; });
    return chosen;
}

std::optional<std::vector<Gpu>> GpuBook::choose(const Wish& wish, const CpuSet& free_cpus) const {
    if (wish.asked.gpus.value_or(0) == 0)
        return std::vector<Gpu>();
    std::vector<Card> cards = candidates(wish);
    if (wish.asked.gpu_memory)
        return choose_shares(std::move(cards), wish.asked);
    if (std::ssize(cards) < wish.asked.gpus)
        return std::nullopt;
    return choose_whole(cards, wish.asked, free_cpus);
}

std::string GpuBook::describe_lack(const Wish& wish) const {
    const Resources& asked = wish.asked;
    const std::vector<Card> cards = candidates(wish);
    const std::string gpu = asked.gpu_type.empty() ? "GPU" : asked.gpu_type + " GPU";
    const auto count = static_cast<size_t>(asked.gpus.value());
    if (!asked.gpu_memory)
        return format("{} ({} free)", count_of(count, gpu), cards.size());
    Bytes most;
    int64_t shares = 0;
    for (const Card& card : cards) {
        most = std::max(most, card.room());
        shares += card.room().count() / asked.gpu_memory->count();
    }
    return count == 1
               ? format("{} on one {} ({} free)", *asked.gpu_memory, gpu, most)
               : format("{} {} shares of {} ({} free)", count, gpu, *asked.gpu_memory, shares);
}

std::vector<Gpu> GpuBook::nearest_to(const Resources& asked) const {
    std::vector<Card> cards = of_type(asked.gpu_type);
    std::ranges::stable_sort(cards, {}, [&](const Card& card) {
        const bool is_too_small = card.gpu->shareable < asked.gpu_memory;
        return std::tuple(is_too_small, card.whole_holders, card.shared);
    });
    std::vector<Gpu> nearest;
    int64_t lacking = asked.gpus.value_or(0);
    for (auto card = cards.begin(); card != cards.end() && lacking > 0; ++card) {
        nearest.push_back(*card->gpu);
        lacking -= asked.gpu_memory
                       ? card->gpu->shareable.value_or(Bytes(0)).count() / asked.gpu_memory->count()
                       : 1;
    }
    return nearest;
}

bool meet(const std::vector<Gpu>& some, const std::vector<Gpu>& others) {
    return std::ranges::find_first_of(some, others) != some.end();
}

} // namespace corral
