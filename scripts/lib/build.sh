# shellcheck shell=bash disable=SC2154
# The build in build/. Needs common.sh.

build=$root/build
# With relative paths, ccache serves every checkout, and the package test's copy too.
export CCACHE_BASEDIR=$root

configure() { # [CMAKE OPTION...]
  local initial_options=()
  if [[ ! -e $build/CMakeCache.txt ]]; then
    initial_options=(-G Ninja)
    # scripts/test builds with -Werror, so every script does, or the library would be compiled twice. The exception
    # is another compiler than GCC 16, whose new warnings must not stop the demo.
    [[ $("${CXX:-c++}" -dumpversion) != 16* ]] || initial_options+=(-DMILLRACE_WERROR=ON)
  fi
  cmake -S "$root" -B "$build" "${initial_options[@]}" --log-level=WARNING "$@" > /dev/null
}

# address|thread: from here on, the build is the one with that sanitizer, in a folder of its own. Needs caf.sh.
configure_sanitized() {
  local libraries=
  [[ $1 != thread ]] || libraries=$(caf_for_threads)
  build=$root/build-$1
  configure -DCMAKE_CXX_COMPILER=clang++-22 -DCMAKE_BUILD_TYPE=Sanitized -DMILLRACE_WERROR=ON \
    -DMILLRACE_SANITIZER="$1" -DCMAKE_LIBRARY_PATH="$libraries"
}

build_targets() { # [TARGET...]
  cmake --build "$build" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target "${@:-all}"
}
