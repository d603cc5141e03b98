#include "tests/repair/unlisted_member.hpp"

#include <arpa/inet.h>
#include <unistd.h>

#include <boost/test/unit_test.hpp>

#include "millrace/proto/bytes.hpp"

namespace rig {
namespace {

template <class Integer>
std::string encode_integer(Integer value) {
  std::string bytes;
  millrace::append_big_endian(bytes, value);
  return bytes;
}

std::string encode_string(const std::string& text) {
  return encode_integer(static_cast<std::int16_t>(text.size())) + text;
}

/// Returns the body of the response, whose first four bytes are the throttle time.
std::string send_kafka_request(const std::string& broker, std::int16_t api_key, std::int16_t api_version,
                               const std::string& body) {
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_port = htons(static_cast<std::uint16_t>(std::stoi(broker.substr(broker.rfind(':') + 1))));
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  const int descriptor = socket(AF_INET, SOCK_STREAM, 0);
  BOOST_REQUIRE(connect(descriptor, reinterpret_cast<sockaddr*>(&address), sizeof(address)) == 0);

  std::string request = encode_integer(api_key) + encode_integer(api_version) + encode_integer(0) +
                        encode_string("test") + body;
  request.insert(0, encode_integer(static_cast<std::int32_t>(request.size())));
  BOOST_REQUIRE(send(descriptor, request.data(), request.size(), 0) == std::ssize(request));
  const auto receive_bytes = [&](std::size_t size) {
    std::string bytes(size, '\0');
    BOOST_REQUIRE(recv(descriptor, bytes.data(), size, MSG_WAITALL) == std::ssize(bytes));
    return bytes;
  };
  const std::string response =
      receive_bytes(millrace::ByteReader{receive_bytes(4)}.big_endian<std::uint32_t>());
  close(descriptor);
  return response.substr(4);
}

void check_error_code(millrace::ByteReader& response) {
  response.take(4);
  BOOST_REQUIRE_EQUAL(response.big_endian<std::int16_t>(), 0);
}

}  // namespace

UnlistedMember::UnlistedMember(std::string broker, std::string group)
    : broker_(std::move(broker)), group_(std::move(group)) {
  constexpr std::int16_t join_group_key = 11;
  const std::string timeout_ms = encode_integer(120'000);
  const std::string protocols = encode_integer(1) + encode_string("protocol") + encode_integer(0);
  const std::string bytes = send_kafka_request(broker_, join_group_key, 2,
                                               encode_string(group_) + timeout_ms + timeout_ms +
                                                   encode_string("") + encode_string("other") + protocols);
  millrace::ByteReader response{bytes};
  check_error_code(response);
  response.take(4);  // the generation
  // The protocol's name and the leader's id come before the member's id.
  for (int field = 0; field < 3; ++field) member_id_ = response.take(response.big_endian<std::uint16_t>());
}

void UnlistedMember::leave_group() const {
  constexpr std::int16_t leave_group_key = 13;
  const std::string bytes =
      send_kafka_request(broker_, leave_group_key, 1, encode_string(group_) + encode_string(member_id_));
  millrace::ByteReader response{bytes};
  check_error_code(response);
}

}  // namespace rig
