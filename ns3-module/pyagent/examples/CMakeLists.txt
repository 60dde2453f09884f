build_lib_example(
  NAME pyagent-example
  SOURCE_FILES pyagent-example.cc
  LIBRARIES_TO_LINK ${libpyagent} ${libapplications}
)
