file(GLOB sources CONFIGURE_DEPENDS src/*.c autograd/*.c)
add_library(tc_sdk STATIC ${sources})
target_include_directories(tc_sdk PUBLIC include)
target_link_libraries(tc_sdk PUBLIC tc_spec)

if(BUILD_TESTING)
  tc_add_test(engine SOURCES tests/engine.c tests/scalars.c LIBRARIES tc_sdk)
  tc_add_test(engine-threads SOURCES tests/threads.c tests/scalars.c LIBRARIES tc_sdk)
endif()
