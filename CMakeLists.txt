cmake_minimum_required(VERSION 3.22)
project(chunkproof VERSION 0.1.0 DESCRIPTION "Formal checker for GPU collective schedules" LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
# -O3 compiles slower and runs no faster here.
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

option(BUILD_TESTING "Build the tests and benchmarks" ON)
option(CHUNKPROOF_WERROR "Make compiler warnings errors" OFF)
option(CHUNKPROOF_LARGE_UNITS "Compile the library in one or two units: faster from scratch, slow after an edit" OFF)
set(CHUNKPROOF_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined or thread")

add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # GCC 12 warns wrongly of "literal" + std::string.
  add_compile_options(-Wno-restrict)
endif()
if(CHUNKPROOF_WERROR)
  add_compile_options(-Werror)
endif()
if(CHUNKPROOF_SANITIZE)
  add_compile_options(-fsanitize=${CHUNKPROOF_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=${CHUNKPROOF_SANITIZE})
endif()

find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(pugixml REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(CLI11 REQUIRED)
# Debian's Z3 has no CMake package file.
find_path(Z3_INCLUDE_DIR z3++.h PATH_SUFFIXES z3 REQUIRED)
find_library(Z3_LIBRARY z3 REQUIRED)
# A Z3 from conda-forge needs the newer C++ library that lies beside it.
get_filename_component(z3_library_directory ${Z3_LIBRARY} DIRECTORY)
link_directories(${z3_library_directory})

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.cpp encodings/*.cpp)
file(GLOB cli_sources CONFIGURE_DEPENDS src/cli/*.cpp)
list(REMOVE_ITEM library_sources ${cli_sources})

add_library(chunkproof_library STATIC ${library_sources})
target_include_directories(chunkproof_library PUBLIC src .)
target_include_directories(chunkproof_library SYSTEM PRIVATE ${Z3_INCLUDE_DIR})
target_link_libraries(chunkproof_library PUBLIC fmt::fmt pugixml::pugixml nlohmann_json::nlohmann_json Threads::Threads
                      PRIVATE ${Z3_LIBRARY})
include(src/tools/view/page/embed.cmake)
embed_page(chunkproof_library)

add_executable(chunkproof ${cli_sources})
target_compile_definitions(chunkproof PRIVATE CHUNKPROOF_VERSION="${PROJECT_VERSION}")
target_link_libraries(chunkproof PRIVATE chunkproof_library CLI11::CLI11)
# It only reads arguments, and CLI11 is slow to optimize.
target_compile_options(chunkproof PRIVATE -Og)
set_target_properties(chunkproof PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

# Sources that are compiled as one parse their headers once, which is four times as fast. So their file-local names
# must differ.
function(compile_as_one)
  set_target_properties(${ARGN} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0
                        UNITY_BUILD_CODE_BEFORE_INCLUDE "// NOLINTNEXTLINE(bugprone-suspicious-include)")
endfunction()

# Most of the time goes into templates that every folder instantiates, so neighbouring layers are one. A folder that is
# not listed is compiled file by file.
compile_as_one(chunkproof chunkproof_library)
set_target_properties(chunkproof_library PROPERTIES UNITY_BUILD_MODE GROUP)
# The `light` groups spend their time in the others or in Z3, and -O1 compiles them a quarter faster. Clang would then
# refuse the precompiled header.
function(compile_folders_as group weight)
  if(NOT CMAKE_CXX_COMPILER_ID STREQUAL GNU OR NOT CMAKE_CXX_FLAGS_RELEASE MATCHES -O2)
    set(weight heavy)
  endif()
  if(CHUNKPROOF_LARGE_UNITS)
    set(group ${weight})
  endif()
  foreach(folder ${ARGN})
    file(GLOB_RECURSE sources ${folder}/*.cpp)
    set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${group})
  endforeach()
  if(weight STREQUAL light)
    set_source_files_properties(${PROJECT_BINARY_DIR}/CMakeFiles/chunkproof_library.dir/Unity/unity_${group}_cxx.cxx
                                PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)
  endif()
endfunction()
compile_folders_as(base heavy src/support src/core src/ir src/analysis src/kernel)
compile_folders_as(check heavy encodings src/check)
compile_folders_as(msccl heavy src/formats/msccl)
compile_folders_as(xml_editing light src/formats/msccl/editing)
compile_folders_as(mscclpp heavy src/formats/mscclpp)
compile_folders_as(plan_editing light src/formats/mscclpp/editing)
compile_folders_as(services light src/cost src/equiv src/report)
compile_folders_as(family light src/family encodings/family)
compile_folders_as(lifting heavy src/family/lifting)
compile_folders_as(tools light src/tools)

if(NOT CHUNKPROOF_LARGE_UNITS)
  target_precompile_headers(chunkproof_library PRIVATE <algorithm> <chrono> <functional> <map> <memory> <optional>
                            <ranges> <set> <span> <string> <variant> <vector> <fmt/format.h>)
endif()

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()

include(GNUInstallDirs)
install(TARGETS chunkproof)
install(DIRECTORY schedules mutants DESTINATION ${CMAKE_INSTALL_DATADIR}/chunkproof PATTERN __pycache__ EXCLUDE)
install(FILES README.md CHANGELOG.md LICENSE TYPE DOC)
install(DIRECTORY docs TYPE DOC)

# Where Debian's Python looks. The link makes the package run the binary that came with it, whatever PATH holds.
set(python_package lib/python3/dist-packages/chunkproof)
install(DIRECTORY python/chunkproof/ DESTINATION ${python_package} PATTERN __pycache__ EXCLUDE)
file(RELATIVE_PATH to_binary ${CMAKE_INSTALL_PREFIX}/${python_package}/bin ${CMAKE_INSTALL_FULL_BINDIR}/chunkproof)
file(CREATE_LINK ${to_binary} ${PROJECT_BINARY_DIR}/link_to_binary SYMBOLIC)
install(FILES ${PROJECT_BINARY_DIR}/link_to_binary DESTINATION ${python_package}/bin RENAME chunkproof)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The chunkproof authors")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "python3 (>= 3.10)")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${PROJECT_SOURCE_DIR}/packaging/prerm)
include(CPack)
