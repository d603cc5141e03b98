# What the tests and the campaigns in bench/cluster share.
add_library(cluster_rig STATIC rig/jobs.cpp rig/process.cpp rig/rig.cpp rig/workload.cpp)
target_link_libraries(cluster_rig PUBLIC Millrace::millrace)
target_include_directories(cluster_rig PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_options(cluster_rig PRIVATE -O1)
millrace_warnings(cluster_rig)
millrace_batch_sources(cluster_rig 4)

millrace_program(cluster-job rig/job_main.cpp)
target_link_libraries(cluster-job PRIVATE cluster_rig)

millrace_test_program(cluster cluster_rig Millrace::rdkafka)
add_dependencies(test-cluster cluster-job)

foreach(suite decisions network)
  add_test(NAME cluster-${suite} COMMAND test-cluster --run_test=${suite})
endforeach()

foreach(suite node redeploy restore program nodes admin)
  add_test(NAME cluster-${suite} COMMAND test-cluster --run_test=${suite})
  add_test(NAME cluster-${suite}-kafka COMMAND test-cluster --run_test=${suite})
  set_tests_properties(cluster-${suite}-kafka PROPERTIES LABELS kafka ENVIRONMENT MILLRACE_TEST_LOG=kafka)
endforeach()
