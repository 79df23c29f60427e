find_package(doctest REQUIRED)

# The exhaustive searches, in which the property tests spend their time.
file(GLOB oracle_sources CONFIGURE_DEPENDS oracle/*.cpp)
add_library(chunkproof_oracle STATIC ${oracle_sources})
target_include_directories(chunkproof_oracle PUBLIC .)
target_link_libraries(chunkproof_oracle PUBLIC chunkproof_library)

file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS *_test.cpp harness/*.cpp property/*.cpp)
add_executable(chunkproof_tests ${test_sources})
target_compile_definitions(chunkproof_tests PRIVATE CHUNKPROOF_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                                                    CHUNKPROOF_BINARY="$<TARGET_FILE:chunkproof>"
                                                    DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
# doctest's own code is compiled once, with main.
set_source_files_properties(harness/main.cpp PROPERTIES COMPILE_DEFINITIONS DOCTEST_CONFIG_IMPLEMENT)
target_link_libraries(chunkproof_tests PRIVATE chunkproof_oracle doctest::doctest ${Z3_LIBRARY})
target_include_directories(chunkproof_tests SYSTEM PRIVATE ${Z3_INCLUDE_DIR})
# The tests run the program, but need not wait for it to be compiled.
set_target_properties(chunkproof_tests PROPERTIES LINK_DEPENDS $<TARGET_FILE:chunkproof>)
# The far faults take minutes even when optimised, so they are no part of what `dev` and `sanitize` run.
add_test(NAME unit COMMAND chunkproof_tests --source-file-exclude=*/far_faults_test.cpp)
add_test(NAME far_faults COMMAND chunkproof_tests --source-file=*/far_faults_test.cpp)
add_test(NAME random_cases COMMAND chunkproof_tests schedules 1500)
add_test(NAME random_plans COMMAND chunkproof_tests plans 100)
add_test(NAME random_sizes COMMAND chunkproof_tests sizes 300)
add_test(NAME family_mutants COMMAND chunkproof_tests families 45)
add_test(NAME kernel_mutants COMMAND chunkproof_tests kernels 200 WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
add_test(NAME kept_cases COMMAND chunkproof_tests files schedules mutants tests/property
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})

add_executable(bare_load bench/bare_load.cpp)
target_link_libraries(bare_load PRIVATE pugixml::pugixml)
add_executable(trivial_query bench/trivial_query.cpp)
target_include_directories(trivial_query SYSTEM PRIVATE ${Z3_INCLUDE_DIR})
target_link_libraries(trivial_query PRIVATE ${Z3_LIBRARY})

if(CHUNKPROOF_SANITIZE MATCHES fuzzer-no-link)
  foreach(reader xml plan ptx launch family spec trace baseline topology certificate)
    set(fuzzer ${reader}_fuzzer)
    add_executable(${fuzzer} fuzz/targets.cpp)
    target_include_directories(${fuzzer} PRIVATE .)
    target_compile_definitions(${fuzzer} PRIVATE FUZZ_TARGET=${fuzzer} CHUNKPROOF_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
    target_link_options(${fuzzer} PRIVATE -fsanitize=fuzzer)
    target_link_libraries(${fuzzer} PRIVATE chunkproof_library)
  endforeach()
else()
  # Without libFuzzer they are only compiled, so that they do not rot.
  target_sources(chunkproof_tests PRIVATE fuzz/targets.cpp)
  target_compile_definitions(chunkproof_tests PRIVATE FUZZ_TARGET=xml_fuzzer)
endif()

add_test(NAME second_solver COMMAND bash tests/encodings/second_solver.sh $<TARGET_FILE:chunkproof>
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(second_solver PROPERTIES SKIP_RETURN_CODE 77)
add_test(NAME worked_examples COMMAND bash tests/encodings/worked_examples.sh $<TARGET_FILE:chunkproof>
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})

# Debian installs pytest for /usr/bin/python3, which need not be the first python3 on PATH.
foreach(python python3 /usr/bin/python3)
  execute_process(COMMAND ${python} -c "import pytest" RESULT_VARIABLE lacks_pytest OUTPUT_QUIET ERROR_QUIET)
  set(pytest_python ${python})
  if(NOT lacks_pytest)
    break()
  endif()
endforeach()
add_test(NAME python COMMAND ${pytest_python} -m pytest -q -p no:cacheprovider WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(python PROPERTIES ENVIRONMENT "CHUNKPROOF=$<TARGET_FILE:chunkproof>")

# The longest tests start first, so that none ends alone.
set_tests_properties(python unit far_faults PROPERTIES COST 100)
set_tests_properties(family_mutants PROPERTIES COST 50)
