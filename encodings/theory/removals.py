"""The checks in the trusted interpreter and semantics that remove_checks.py removes.

Each is a part of a condition, which a `// Guard:` comment cannot mark, so it is given as its text and what replaces it.
"""

PROGRAM = {
    "src/formats/msccl/replay.cpp": [
        ("a closing comes after its step", "return machine_.is_past(ref);", "return true;"),
        ("an opening comes within its step", ": machine_.is_within(ref);", ": true;"),
        ("a hop in a step goes forward", "earlier < later && ", ""),
        ("a hop in a step keeps its lane", "|| from.lane == to.lane", "|| true"),
        ("a hop between steps keeps its block", " && steps_back <= to.ref.step", ""),
        ("a flag is the awaited block's", " && wait->block == from.ref.block", ""),
        ("no earlier flag ends the wait", " && from.last_flag < std::max(0, wait->step)", ""),
        ("a message leaves a transfer", "from.role != Role::transfer || ", ""),
        ("a message enters a transfer", " || to.role != Role::transfer", ""),
        ("its sender sends", "schedule_.step(sender.ref).effects().sends && ", ""),
        ("its receiver receives", "schedule_.step(receiver.ref).effects().receives &&", ""),
        ("it goes to that rank", "sending.send_peer == receiver.ref.rank && ", ""),
        ("it comes from that rank", "receiving.receive_peer == sender.ref.rank &&", ""),
        ("it keeps its channel", "sending.channel == receiving.channel && ", ""),
        ("it is the same chunk", " && sender.chunks_sent + from.lane == receiver.chunks_received + to.lane", "")],
    "src/formats/msccl/machine.cpp": [
        ("a step waits for its flag", " && !awaited_thread(thread);", ";"),
        ("chunks travel in order", "lane > 0 && (state_.lanes[place - 1].left & communication) != 0", "false"),
        ("a message arrives whole", "!has_arrived(thread, last_lane_of_message(step, lane, fifos_.split))", "false"),
        ("a send needs a slot", "state_.threads[thread].slots_in_use < *fifos_.slots", "true"),
        ("a copy onto other memory is a write", " && cell_of(step.src) == cell_of(step.dst)", "")],
}

COQ = {
    "encodings/theory/Schedule.v": [
        ("operands are in bounds", "forallb in_bounds (filter is_access ops)", "true"),
        ("a FIFO has one sender", "&& has_one_owner send", ""),
        ("a FIFO has one receiver", "&& has_one_owner recv", ""),
        ("its ends agree", "&& ends_agree", "")],
    "encodings/theory/Semantics.v": [
        ("a step waits for its flag", "&& flag_is_set past b", ""),
        ("a receive needs a sender", "&& has_a_sender b", ""),
        ("chunks travel in order", "same_step a b && (lane a <? lane b)", "false"),
        ("a message arrives whole", "|| in_one_message n a b", ""),
        ("a send needs a slot", "|| sends_to b a && ", "|| false && ")],
}
