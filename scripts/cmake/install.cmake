# The package that find_package(Millrace) finds. millrace_library adds the libraries to it.
include(CMakePackageConfigHelpers)

set(package_destination ${CMAKE_INSTALL_LIBDIR}/cmake/Millrace)
set(rdkafka_destination ${CMAKE_INSTALL_LIBDIR}/millrace/librdkafka)

install(CODE "
  set(include_directory \"${MILLRACE_INCLUDE_DIR}\")
  set(destination \"${CMAKE_INSTALL_INCLUDEDIR}\")
  include(\"${CMAKE_CURRENT_LIST_DIR}/install_headers.cmake\")")

# An archive from one user's cache goes along, so that the package works for every user.
get_target_property(rdkafka_library Millrace::rdkafka IMPORTED_LOCATION)
get_target_property(rdkafka_include Millrace::rdkafka INTERFACE_INCLUDE_DIRECTORIES)
if(rdkafka_library MATCHES "\\.a$")
  install(FILES ${rdkafka_library} DESTINATION ${rdkafka_destination}/lib)
  install(DIRECTORY ${rdkafka_include}/librdkafka DESTINATION ${rdkafka_destination}/include)
  install(FILES ${rdkafka_include}/../share/doc/librdkafka/LICENSES.txt DESTINATION ${rdkafka_destination} OPTIONAL)
endif()

configure_package_config_file(${CMAKE_CURRENT_LIST_DIR}/MillraceConfig.cmake.in package/MillraceConfig.cmake
  INSTALL_DESTINATION ${package_destination}
  PATH_VARS rdkafka_destination)
write_basic_package_version_file(package/MillraceConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT MillraceTargets NAMESPACE Millrace:: DESTINATION ${package_destination})
install(FILES
  ${PROJECT_BINARY_DIR}/package/MillraceConfig.cmake
  ${PROJECT_BINARY_DIR}/package/MillraceConfigVersion.cmake
  ${CMAKE_CURRENT_LIST_DIR}/dependencies.cmake
  ${CMAKE_CURRENT_LIST_DIR}/rdkafka.cmake
  DESTINATION ${package_destination})

install(TARGETS millrace)
install(DIRECTORY docs deploy DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/millrace)

set(completions
  bash bash-completion/completions/millrace
  zsh zsh/vendor-completions/_millrace
  fish fish/vendor_completions.d/millrace.fish)
while(completions)
  list(POP_FRONT completions shell path)
  install(CODE "
    set(script \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${CMAKE_INSTALL_DATADIR}/${path}\")
    execute_process(COMMAND \"$<TARGET_FILE:millrace>\" completion ${shell}
      OUTPUT_VARIABLE text COMMAND_ERROR_IS_FATAL ANY)
    file(WRITE \"\${script}\" \"\${text}\")")
endwhile()

if(PROJECT_IS_TOP_LEVEL)
  include(${CMAKE_CURRENT_LIST_DIR}/packages.cmake)
endif()
