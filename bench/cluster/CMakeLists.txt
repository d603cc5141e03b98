millrace_program(cluster-campaign campaign.cpp fleet.cpp probes.cpp)
target_link_libraries(cluster-campaign PRIVATE cluster_rig fmt::fmt)
millrace_program(cluster-assignment assignment.cpp)
target_link_libraries(cluster-assignment PRIVATE fmt::fmt)
