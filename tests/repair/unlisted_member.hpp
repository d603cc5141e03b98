#pragma once

#include <string>

namespace rig {

/// A member of a group that librdkafka does not list, as with group.protocol=streams: its protocol type is
/// not "consumer". librdkafka can't join such a group, so this sends the requests itself.
class UnlistedMember {
 public:
  /// `broker` is the loopback HOST:PORT of the group's coordinator.
  UnlistedMember(std::string broker, std::string group);

  void leave_group() const;

 private:
  std::string broker_;
  std::string group_;
  std::string member_id_;
};

}  // namespace rig
