# Writes OUTPUT, a C file that names the commit of the tree at SOURCE. It runs at every build, and
# touches the file only when the name has changed.
set(commit unknown)
find_package(Git QUIET)
if(GIT_FOUND AND EXISTS ${SOURCE}/.git)
  execute_process(COMMAND ${GIT_EXECUTABLE} describe --always --dirty --abbrev=12 --exclude=*
    WORKING_DIRECTORY ${SOURCE} OUTPUT_VARIABLE name OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  if(NOT name STREQUAL "")
    set(commit ${name})
  endif()
endif()
file(CONFIGURE OUTPUT ${OUTPUT} CONTENT "const char build_commit[] = \"${commit}\";\n")
