find_package(doctest REQUIRED)

# Test code spends its time in the library, so it is built for a quick compile.
file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS *_test.cpp harness/*.cpp)
add_executable(chunkproof_tests ${test_sources})
target_include_directories(chunkproof_tests PRIVATE .)
target_compile_options(chunkproof_tests PRIVATE -O0)
target_compile_definitions(chunkproof_tests PRIVATE CHUNKPROOF_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                                                    CHUNKPROOF_BINARY="$<TARGET_FILE:chunkproof>")
target_link_libraries(chunkproof_tests PRIVATE chunkproof_library doctest::doctest)
add_dependencies(chunkproof_tests chunkproof)
add_test(NAME unit COMMAND chunkproof_tests)
