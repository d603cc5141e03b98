# shellcheck shell=bash disable=SC2034,SC2154
# Jars from Maven Central, and the project's Java programs, both kept in the cache. Needs common.sh.

java=(java --enable-native-access=ALL-UNNAMED -Dsun.misc.unsafe.memory.access=allow -Dslf4j.internal.verbosity=ERROR)
short_lived_java=("${java[@]}" -XX:TieredStopAtLevel=1)
small_java=("${short_lived_java[@]}" -Xmx256m -XX:+UseSerialGC)
pom=$root/scripts/lib/pom.xml

# PROFILE [KAFKA_VERSION]: prints the class path of that profile of pom.xml, or of several with commas between them.
jars() {
  local folder
  folder=$cache/$1${2:+-$2}-$(checksum "$pom")
  fill_once "$folder" mvn -q -B -f "$pom" -P "$1" ${2:+"-Dkafka=$2"} dependency:copy-dependencies \
    -DoutputDirectory="$folder"
  echo "$folder/*"
}

broker_jars() {
  jars kafka "${MILLRACE_KAFKA:-}"
}

# PROFILE FOLDER...: compiles the folders' Java files against the profile's jars, and prints the class path.
compiled() {
  local libraries folder sources=()
  libraries=$(jars "$1")
  for folder in "${@:2}"; do
    sources+=("$folder"/*.java)
  done
  folder=$cache/classes-$(checksum "$pom" "${sources[@]}")
  # The two exceptions concern the libraries' jars, which name jars and annotations that they do not ship.
  fill_once "$folder" javac -Xlint:all,-path,-classfile -Werror --release 25 \
    -cp "$libraries" -d "$folder" "${sources[@]}"
  echo "$folder:$libraries"
}

# Compiles Nexmark's messages, referee and Kafka Streams peer, and prints the class path. Needs protoc.
compiled_nexmark() {
  local schema=$root/bench/nexmark/nexmark.proto messages
  messages=$cache/messages-$(checksum "$schema")
  fill_once "$messages" protoc -I "${schema%/*}" --java_out "$messages" "$schema"
  compiled kafka,protobuf "$messages/nexmark" "$root"/bench/java/{referee,peer,streams,nexmark}
}
