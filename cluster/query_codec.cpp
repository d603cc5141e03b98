#include "millrace/cluster/query_codec.hpp"

#include <algorithm>

namespace millrace::detail {

wire::Query to_wire(const StoreQuery& query) {
  wire::Query message;
  if (query.key) message.set_key(*query.key);
  if (query.from) message.set_from(*query.from);
  if (query.to) message.set_to(*query.to);
  if (query.as_of) message.set_as_of(*query.as_of);
  message.set_prefix(query.prefix);
  message.set_reverse(query.reverse);
  message.set_limit(query.limit);
  message.set_time_from(query.time_from);
  message.set_time_to(query.time_to);
  message.set_max_bytes(query.max_bytes);
  return message;
}

StoreQuery from_wire(const wire::Query& query) {
  StoreQuery plain{.prefix = query.prefix(),
                   .reverse = query.reverse(),
                   .limit = query.limit(),
                   .time_from = query.time_from(),
                   .time_to = query.time_to(),
                   .max_bytes = std::min<std::size_t>(query.max_bytes(), largest_answer)};
  if (query.has_key()) plain.key = query.key();
  if (query.has_from()) plain.from = query.from();
  if (query.has_to()) plain.to = query.to();
  if (query.has_as_of()) plain.as_of = query.as_of();
  return plain;
}

wire::Reply reply_with(std::vector<StoreRow> rows) {
  wire::Reply reply;
  for (StoreRow& row : rows) {
    wire::Row& message = *reply.add_rows();
    message.set_key(std::move(row.key));
    message.set_value(std::move(row.value));
    message.set_timestamp(row.timestamp);
    message.set_time(row.time);
    message.set_sub(row.sub);
    message.set_cuts_answer(row.cuts_answer);
  }
  return reply;
}

std::vector<StoreRow> rows_of(wire::Reply reply) {
  std::vector<StoreRow> rows;
  rows.reserve(reply.rows_size());
  for (wire::Row& row : *reply.mutable_rows()) {
    rows.push_back({std::move(*row.mutable_key()), std::move(*row.mutable_value()), row.timestamp(),
                    row.time(), row.sub(), row.cuts_answer()});
  }
  return rows;
}

wire::Reply refusal(const std::string& why, bool final) {
  wire::Reply reply;
  reply.set_error(why);
  reply.set_final(final);
  return reply;
}

}  // namespace millrace::detail
