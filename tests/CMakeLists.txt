find_package(doctest REQUIRED)

# The exhaustive searches, in which the property tests spend their time.
file(GLOB oracle_sources CONFIGURE_DEPENDS oracle/*.cpp)
add_library(chunkproof_oracle STATIC ${oracle_sources})
target_include_directories(chunkproof_oracle PUBLIC .)
target_link_libraries(chunkproof_oracle PUBLIC chunkproof_library)
compile_as_one(chunkproof_oracle)

# Test code spends its time in the library, so it is built for a quick compile.
file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS *_test.cpp harness/*.cpp)
add_executable(chunkproof_tests ${test_sources})
target_include_directories(chunkproof_tests PRIVATE .)
target_compile_options(chunkproof_tests PRIVATE -O0)
target_compile_definitions(chunkproof_tests PRIVATE CHUNKPROOF_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                                                    CHUNKPROOF_BINARY="$<TARGET_FILE:chunkproof>"
                                                    DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
target_link_libraries(chunkproof_tests PRIVATE chunkproof_oracle doctest::doctest)
target_include_directories(chunkproof_tests SYSTEM PRIVATE ${Z3_INCLUDE_DIR})
add_dependencies(chunkproof_tests chunkproof)
compile_as_one(chunkproof_tests)
# Its macro configures doctest's header, which works only before the first inclusion.
set_source_files_properties(harness/main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
add_test(NAME unit COMMAND chunkproof_tests)

add_executable(chunkproof_property property/main.cpp property/judges.cpp property/random_case.cpp
                                   property/regressions.cpp property/plan_judges.cpp property/plan_sketch.cpp
                                   property/random_allreduce.cpp property/random_plan.cpp property/random_sized_plan.cpp)
target_include_directories(chunkproof_property PRIVATE .)
target_compile_options(chunkproof_property PRIVATE -O0)
target_link_libraries(chunkproof_property PRIVATE chunkproof_oracle)
compile_as_one(chunkproof_property)
add_test(NAME random_cases COMMAND chunkproof_property 1500)
add_test(NAME random_plans COMMAND chunkproof_property plans 100)
add_test(NAME random_sizes COMMAND chunkproof_property sizes 300)
add_test(NAME kept_cases COMMAND chunkproof_property schedules mutants tests/property
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})

add_executable(chunkproof_family_property property/family_main.cpp property/family_mutants.cpp)
target_include_directories(chunkproof_family_property PRIVATE .)
target_compile_options(chunkproof_family_property PRIVATE -O0)
target_link_libraries(chunkproof_family_property PRIVATE chunkproof_library)
compile_as_one(chunkproof_family_property)
add_test(NAME family_mutants COMMAND chunkproof_family_property 45 0 schedules/families
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})

add_executable(bare_load bench/bare_load.cpp)
target_link_libraries(bare_load PRIVATE pugixml::pugixml)
add_executable(trivial_query bench/trivial_query.cpp)
target_include_directories(trivial_query SYSTEM PRIVATE ${Z3_INCLUDE_DIR})
target_link_libraries(trivial_query PRIVATE ${Z3_LIBRARY})

# Without libFuzzer the fuzzers are only compiled, so that they do not rot.
file(GLOB fuzzers CONFIGURE_DEPENDS fuzz/*_fuzzer.cpp)
add_library(fuzz_targets OBJECT ${fuzzers})
compile_as_one(fuzz_targets)
target_include_directories(fuzz_targets PUBLIC .)
target_compile_options(fuzz_targets PRIVATE -O0)
target_compile_definitions(fuzz_targets PRIVATE CHUNKPROOF_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(fuzz_targets PUBLIC chunkproof_library)
if(CHUNKPROOF_SANITIZE MATCHES fuzzer-no-link)
  foreach(source ${fuzzers})
    get_filename_component(fuzzer ${source} NAME_WE)
    add_executable(${fuzzer} fuzz/entry.cpp)
    target_compile_definitions(${fuzzer} PRIVATE FUZZ_TARGET=${fuzzer})
    target_link_options(${fuzzer} PRIVATE -fsanitize=fuzzer)
    target_link_libraries(${fuzzer} PRIVATE fuzz_targets)
  endforeach()
else()
  target_sources(fuzz_targets PRIVATE fuzz/entry.cpp)
  target_compile_definitions(fuzz_targets PRIVATE FUZZ_TARGET=xml_fuzzer)
endif()

add_test(NAME planted_faults_apply COMMAND bash tests/property/break_on_purpose.sh --patterns
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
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
set_tests_properties(python unit PROPERTIES COST 100)
set_tests_properties(family_mutants PROPERTIES COST 50)
