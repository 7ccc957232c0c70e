add_library(tc_reports STATIC
  src/describe.c src/dot.c src/files.c src/html.c src/json.c src/junit.c src/layout.c src/model.c
  src/printable.c src/svg.c src/bench.c src/json_bench.c src/json_failure.c src/locate.c
  src/map.c src/marks.c)
target_include_directories(tc_reports PUBLIC include)
target_link_libraries(tc_reports PUBLIC tc_spec PRIVATE PkgConfig::CJSON m)
tc_embed(tc_reports tc_page_markup page/report.html)
tc_embed(tc_reports tc_page_style page/report.css)
tc_embed(tc_reports tc_page_script page/report.js)
foreach(name overview cases graph bench)
  tc_embed(tc_reports tc_${name}_style page/${name}.css)
endforeach()
foreach(name dom results view claim notices matrix map graph detail list bench)
  tc_embed(tc_reports tc_${name}_script page/${name}.js)
endforeach()

pkg_check_modules(ZLIB QUIET IMPORTED_TARGET zlib)
if(ZLIB_FOUND)
  target_link_libraries(tc_reports PRIVATE PkgConfig::ZLIB)
  target_compile_definitions(tc_reports PRIVATE TC_HAS_ZLIB)
else()
  message(STATUS "A large report.html will not be compressed: cannot find zlib")
endif()

target_sources(tc_reports PRIVATE
  src/compare/cases.c src/compare/digest.c src/compare/drift.c src/compare/json.c src/compare/runs.c
  src/compare/terminal.c
  src/compare/board.c src/compare/board_changes.c src/compare/board_ops.c src/compare/board_runs.c)
tc_embed(tc_reports tc_board_style page/scoreboard.css)
tc_embed(tc_reports tc_board_script page/scoreboard.js)

if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
