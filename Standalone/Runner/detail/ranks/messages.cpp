#include "Standalone/Runner/detail/ranks/messages.hpp"

#include <cereal/cereal.hpp>
#include <cereal/types/chrono.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/utility.hpp>

#include "Standalone/Io/detail/bytes/archive.hpp"

namespace gpureco {

void serialize(auto& archive, Timer& t) { archive(t.kind, t.name, t.calls, t.total, t.bytes); }
void serialize(auto& archive, BufferPlace& b) { archive(b.name, b.offset, b.bytes, b.lifetime); }
void serialize(auto& archive, SlotPlace& s) { archive(s.name, s.offset, s.bytes, s.buffers); }
void serialize(auto& archive, DeviceInfo& d) { archive(d.backend, d.id, d.name); }
void serialize(auto& archive, TraceSpan& s) {
  archive(s.kind, s.name, s.stream, s.time.start, s.time.end);
}

}  // namespace gpureco

namespace gpureco::runner::detail {

void serialize(auto& archive, Turn& t) { archive(t.event, t.is_repeat); }
void serialize(auto& archive, Warning& w) { archive(w.level, w.text); }
void serialize(auto& archive, Warnings& w) { archive(w.kept, w.left_out); }
void serialize(auto& archive, EndedTurn& t) { archive(t.event, t.outcome, t.has_record, t.record); }

void serialize(auto& archive, EventRecord& e) {
  archive(e.name, e.file, e.status, e.unreadable, e.resumed, e.error, e.backend, e.device_id,
          e.input_rows, e.output_rows, e.input_counts, e.output_counts, e.reruns, e.milliseconds);
}

void serialize(auto& archive, DeviceShare& s) {
  archive(s.device, s.program, s.has_failed, s.is_fallback, s.reopened);
}

void serialize(auto& archive, DeviceReport& d) {
  archive(d.device, d.all, d.choice, d.program, d.timers, d.memory.arena_bytes, d.memory.peak_bytes,
          d.memory.growths, d.memory.peak_map, d.handles.created, d.handles.reused, d.handles.live,
          d.handles.peak, d.trace, d.lost_spans);
}

void serialize(auto& archive, RankReport& r) {
  archive(r.host, r.device, r.stop_reason, r.waiting_seconds, r.peak_resident_bytes);
}

void serialize(auto& archive, FinalReport& f) {
  archive(f.report, f.is_interrupted, f.records, f.executions, f.busy_seconds);
}

void serialize(auto& archive, Request& r) {
  archive(r.work, r.ended, r.shares, r.warnings, r.is_final);
  if (r.is_final) archive(r.final_report);
}

std::string encode(const Request& request) { return io::detail::to_bytes(request); }
std::string encode(const Answer& answer) { return io::detail::to_bytes(answer); }
Request decode_request(std::string_view bytes) { return io::detail::from_bytes<Request>(bytes); }
Answer decode_answer(std::string_view bytes) { return io::detail::from_bytes<Answer>(bytes); }

}  // namespace gpureco::runner::detail
