# Runs as a part of the installation, with `source` and `docs` set. Installs the pages as they lie in
# the source tree, and with them each file that they link to, so that no link breaks.
cmake_policy(VERSION 3.25)

file(GLOB pages RELATIVE "${source}" "${source}/README.md" "${source}/docs/*" "${source}/spec/*.md")
set(files ${pages})
list(FILTER pages INCLUDE REGEX "\\.md$")
foreach(page IN LISTS pages)
  file(READ "${source}/${page}" text)
  string(REPLACE "](" "<link>" text "${text}") # a bracket would join the items of a list
  string(REGEX MATCHALL "<link>[A-Za-z0-9_./-]+" links "${text}")
  cmake_path(GET page PARENT_PATH folder)
  foreach(link IN LISTS links)
    string(REGEX REPLACE "^<link>|/$" "" link "${link}")
    cmake_path(APPEND folder "${link}" OUTPUT_VARIABLE file)
    cmake_path(NORMAL_PATH file)
    if(EXISTS "${source}/${file}" AND NOT file MATCHES "^\\.*(/|$)")
      list(APPEND files "${file}")
    endif()
  endforeach()
endforeach()

list(REMOVE_DUPLICATES files)
foreach(file IN LISTS files)
  cmake_path(GET file PARENT_PATH folder)
  file(INSTALL "${source}/${file}" DESTINATION "${CMAKE_INSTALL_PREFIX}/${docs}/${folder}"
    PATTERN __pycache__ EXCLUDE PATTERN build EXCLUDE)
endforeach()
