# `cpack`, in the build folder, makes a .deb and a tarball of what is installed.
set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_NAME millrace)
set(CPACK_PACKAGE_FILE_NAME millrace-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "The Millrace project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Stream processing for C++, with the model of Kafka Streams")
set(CPACK_PACKAGE_DESCRIPTION "The library, its CMake package and the millrace command.")
set(CPACK_STRIP_FILES ON)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)

# The library is static, so a program that uses it links to all that Millrace is built with.
file(READ ${PROJECT_SOURCE_DIR}/scripts/setup setup)
string(REGEX MATCH "build_packages=\\([^)]*" libraries "${setup}")
string(REGEX MATCHALL "[a-z0-9.+-]+-dev" libraries "${libraries}")
list(FILTER libraries EXCLUDE REGEX "boost-(json|test)|httplib|protoc")
if(NOT rdkafka_library MATCHES "\\.a$")
  list(APPEND libraries "librdkafka-dev (>= 2.10.1)")
endif()
list(JOIN libraries ", " CPACK_DEBIAN_PACKAGE_DEPENDS)
# What a project from `millrace new` takes, besides GCC and CMake.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libboost-test1.81-dev, make, protobuf-compiler")

include(CPack)
