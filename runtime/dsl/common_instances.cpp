#include "millrace/runtime/dsl/common_instances.hpp"

namespace millrace::detail {

template const RecordType& get_record_type<std::string, std::string>();
template OutputHandle add_typed_source(const std::shared_ptr<Graph>&, bool, const Topics&,
                                       const SourceOptions<std::string, std::string>&);
template void add_typed_sink(const OutputHandle&, const std::string*, std::nullptr_t,
                             const SinkOptions<std::string, std::string>&);
template OutputHandle add_count<std::string, std::string>(const OutputHandle&, const std::string&,
                                                          const StoreOptions<std::string, std::int64_t>&);
template class TypedBatch<std::string, std::string>;
template class Outlet<std::string, std::string>;

template const RecordType& get_record_type<std::string, std::int64_t>();
template OutputHandle add_typed_source(const std::shared_ptr<Graph>&, bool, const Topics&,
                                       const SourceOptions<std::string, std::int64_t>&);
template void add_typed_sink(const OutputHandle&, const std::string*, std::nullptr_t,
                             const SinkOptions<std::string, std::int64_t>&);
template OutputHandle add_count<std::string, std::int64_t>(const OutputHandle&, const std::string&,
                                                           const StoreOptions<std::string, std::int64_t>&);
template class TypedBatch<std::string, std::int64_t>;
template class Outlet<std::string, std::int64_t>;

template AnySerde make_default_serde<std::string>();
template AnySerde make_default_serde<std::int64_t>();

}  // namespace millrace::detail
