# shellcheck shell=bash disable=SC2154
# Debian's CAF, built again for ThreadSanitizer, which can't see the atomics of a plain build. Needs common.sh.

fetch_checked() { # URL SHA256
  curl -sSf -o download "$1"
  echo "$2 download" | sha256sum --check --quiet
  tar xf download
}

build_caf_for_threads() ( # FOLDER
  local package patch
  cd "$1" || exit
  package=$(apt-get download --print-uris libcaf-dev | cut -d"'" -f2)
  fetch_checked "${package%/*}/actor-framework_0.17.6.orig.tar.gz" \
    e2bf5bd243f08bb7d8adde197cfe3e6d71314ed3378fe0692f8932f4c3b3928c
  fetch_checked "${package%/*}/actor-framework_0.17.6-2.1.debian.tar.xz" \
    1856ba5307a25a7240f6bea432bda2d405fad7121f2de9c658120574839996cd
  while read -r patch; do
    patch -s -d actor-framework-0.17.6 -p1 < "debian/patches/$patch"
  done < debian/patches/series
  cmake -S actor-framework-0.17.6 -B . -G Ninja -Wno-dev --log-level=WARNING -DCMAKE_BUILD_TYPE=None \
    -DCMAKE_POLICY_VERSION_MINIMUM=3.5 \
    -DCMAKE_CXX_COMPILER=clang++-22 -DCMAKE_CXX_FLAGS="-O1 -gline-tables-only -w -include cstdint -fsanitize=thread" \
    -DCAF_NO_{AUTO_LIBCPP,EXAMPLES,OPENCL,PYTHON,TOOLS,UNIT_TESTS,SUMMARY}=yes -DCMAKE_LIBRARY_OUTPUT_DIRECTORY="$1/lib"
  cmake --build . --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"
)

# Prints the folder of its libraries. The headers are Debian's.
caf_for_threads() {
  fill_once "$cache/caf-for-threads" build_caf_for_threads "$cache/caf-for-threads"
  echo "$cache/caf-for-threads/lib"
}
