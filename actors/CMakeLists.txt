millrace_library(actors *.cpp operators/*.cpp processor/*.cpp async/*.cpp custom/*.cpp)
target_link_libraries(millrace_actors PUBLIC millrace_state PRIVATE ${MILLRACE_CAF_CORE} fmt::fmt
                      Boost::headers absl::flat_hash_map absl::strings Threads::Threads)
