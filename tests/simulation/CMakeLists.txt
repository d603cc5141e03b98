file(GLOB world_sources CONFIGURE_DEPENDS world/*.cpp)
add_library(simulation STATIC ${world_sources})
target_link_libraries(simulation PUBLIC millrace_cluster fmt::fmt absl::strings)
target_include_directories(simulation PUBLIC ${PROJECT_SOURCE_DIR})
millrace_warnings(simulation)
millrace_batch_sources(simulation 6)
# Its templates take long to optimise, and see few records.
set_source_files_properties(world/jobs.cpp PROPERTIES COMPILE_OPTIONS -O0)

add_library(simulation_main OBJECT program/main.cpp)
target_link_libraries(simulation_main PUBLIC ${MILLRACE_ALLOCATOR} simulation PRIVATE CLI11::CLI11)
target_compile_options(simulation_main PRIVATE -O0)
millrace_warnings(simulation_main)

add_executable(simulate)
target_link_libraries(simulate PRIVATE simulation_main)

# `plant` copies a translation unit here, with a bug. The linker then has no need of the original.
set(planted ${CMAKE_CURRENT_BINARY_DIR}/planted.cpp)
file(TOUCH ${planted})
add_executable(simulate-planted EXCLUDE_FROM_ALL ${planted})
target_link_libraries(simulate-planted PRIVATE simulation_main)

millrace_test_program(simulation simulation)
add_test(NAME simulation-cases COMMAND test-simulation)
add_test(NAME simulation-seeds COMMAND simulate 1 300)
