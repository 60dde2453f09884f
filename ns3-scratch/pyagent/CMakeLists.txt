# For a copy of this folder in scratch/ of an ns-3 source tree that has the pyagent module.
file(GLOB sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/*.cc)
build_exec(
  EXECNAME pyagent
  EXECNAME_PREFIX scratch_pyagent_
  SOURCE_FILES ${sources}
  LIBRARIES_TO_LINK ${libpyagent} ${libflow-monitor}
  EXECUTABLE_DIRECTORY_PATH ${CMAKE_OUTPUT_DIRECTORY}/scratch/pyagent/
)
