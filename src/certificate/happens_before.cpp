#include "certificate/happens_before.hpp"

#include <algorithm>
#include <tuple>

#include "support/text.hpp"
#include "support/time_limit.hpp"

namespace chunkproof::certificate {

namespace {

auto turn_of(const Action& action) {
  return std::tuple(action.step, action.call, action.round);
}

}  // namespace

std::string event_text(const Replay& replay, EventId event) {
  const Action action = replay.action_of(event);
  std::string text = step_text(action.step);
  if (action.round > 0) text += fmt::format(" in round {}", action.round + 1);
  if (action.call > 0) text += fmt::format(" in call {}", action.call + 1);
  return text;
}

HappensBefore::HappensBefore(const Replay& replay, const Certificate& certificate)
    : replay_(replay),
      links_(certificate.chains.links),
      is_for_one_matching_(certificate.is_for_one_matching),
      chains_(certificate.chains.chains) {
  ends_.reserve(links_.size());
  for (const Chains::Link& link : links_) {
    // Guard: a link's event and its next link exist.
    if (link.event.index() >= replay.event_count() || (link.next && link.next->index() >= ends_.size()))
      throw Rejection(fmt::format("link {} names an event or a link that there is not", ends_.size()));
    ends_.push_back(link.next ? ends_[link.next->index()] : link.event);
  }
  for (const Chains::Chain& chain : chains_) {
    // Guard: a chain's first link exists.
    if (chain.first.index() >= links_.size())
      throw Rejection(fmt::format("a chain begins at link {}, which there is not", chain.first));
  }
  std::ranges::sort(chains_, {}, &Chains::Chain::pair);
}

bool HappensBefore::has_chain(Conflict pair, bool ends_early) const {
  if (replay_.waits_for(pair.later, pair.earlier)) return true;
  for (auto chain = std::ranges::lower_bound(chains_, pair, {}, &Chains::Chain::pair);
       chain != chains_.end() && chain->pair == pair; ++chain) {
    const EventId first = links_[chain->first.index()].event;
    const EventId last = ends_[chain->first.index()];
    if ((first == pair.earlier || replay_.waits_for(first, pair.earlier)) &&
        (last == pair.later ? !ends_early : replay_.waits_for(pair.later, last)))
      return true;
  }
  return false;
}

bool HappensBefore::note_packet(EventId event, const Access& access, Maybe<EventId> last_write) {
  Maybe<EventId>& first =
      first_packets_.try_emplace(access.call, replay_.layout().cell_count()).first->second[access.cell.index()];
  if (!access.writes) return first && first == last_write;
  if (first) later_packets_.emplace(first->value, event);
  if (!first) first = event;
  return false;
}

void HappensBefore::require_order(EventId earlier, EventId later) const {
  if (is_for_one_matching_ || orders(earlier, later)) return;
  throw Rejection(fmt::format("{} and {} use one counter, and nothing is shown to order them",
                              event_text(replay_, earlier), event_text(replay_, later)));
}

std::vector<std::size_t> HappensBefore::layers_of(const std::vector<EventId>& posts) const {
  const auto are_unordered = [&](EventId one, EventId next) { return !orders(one, next); };
  const bool is_chain = is_for_one_matching_ || std::ranges::adjacent_find(posts, are_unordered) == posts.end();
  std::vector<std::size_t> ends;
  for (std::size_t end = 1; end <= posts.size(); ++end) {
    if (is_chain || end == posts.size() ||
        turn_of(replay_.action_of(posts[end - 1])) != turn_of(replay_.action_of(posts[end])))
      ends.push_back(end);
  }
  return ends;
}

// Every counter must meet its conditions, used or not: only then does no take rob another of its post.
void HappensBefore::add_counter(std::size_t number) {
  const CounterLog& counter = counters_[number];
  if (counter.posts.size() != counter.takes.size()) {
    const EventId user = counter.posts.empty() ? counter.takes.front().pass : counter.posts.front();
    throw Rejection(fmt::format("the counter of {} does not end the call as it began", event_text(replay_, user)));
  }
  for (std::size_t take = 0; take < counter.takes.size(); ++take) {
    if (take > 0) require_order(counter.takes[take - 1].pass, counter.takes[take].arrive);
    passes_[counter.takes[take].pass.value] = {number, take};
  }
  std::size_t before = 0;
  std::size_t first = 0;
  for (const std::size_t end : layers_of(counter.posts)) {
    for (std::size_t post = first; post < end; ++post) {
      for (std::size_t earlier = before; earlier < first; ++earlier)
        require_order(counter.posts[earlier], counter.posts[post]);
      posts_[counter.posts[post].value] = {number, end - 1 + static_cast<std::size_t>(counter.initial)};
    }
    before = std::exchange(first, end);
  }
}

void HappensBefore::add_queue(std::size_t number) {
  const CounterLog& queue = counters_[number];
  for (std::size_t request = 0; request < queue.posts.size(); ++request) {
    requests_[queue.posts[request].value] = request_starts_[queue.takes[request].arrive.value] =
        request_ends_[queue.takes[request].pass.value] = {number, request};
  }
}

bool HappensBefore::is_packet_hop(EventId from, EventId to) const {
  const std::optional<Access> poll = replay_.access_of(to);
  if (!poll || poll->operation != Operation::poll || first_packets_.at(poll->call)[poll->cell.index()] != Maybe(from))
    return false;
  const auto [first, end] = later_packets_.equal_range(from.value);
  return is_for_one_matching_ || std::all_of(first, end, [&](const auto& later) { return orders(from, later.second); });
}

bool HappensBefore::is_awaited(EventId from, EventId to) const {
  if (awaited_.contains({from, to})) return true;
  if (!replay_.awaits(to, from, as_function())) return false;
  awaited_.insert({from, to});
  return true;
}

bool HappensBefore::holds(EventId from, EventId to) const {
  if (replay_.waits_for(to, from) || is_packet_hop(from, to) || is_awaited(from, to)) return true;
  Place one;
  Place other;
  const auto share_counter = [&](const Places& of_from, const Places& of_to) {
    if (!of_from.contains(from.value) || !of_to.contains(to.value)) return false;
    one = of_from.at(from.value);
    other = of_to.at(to.value);
    return one.counter == other.counter;
  };
  if (share_counter(posts_, passes_)) return one.index <= other.index;
  if (share_counter(requests_, requests_)) return is_for_one_matching_;
  if (!share_counter(request_ends_, request_starts_)) return false;
  const std::vector<EventId>& requests = counters_[one.counter].posts;
  return is_for_one_matching_ || orders(requests[one.index], requests[other.index]);
}

void HappensBefore::check_hops(const std::vector<std::int32_t>& positions) {
  counters_ = replay_.counters();
  for (std::size_t number = 0; number < counters_.size(); ++number) {
    if (counters_[number].kind == CounterKind::shut)
      throw Rejection(fmt::format("the barrier of {} is not for all the blocks that use it",
                                  event_text(replay_, counters_[number].takes.front().pass)));
    if (counters_[number].kind == CounterKind::queue) {
      add_queue(number);
    } else {
      add_counter(number);
    }
  }
  for (const Chains::Link& link : links_) {
    tick();
    if (!link.next) continue;
    const EventId next = links_[link.next->index()].event;
    if (positions[link.event.index()] < positions[next.index()] && holds(link.event, next)) continue;
    throw Rejection(fmt::format("{} need not wait for {}", event_text(replay_, next), event_text(replay_, link.event)));
  }
  if (const std::optional<std::string> unmet = replay_.unmet_condition(as_function())) throw Rejection(*unmet);
}

}  // namespace chunkproof::certificate
