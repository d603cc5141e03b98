# An image that runs one application. From the repository's root:
#   docker build -f deploy/Dockerfile -t word-count .
#   docker build -f deploy/Dockerfile -t shop --build-context project=../shop --build-arg PROGRAM=shop .
# The project is one that `millrace new` made; by default a fresh one, which counts words.
ARG PROGRAM=word-count

# Debian 12's own compiler, CMake and Python are too old.
FROM debian:12-slim AS toolchain
COPY --from=mambaorg/micromamba:2 /bin/micromamba /usr/local/bin/
RUN apt-get update && apt-get install -y --no-install-recommends binutils ca-certificates libc6-dev \
 && micromamba create -y -p /opt/gcc -c conda-forge gxx=16 \
 && micromamba create -y -p /opt/tools -c conda-forge cmake=4.4 python=3.15 \
 && ln -s /opt/gcc/bin/gcc /opt/gcc/bin/g++ /opt/tools/bin/cmake /opt/tools/bin/cpack /opt/tools/bin/ctest \
    /opt/tools/bin/python3 /usr/local/bin/ \
 && cp /opt/gcc/lib/libstdc++.so.6 /opt/gcc/lib/libgcc_s.so.1 /usr/local/lib/ && ldconfig
ENV CC=gcc CXX=g++ CFLAGS=--sysroot=/ CXXFLAGS=--sysroot=/

FROM toolchain AS package
WORKDIR /millrace
COPY scripts scripts
RUN scripts/setup build && apt-get install -y --no-install-recommends dpkg-dev file
COPY . .
RUN cmake -S . -B build -G Ninja -DMILLRACE_PROGRAMS=OFF \
 && cmake --build build --parallel "$(nproc)" \
 && cpack --config build/CPackConfig.cmake -G DEB -B /package

FROM toolchain AS tools
COPY --from=package /package/*.deb /package/
RUN apt-get update && apt-get install -y /package/*.deb

FROM tools AS starter
RUN millrace new /word-count

FROM scratch AS project
COPY --from=starter /word-count /

FROM tools AS program
ARG PROGRAM
COPY --from=project / /project
RUN cmake -S /project -B /build \
 && cmake --build /build --parallel "$(nproc)" \
 && ctest --test-dir /build --output-on-failure \
 && mkdir -p /out/bin && cp "/build/$PROGRAM" /out/bin/application && cp /usr/bin/millrace /out/bin/
# The packages that hold the libraries which the two programs load, other than GCC's.
RUN ldd /out/bin/* | sed -n 's|.* => \(/usr\)\?\(/lib/[^ ]*\) .*|*\2|p' | sort -u | xargs dpkg --search \
  | cut -d : -f 1 | sort -u > /out/packages && test -s /out/packages

FROM debian:12-slim
COPY --from=program /out/packages /tmp/packages
COPY --from=toolchain /usr/local/lib/libstdc++.so.6 /usr/local/lib/libgcc_s.so.1 /usr/local/lib/
# For Kerberos, librdkafka runs kinit and loads the GSSAPI plug-in at run time, so ldd shows neither.
RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive xargs -a /tmp/packages apt-get install -y --no-install-recommends \
    ca-certificates curl krb5-user libsasl2-modules-gssapi-mit \
 && ldconfig \
 && rm -r /var/lib/apt/lists/* /tmp/packages \
 && useradd --uid 10001 --no-create-home millrace \
 && install -d -m 0700 -o millrace /var/lib/millrace /etc/millrace/tls
COPY --from=program /out/bin/ /usr/local/bin/
# [::] accepts both IPv4 and IPv6. Port 8080 serves HTTPS with the certificate in MILLRACE_TLS_DIR.
ENV MILLRACE_REQUIRE_BROKER=true \
    MILLRACE_STATE_DIR=/var/lib/millrace \
    MILLRACE_LISTEN=[::]:7000 \
    MILLRACE_TLS_DIR=/etc/millrace/tls \
    MILLRACE_HTTP_LISTEN=[::]:8080 \
    MILLRACE_HTTP_PROBE_LISTEN=[::]:8090 \
    KRB5CCNAME=FILE:/tmp/krb5cc
USER 10001
WORKDIR /var/lib/millrace
VOLUME /var/lib/millrace
EXPOSE 7000 8080 8090
HEALTHCHECK --interval=10s CMD ["curl", "--fail", "--silent", "http://127.0.0.1:8090/health/ready"]
ENTRYPOINT ["application"]
