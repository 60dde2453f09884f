#pragma once

#include "ns3/net-device.h"

#include <deque>

namespace ns3::pyagent
{

/** Pcap files of point-to-point devices. Unlike ns-3's helper, it holds no file open. */
class Capture
{
  public:
    explicit Capture(std::string prefix);

    /** Begin PREFIX-NODE-DEVICE.pcap. */
    void Add(Ptr<NetDevice> device);
    /** Append to the files what has been captured since the last time. */
    void Flush();

  private:
    struct File
    {
        std::string path;
        std::string unwritten;
        bool isBegun = false;
    };

    static void Record(Capture* self, File* file, Ptr<const Packet> frame);

    std::string m_prefix;
    std::deque<File> m_files;
    size_t m_unwrittenBytes = 0;
};

} // namespace ns3::pyagent
