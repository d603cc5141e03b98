millrace_library(app *.cpp config/*.cpp http/*.cpp monitor/*.cpp repair/*.cpp)
target_link_libraries(millrace_app
  PUBLIC millrace_cluster
  PRIVATE CLI11::CLI11 Threads::Threads fmt::fmt absl::strings absl::time absl::cleanup
    Boost::headers OpenSSL::SSL SQLite3::SQLite3 simdjson::simdjson ${MILLRACE_PROMETHEUS})
add_library(Millrace::millrace ALIAS millrace_app)

file(GLOB dashboard CONFIGURE_DEPENDS dashboard/*.html dashboard/*.css dashboard/*.js dashboard/*.svg)
add_custom_command(
  OUTPUT dashboard_files.cpp
  COMMAND ${CMAKE_COMMAND} "-DFILES=${dashboard}" -DOUTPUT=dashboard_files.cpp
          -P ${CMAKE_CURRENT_SOURCE_DIR}/monitor/embed_dashboard.cmake
  DEPENDS ${dashboard} monitor/embed_dashboard.cmake
  VERBATIM)
target_sources(millrace_app PRIVATE dashboard_files.cpp)

if(MILLRACE_PROGRAMS OR MILLRACE_INSTALL)
  add_subdirectory(command)
endif()
