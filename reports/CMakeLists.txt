add_library(tc_reports STATIC
  src/describe.c src/dot.c src/files.c src/html.c src/json.c src/junit.c src/layout.c src/model.c
  src/printable.c src/svg.c src/bench.c src/json_bench.c src/json_failure.c src/locate.c
  src/map.c src/marks.c)
target_include_directories(tc_reports PUBLIC include)
target_link_libraries(tc_reports PUBLIC tc_spec PRIVATE PkgConfig::CJSON m)
tc_embed(tc_reports tc_page_markup page/report.html)
tc_embed(tc_reports tc_page_style page/report.css)
tc_embed(tc_reports tc_page_script page/report.js)
tc_embed(tc_reports tc_graph_style page/graph.css)
tc_embed(tc_reports tc_graph_script page/graph.js)
tc_embed(tc_reports tc_bench_style page/bench.css)
tc_embed(tc_reports tc_bench_script page/bench.js)

if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
