# Compiles the fetched Millrace from inside its own build folder, as the main build does. With the same flags and
# the same relative paths, ccache already has every object.
find_program(ccache ccache)
if(ccache)
  set(CMAKE_CXX_COMPILER_LAUNCHER env -C ${PROJECT_BINARY_DIR} ${ccache})
endif()
