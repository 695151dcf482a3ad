#pragma once

#include "model/history/events.hpp"

namespace peakproof {

/// {"at": microseconds, "source", "seq", "type", "data"}: on disk, and from the pods to the CLI.
json::object encode_record(const Record& record);

/// The "type" of Event's alternative with this index.
std::string_view event_name(std::size_t index);

/// Throws for a type that this version does not know.
Record decode_record(const json::value& stored);

}  // namespace peakproof
