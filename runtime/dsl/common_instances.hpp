#pragma once

#include <cstdint>
#include <string>

#include "millrace/runtime/dsl/plain_aggregate.hpp"
#include "millrace/runtime/dsl/sources.hpp"

// The library has these instances for the most common key and value types, so users' programs do not compile
// them.
namespace millrace::detail {

extern template const RecordType& get_record_type<std::string, std::string>();
extern template OutputHandle add_typed_source(const std::shared_ptr<Graph>&, bool, const Topics&,
                                              const SourceOptions<std::string, std::string>&);
extern template void add_typed_sink(const OutputHandle&, const std::string*, std::nullptr_t,
                                    const SinkOptions<std::string, std::string>&);
extern template OutputHandle add_count<std::string, std::string>(
    const OutputHandle&, const std::string&, const StoreOptions<std::string, std::int64_t>&);
extern template class TypedBatch<std::string, std::string>;
extern template class Outlet<std::string, std::string>;

extern template const RecordType& get_record_type<std::string, std::int64_t>();
extern template OutputHandle add_typed_source(const std::shared_ptr<Graph>&, bool, const Topics&,
                                              const SourceOptions<std::string, std::int64_t>&);
extern template void add_typed_sink(const OutputHandle&, const std::string*, std::nullptr_t,
                                    const SinkOptions<std::string, std::int64_t>&);
extern template OutputHandle add_count<std::string, std::int64_t>(
    const OutputHandle&, const std::string&, const StoreOptions<std::string, std::int64_t>&);
extern template class TypedBatch<std::string, std::int64_t>;
extern template class Outlet<std::string, std::int64_t>;

extern template AnySerde make_default_serde<std::string>();
extern template AnySerde make_default_serde<std::int64_t>();

}  // namespace millrace::detail
