#include "capture.h"

#include "ns3/pyagent-fields.h"

#include "ns3/node.h"
#include "ns3/simulator.h"

#include <fstream>

namespace ns3::pyagent
{
namespace
{

constexpr uint32_t PCAP_MAGIC = 0xa1b2c3d4;
constexpr uint16_t PCAP_MAJOR = 2, PCAP_MINOR = 4;
constexpr uint32_t LONGEST_FRAME = 65535;
constexpr uint32_t LINK_TYPE_PPP = 9;
constexpr size_t MOST_UNWRITTEN_BYTES = 32 << 20;

/** In the machine's byte order, which readers tell from the magic number. */
template <typename... Numbers>
void
AppendNumbers(std::string& bytes, Numbers... numbers)
{
    (bytes.append(reinterpret_cast<const char*>(&numbers), sizeof(numbers)), ...);
}

} // namespace

Capture::Capture(std::string prefix)
    : m_prefix(std::move(prefix))
{
}

void
Capture::Add(Ptr<NetDevice> device)
{
    File& file = m_files.emplace_back();
    file.path = m_prefix + "-" + std::to_string(device->GetNode()->GetId()) + "-" +
                std::to_string(device->GetIfIndex()) + ".pcap";
    AppendNumbers(file.unwritten, PCAP_MAGIC, PCAP_MAJOR, PCAP_MINOR, uint64_t{0});
    AppendNumbers(file.unwritten, LONGEST_FRAME, LINK_TYPE_PPP);
    device->TraceConnectWithoutContext("PromiscSniffer",
                                       MakeBoundCallback(&Capture::Record, this, &file));
}

void
Capture::Flush()
{
    for (File& file : m_files)
    {
        std::ofstream out(file.path, file.isBegun ? std::ios::app : std::ios::trunc);
        out << file.unwritten << std::flush;
        Require(out.good(), "cannot write a capture");
        file.isBegun = true;
        std::string().swap(file.unwritten);
    }
    m_unwrittenBytes = 0;
}

void
Capture::Record(Capture* self, File* file, Ptr<const Packet> frame)
{
    const int64_t micros = Simulator::Now().GetMicroSeconds();
    const uint32_t size = frame->GetSize();
    std::string& bytes = file->unwritten;
    AppendNumbers(bytes, uint32_t(micros / 1'000'000), uint32_t(micros % 1'000'000), size, size);
    bytes.resize(bytes.size() + size);
    frame->CopyData(reinterpret_cast<uint8_t*>(bytes.data() + bytes.size() - size), size);
    if ((self->m_unwrittenBytes += size) > MOST_UNWRITTEN_BYTES)
    {
        self->Flush();
    }
}

} // namespace ns3::pyagent
