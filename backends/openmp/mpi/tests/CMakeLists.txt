find_program(TC_MPIRUN NAMES mpirun.openmpi mpirun)
if(NOT OPENMPI_FOUND OR NOT TC_MPIRUN)
  add_test(NAME mpi COMMAND "${CMAKE_COMMAND}" -E echo "skipped: cannot find Open MPI")
  set_tests_properties(mpi PROPERTIES SKIP_REGULAR_EXPRESSION skipped)
  return()
endif()

# As root, on few cores, without ssh, and in a container that forbids reading another process.
set(mpirun "${TC_MPIRUN}" --allow-run-as-root --oversubscribe --bind-to none --mca plm isolated
  --mca oob_tcp_if_include lo --mca btl_vader_single_copy_mechanism none)
list(JOIN mpirun " " launcher)
set(runner $<TARGET_FILE:conformance-runner>)

# add_ranks_test(NAME RANKS ARGUMENTS...): the table cases pass, and the device names the ranks.
function(add_ranks_test name ranks)
  add_test(NAME suite-openmp-mpi-${name} COMMAND ${runner} --backend openmp-mpi ${ARGN}
    --option threads=2 --jobs 2 --cases "${PROJECT_SOURCE_DIR}/cases/sparse"
    --out "${PROJECT_BINARY_DIR}/reports-of-tests/openmp-mpi-${name}")
  set_tests_properties(suite-openmp-mpi-${name} PROPERTIES LABELS suite
    FAIL_REGULAR_EXPRESSION " [1-9][0-9]* unsupported;openmp-mpi, [^${ranks}]")
endfunction()

if(TC_SANITIZE)
  set(tier quick)
else()
  set(tier full)
endif()
add_ranks_test(alone 1 --shard 1/20) # but for its start, it is the run with one rank
tc_sample(sample 7)
foreach(ranks 1 2 3)
  add_ranks_test(${ranks} ${ranks} --tier ${tier} ${sample} --launcher "${launcher} -n ${ranks}")
endforeach()

add_executable(test-sharded sharded_test.c ../../tests/workout.c)
target_link_libraries(test-sharded PRIVATE tc_test_main tc_mpi tc_openmp)
foreach(ranks 2 3)
  add_test(NAME mpi-sharded-${ranks} COMMAND ${mpirun} -n ${ranks} $<TARGET_FILE:test-sharded>)
endforeach()

add_library(mortal-backend MODULE mortal.c)
target_link_libraries(mortal-backend PRIVATE tc_mpi tc_openmp)
target_link_options(mortal-backend PRIVATE LINKER:-z,nodelete)
set(lost_rank "${CMAKE_CURRENT_SOURCE_DIR}/lost-rank" ${runner} $<TARGET_FILE:mortal-backend>
  "${launcher} -n 3")
add_test(NAME mpi-leader-is-killed COMMAND ${lost_rank} 0 KILL crash)
add_test(NAME mpi-follower-is-killed COMMAND ${lost_rank} 2 KILL crash)
add_test(NAME mpi-follower-hangs COMMAND ${lost_rank} 1 STOP timeout)

# MPI does not survive Check's fork. Open MPI leaks, from plugins that it has unloaded by the time
# that LeakSanitizer could name them; every other check of the sanitizers stays on.
get_directory_property(tests TESTS)
set_tests_properties(${tests} PROPERTIES TIMEOUT 1800
  ENVIRONMENT "CK_FORK=no;OMP_WAIT_POLICY=passive;LSAN_OPTIONS=detect_leaks=0")
