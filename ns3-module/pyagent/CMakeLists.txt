find_library(PYAGENT_ZMQ zmq)
find_path(PYAGENT_PROTOZERO protozero/pbf_reader.hpp)
if(NOT PYAGENT_ZMQ OR NOT PYAGENT_PROTOZERO)
  message(FATAL_ERROR "pyagent needs libzmq and protozero: apt-get install libzmq3-dev libprotozero-dev")
endif()

build_lib(
  LIBNAME pyagent
  SOURCE_FILES
    helper/pyagent-helper.cc
    model/pyagent-classes.cc
    model/pyagent-connections.cc
    model/pyagent-controller.cc
    model/pyagent-cost-table.cc
    model/pyagent-deadline-tag.cc
    model/pyagent-fair-queueing.cc
    model/pyagent-forwarding-table.cc
    model/pyagent-forwarding.cc
    model/pyagent-gym-bridge.cc
    model/pyagent-input-tracker.cc
    model/pyagent-journey.cc
    model/pyagent-ledger.cc
    model/pyagent-network-map.cc
    model/pyagent-port-classes.cc
    model/pyagent-port.cc
    model/pyagent-queue-disc-attributes.cc
    model/pyagent-queue-disc.cc
    model/pyagent-ranked-queue.cc
    model/pyagent-routing.cc
    model/pyagent-session.cc
    model/pyagent-watch.cc
  HEADER_FILES
    helper/pyagent-helper.h
    model/pyagent-classes.h
    model/pyagent-connections.h
    model/pyagent-controller.h
    model/pyagent-cost-table.h
    model/pyagent-deadline-tag.h
    model/pyagent-distances.h
    model/pyagent-fair-queueing.h
    model/pyagent-fields.h
    model/pyagent-forwarding-table.h
    model/pyagent-forwarding.h
    model/pyagent-gym-bridge.h
    model/pyagent-input-tracker.h
    model/pyagent-journey.h
    model/pyagent-ledger.h
    model/pyagent-network-map.h
    model/pyagent-port-classes.h
    model/pyagent-port.h
    model/pyagent-queue-disc.h
    model/pyagent-ranked-queue.h
    model/pyagent-routing.h
    model/pyagent-session.h
    model/pyagent-slot-clock.h
    model/pyagent-watch.h
    model/pyagent-wire.h
  LIBRARIES_TO_LINK
    ${libbridge}
    ${libcsma}
    ${libinternet}
    ${libpoint-to-point}
    ${libtraffic-control}
    ${PYAGENT_ZMQ}
  TEST_SOURCES
    test/pyagent-controller-test-suite.cc
    test/pyagent-queue-disc-test-suite.cc
)
